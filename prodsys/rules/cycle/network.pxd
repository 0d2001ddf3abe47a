cimport cython
from prodsys.database cimport indexes
from prodsys.database.changes cimport Delta
from prodsys.database.tables cimport Database, Table
from prodsys.database.words cimport Words, words_from
from prodsys.rules.cycle.agenda cimport SalienceLevel
from prodsys.rules.cycle.alpha_index cimport AlphaIndex
from prodsys.rules.cycle.rule_state cimport RuleState, Sensor, View

@cython.final
cdef class Targets:
    cdef AlphaIndex index
    cdef Words places, shut_in
    cdef list states

@cython.final
cdef class Readers:
    cdef Targets seeds, probes
    cdef bint is_in_goal
    cdef Table table

@cython.final
cdef class Network:
    cdef readonly dict states
    cdef dict active, _levels
    cdef readonly RuleState busy_with
    cdef bint has_fired, touches_goal, _newest_first
    cdef object _context, _strategy, _rule_set
    cdef Database _database
    cdef list _numbered, _in_use, _suspected, _ended, _readers
    cdef Words _found, _are_first
    cdef long long _commit, _phase
    cdef set_rules(self, rule_set)
    @cython.locals(state=RuleState)
    cpdef RuleState state_of(self, compiled)
    @cython.locals(state=RuleState)
    cpdef drop_state(self, compiled)
    @cython.locals(theirs=RuleState)
    cdef copy_state_from(self, Network other)
    @cython.locals(state=RuleState)
    cdef clear(self)
    @cython.locals(active=list, level=SalienceLevel, state=RuleState)
    cdef forget_candidates(self)
    @cython.locals(level=SalienceLevel, table=Table, number=Py_ssize_t, place=Py_ssize_t, row=Py_ssize_t)
    cdef seed_every_fact(self)
    @cython.locals(state=RuleState, view=View)
    cdef int pass_on(self, Delta gone, Delta added, bint to_agenda) except -1
    cdef bint outlives(self, RuleState state, long long* match, Delta gone) except -1
    @cython.locals(state=RuleState)
    cdef int keep(self, Delta gone) except -1
    @cython.locals(state=RuleState)
    cdef repair(self)
    @cython.locals(state=RuleState, level=SalienceLevel)
    cdef mark(self)
    cdef _use(self, RuleState state)
    cdef inline Readers _readers_at(self, Py_ssize_t number)
    cdef _meet_new_tables(self)
    cdef inline bint _has_first(self, Delta added) noexcept
    @cython.locals(state=RuleState)
    cdef inline RuleState _state(self, Targets targets, Py_ssize_t number)
    cdef Words _find(self, Targets targets, Table table, Py_ssize_t row)
    @cython.locals(level=SalienceLevel, count=Py_ssize_t, old_age=cython.longlong, is_shared=cython.bint)
    cdef int _seed(self, Targets targets, Table table, Py_ssize_t row, Py_ssize_t old) except -1
    @cython.locals(level=SalienceLevel, helps=cython.bint, harms=cython.bint)
    cdef int _probe(self, Targets targets, Table table, Py_ssize_t row, int direction, bint to_agenda) except -1
    cdef _check_again(self, RuleState state, View view)
    @cython.locals(level=SalienceLevel)
    cdef bint _still_holds(self, RuleState state, long long* source, Py_ssize_t start) except -1
    cdef _tell_records(self, Table table, Py_ssize_t row, Py_ssize_t new)

cdef bint _is_unchanged(Words columns, Table table, Py_ssize_t old, Py_ssize_t new) noexcept
