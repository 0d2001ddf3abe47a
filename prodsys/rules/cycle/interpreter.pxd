cimport cython
from prodsys.database.changes cimport Changes, Delta
from prodsys.database.keys cimport Keys
from prodsys.database.tables cimport Database, Table
from prodsys.database.words cimport Words
from prodsys.matching.joins cimport Join
from prodsys.rules.cycle.agenda cimport SalienceLevel
from prodsys.rules.cycle.matches cimport Match
from prodsys.rules.cycle.network cimport Network
from prodsys.rules.cycle.rule_state cimport RuleState
from prodsys.rules.cycle.working_memory cimport WorkingMemory

cdef int _FIRING_WORK

@cython.final
cdef class Interpreter:
    cdef readonly Database database
    cdef readonly object matcher, strategy, rule_set
    cdef readonly Match pending
    cdef RuleState unfinished
    cdef readonly list undone_commands
    cdef readonly long long work_at_firing
    cdef readonly WorkingMemory memory
    cdef readonly Network network
    cdef public list focus
    cdef public long long firings
    cdef public bint halted
    cdef public object after_commit, before_fire
    cdef object _perform, _group
    cdef list _active
    cdef SalienceLevel _level
    cdef Changes _changes
    cdef Keys _keys
    cdef Words _row
    cdef Join _goal
    cdef Py_ssize_t _gathering
    cdef bint _goal_holds, _matching, _running, _agenda_is_complete
    cpdef copy_state_from(self, Interpreter other)
    @cython.locals(is_decided=cython.bint)
    cpdef reset(self, facts, afterwards)
    cpdef _forget(self, facts, afterwards)
    cpdef add(self, Table table, tuple row)
    @cython.locals(count=Py_ssize_t, place=Py_ssize_t)
    cpdef Py_ssize_t add_all(self, Table table, rows, list refused=*) except -1
    cpdef commit(self, Changes changes)
    cpdef str run(self, long long limit, bint looks_ahead=*, frozenset stop_before=*)
    cpdef bint goal_holds(self) except -1
    cpdef bint is_busy(self) except -1
    cpdef require_idle(self)
    @cython.locals(table=Table)
    cpdef collect(self)
    cdef int _tidy(self) except -1
    cdef int _tidy_if_idle(self) except -1
    cdef int _require_unmatched(self) except -1
    cdef int _append(self, Table table, tuple row, Words cells) except -1
    cdef Py_ssize_t _add(self, Table table, Words cells, Py_ssize_t count) except -1
    cdef int _tell(self, Match cause) except -1
    cdef Match _choose(self)
    @cython.locals(level=SalienceLevel)
    cdef Match _first_ready(self)
    @cython.locals(state=RuleState, level=SalienceLevel, is_noted=cython.bint)
    cdef int _fire(self, Match match) except -1
    cpdef _cancel_firing(self, RuleState state)
    @cython.locals(is_decided=cython.bint, remembers=cython.bint)
    cdef Py_ssize_t _commit(self, Changes changes, Table table, Words cells, Py_ssize_t count, Match cause, RuleState state, afterwards) except -1
    cdef int _require_keys(self, Py_ssize_t start, long long began, Changes changes, Match cause) except -1
    cpdef _undo(self)
    cpdef _keep(self, Match cause, RuleState state, bint remembers, afterwards, bint is_again)
