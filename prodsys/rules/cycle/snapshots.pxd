cimport cython
from prodsys cimport native
from prodsys.database cimport tables, words
from prodsys.database.tables cimport Database, Table
from prodsys.database.words cimport Symbols, Words, words_from
from prodsys.matching.datalog.dred cimport DRed
from prodsys.matching.datalog.triggers cimport Rederivation
from prodsys.matching.machine.expressions cimport Frame
from prodsys.matching.machine.steps cimport Plan
from prodsys.rules.cycle.interpreter cimport Interpreter
from prodsys.rules.cycle.matches cimport Match, RulePlans
from prodsys.rules.cycle.refraction cimport Refraction
from prodsys.rules.cycle.rule_state cimport RuleState

@cython.final
cdef class Layout:
    cdef object compiled
    cdef list tables
    cdef Words blocks, registers, stand_ins
    cdef Py_ssize_t size

@cython.final
cdef class Reader:
    cdef readonly dict past, firings
    cdef Interpreter _interpreter
    cdef Symbols _symbols
    @cython.locals(row=Py_ssize_t)
    cpdef list facts(self, Table table, bint is_derived)
    cpdef note_gone(self, Table table, Py_ssize_t row, long long age)
    @cython.locals(match=Match, table=Table, block=Py_ssize_t, age=cython.longlong)
    cpdef list firing_rows(self, Layout layout, list matches)
    @cython.locals(record=Refraction, fired=Table, row=Py_ssize_t, columns=Words, at=Py_ssize_t, noted=Py_ssize_t, known=dict)
    cpdef list fired_rows(self, RuleState state, Layout layout, names)
    @cython.locals(match=Match)
    cpdef list lapsed(self, RuleState state, Layout layout, list matches)
    cpdef note_firing(self, Match match)
    @cython.locals(table=Table, place=Py_ssize_t)
    cdef bint _has_facts(self, Layout layout, Match match) except -1
    @cython.locals(row=Py_ssize_t)
    cdef bint _is_present(self, Table table, long long* source, Py_ssize_t block) noexcept
    @cython.locals(at=Py_ssize_t)
    cdef list _extended(self, list entry, long long* source, Py_ssize_t start, Py_ssize_t count)
    cdef _stored(self, long long word)

@cython.final
cdef class Writer:
    cdef Interpreter _interpreter
    cdef Database _database
    cdef Symbols _symbols
    cdef dict _tables, _rows, _forgotten
    cdef readonly dict firings
    @cython.locals(place=Py_ssize_t, row=Py_ssize_t)
    cpdef add(self, Table table, list ages, list rows, bint has_gone)
    @cython.locals(place=Py_ssize_t)
    cpdef mention(self, Table table, list ages, list rows)
    @cython.locals(maintainer=DRed)
    cpdef derive(self, context)
    @cython.locals(row=Py_ssize_t)
    cpdef list numbers(self, Table table)
    @cython.locals(place=Py_ssize_t, row=Py_ssize_t)
    cpdef set_ages(self, Table table, list numbers, list ages)
    @cython.locals(place=Py_ssize_t, row=Py_ssize_t)
    cpdef set_ranks(self, Table table, list numbers, list ranks)
    @cython.locals(row=Py_ssize_t, check=Rederivation)
    cpdef bint is_well_founded(self, Table table, list checks) except -1
    @cython.locals(match=Match, entry=tuple)
    cpdef list add_firings(self, Layout layout, list entries)
    @cython.locals(table=Table, row=Py_ssize_t, place=Py_ssize_t)
    cpdef set_makers(self, list ages, list cycles)
    cpdef set_last_fired(self, RuleState state, long long cycle)
    @cython.locals(match=Match, entry=tuple, record=Refraction)
    cpdef add_fired(self, RuleState state, Layout layout, list entries)
    @cython.locals(plans=RulePlans, plan=Plan, frame=Frame, record=Refraction, at=Py_ssize_t, ages=Words, values=Words, key=tuple)
    cpdef set mark_fired(self, RuleState state, list places, list names, list keys)
    @cython.locals(table=Table, at=Py_ssize_t, row=Py_ssize_t)
    cdef bint _take_facts(self, RulePlans plans, Frame frame, list places, list starts, tuple ages) except -1
    cdef bint _still_holds(self, RuleState state, Match match) except -1
    @cython.locals(table=Table, place=Py_ssize_t, block=Py_ssize_t, row=Py_ssize_t, column=Py_ssize_t, values=tuple)
    cdef bint _fill(self, Layout layout, Match match, tuple entry, Py_ssize_t start, bint only_present) except -1

@cython.locals(match=Match)
cdef Match _blank(Layout layout)
