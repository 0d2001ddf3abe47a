cimport cython
from prodsys.containers cimport FloatVector, IntVector, BatchedMeter
from prodsys.search.algorithm cimport Search
from prodsys.search.space cimport Heuristic, Space

cdef double inf, _ROUNDING

cdef class DepthFirst(Search):
    cdef IntVector _path, _untried
    cdef FloatVector _costs
    @cython.locals(move=cython.int)
    cpdef step(self)
    @cython.final
    cdef _arrive(self, int state, double cost)
    cdef _start_over(self)
    cdef double _length(self, int move) except -1
    cdef bint _cuts_off(self, double total) noexcept
    cdef _leave(self, int state)

cdef class DepthFirstIterativeDeepening(DepthFirst):
    cdef bint _counts_moves
    cdef double _next_bound
    cdef _start_over(self)
    cdef double _length(self, int move) except -1
    cdef bint _cuts_off(self, double total) noexcept
    cdef _leave(self, int state)
