cimport cython

@cython.final
@cython.no_gc
cdef class ParseNode:
    cdef public str kind
    cdef readonly str text
    cdef readonly object children
    cdef readonly Py_ssize_t offset, end, depth

@cython.locals(node=ParseNode)
cpdef ParseNode parse_node(str kind, Py_ssize_t offset, Py_ssize_t end, str text, children, Py_ssize_t depth)
