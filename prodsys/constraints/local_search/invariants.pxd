cimport cython
from prodsys.constraints.local_search.network cimport Invariant, Network

cdef long long _MISSING
cdef int _TRIES, _WORK_OF_PYTHON

cdef class Lookup(Invariant):
    cdef long long[::1] _strides, _entries
    cdef long long value(self) except *
    cdef int blame(self, long long change) except -1
    @cython.locals(key=cython.longlong)
    cdef long long _key(self) noexcept

cdef class Pick(Invariant):
    cdef long long value(self) except *
    cdef int blame(self, long long change) except -1

cdef class Greatest(Invariant):
    cdef long long _cell
    cdef int begin(self) except -1
    cdef int changed(self, int place, long long old, long long new) except -1
    cdef long long value(self) except *
    cdef int blame(self, long long change) except -1

cdef class Times(Invariant):
    cdef long long value(self) except *
    cdef int blame(self, long long change) except -1

cdef class Over(Invariant):
    cdef long long value(self) except *
    cdef int blame(self, long long change) except -1

cdef class Clamp(Invariant):
    cdef long long _low, _high
    cdef long long value(self) except *
    cdef int blame(self, long long change) except -1

cdef class Clashes(Invariant):
    cdef long long _cell
    cdef long long[::1] _tallies
    cdef int begin(self) except -1
    cdef int changed(self, int place, long long old, long long new) except -1
    cdef long long value(self) except *
    cdef int blame(self, long long change) except -1

cdef class Overload(Invariant):
    cdef int _count
    cdef long long _capacity, _cell, _loads, _known
    cdef int begin(self) except -1
    cdef int changed(self, int place, long long old, long long new) except -1
    cdef long long value(self) except *
    cdef int blame(self, long long change) except -1
    cdef long long _part(self, int part, int interval) noexcept
    cdef bint _is_overloaded(self, int interval) noexcept
    cdef int _lay(self, int interval, int sign) except -1

cdef class Opaque(Invariant):
    cdef object _evaluate
    cdef long long _fallback
    cdef long long value(self) except *
