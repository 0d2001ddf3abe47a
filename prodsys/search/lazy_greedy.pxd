from prodsys.containers cimport IntVector, BatchedMeter
from prodsys.search.algorithm cimport Search
from prodsys.search.open_lists cimport EdgeOpenList
from prodsys.search.space cimport Heuristic, Space

cdef double inf
cdef int _BOOST

cdef class LazySearch(Search):
    cdef long long _untried
    cpdef step(self)
    cdef int _queue_moves(self, int state, double estimate) except -1
    cdef _find_next(self)

cdef class LazyGreedy(LazySearch):
    cdef EdgeOpenList _all, _preferred, _oldest
    cdef IntVector _chosen
    cdef bint _fair
    cdef int _queue_moves(self, int state, double estimate) except -1
    cdef _find_next(self)
