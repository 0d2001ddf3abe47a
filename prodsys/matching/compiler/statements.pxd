cimport cython
from prodsys.database cimport changes
from prodsys.database.words cimport Words
from prodsys.matching.compiler.expressions cimport ExpressionCompiler
from prodsys.matching.compiler.joins cimport PlanBuilder, builder_of
from prodsys.matching.compiler.scopes cimport Scope, Slot, scope_of
from prodsys.matching.machine.effects cimport Assert, Command, ForEach, Modify, Retract
from prodsys.matching.machine.expressions cimport Expression, Key, Logical
from prodsys.matching.machine.steps cimport Assign, Step
from prodsys.matching.machine.subqueries cimport Aggregate, Count, Exists, Subquery

cdef class Compiler(ExpressionCompiler):
    cdef Expression holds(self, subquery, Scope scope)
    cdef Expression aggregate(self, node, Scope scope)
    cdef effects(self, PlanBuilder builder, tuple effects, tuple around, bint in_order)
    cdef _summarise(self, Subquery subquery, node, list outer)
    cdef Expression _count(self, node, Scope scope)
    cdef Step _effect(self, PlanBuilder builder, effect, tuple around, bint in_order)
    cdef list _cells(self, Slot fact, relation)
    cdef Step _retract(self, pattern, Scope scope)
    @cython.locals(fact=Slot, how=Words, column=Py_ssize_t)
    cdef Step _modify(self, PlanBuilder builder, effect, tuple around)
    cdef Step _for_each(self, effect, Scope scope, tuple around, bint in_order)

cdef bint _are_plain_tests(tuple conditions, tuple outer) except -1
