cimport cython
from prodsys cimport native
from prodsys.database.words cimport Words

cdef Py_ssize_t OLDER, NEWER, _FEWEST_SLOTS, _MOST_UNSIEVED
cdef long long _ONE

@cython.final
cdef class Index:
    cdef Words columns, _cells, _key, _sieve
    cdef bint is_unique
    cdef Index following
    cdef Py_ssize_t keys, _stride, _slot_size, _linked, _mask, _sieve_mask, _sifted
    cdef bytes _link_storage, _slot_storage
    cdef int* links
    cdef int* _slots
    cdef Py_ssize_t find(self, long long* key, Py_ssize_t start) noexcept
    cdef void expect(self, long long* key, Py_ssize_t start) noexcept
    cdef Py_ssize_t oldest(self, Py_ssize_t slot) noexcept
    cdef Py_ssize_t newest(self, Py_ssize_t slot) noexcept
    cdef Py_ssize_t count(self, Py_ssize_t slot) noexcept
    cdef bint is_there(self, Py_ssize_t row, long long* key, Py_ssize_t start) noexcept
    cdef Py_ssize_t claim(self, long long* key, Py_ssize_t start, Py_ssize_t row) except -1
    @cython.locals(hashed=Py_ssize_t, slot=Py_ssize_t)
    cdef add(self, Py_ssize_t row)
    cdef void remove(self, Py_ssize_t row) noexcept
    cdef int clear(self) except -1
    @cython.locals(hashed=cython.longlong)
    cdef Py_ssize_t _hash(self, long long* key, Py_ssize_t start) noexcept
    cdef Py_ssize_t _gather(self, Py_ssize_t row) noexcept
    cdef Py_ssize_t _locate(self, long long* key, Py_ssize_t start, Py_ssize_t hashed) noexcept
    cdef bint _has_key(self, Py_ssize_t row, long long* key, Py_ssize_t start) noexcept
    cdef int _fill(self, Py_ssize_t slot, Py_ssize_t hashed, Py_ssize_t row) except -1
    cdef void _sift(self, Py_ssize_t hashed) noexcept
    cdef void _vacate(self, Py_ssize_t hole) noexcept
    cdef int _resize(self, Py_ssize_t count) except -1
    cdef int _make_room(self, Py_ssize_t row) except -1
