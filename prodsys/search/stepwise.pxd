from prodsys.search.base cimport Search

cdef class Stepwise(Search):
    cdef readonly int current
    cpdef int advance(self, int visits) except -1
