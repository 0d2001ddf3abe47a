cimport cython
from prodsys.containers cimport BatchedMeter, FloatVector, IntVector
from prodsys.planning.ground_space cimport GroundSpace
from prodsys.planning.plans.means_ends cimport MeansEnds

cdef double inf
cdef int _SUPPORT, _LOOSE, _NOBODY, _SHARED, _LONGEST_CHAIN, _MOST_FIXES, _FAR

@cython.final
cdef class Draft:
    cdef IntVector steps, purposes
    cdef void clear(self) noexcept
    cdef int add(self, int operator, int purpose) except -1
    cdef void drop_last_supports(self) noexcept

@cython.final
cdef class GoalReplanner:
    cdef GroundSpace _space
    cdef BatchedMeter _meter
    cdef MeansEnds _walk
    cdef readonly object moves
    cdef readonly double cost
    cdef public double slack
    cdef double _plan_cost
    cdef int _basic_literals, _depth
    cdef long long _trials
    cdef Draft _plan, _draft, _spare
    cdef IntVector _owners, _served, _actions, _gainers, _earlier_gains
    cdef IntVector _purposes, _goals, _taken_out, _initial, _choices, _places
    cdef int[::1] _last_gains, _rarity, _initial_rarity
    cdef FloatVector _sums
    cdef int _start(self) except -1
    cpdef bint trial(self) except -1
    cdef int _draft_without_supports(self, int first, int count) except -1
    @cython.locals(place=Py_ssize_t, loose=Py_ssize_t, is_after_gap=cython.bint)
    cdef int _draft_without_goals(self) except -1
    cdef bint _is_taken_out(self, int goal) noexcept
    @cython.locals(first=cython.int, last=cython.int)
    cdef bint _put_back(self) except -1
    cdef bint _finish(self) except -1
    cdef bint _follow_with_fixes(self) except -1
    cdef bint _draft_with_fix(self) except -1
    cdef int _mark_supports(self) except -1
    @cython.locals(is_done=cython.bint)
    cdef int _follow(self) except -1
    @cython.locals(link=cython.int, is_after_link=cython.bint)
    cdef bint _draft_with(self, int literal, int purpose, int first, int last) except -1
    cdef int _rate_literals(self, int first, int last) except -1
    @cython.locals(least=cython.double, choice=cython.int)
    cdef int _place_chain(self, int first, int last) except -1
    @cython.locals(nearest=cython.int, far=cython.double)
    cdef _add_distances(self, int wanted, bint is_resource, int first)
    @cython.locals(gain=cython.int, step=cython.int)
    cdef int _adopt(self) except -1
    cdef int _give(self, int gain, int goal) except -1
    cdef _link(self, int gain, int action, int goal)
