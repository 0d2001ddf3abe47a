cimport cython
from prodsys.containers cimport IntVector

cdef unsigned long long _WORD, _MIXER

cdef class Space:
    cdef readonly IntVector moves
    cpdef expand(self, int state)
    cpdef int successor(self, int state, int move) except -1
    cpdef forget_from(self, int state)
    cpdef double cost(self, int move) except -1
    cpdef bint is_goal(self, int state) except -1

cdef class Heuristic:
    cpdef double estimate(self, int state) except? -1
    cpdef arrive(self, int parent)
    cpdef bint prefers(self, int move) except -1

@cython.final
cdef class Registry:
    cdef readonly Py_ssize_t width, count
    cdef readonly unsigned int[::1] scratch, words
    cdef object _storage
    cdef IntVector _hashes
    cdef int[::1] _slots
    cdef void copy_to_scratch(self, int state) noexcept
    @cython.locals(mixed=cython.ulonglong, code=cython.int, slot=Py_ssize_t)
    cpdef int register_scratch(self) except -1
    cpdef void forget_from(self, int state) noexcept
    cdef bint _equals_scratch(self, int state) noexcept
    cdef int _append_scratch(self, int code) except -1
    cdef int _rehash(self) except -1
