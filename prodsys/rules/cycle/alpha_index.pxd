cimport cython

@cython.final
cdef class Intervals:
    cdef Py_ssize_t _column, _leaves
    cdef list _all, _ends, _nodes
    cdef collect(self, tuple row, list found)
    @cython.locals(place=Py_ssize_t)
    cdef Py_ssize_t _leaf(self, value) except -1
    cdef _cover(self, number, Py_ssize_t first, Py_ssize_t end)
    cdef _note(self, Py_ssize_t node, number)

@cython.final
cdef class AlphaIndex:
    cdef readonly list targets
    cdef list _columns, _branches
    cdef bint _takes_all
    @cython.locals(found=list, columns=tuple, branch=tuple, tree=Intervals)
    cpdef list matching(self, tuple row)
