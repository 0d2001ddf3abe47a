cimport cython
from prodsys.containers cimport IntVector
from prodsys.planning.ground_space cimport GroundSpace
from prodsys.planning.temporal.relaxed_plan cimport TimedRelaxedPlan
from prodsys.planning.temporal.timeline cimport Timeline
from prodsys.planning.temporal.walker cimport Walker
from prodsys.search.algorithm cimport Search

cdef double inf, _ROUNDING

cdef class BranchAndBound(Search):
    cdef Walker _walker
    cdef GroundSpace _ground
    cdef Timeline _timeline
    cdef TimedRelaxedPlan _plan
    cdef public double bound
    cdef readonly double critical
    cdef readonly list best
    cdef IntVector _untried
    cpdef step(self)
    cdef bint _is_in_order(self, int move) noexcept
    cdef bint _visit(self, int state) except -1
