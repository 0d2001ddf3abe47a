cimport cython
from prodsys.language.analysis cimport binds, variables

@cython.final
cdef class Typed:
    cdef readonly object type, origin, loosest
    cdef Typed narrowed(self, other, origin)
    cpdef Typed loosened(self)

@cython.final
cdef class Side:
    cdef readonly object subject, type, origin

cdef class Inference:
    cdef public object findings, position
    cdef public bint in_model
    cdef object _program, _signatures, _call_counts
    cdef dict _declared, _derived, _decisions, _calls
    cdef int _alternatives, _depth
    @cython.locals(first=dict)
    cpdef dict conditions(self, conditions, dict known)
    cpdef effects(self, effects, dict known)
    cpdef value(self, node, dict known)
    cdef _field_type(self, relation, column)
    cdef _computed(self, node, dict known)
    cdef _either(self, expressions, dict known)
    cdef _chain(self, node, dict known)
    cdef _argument(self, node, dict known)
    cdef _call(self, name, arguments)
    cdef _decision(self, name)
    @cython.locals(typed=Typed)
    cdef Side _side(self, node, dict known, bint is_negated=*)
    cdef _compare(self, site, Side left, Side right, bint is_ordering=*)
    cdef _note_switch(self, subject, other)
    @cython.locals(old=Typed, both=Typed)
    cdef _join(self, site, variable, Typed new, dict known, by=*)
    cdef _bind_all(self, list binders, dict first, dict known)
    @cython.locals(typed=Typed)
    cdef _bind(self, binder, set picked_later, dict known)
    cdef _test(self, node, dict known)
    cdef _test_member(self, node, dict known)
    cdef _test_list(self, node, collection, dict known)

cdef bint _is_telling(type_) except -1
cdef _union_of(list alternatives)
cdef dict _shared(names, dict known)
