cimport cython
from prodsys.constraints.local_search.network cimport Dice, Network

cdef int _ALWAYS

@cython.final
cdef class TaskSequence:
    cdef Network _network
    cdef readonly int count
    cdef long long _causes
    cdef int[::1] _starts, _earlier, _lengths, _conditions, _first, _first_free
    cdef int[::1] _order, _trial, _place, _is_carried, _carried
    cdef long long[::1] _lags
    cpdef bint follow(self) except -1
    @cython.locals(task=int, other=int, first=int, last=int)
    cpdef bint propose(self) except -1
    cpdef int commit(self) except -1
    cdef void _reset(self) noexcept
    cdef inline void _put(self, int place, int task) noexcept
    @cython.locals(count=int, place=int, is_carried=bint)
    cdef bint _delay(self, int first, int last) noexcept
    @cython.locals(count=int, place=int, is_carried=bint)
    cdef bint _advance(self, int first, int last) noexcept
    @cython.locals(task=int, cause=int, time=cython.longlong, end=cython.longlong, is_in_time=bint)
    cdef bint _lay(self, int first) except -1
    cdef inline bint _holds(self, int condition) noexcept
