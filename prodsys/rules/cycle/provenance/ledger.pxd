cimport cython
from prodsys.database cimport words
from prodsys.database.changes cimport Delta
from prodsys.database.tables cimport Database, Table
from prodsys.database.words cimport Words
from prodsys.rules.cycle.matches cimport Match

cdef Py_ssize_t _ENTRY, _FIRINGS_OF_A_RULE, _MOST_REPEATS
cdef long long _STALE, _ONE_MORE, _RULE_BITS

@cython.final
cdef class RowNumbers:
    cdef list _tables
    @cython.locals(numbers=Words)
    cdef inline long long get(self, Py_ssize_t table, Py_ssize_t row) noexcept
    @cython.locals(numbers=Words)
    cdef put(self, Py_ssize_t table, Py_ssize_t row, long long number)
    cdef bint has_table(self, Py_ssize_t table) noexcept
    @cython.locals(numbers=Words, other=RowNumbers)
    cdef RowNumbers copy(self)
    @cython.locals(numbers=Words)
    cdef list entries(self)

@cython.final
cdef class Ledger:
    cdef Database database
    cdef RowNumbers generations, _tallies
    cdef Words horizons, latest, _entries, _spare, _blocks
    cdef readonly set whole
    cdef list _removers
    cdef dict _reassertions
    cdef Py_ssize_t _repeats
    cdef object _rule
    cdef long long _rule_bits
    @cython.locals(other=Ledger)
    cdef Ledger copy_for(self, Database database)
    cpdef Py_ssize_t departures(self) noexcept
    @cython.locals(table=Table)
    cpdef departure(self, Py_ssize_t place)
    cpdef Table table(self, Py_ssize_t place)
    cdef Py_ssize_t table_number(self, Py_ssize_t place) noexcept
    cpdef Py_ssize_t row(self, Py_ssize_t place) noexcept
    cpdef long long time(self, Py_ssize_t place) noexcept
    cpdef long long horizon(self, Table table) noexcept
    @cython.locals(entries=Words, at=Py_ssize_t)
    cdef int retire(self, Table table, Py_ssize_t row, long long time, bint was_modified, Match remover) except -1
    @cython.locals(table=Table, generation=cython.longlong, earlier=cython.longlong, row=Py_ssize_t, old=Py_ssize_t)
    cdef int credit(self, Match cause, Delta gone, Py_ssize_t gone_count, Delta added, Py_ssize_t added_count) except -1
    @cython.locals(maker=Match, other=Match, kept=tuple, like=Py_ssize_t, is_full=cython.bint, age=cython.longlong, tally=cython.longlong)
    cdef reassert(self, Table table, Py_ssize_t row, Match cause)
    cpdef tuple reassertions(self, Table table, Py_ssize_t row)
    cpdef uncounted(self, Table table, Py_ssize_t row)
    cdef bint is_reasserted(self, Table table) noexcept
    cdef list reasserted(self)
    cdef adopt_reassertions(self, Table table, Py_ssize_t row, tuple firings, uncounted)
    @cython.locals(table=Table, earlier=Words, entries=Words, removers=list, row=Py_ssize_t)
    cdef forget(self, Py_ssize_t count, RowNumbers marks, set whole)
    @cython.locals(cause=Match, table=Table)
    cdef mark_symbols(self)
    @cython.locals(number=cython.longlong)
    cdef bint _has_premise(self, Match cause, long long age) except -1
    cdef Py_ssize_t _repeats_of(self, Table table, Py_ssize_t row) except -1
    cdef int _release(self, Table table, Py_ssize_t row) except -1

cpdef long long age_of(Table table, Py_ssize_t row) noexcept
cpdef Match maker_of(Table table, Py_ssize_t row)
