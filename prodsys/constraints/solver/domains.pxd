cimport cython
from prodsys.containers cimport IntVector

cdef int _CHANGED, _BOUNDED, _FIXED
cdef unsigned long long _WORD

cdef int _ones(unsigned long long bits) noexcept

@cython.final
cdef class Domains:
    cdef readonly long long[::1] low, high, size
    cdef long long[::1] _zero_bit, _saved_in, _trail
    cdef readonly int[::1] has_bits, interest, events
    cdef unsigned int[::1] _words
    cdef IntVector changed
    cdef object _trail_storage
    cdef dict causes, retried
    cdef long long _epoch, _trail_size
    @cython.locals(bit=cython.longlong)
    cdef inline bint contains(self, int variable, long long value) noexcept
    @cython.locals(bit=cython.longlong, rest_of_word=cython.uint)
    cdef long long following(self, int variable, long long value) noexcept
    cpdef list values(self, int variable)
    cdef bint at_least(self, int variable, long long value) except -1
    cdef bint at_most(self, int variable, long long value) except -1
    cdef bint fix(self, int variable, long long value) except -1
    cdef inline bint remove(self, int variable, long long value) except -1
    @cython.locals(bit=cython.longlong)
    cdef bint _take(self, int variable, long long value) except -1
    cdef bint remove_from_others(self, int[::1] variables, long long[::1] offsets, int place) except -1
    cdef long long mark(self) noexcept
    cdef void undo(self, long long mark) noexcept
    @cython.locals(bits=cython.ulonglong)
    cdef long long _count(self, int variable, long long low, long long high) noexcept
    cdef inline int _save(self, int variable) except -1
    cdef inline int _note(self, long long subject, long long low, long long high, long long size) except -1
    cdef int _lengthen_trail(self) except -1
    cdef inline int _announce(self, int variable, int event) except -1
