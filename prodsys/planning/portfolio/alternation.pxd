cimport cython
from prodsys.containers cimport Heap, IntVector, Pacer
from prodsys.planning.landmarks cimport LandmarkCount
from prodsys.planning.portfolio.lookahead cimport Lookahead
from prodsys.planning.portfolio.novelty cimport Novelty
from prodsys.planning.packed cimport PackedSpace
from prodsys.search.stepwise cimport Stepwise

cdef double _INFINITY
cdef long long _PRIME
cdef int _PREFERRED_QUEUES

@cython.final
cdef class Queue:
    cdef Heap _keys
    cdef dict _last
    cdef IntVector _next
    cdef long long turns
    @cython.locals(last=cython.int)
    cdef int push(self, double key, int state) except -1
    cdef int first(self) noexcept
    cdef int drop_first(self) except -1

cdef class Alternation(Stepwise):
    cdef PackedSpace _packed
    cdef LandmarkCount _landmarks
    cdef Lookahead _lookahead
    cdef Novelty _novelty
    cdef long long _seed, _untried
    cdef int _boost
    cdef list _queues
    cdef IntVector _preferred, _next, _left, _counts, _walks
    cdef double _fewest
    cpdef int advance(self, int visits) except -1
    @cython.locals(place=cython.int)
    cpdef list path_to(self, int state)
    cdef bint _enter(self, int state, int parent, int move) except -1
    @cython.locals(queue=Queue, count=cython.int)
    cdef bint _visit(self, int state) except -1
    @cython.locals(queue=Queue)
    cdef int _push(self, int index, double key, int state) except -1
    @cython.locals(place=cython.int)
    cdef int _list_moves(self, int state) except -1
    cdef int _shuffled(self, int state, int place, int count) noexcept
    @cython.locals(move=cython.int)
    cdef bint _try_preferred(self, int state) except -1
    cdef bint _try_others(self, int state) except -1
    cdef bint _look_ahead(self, int state) except -1
    @cython.locals(queue=Queue, best=Queue, chosen=cython.int)
    cdef bint _pick(self) except -1
