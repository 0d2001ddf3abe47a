from prodsys.containers cimport FloatVector, Heap, IntVector, BatchedMeter
from prodsys.search.algorithm cimport Search
from prodsys.search.space cimport Heuristic, Space

cdef double inf, _EPSILON, _EXACT
cdef int _OWN_ROUNDINGS

cdef bint _exceeds(double value, double limit, int moves) noexcept

cdef class Exploration(Search):
    cdef Heuristic _rival
    cdef long long _limit
    cdef readonly FloatVector estimates, true_costs
    cdef FloatVector _rival_estimates
    cdef IntVector _moves_to_goal, _goals, _newest_edge, _earlier_edge, _sources, _edge_moves
    cdef readonly int overestimated, drop_from, drop_move, drop_to, below_rival, above_rival
    cdef readonly double rival_estimate
    cpdef step(self)
    cpdef compare(self)
    cdef _find_true_costs(self)
    cdef _arrive(self, int state, int parent, int move)
    cdef _add_edge(self, int state, int move, int found)
