cimport cython
from prodsys cimport native

cdef list _TENS, _STANDARD
cdef long long _SHORT
cdef int _UNORDERED

@cython.final
@cython.no_gc
cdef class Decimal:
    cdef readonly object coefficient
    cdef readonly Py_ssize_t places, least
    cpdef bint is_integer(self) except -1
    cpdef size(self)
    cpdef Decimal showing(self, Py_ssize_t least)
    @cython.locals(places=Py_ssize_t)
    cpdef Decimal rounded(self, digits, str mode)
    cpdef standard(self)

cpdef standard_class()
@cython.locals(text=str, digits=cython.longlong, places=Py_ssize_t, character=Py_UCS4)
cpdef Decimal from_standard(value)
@cython.locals(number=Decimal, coefficient=object, places=Py_ssize_t, least=Py_ssize_t)
cpdef decimal_sum(list values)
cdef bint _is_short(number) except -1
cdef bint _is_too_long(number) except -1
@cython.locals(places=Py_ssize_t)
cpdef Decimal parse_decimal(str text)
cpdef Decimal decimal_of(value)
cpdef in_decimal_form(Py_ssize_t least, value)
cdef bint _is_signed_digits(str text) except -1
cdef _ten(Py_ssize_t count)
@cython.locals(made=Decimal)
cdef Decimal _made(coefficient, Py_ssize_t places, Py_ssize_t least)
@cython.locals(step=Py_ssize_t)
cdef Decimal _result(coefficient, Py_ssize_t places, Py_ssize_t least)
cdef _scaled(Decimal number, Py_ssize_t places)
cdef int _order(Decimal left, other) except -2
cdef Decimal _sum(Decimal left, Decimal right, bint subtracts)
cdef Decimal _floored(Decimal left, Decimal right, bint wants_remainder)
cdef _divided(number, divisor, str mode)
@cython.locals(shift=Py_ssize_t, places=Py_ssize_t)
cdef Decimal _quotient(Decimal left, Decimal right)
@cython.locals(times=object)
cdef Decimal _power(Decimal base, Decimal exponent)
