from prodsys.database cimport words
from prodsys.language.decimals cimport Decimal, in_decimal_form
from prodsys.matching.machine.expressions cimport Expression, Frame

cdef class InForm(Expression):
    cdef Expression _operand
    cdef bint _is_float
    cdef Py_ssize_t source(self) except -3
    cdef long long evaluate(self, Frame frame) except 7

cdef class InDecimalForm(Expression):
    cdef Expression _operand
    cdef Py_ssize_t _places
    cdef long long evaluate(self, Frame frame) except 7

cdef class Coercion(Expression):
    cdef Expression _operand
    cdef object _check, _make_check, _members
    cdef tuple _exact
    cdef bint _takes_integers, _takes_floats, _takes_all
    cdef long long evaluate(self, Frame frame) except 7
