cimport cython
from prodsys.language.syntax.tree cimport ParseNode, parse_node

cdef bytes _ACTIONS, _PASSED_ON
cdef dict _COLUMNS
cdef list _PRODUCTIONS
cdef int _WIDTH

@cython.locals(token=ParseNode, production=tuple, collapses=bint, state=int, action=int, lookahead=int, symbol=int)
@cython.locals(index=Py_ssize_t, end=Py_ssize_t, below=int, length=Py_ssize_t, _=Py_ssize_t)
cdef _parse(list tokens, start, text)
@cython.locals(place=Py_ssize_t, high=int, low=int)
cdef int _action(int state, int column) except -1
@cython.locals(first=Py_UCS4)
cdef bint _is_inlined(str kind) except -1
@cython.locals(part=ParseNode, index=Py_ssize_t, depth=Py_ssize_t, offset=Py_ssize_t, children=list)
cdef _tree(str kind, list values, Py_ssize_t first, list kept, bint collapses, Py_ssize_t end)
