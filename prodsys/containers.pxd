cimport cython

@cython.final
cdef class IntVector:
    cdef object _storage
    cdef public int[::1] data
    cdef public Py_ssize_t size
    cpdef int push(self, int value) except -1
    cdef int pop(self) noexcept

@cython.final
cdef class FloatVector:
    cdef object _storage
    cdef readonly double[::1] data
    cdef readonly Py_ssize_t size
    cdef int push(self, double value) except -1

@cython.final
cdef class JaggedArray:
    cdef readonly int[::1] start, items
    cdef readonly int count
    cdef int length(self, int row) noexcept
    cpdef list row(self, int row)
    cpdef JaggedArray inverted(self, int values)

@cython.final
cdef class JaggedArrayBuilder:
    cdef IntVector items, start
    cdef int push(self, int value) except -1
    cdef int end_row(self) except -1
    cdef int pending(self) noexcept
    cdef int copy_row(self, JaggedArray source, int row) except -1
    cpdef JaggedArray finish(self)

@cython.final
cdef class Heap:
    cdef FloatVector keys, ties
    cdef IntVector values
    cdef void clear(self) noexcept
    cpdef int push(self, double key, double tie, int value) except -1
    cpdef int pop(self) noexcept
    cdef bint _follows(self, Py_ssize_t place, double key, double tie) noexcept
    cdef void _move(self, Py_ssize_t source, Py_ssize_t target) noexcept
    cdef void _put(self, Py_ssize_t place, double key, double tie, int value) noexcept

@cython.final
cdef class BucketQueue:
    cdef int[::1] _first, _next, _values
    cdef Heap _overflow
    cdef int _used, _in_buckets, _lowest
    cdef readonly int key
    cpdef void clear(self) noexcept
    cpdef push(self, int key, int value)
    cpdef int pop(self) noexcept

@cython.final
cdef class BatchedMeter:
    cdef object _meter
    cdef long long _unreported, _batch
    cpdef int spend(self, long long work) except -1
