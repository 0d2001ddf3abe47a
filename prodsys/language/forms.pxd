cimport cython
from prodsys.language.analysis cimport binds, needs, variables

cdef frozenset _BINDERS, _LEAVES, _STATEMENTS, _SCOPES
cdef dict _ONE_PART
cdef object _UNTYPED, _FLOAT, _COMPUTED

cdef _with_float_types(draft)

@cython.final
cdef class FormAssigner:
    cdef object _program, _relations, _decimals
    cdef dict _field_forms
    cdef bint _is_initial
    @cython.locals(is_changed=bint)
    cdef _part(self, part, dict forms)
    cdef _parts(self, node, dict forms, dict changes)
    cdef _node(self, node, dict forms)
    cdef _with_floats(self, pattern)
    cdef _stored(self, maker, dict forms)
    cdef tuple _conditions(self, conditions, dict forms, dict agreed=*)
    cdef _condition(self, condition, dict forms, dict own, set whole)
    cdef _bound_form(self, binder, name, dict forms)
    cdef _written_form(self, binder, name, dict forms)
    cdef _field_form(self, relation, column)
    cdef _members_form(self, collection, dict forms)
    cdef _form_of(self, value, dict forms)
    cdef bint _is_float(self, value, dict forms) except -1

cpdef field_form(program, relation, column)
cdef _form_in(program, field)
cdef _type_form(program, name)
cpdef list binder_order(conditions, given)
cdef bint _is_literal(terms) except -1
cdef bint _is_range(condition) except -1
