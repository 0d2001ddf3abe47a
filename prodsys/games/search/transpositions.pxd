cimport cython

@cython.final
cdef class TranspositionTable:
    cdef unsigned long long[::1] _words
    cdef double[::1] _floats
    cdef int[::1] _ints
    cdef unsigned long long _mask
    cdef long long _most
    cdef readonly long long count
    cdef double value
    cdef int tempo, move, depth, flags
    cdef int _allocate(self, long long size) except -1
    @cython.locals(entry=cython.longlong, first=cython.longlong)
    cdef bint find(self, unsigned long long key, int check) noexcept
    cdef int store(
        self, unsigned long long key, int check, double value, int tempo, int move, int depth, int flags
    ) except -1
    @cython.locals(entry=cython.longlong, word=cython.int)
    cdef long long _place_for(self, unsigned long long key, int check, int depth) noexcept
    @cython.locals(old="unsigned long long[::1]", numbers="int[::1]", entry=cython.longlong, place=cython.longlong,
                   word=cython.int)
    cdef int _grow(self) except -1
