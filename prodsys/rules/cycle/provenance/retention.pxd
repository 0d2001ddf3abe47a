cimport cython
from prodsys cimport native
from prodsys.database cimport words
from prodsys.database.tables cimport Database, Table
from prodsys.database.words cimport Symbols, Words, words_from
from prodsys.rules.cycle.matches cimport Match
from prodsys.rules.cycle.provenance.ledger cimport Ledger, RowNumbers, age_of, maker_of

cdef Py_ssize_t _FEW

@cython.final
cdef class Retention:
    cdef Py_ssize_t due
    cdef RowNumbers marks
    cdef Words marked
    cdef object _context, _finder
    cdef dict _lookups
    @cython.locals(marking=Marking)
    cdef collect(self, Ledger ledger)
    cdef lookups(self, compiled)

@cython.final
cdef class PastIndex:
    cdef Table table
    cdef dict lost, _heads
    cdef Ledger _ledger
    cdef Words _columns, _chains
    cdef Py_ssize_t _unseen
    @cython.locals(ledger=Ledger, table=Table, chains=Words, before=Py_ssize_t, row=Py_ssize_t, own=cython.longlong, place=Py_ssize_t)
    cdef Py_ssize_t take(self, long long key, long long time, Words found) except -1

@cython.final
cdef class Reader:
    cdef list tables, indexes, keys
    cdef Words blocks
    cdef long long horizon, latest

@cython.final
cdef class Marking:
    cdef Py_ssize_t longest, work, _room, _overlong
    cdef RowNumbers marks
    cdef set whole
    cdef dict rules, _indexes, _waiting
    cdef Ledger _ledger
    cdef Retention _retention
    cdef Words _queue, _found, _marked
    cdef list _times
    cdef long long _now
    cdef Match _last
    cdef Reader _reader
    @cython.locals(ledger=Ledger, table=Table, number=Py_ssize_t, row=Py_ssize_t)
    cdef run(self)
    @cython.locals(counts=Words, distance=Py_ssize_t)
    cdef Py_ssize_t reach_within(self, Py_ssize_t old, Py_ssize_t most) except -1
    @cython.locals(queue=Words, table=Table, at=Py_ssize_t, row=Py_ssize_t)
    cdef int _follow(self) except -1
    cdef int _visit_all(self, Table table, Py_ssize_t row, Py_ssize_t distance) except -1
    @cython.locals(reader=Reader, table=Table, block=Py_ssize_t, row=Py_ssize_t)
    cdef _visit(self, Match cause, Py_ssize_t distance)
    cdef int _keep(self, Table table, Py_ssize_t row, Py_ssize_t distance) except -1
    @cython.locals(reader=Reader, index=PastIndex, sources=Words, found=Words, time=cython.longlong, key=cython.longlong, word=cython.longlong, oldest=cython.longlong, at=Py_ssize_t, is_whole=cython.bint)
    cdef _look_up(self, Match cause, Py_ssize_t distance)
    @cython.locals(reader=Reader, table=Table, sources=Words, database=Database)
    cdef Reader _reader_of(self, compiled)
    @cython.locals(latest=Words)
    cdef long long _last_departure(self, Table table) except? 7

cdef long long _mixed(long long key, long long word, Symbols symbols) except? 7
