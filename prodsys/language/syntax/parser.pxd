cimport cython
from prodsys.language.syntax.tree cimport ParseNode, parse_node

cdef list _ACTIONS, _PRODUCTIONS

@cython.locals(token=ParseNode, production=tuple, collapses=bint)
@cython.locals(index=Py_ssize_t, end=Py_ssize_t, length=Py_ssize_t, first=Py_ssize_t, _=Py_ssize_t)
cdef _parse(list tokens, start, text)
@cython.locals(row=dict)
cdef _action(state, lookahead)
@cython.locals(part=ParseNode, index=Py_ssize_t, depth=Py_ssize_t, offset=Py_ssize_t, children=list)
cdef _tree(str kind, list values, Py_ssize_t first, list kept, bint collapses, Py_ssize_t end)
