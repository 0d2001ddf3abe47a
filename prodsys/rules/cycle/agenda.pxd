cimport cython
from prodsys cimport native
from prodsys.database.tables cimport Database, Table
from prodsys.database.words cimport Words
from prodsys.matching.machine.expressions cimport Frame
from prodsys.matching.machine.steps cimport Plan
from prodsys.rules.cycle.matches cimport Match, RulePlans
from prodsys.rules.cycle.rule_state cimport RuleState, View

cdef Py_ssize_t _SEED

@cython.final
cdef class SalienceLevel:
    cdef readonly tuple rank
    cdef RuleState state
    cdef Database _database
    cdef object _strategy
    cdef bint _newest_first, _is_active
    cdef Py_ssize_t _settled, _first, _count, _compact_at
    cdef long long _expensive
    cdef double _urgency
    cdef list _states, _active, _waiting, _woken
    cdef Words _seeds
    cdef int enqueue_seed(self, RuleState state, Py_ssize_t place, Py_ssize_t row, long long age, long long old_age) except -1
    cdef int wake(self, RuleState state) except -1
    cpdef tuple key(self, RuleState state, Match match)
    @cython.locals(first=Match, state=RuleState)
    cdef Match choose(self)
    @cython.locals(state=RuleState)
    cdef Match consume(self, Match match)
    cdef clear(self)
    @cython.locals(match=Match)
    cdef mark(self)
    @cython.locals(earlier=Match)
    cdef _take_over(self, RuleState state, Py_ssize_t row)
    cdef inline int _activate(self) except -1
    @cython.locals(other=SalienceLevel, low=Py_ssize_t, high=Py_ssize_t)
    cdef Py_ssize_t _place_among(self, list levels) except -1
    @cython.locals(match=Match, state=RuleState, is_kept=cython.bint, at=Py_ssize_t)
    cdef _compact(self)
    cdef bint _may_be_ready(self, RuleState state, Match match) except -1
    cdef bint _is_ready(self, RuleState state, Match match) except -1
    @cython.locals(state=RuleState, table=Table)
    cdef inline bint _is_alive(self, Py_ssize_t at) except -1
    @cython.locals(state=RuleState)
    cdef bint _precedes_seed(self, Match match) except -1
    @cython.locals(state=RuleState, match=Match, is_lazy=cython.bint, at=Py_ssize_t)
    cdef Match _start_seed(self)
    cdef _go_on(self, RuleState state, Match match)
    @cython.locals(state=RuleState, view=View)
    cdef _offer_woken(self)
    @cython.locals(plan=Plan, frame=Frame)
    cdef _offer_view(self, RuleState state, View view)
    cdef int _offer_all(self, RuleState state, Plan plan, Frame frame) except -1
    @cython.locals(newest=cython.longlong)
    cdef int _rank(self, RuleState state, Match match) except -1
    cdef _rank_by_all_ages(self, RulePlans plans, Match match)
    @cython.locals(state=RuleState, is_newer=cython.bint)
    cdef bint _precedes(self, Match one, Match other) except -1
    cdef int _push(self, RuleState state, Match match) except -1
    cdef inline int _pop(self) except -1
    @cython.locals(hole=Py_ssize_t)
    cdef int _sift_up(self, Match match) except -1
    @cython.locals(hole=Py_ssize_t, child=Py_ssize_t)
    cdef int _sift_down(self, Match match) except -1

@cython.locals(register=Py_ssize_t)
cdef bint _is_new(RuleState state, Match match, set seen) except -1
