cimport cython
from prodsys.database.changes cimport Change
from prodsys.database.tables cimport Database, Table

@cython.final
cdef class Cause:
    cdef readonly object rule
    cdef readonly tuple match
    cdef readonly long long cycle, time

@cython.final
cdef class WorkingMemory:
    cdef readonly Database database
    cdef readonly object maintainer, history, initial
    cdef readonly dict causes
    cdef object _remember
    cdef dict _derived_from, _restoring, _content, _ranks
    cdef bint _has_strata, _has_derived
    cdef long long _time
    cdef Py_ssize_t _gone_count, _added_count, _kept
    @cython.locals(table=Table)
    cdef remember_content(self)
    cdef refill(self, initial)
    cdef forget(self, initial)
    cdef begin(self, list gone, list added)
    @cython.locals(change=Change, derives=cython.bint)
    cdef apply(self, list gone, list added)
    @cython.locals(change=Change)
    cdef keep(self, list gone, list added, Cause cause)
    cdef undo(self, list gone, list added, bint is_torn)
