cimport cython
from prodsys.containers cimport BucketQueue, IntVector, JaggedArray, BatchedMeter
from prodsys.planning.ground_space cimport GroundSpace
from prodsys.planning.heuristics.delete_relaxation cimport Relaxation
from prodsys.search.space cimport Heuristic

cdef int _UNREACHED, _WORK
cdef double inf

cdef class LandmarkCut(Heuristic):
    cdef Relaxation _relaxation
    cdef BatchedMeter _meter
    cdef JaggedArray _preconditions, _effects, _readers, _achievers, _conditional
    cdef double _scale
    cdef int[::1] _full_cost, _cost, _missing, _supporter, _support, _in_cut, _distance, _in_zone
    cdef IntVector _zone, _cut
    cdef BucketQueue _queue
    cdef public long long most_rounds, most_work
    @cython.locals(rounds=cython.int, work=cython.longlong, read=cython.longlong)
    cpdef double estimate(self, int state) except? -1
    cdef double charged(self, int operator) noexcept
    cdef int _explore(self, int state) except -1
    @cython.final
    cdef int _offer_effects(self, int action) except -1
    cdef int _mark_zone(self, int most) except -1
    cdef int _find_cut(self) except -1
    @cython.locals(left="int[::1]", owner="int[::1]", gain=cython.int)
    cdef int _take_all_cuts(self) except -1
    cdef int _discount_cut(self, int amount) except -1
    @cython.final
    cdef int _discount(self, int action, int amount) except -1
    cdef long long _shorten(self) except -1
    @cython.final
    cdef int _choose_supporter(self, int action) except -1
