cimport cython
from prodsys.language.analysis cimport shared
from prodsys.language.records cimport record_of
from prodsys.language.resolve.conditions cimport ConditionResolver
from prodsys.language.resolve.scopes cimport Scope, flattened, unbracketed
from prodsys.language.syntax.tree cimport ParseNode

cdef class EffectResolver(ConditionResolver):
    cpdef tuple effects(self, items, Scope scope, str place)
    cpdef assertion(self, ParseNode node, Scope scope, str place)
    cpdef question(self, ParseNode node, Scope scope)
    cdef _effect(self, ParseNode node, Scope scope, str place)
    @cython.locals(field=ParseNode)
    cdef _removal(self, ParseNode node, Scope scope)
    cdef _command(self, ParseNode node, name, Scope scope)
    @cython.locals(argument=ParseNode, arguments=list)
    cdef tuple _filled(self, ParseNode node, Scope scope, str place)
    cdef _stored(self, ParseNode node, relation, column, Scope scope)
    cpdef _refuse_derived(self, relation, ParseNode node)
