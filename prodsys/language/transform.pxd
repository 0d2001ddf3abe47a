cimport cython

@cython.locals(names=tuple, items=tuple)
cpdef list listed(tree, prune)
@cython.locals(changes=dict)
cpdef map_children(tree, change)
cdef _checked(tree)
@cython.locals(is_changed=bint)
cdef _mapped(part, change)
