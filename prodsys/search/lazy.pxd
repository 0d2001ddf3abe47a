cimport cython
from prodsys.containers cimport Heap, IntVector, Pacer
from prodsys.search.base cimport Search
from prodsys.search.space cimport Heuristic, Space

cdef double _INFINITY
cdef int _BOOST

@cython.final
cdef class EdgeQueue:
    cdef Heap _heap
    cdef IntVector _batches
    cdef long long turns, size
    cdef int state, move
    cdef int push(self, double key, int state, IntVector moves) except -1
    cdef void take(self) noexcept

cdef class LazySearch(Search):
    cdef EdgeQueue _all, _preferred, _oldest
    cdef IntVector _chosen
    cdef bint _fair
    cdef _visit(self, int state)
    cdef int _next_new_state(self) except -2
