cimport cython
from prodsys cimport native
from prodsys.database cimport words
from prodsys.database.changes cimport Changes
from prodsys.database.tables cimport Database, Table
from prodsys.database.words cimport Words, words_from
from prodsys.matching.compiler cimport scopes
from prodsys.matching.compiler.joins cimport PlanBuilder, builder_of, is_shifting
from prodsys.matching.compiler.scopes cimport Conjunct, Scope, Slot, scope_of
from prodsys.matching.compiler.statements cimport Compiler
from prodsys.matching.machine.expressions cimport Frame, frame_of
from prodsys.matching.machine.steps cimport Keep, Plan

@cython.final
cdef class Match(Frame):
    cdef readonly object rule
    cdef object state
    cdef Plan plan
    cdef Py_ssize_t seed
    cdef bint is_spent, is_complete
    cdef long long checked_at, rank, number
    cdef tuple recency, tie
    cdef readonly long long cycle, time

@cython.final
cdef class RulePlans:
    cdef object compiled, _context
    cdef long long work, _patience
    cdef Py_ssize_t size
    cdef list tables, _patterns, _seeded
    cdef Words blocks
    cdef Frame scratch
    cdef bint is_shifting, _newest_first, _is_lazy, _is_volatile, _has_deferred
    cdef Database _database
    cdef Compiler _compiler
    cdef Scope _scope
    cdef dict _given
    cdef Plan _effects, _recheck, _completion, _tie
    @cython.locals(compiler=Compiler, scope=Scope)
    cdef _open(self)
    @cython.locals(conjunct=Conjunct, slot=Slot)
    cdef _read_layout(self)
    @cython.locals(plan=Plan)
    cdef Plan seeded(self, Py_ssize_t place, Py_ssize_t row)
    @cython.locals(plan=Plan, conjunct=Conjunct)
    cdef tuple around(self, list places)
    @cython.locals(table=Table)
    cdef int take_fact(self, Frame frame, Py_ssize_t place, Py_ssize_t row) except -1
    @cython.locals(plan=Plan, at=Py_ssize_t)
    cdef tuple given(self, tuple names, long long* source, Py_ssize_t start)
    @cython.locals(match=Match)
    cdef Match match_in(self, Frame frame, Plan plan)
    @cython.locals(is_found=cython.bint)
    cdef bint go_on(self, Match match) except -1
    cdef long long age(self, long long* source, Py_ssize_t start, Py_ssize_t place) noexcept
    @cython.locals(table=Table)
    cdef bint has_fact(self, Match match, Py_ssize_t place) except -1
    cdef bint holds(self, Match match) except -1
    cdef bint still_holds(self, long long* source, Py_ssize_t start) except -1
    cdef complete(self, Match match)
    cdef tuple tie(self, Match match)
    cdef int fire(self, Match match, Changes changes) except -1
    cdef int _keep_up(self) except -1
    @cython.locals(slot=Slot)
    cdef list _slots(self, bint is_complete)
    cdef PlanBuilder _over_a_match(self, tuple conditions, bint is_complete)
    cdef Frame _run(self, Plan plan, Match match)
    cdef Frame _scratch_for(self, Plan plan)
