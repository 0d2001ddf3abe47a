cimport cython

cdef int _CONSTANT, _TOTAL, _ADD, _SUBTRACT, _MULTIPLY, _DIVIDE, _LEAST, _GREATEST, _ABSOLUTE, _CHOOSE, _END
cdef double _UNKNOWN, _EXACT

@cython.final
cdef class Propnet:
    cdef readonly signed char[::1] on
    cdef readonly long long[::1] slack
    cdef long long[::1] _start_slack, _weights
    cdef int[::1] _starts, _targets, _queue
    cdef signed char[::1] _queued
    cdef int _inputs, _head, _tail, _mask
    cdef inline bint holds(self, int literal) noexcept
    @cython.locals(before=cython.longlong, after=cython.longlong, sign=cython.longlong, edge=cython.int)
    cdef void flip(self, int node) noexcept
    cdef void settle(self) noexcept
    @cython.locals(node=cython.int)
    cdef int reset(self) except -1
    cdef inline void _enqueue(self, int gate) noexcept

@cython.final
cdef class BytecodeEvaluator:
    cdef Propnet _propnet
    cdef int[::1] _code
    cdef double[::1] _constants, _stack
    @cython.locals(top=cython.int, left=cython.double, right=cython.double)
    cdef double value(self, int place) noexcept
