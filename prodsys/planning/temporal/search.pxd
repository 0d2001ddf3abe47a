cimport cython
from prodsys cimport native
from prodsys.containers cimport FloatVector, Heap, IntVector
from prodsys.planning.algorithms.lookahead cimport Lookahead
from prodsys.planning.ground_space cimport GroundSpace
from prodsys.planning.heuristics.delete_relaxation cimport FFHeuristic
from prodsys.planning.temporal.relaxed_plan cimport TimedRelaxedPlan
from prodsys.planning.temporal.timeline cimport Timeline
from prodsys.planning.temporal.walker cimport Walker
from prodsys.search.algorithm cimport Search
from prodsys.search.open_lists cimport EdgeOpenList

cdef double inf, _SOONER
cdef int _END, _TIMED, _BOOST

cdef class TimedSearch(Search):
    cdef Walker _walker
    cdef GroundSpace _ground
    cdef Timeline _timeline
    cdef TimedRelaxedPlan _plan
    cdef FFHeuristic _guide
    cdef Lookahead _lookahead
    cdef double _haste, _bound
    cdef EdgeOpenList _all, _preferred
    cdef IntVector _states, _depths, _path, _descent, _chosen
    cdef FloatVector _soonest
    cdef Heap _sorter
    cdef int _first_depth, _stride
    cpdef step(self)
    @cython.locals(steps=cython.double, guess=cython.double)
    cdef bint _queue_moves(self, int node, int state) except -1
    @cython.locals(misfits=cython.int)
    cdef int _choose(self, int node, IntVector moves) except -2
    cdef double _estimate_without_misfits(self, int node, IntVector moves) except? -1
    cdef bint _look_ahead(self, Lookahead lookahead, int node) except -1
    @cython.locals(queue=EdgeOpenList)
    cdef bint _find_next(self) except -1
    cdef bint _try(self, int parent, int move, bint is_passing) except -1
    cdef bint _is_new(self, int state) except -1
    cdef int _add(self, int state, int parent, int move) except -1
    cdef bint _go_to(self, int node) except -1
