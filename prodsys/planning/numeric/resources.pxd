cimport cython
from prodsys cimport native
from prodsys.containers cimport IntVector, JaggedArray, JaggedArrayBuilder
from prodsys.planning.numeric.subgoaling cimport RepetitionHeuristic

cdef int _ROUNDS, _MOST_REPEATS, _UNMET

cdef class ResourceHeuristic(RepetitionHeuristic):
    cdef double[::1] _floors, _flows, _largest
    cdef int[::1] _given_up
    cdef IntVector _consumed
    cdef JaggedArray _producers
    cdef double _complete(self) except -1
    @cython.final
    cdef int _add_up(self) except -1
    @cython.final
    cdef double _amount(self, int assignment) except? -7.25
    @cython.locals(best=cython.int, times=cython.int, best_times=cython.int, is_fixed=cython.bint, is_repeated=cython.bint)
    @cython.final
    cdef bint _supply(self, int variable, double lack) except -1
