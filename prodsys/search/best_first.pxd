cimport cython
from prodsys.containers cimport FloatVector, Heap, IntVector, Pacer
from prodsys.search.space cimport Heuristic, Space

cdef double _INFINITY
cdef int _BOOST, _STATE_WORK

cdef class Search:
    cdef Space _space
    cdef Heuristic _heuristic
    cdef Pacer _pacer
    cdef IntVector _parent, _move
    cdef readonly long long expanded, generated, dead_ends
    cdef readonly double frontier
    cpdef list path_to(self, int state)

@cython.final
cdef class EdgeQueue:
    cdef Heap _heap
    cdef IntVector _batches
    cdef long long turns
    cdef int state, move
    cdef bint is_empty(self) noexcept
    cdef int push(self, double key, int state, IntVector moves) except -1
    cdef void take(self) noexcept

@cython.final
cdef class GreedySearch(Search):
    cdef EdgeQueue _all, _preferred, _oldest
    cdef IntVector _chosen
    cdef bint _fair
    cdef _visit(self, int state)
    cdef int _next_new_state(self) except -2

@cython.final
cdef class AStar(Search):
    cdef double _bound
    cdef Heap _open
    cdef FloatVector _cost, _estimate
    cdef IntVector _successors
    cdef int _expand(self, int state) except -1
    cdef _reach(self, int state, int parent, int move, double cost)
