cimport cython
from prodsys.matching.machine.expressions cimport Frame
from prodsys.matching.machine.steps cimport Step

@cython.final
cdef class Counter:
    cdef readonly long long number

@cython.final
cdef class Account:
    cdef readonly double seconds
    cdef public long long firings
    cdef readonly Counter matches
    cdef dict _rows

@cython.final
cdef class Profiler:
    cdef readonly dict accounts
    cdef readonly Account rest
    cdef Account _charged
    cdef double _since
    cdef bint _is_on
    @cython.locals(account=Account)
    cpdef note_match(self, origin)
    @cython.locals(now=double)
    cdef int _charge(self, Account account) except -1

cdef class Tally(Step):
    cdef Profiler _profiler
    cdef Account _account
    cdef Counter _counter
    cdef bint start(self, Frame frame) except -1
