cimport cython
from prodsys.containers cimport Heap, IntVector, JaggedArray, BatchedMeter
from prodsys.planning.ground_space cimport GroundSpace
from prodsys.planning.heuristics.delete_relaxation cimport Relaxation, FFHeuristic

cdef int _NO_HARM_FOUND

cdef class Lookahead:
    cdef GroundSpace _space
    cdef Relaxation _relaxation
    cdef FFHeuristic _plan
    cdef BatchedMeter _meter
    cdef JaggedArray _preconditions, _achievers
    cdef int[::1] _needs
    cdef IntVector _remaining
    cdef readonly IntVector steps
    cdef Heap _sorter
    cpdef follow(self, int state)
    @cython.locals(best=cython.int, least=cython.int)
    cdef bint _advance(self) except -1
    cdef bint _drop_achieved(self) except -1
    @cython.locals(best=cython.int, least=cython.int)
    cdef int _stand_in(self) except -2
    cdef bint _applies(self, int action) noexcept
    @cython.locals(harm=cython.int)
    cdef int _harm(self, int action) noexcept
    cdef int _take(self, int action) except -1
    cdef void _count_needs(self, int action, int change) noexcept
