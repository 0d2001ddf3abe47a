cimport cython
from prodsys.language.analysis cimport shared
from prodsys.language.records cimport Span, record_of, span_of
from prodsys.language.resolve.scopes cimport Scope, unbracketed
from prodsys.language.syntax.tree cimport ParseNode

cdef dict _WORDS, _JOINERS, _NOT_VALUES
cdef int _SHORT_NUMBER

@cython.locals(sign=ParseNode, index=Py_ssize_t)
cpdef bint has_condition_sign(ParseNode comparison) except -1
@cython.locals(sign=ParseNode)
cdef tuple _signs(ParseNode chain)

cdef class ExpressionResolver:
    cdef readonly object names, draft
    cdef public object source
    cdef readonly set unbound
    cdef dict _columns
    cpdef tuple conditions(self, items, Scope scope)
    cpdef at(self, ParseNode node)
    cpdef span(self, ParseNode node, ParseNode last=*)
    cpdef error(self, ParseNode node, message, hint=*)
    cpdef tuple expressions(self, parts, Scope scope)
    cdef tuple all_tested(self, parts, Scope scope)
    cdef tested(self, ParseNode node, Scope scope, bint warns=*)
    cpdef expression(self, ParseNode node, Scope scope)
    cdef _compound(self, ParseNode node, Scope scope)
    cdef variable(self, ParseNode node, Scope scope)
    cdef fact_relation(self, ParseNode variable, Scope scope)
    @cython.locals(names=dict)
    cdef column(self, relation, ParseNode field)
    cpdef value_set(self, ParseNode node, Scope scope, bint is_tested=*)
    cdef call(self, ParseNode node, Scope scope)
    cpdef bint has_hyphenated_name(self, ParseNode node) except -1
    cdef bint _is_no_number(self, ParseNode node) except -1
    cdef bint _is_bare_string(self, ParseNode name) except -1
    cdef bint _reads_as_condition(self, ParseNode node) except -1
    cdef _exists(self, ParseNode node, items, Scope scope)
    @cython.locals(name=ParseNode)
    cdef _call_over_matches(self, ParseNode node, Scope scope)
    cdef _number(self, ParseNode node, span)
    cdef _field(self, ParseNode variable, ParseNode field, Scope scope)
    cdef _decision(self, ParseNode name, indexes, Scope scope, span)
    @cython.locals(part=ParseNode)
    cdef _format(self, ParseNode node, Scope scope)
