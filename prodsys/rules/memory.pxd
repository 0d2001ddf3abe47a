cimport cython
from prodsys.database.changes cimport Change
from prodsys.database.tables cimport Database

@cython.final
@cython.no_gc
@cython.freelist(16)
cdef class Cause:
    cdef readonly object rule
    cdef readonly tuple match
    cdef readonly long long cycle, time

@cython.final
cdef class Memory:
    cdef readonly Database database
    cdef readonly object maintainer, history, initial
    cdef readonly dict causes
    cdef object _remember
    cdef dict _derived_from
    cdef bint _has_strata
    cpdef reset(self, initial)
    @cython.locals(change=Change, derives=cython.bint)
    cdef commit(self, list gone, list added, Cause cause)
    cdef _undo(self, list gone, list added, long long time)
