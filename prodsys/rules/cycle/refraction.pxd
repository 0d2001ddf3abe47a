cimport cython
from prodsys cimport native
from prodsys.database cimport indexes, words
from prodsys.database.tables cimport Table
from prodsys.database.words cimport Symbols, Words, words_from

@cython.final
cdef class Refraction:
    cdef Table fired, _former
    cdef Py_ssize_t match_at, _facts, _match_size
    cdef Words _sources, _key, _noted, _moved
    cdef Symbols _symbols
    cdef long long _serial
    cdef bint has(self, long long* match) noexcept
    cdef void note(self, long long* match) noexcept
    cdef int remember(self) except -1
    cdef int forget(self) except -1
    cdef Py_ssize_t noted_row(self) noexcept
    cdef Py_ssize_t column_of(self, Py_ssize_t register) noexcept
    cdef dict present_ages(self)
    cdef bint is_empty(self) noexcept
    @cython.locals(former=Table, entry=Py_ssize_t, row=Py_ssize_t)
    cdef int fact_changed(self, Py_ssize_t place, long long age, long long new_age) except -1
    cdef int clear(self) except -1
    cdef repair(self)
    cdef copy_from(self, Refraction other)
    cdef void _write_key(self, long long* match, long long* key) noexcept
