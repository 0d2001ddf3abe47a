cimport cython
from prodsys.language.syntax.tree cimport ParseNode

@cython.final
cdef class Scope:
    cdef readonly object bound, matched
    cdef readonly dict partial
    @cython.locals(condition=ParseNode)
    cpdef Scope extended(self, conditions, is_pattern)

cdef _joined(dict inner, outer)
cdef bint _is_type_test(ParseNode condition) except -1
@cython.locals(item=ParseNode)
cpdef list flattened(items)
@cython.locals(condition=ParseNode, variable=ParseNode, part=ParseNode, found=dict, common=dict)
cdef dict _bound_by(conditions, is_pattern)
cdef _note_value(ParseNode candidate, dict found)
@cython.locals(node=ParseNode, child=ParseNode, group=Py_ssize_t, count=Py_ssize_t)
cpdef tuple variable_uses(ParseNode statement)
cpdef ParseNode unbracketed(ParseNode node)
