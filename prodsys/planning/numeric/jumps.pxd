cimport cython
from prodsys.containers cimport IntVector
from prodsys.planning.algorithms.lookahead cimport Lookahead
from prodsys.planning.numeric.subgoaling cimport RepetitionHeuristic

cdef int _MOST_STEPS

cdef class Jumps(Lookahead):
    cdef RepetitionHeuristic _repeating
    cdef int[::1] _left
    cpdef follow(self, int state)
    cdef bint _supply(self) except -1
    @cython.locals(best=cython.int, least=cython.int)
    cdef bint _jump(self) except -1
    cdef bint _is_wanted(self, int action, int wanted) noexcept
