cimport cython
from prodsys.containers cimport IntVector, BatchedMeter
from prodsys.planning.ground_space cimport GroundSpace

cdef int _MOST_WORDS, _MOST_WORDS_FOR_PAIRS

@cython.final
cdef class Novelty:
    cdef GroundSpace _space
    cdef BatchedMeter _meter
    cdef Py_ssize_t _width, _used
    cdef bint _has_pairs
    cdef dict _classes
    cdef object _storage
    cdef unsigned int[::1] _pool
    cdef IntVector _atoms, _fresh
    @cython.locals(first=Py_ssize_t, novelty=cython.int)
    cpdef int of_scratch(self, long long kind, int sibling) except -1
    cdef int _mirror(self, Py_ssize_t first) except -1
    cdef Py_ssize_t _row(self, Py_ssize_t first, int atom) except -1
    @cython.locals(news=cython.uint)
    cdef bint _absorb(self, Py_ssize_t row) noexcept
    cdef Py_ssize_t _allot(self, Py_ssize_t words) except -1
