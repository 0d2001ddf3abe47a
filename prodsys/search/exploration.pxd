from prodsys.containers cimport FloatVector, Heap, IntVector, BatchedMeter
from prodsys.search.algorithm cimport Search
from prodsys.search.space cimport Heuristic, Space

cdef double inf, _ROUNDING

cdef bint _exceeds(double value, double limit) noexcept

cdef class Exploration(Search):
    cdef Heuristic _rival
    cdef long long _limit
    cdef readonly FloatVector estimates, true_costs
    cdef IntVector _goals, _newest_edge, _earlier_edge, _sources, _edge_moves
    cdef readonly int drop_from, drop_move, drop_to, below_rival, above_rival
    cdef readonly double rival_estimate
    cpdef step(self)
    cpdef int overestimated(self) except -2
    cdef _arrive(self, int state, int parent, int move)
    cdef _add_edge(self, int state, int move, int found)
