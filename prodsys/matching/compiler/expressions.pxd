cimport cython
from prodsys.matching.compiler.scopes cimport Scope, Slot, Statement, scope_of
from prodsys.matching.machine.expressions cimport (
    Among, Apply, Arithmetic, Between, Call, Comparison, Conditional, Constant, Expression, Fact, Function,
    Key, Logical, Negation, OnNumbers, Register, Supplied, Truth,
)
from prodsys.matching.machine.forms cimport Coercion, InDecimalForm, InForm

cpdef bint is_test(node) except -1

cdef class ExpressionCompiler(Statement):
    cdef dict _functions
    cdef list _unwritten
    cdef Expression holds(self, subquery, Scope scope)
    cdef Expression aggregate(self, node, Scope scope)
    @cython.locals(function=Function)
    cdef Py_ssize_t finish(self) except -1
    cdef Expression variable(self, Slot slot)
    cdef list variables(self, list slots)
    cdef Expression cell(self, Slot slot, Py_ssize_t column)
    cdef list expressions(self, tuple parts, Scope scope)
    cdef Expression expression(self, node, Scope scope)
    cdef Expression in_form(self, Expression value, source, target)
    cdef Expression key(self, relation, column, node, Scope scope)
    cdef Expression _untyped(self, node, Scope scope)
    @cython.locals(members=Key)
    cdef Expression test(self, condition, Scope scope)
    cdef Expression members(self, collection, Scope scope)
    cdef Expression _coercion(self, node, Scope scope)
    @cython.locals(function=Function)
    cdef Expression _call(self, node, list arguments)
