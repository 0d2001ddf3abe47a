cimport cython
from prodsys.matching.joins cimport QueryJoin
from prodsys.matching.summaries.rental cimport Rental
from prodsys.matching.summaries.tree cimport Tree

cdef class Summary(Rental):
    cdef str _function
    cdef object _fold
    cdef list _grouping, _untyped, _sides
    cdef dict _trees
    cdef bint _orders_strings
    cpdef Tree tree_of(self, tuple outer)
    cpdef list bounds_for(self, tuple outer)
    @cython.locals(match=tuple)
    cpdef take(self, list matches, int sign)
    cdef bint _can_order(self, position) except -1
    cdef Tree _tree(self, tuple group)
    cdef tuple _group(self, tuple outer)

@cython.final
cdef class _Test:
    cdef QueryJoin _join
    cdef tuple _outer
