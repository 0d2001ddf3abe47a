from prodsys.containers cimport FloatVector, IntVector, Pacer
from prodsys.search.base cimport Search
from prodsys.search.space cimport Heuristic, Space

cdef double _INFINITY, _ROUNDING

cdef class DepthFirst(Search):
    cdef IntVector _path, _untried
    cdef FloatVector _costs
    cdef list _descend(self)
    cdef bint _arrive(self, int state, double cost) except -1
    cdef double _length(self, int move) except -1
    cdef bint _cuts_off(self, double total) noexcept
    cdef _leave(self, int state)

cdef class Deepening(DepthFirst):
    cdef bint _counts_moves
    cdef double _next_bound
    cdef double _length(self, int move) except -1
    cdef bint _cuts_off(self, double total) noexcept
    cdef _leave(self, int state)
