cimport cython
from prodsys.containers cimport BatchedMeter
from prodsys.database.changes cimport Change, Changes, change_of
from prodsys.database.tables cimport Database, Table
from prodsys.rules.cycle.agenda cimport SalienceLevel
from prodsys.rules.cycle.alpha_index cimport AlphaIndex
from prodsys.rules.cycle.working_memory cimport Cause, WorkingMemory
from prodsys.rules.cycle.refraction cimport RuleState, View, Watches

cdef int _FIRING_WORK, _FIRINGS_BETWEEN_MARKS

@cython.final
cdef class Interpreter:
    cdef readonly Database database
    cdef readonly object strategy, rule_set, pending, work_at_firing
    cdef readonly RuleState busy_with
    cdef SalienceLevel _level
    cdef readonly WorkingMemory memory
    cdef readonly Watches watches
    cdef readonly dict states
    cdef public list focus
    cdef public long long firings
    cdef public bint halted
    cdef public object after_commit, before_fire
    cdef object _perform, _goal
    cdef frozenset _goal_reads
    cdef list _goal_facts
    cdef BatchedMeter _meter
    cdef Changes _changes
    cdef dict _levels, _active, _in_use, _seeds, _probes
    cdef bint _goal_holds, _goal_is_known, _matching, _running, _has_alpha_indexes, _agenda_is_complete, _is_torn
    @cython.locals(is_decided=cython.bint)
    cpdef reset(self, facts, afterwards)
    @cython.locals(state=RuleState)
    cpdef _forget(self, facts, afterwards)
    @cython.locals(state=RuleState)
    cpdef RuleState state_of(self, compiled)
    cpdef Py_ssize_t add(self, Table table, rows) except -1
    cpdef commit(self, list gone, list added)
    @cython.locals(fired=cython.longlong)
    cpdef str run(self, long long limit, bint looks_ahead=*, frozenset stop_before=*)
    @cython.locals(table=Table)
    cpdef bint goal_holds(self) except -1
    cpdef require_idle(self)
    @cython.locals(active=list, level=SalienceLevel)
    cdef SalienceLevel _first_ready(self)
    cdef SalienceLevel _choose(self)
    @cython.locals(state=RuleState, match=tuple, changes=Changes, cause=Cause, key=tuple)
    cdef _fire(self, SalienceLevel level)
    cpdef _cancel_firing(self, RuleState state, tuple key)
    @cython.locals(invalidated=list, key=tuple, is_decided=cython.bint)
    cdef _commit(self, list gone, list added, Cause cause, RuleState state, tuple match, afterwards)
    cpdef _undo(self, list gone, list added)
    cpdef _keep(self, list gone, list added, Cause cause, RuleState state, tuple key, list invalidated, afterwards)
    @cython.locals(change=Change)
    cdef bint _ends_match(self, list gone, RuleState state, tuple match) except -1
    @cython.locals(view=View, level=SalienceLevel)
    cdef bint _still_holds(self, RuleState state, tuple match) except -1
    @cython.locals(change=Change)
    cdef _tell_watches(self, list gone, list added)
    @cython.locals(change=Change, state=RuleState, view=View)
    cdef list _probe_all(self, list gone, list added, bint to_agenda)
    @cython.locals(change=Change, alpha_index=AlphaIndex)
    cdef _propagate(self, list gone, list added, bint to_agenda)
    @cython.locals(level=SalienceLevel, newest_first=cython.bint, alone=cython.bint)
    cdef _enqueue_seeds(self, list targets, tuple row, age, Change old)
    @cython.locals(alpha_index=AlphaIndex, view=View, level=SalienceLevel, sign=cython.int, helps=cython.bint, harms=cython.bint)
    cdef _probe(self, Change change, int direction, bint to_agenda, dict suspects)
    cdef _load_alpha_indexes(self)
    @cython.locals(active=list, level=SalienceLevel, state=RuleState, alpha_index=AlphaIndex)
    cdef _rebuild_agenda(self)
