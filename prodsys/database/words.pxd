cimport cython
from prodsys cimport native

# No value has the word 7, so it stands for an exception. Some versions of Cython misspell a 64-bit -1 there.
cdef long long NONE, FALSE, TRUE, LOOSE, ABSENT, MOST, _LEAST_BITS
cdef Py_ssize_t _FIXED
cdef object _TRUE_VALUE, _FALSE_VALUE

cpdef bint is_number(long long word) noexcept
cpdef bint is_whole(long long word) noexcept
cpdef bint is_integer(long long word) noexcept
cpdef bint is_plain(long long word) noexcept
cpdef long long of_integer(long long number) noexcept
cpdef long long integer_of(long long word) noexcept
cpdef double real_of(long long word) noexcept
cpdef long long compared(long long left, long long right, long long accepted) noexcept

@cython.final
cdef class Words:
    cdef bytes _storage
    cdef long long* data
    cdef readonly Py_ssize_t size
    cdef Py_ssize_t _capacity
    cdef int push(self, long long word) except -1
    cdef int extend(self, long long* source, Py_ssize_t start, Py_ssize_t count) except -1
    cdef int pad(self, Py_ssize_t size) except -1
    cdef int drop_first(self, Py_ssize_t count) except -1
    cdef int reserve(self, Py_ssize_t capacity) except -1
    @cython.locals(gap=Py_ssize_t, hole=Py_ssize_t)
    cdef void sort(self) noexcept
    cdef Words copy(self)

cpdef Words words_from(list numbers)

@cython.final
cdef class Symbols:
    cdef object loose
    cdef readonly long long epoch
    cdef list _values
    cdef Words _hashes, _unused, _marks
    cdef long long _weight, _marked, _allowance
    cdef bytes _storage
    cdef int* _slots
    cdef Py_ssize_t _mask, _filled
    cpdef copy_from(self, Symbols other)
    cdef long long word(self, value) except 7
    cdef long long real(self, double real) except 7
    cdef long long intern(self, value) except 7
    cdef long long known(self, value) except 7
    cpdef value(self, long long word)
    cdef tuple row(self, long long* source, Py_ssize_t start, Py_ssize_t count)
    cdef long long stable_hash(self, long long word) noexcept
    cdef bint is_crowded(self) noexcept
    cdef begin_marking(self)
    cdef void mark(self, long long* source, Py_ssize_t count) noexcept
    cdef sweep(self)
    @cython.locals(number=cython.longlong, tag=cython.longlong)
    cdef long long _symbol(self, value, bint adds) except 7
    @cython.locals(number=Py_ssize_t)
    cdef Py_ssize_t _new(self, value, long long hashed) except -1
    cdef _rehash(self, Py_ssize_t capacity)

cdef bint _is_same(one, other) except -1
