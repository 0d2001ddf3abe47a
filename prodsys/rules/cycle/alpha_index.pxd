cimport cython
from prodsys cimport native
from prodsys.database cimport words
from prodsys.database.words cimport Symbols, Words, words_from

@cython.final
cdef class Intervals:
    cdef Py_ssize_t column, _leaves
    cdef Words _all, _ends, _starts, _entries
    cdef collect(self, long long word, Words found)
    @cython.locals(low=Py_ssize_t, high=Py_ssize_t)
    cdef Py_ssize_t _leaf(self, double value) noexcept

@cython.final
cdef class Branch:
    cdef Words unbounded
    cdef list trees

@cython.final
cdef class Group:
    cdef Words columns, _slots
    cdef list _branches
    cdef Py_ssize_t _mask
    cdef Branch branch(self, long long hashed)
    cdef Py_ssize_t _slot(self, long long hashed) noexcept

@cython.final
cdef class AlphaIndex:
    cdef readonly list targets
    cdef list _groups
    @cython.locals(group=Group, branch=Branch, tree=Intervals, parts=Py_ssize_t)
    cdef bint find(self, Symbols symbols, long long* cells, Py_ssize_t start, Words found) except -1

@cython.locals(hashed=cython.longlong)
cdef long long _hash(Symbols symbols, long long* cells, Py_ssize_t start, Words columns) noexcept
