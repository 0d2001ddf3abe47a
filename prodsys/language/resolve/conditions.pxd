cimport cython
from prodsys.language.analysis cimport binds, shared, variables
from prodsys.language.records cimport record_of
from prodsys.language.resolve.expressions cimport ExpressionResolver, has_condition_sign
from prodsys.language.resolve.scopes cimport Scope, flattened, unbracketed
from prodsys.language.syntax.tree cimport ParseNode

cdef frozenset _NEVER_TRUE, _SCOPED

cdef class ConditionResolver(ExpressionResolver):
    cpdef tuple conditions(self, items, Scope scope)
    @cython.locals(argument=ParseNode, arguments=list, column=Py_ssize_t)
    cdef pattern(self, ParseNode node, Scope scope)
    cpdef note_typed(self, value, relation, column, ParseNode node)
    @cython.locals(name=ParseNode, argument=ParseNode, field=ParseNode)
    cdef tuple placed_arguments(self, ParseNode node, bint partial)
    cpdef bint is_pattern(self, name) except -1
    cdef _add_condition(self, ParseNode node, Scope scope, list found)
    cdef _scoped(self, ParseNode node, Scope scope)
    cdef bint _spells_pattern(self, ParseNode node) except -1
    cdef _comparison(self, ParseNode left, str sign, ParseNode right, Scope scope)

cdef bint _is_all_matched(tuple conditions, Scope scope) except -1
