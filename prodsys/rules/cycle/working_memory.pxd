cimport cython
from prodsys.database.changes cimport Change, Changes, Delta
from prodsys.database.tables cimport Database, Table
from prodsys.database.words cimport Words
from prodsys.matching.datalog.dred cimport DRed
from prodsys.rules.cycle.matches cimport Match
from prodsys.rules.cycle.provenance.ledger cimport Ledger, age_of, maker_of
from prodsys.rules.cycle.provenance.retention cimport Retention

@cython.final
cdef class WorkingMemory:
    cdef readonly Database database
    cdef readonly object initial, given_later
    cdef public object revisions
    cdef readonly Delta gone, added
    cdef readonly Ledger ledger
    cdef Retention _retention
    cdef Delta _again
    cdef DRed _maintainer
    cdef dict _derived_from, _saved
    cdef bint _has_strata
    cdef long long _time
    cdef Py_ssize_t _gone_count, _added_count, _kept
    @cython.locals(theirs=Table)
    cdef copy_state_from(self, WorkingMemory other)
    cpdef Match maker(self, Table table, Py_ssize_t row)
    cpdef Py_ssize_t departures(self) except -1
    cpdef departure(self, Py_ssize_t place)
    cpdef Table departure_table(self, Py_ssize_t place)
    cpdef Py_ssize_t departure_row(self, Py_ssize_t place) except -1
    cpdef departure_time(self, Py_ssize_t place)
    cpdef departure_age(self, Py_ssize_t place)
    @cython.locals(ledger=Ledger)
    cpdef list reassertions(self)
    @cython.locals(ledger=Ledger)
    cpdef dict notes(self)
    @cython.locals(ledger=Ledger, table=Table)
    cpdef adopt(self, initial, given_later, gone, reassertions, notes)
    cdef int tidy(self) except -1
    @cython.locals(table=Table)
    cdef remember_content(self)
    cdef refill(self, initial)
    @cython.locals(table=Table)
    cdef forget(self, initial)
    cdef int begin(self) except -1
    @cython.locals(change=Change)
    cdef int apply(self, Changes changes) except -1
    cdef int insert(self, Table table, Words rows, Py_ssize_t count) except -1
    cdef Py_ssize_t derive(self) except -1
    cdef int keep(self, Match cause) except -1
    @cython.locals(table=Table)
    cpdef undo(self)
    cdef mark(self)
    cdef bint _is_read(self, Delta delta) except -1
