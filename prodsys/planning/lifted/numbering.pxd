cimport cython
from prodsys cimport native
from prodsys.containers cimport IntVector
from prodsys.database.tables cimport Database, Table
from prodsys.database.words cimport Words

cdef long long _SHORT, _PIECE

@cython.final
cdef class Sequences:
    cdef Py_ssize_t count
    cdef IntVector _items, _hashes
    cdef Words _starts, _other
    cdef int[::1] _slots
    @cython.locals(hashed=cython.longlong, slot=Py_ssize_t)
    cdef int number(self, Words sequence) except -1
    @cython.locals(word=cython.longlong, place=Py_ssize_t)
    cdef int load(self, int number, Words target) except -1
    cdef void forget_from(self, int number) noexcept
    cdef bint _equals(self, int number, Words sequence) except -1
    cdef int _append(self, Words sequence, int hashed) except -1
    @cython.locals(slot=Py_ssize_t)
    cdef int _rehash(self) except -1

@cython.final
cdef class Facts:
    cdef Py_ssize_t initial_count
    cdef IntVector is_true, _tables, _rows
    cdef Database _database
    cdef list _numbered
    cdef Table _of(self, Py_ssize_t table)
    cdef int find(self, Py_ssize_t table, long long* source, Py_ssize_t start) except -2
    cdef int number(self, Py_ssize_t table, long long* source, Py_ssize_t start) except -1
    @cython.locals(table=Table)
    cdef int number_of(self, str relation, tuple row) except -1
    @cython.locals(table=Table)
    cdef Table flip(self, int fact)
    cdef _take(self, Table table)
