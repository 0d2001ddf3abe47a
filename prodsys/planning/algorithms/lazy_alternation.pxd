cimport cython
from prodsys.containers cimport IntVector, BatchedMeter
from prodsys.planning.heuristics.landmarks cimport LandmarkCount
from prodsys.planning.algorithms.lookahead cimport Lookahead
from prodsys.planning.heuristics.novelty cimport Novelty
from prodsys.planning.ground_space cimport GroundSpace
from prodsys.search.lazy_greedy cimport LazySearch
from prodsys.search.open_lists cimport Alternation, BucketOpenList, OpenList

cdef double inf
cdef long long _PRIME
cdef int _INSERTION_WORK

cdef class LazyAlternation(LazySearch):
    cdef GroundSpace _ground
    cdef LandmarkCount _landmarks
    cdef Lookahead _lookahead
    cdef Novelty _novelty
    cdef long long _seed
    cdef Alternation _queues
    cdef BucketOpenList _preferred_by_ff, _preferred_by_landmarks, _by_ff, _by_landmarks, _by_novelty
    cdef IntVector _preferred, _next, _left, _counts, _walks
    cdef double _fewest
    @cython.locals(place=cython.int)
    cpdef list path_to(self, int state)
    cdef bint _enter(self, int state, int parent, int move) except -1
    @cython.locals(count=cython.int)
    cdef int _queue_moves(self, int state, double estimate) except -1
    @cython.final
    cdef int _insert(self, OpenList queue, double key, int state) except -1
    @cython.locals(place=cython.int)
    cdef int _list_moves(self, int state) except -1
    cdef int _shuffled(self, int state, int place, int count) noexcept
    @cython.locals(move=cython.int)
    cdef bint _try_preferred(self, int state) except -1
    cdef bint _try_others(self, int state) except -1
    cdef _look_ahead(self, Lookahead lookahead, int state)
    cdef _find_next(self)
