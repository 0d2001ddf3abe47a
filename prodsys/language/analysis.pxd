cimport cython
from prodsys.language.transform cimport listed

cdef frozenset _SCOPES, _NOTHING

cpdef dict variables(root)
@cython.locals(targets=tuple)
cpdef dict binds(conditions)
cpdef list needs(condition, bound, known=*)
