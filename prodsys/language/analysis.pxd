cimport cython
from prodsys.language.transform cimport listed

cdef frozenset _SCOPES, _NOTHING

cpdef dict variables(root)
cdef _add_variables(part, dict found)
cpdef tuple shared(parts, scope)
@cython.locals(targets=tuple)
cpdef dict binds(conditions)
cpdef list needs(condition, bound, known=*)
