cimport cython
from prodsys cimport native

cdef int _CONSTANT, _VARIABLE, _ATOM, _ADD, _SUBTRACT, _MULTIPLY, _DIVIDE, _AT_LEAST, _IF, _SUM, _MIN, _CALL, _CHAIN
cdef int _POWER, _QUOTIENT, _REMAINDER, _FLOOR, _CEILING
cdef double _NAN
cdef long long _WORD

@cython.final
cdef class Evaluator:
    cdef readonly Py_ssize_t first, size
    cdef unsigned int[::1] words
    cdef bint is_strict
    cdef double[::1] _initial, _constants
    cdef int[::1] _kinds, _starts, _operands, _codes
    cdef tuple _functions
    cdef double _most
    cdef int start(self) except -1
    cpdef double get(self, Py_ssize_t variable) noexcept
    cdef void put(self, Py_ssize_t variable, double value) noexcept
    @cython.locals(left=cython.double, right=cython.double)
    cdef bint holds(self, int comparison) except -1
    cdef double margin(self, int comparison) except? -7.25
    @cython.locals(left=cython.double, right=cython.double)
    cdef double value(self, int term) except? -7.25
    @cython.locals(number=cython.longlong)
    cdef inline double _operand(self, int term) except? -7.25
    cdef inline double _checked(self, double value) noexcept
    @cython.locals(result=cython.double, value=cython.double, is_exact=cython.bint)
    cdef double _folded(self, int term) except? -7.25
    @cython.locals(left=cython.double, right=cython.double, result=cython.double, remainder=cython.longlong)
    cdef double _applied(self, int term) except? -7.25
    @cython.locals(value=cython.double)
    cdef double _called(self, int term) except? -7.25

cpdef inexact()
