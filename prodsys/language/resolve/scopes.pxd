cimport cython
from prodsys.language.syntax.tree cimport ParseNode

@cython.final
cdef class Scope:
    cdef readonly object bound, matched
    cdef readonly dict partial
    @cython.locals(condition=ParseNode)
    cpdef Scope extended(self, conditions, is_pattern)

cdef _joined(dict inner, outer)
@cython.locals(sign=ParseNode, collection=ParseNode)
cdef bint _is_type_test(ParseNode condition) except -1
@cython.locals(item=ParseNode)
cpdef list flattened(items)
@cython.locals(condition=ParseNode, variable=ParseNode, part=ParseNode, index=Py_ssize_t, found=dict, common=dict)
cdef dict _bound_by(conditions, is_pattern)
cdef _note_value(ParseNode candidate, dict found)
@cython.locals(node=ParseNode, child=ParseNode)
cpdef dict variable_uses(ParseNode statement)
cpdef ParseNode unbracketed(ParseNode node)
