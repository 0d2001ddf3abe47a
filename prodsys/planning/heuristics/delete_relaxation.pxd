cimport cython
from prodsys.containers cimport BucketQueue, IntVector, JaggedArray, JaggedArrayBuilder, BatchedMeter
from prodsys.planning.ground_space cimport GroundSpace
from prodsys.search.space cimport Heuristic

cdef int _UNREACHED, _MAX_DISTANCE
cdef double inf

@cython.final
cdef class Relaxation:
    cdef readonly GroundSpace space
    cdef int _basic_literals
    cdef IntVector _negations, starts
    cdef readonly int always, goal
    cdef readonly int[::1] owner
    cdef readonly JaggedArray preconditions, effects, readers
    cdef readonly long long size
    cdef JaggedArray _achievers
    cpdef JaggedArray achievers(self)
    cdef int list_starts(self, int state) except -1
    @cython.locals(conditions=JaggedArray, seen="int[::1]")
    cdef int _write_preconditions(self) except -1
    @cython.locals(results=JaggedArray)
    cdef int _write_effects(self) except -1

cdef class MaxOrAddHeuristic(Heuristic):
    cdef Relaxation _relaxation
    cdef BatchedMeter _meter
    cdef bint _additive
    cdef JaggedArray _readers, _effects
    cdef double _scale
    cdef int _ceiling
    cdef long long _work
    cdef int[::1] _fresh, _progress, distance, _supporter
    cdef BucketQueue _queue
    cpdef double estimate(self, int state) except? -1
    @cython.locals(proposition=cython.int)
    cdef int _explore(self, int state, int target, tuple forbidden) except -1
    @cython.final
    cdef int _settle(self, int proposition, int distance) except -1

cdef class FFHeuristic(MaxOrAddHeuristic):
    cdef int[::1] _in_plan
    cdef IntVector _plan, _wanted, actions, achieved
    cpdef double estimate(self, int state) except? -1
    cpdef bint prefers(self, int move) except -1
