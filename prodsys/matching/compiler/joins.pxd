cimport cython
from prodsys.database.words cimport Words
from prodsys.matching.compiler cimport scopes
from prodsys.matching.compiler.expressions cimport ExpressionCompiler
from prodsys.matching.compiler.join_order cimport JoinOrder, is_repeated, order_of
from prodsys.matching.compiler.scopes cimport Conjunct, Scope, Slot, scope_of
from prodsys.matching.machine.expressions cimport Apply, Comparison, Expression, Fact, Key, Register
from prodsys.matching.machine.steps cimport Assign, Check, Compare, Each, Plan, Redefine, Rejections, Scan, Sorted, Step, Take, Union, Unpack

cdef double _CHEAP, _SORTING

@cython.final
cdef class PlanBuilder:
    cdef ExpressionCompiler compiler
    cdef Scope scope
    cdef Plan plan
    cdef object trail
    cdef bint newest_first, _is_limited, _every_fact, _is_fixed
    cdef Conjunct _seed
    cdef Scan _filtering
    cdef list _bound
    cdef Py_ssize_t _place
    @cython.locals(slot=Slot)
    cdef open(self, ExpressionCompiler compiler, Scope scope, list given)
    cdef add(self, Step step, position, bint is_loop=*)
    @cython.locals(slot=Slot)
    cdef take_given(self, list terms, Py_ssize_t at)
    cdef take_seed(self, Conjunct seed, bint is_limited)
    cdef join(self, str order, bint every_fact)
    @cython.locals(conjunct=Conjunct, slot=Slot)
    cdef list tie(self, bint newest_first)
    cdef Plan finish(self)
    cdef Expression _member_place(self, member)
    cdef JoinOrder _cheapest(self)
    @cython.locals(conjunct=Conjunct)
    cdef _join_fixed(self)
    @cython.locals(is_good=cython.bint, share=double)
    cdef _join_written(self, bint must_be)
    cdef _follow_and_sort(self, JoinOrder order, list key)
    @cython.locals(conjunct=Conjunct)
    cdef _follow(self, JoinOrder order)
    @cython.locals(left=Slot, right=Slot)
    cdef _check(self, Conjunct conjunct)
    cdef _mark(self, Slot slot)
    @cython.locals(slot=Slot)
    cdef _unbind_definitions(self)
    cdef _bind(self, Slot slot, Expression value, position)
    cdef _bind_in_form(self, variable, Expression value, source, position)
    @cython.locals(slot=Slot, key=Key, pairs=Words, compared=Words)
    cdef _take(self, list terms, Py_ssize_t at, converted, relation)
    cdef _take_one(self, Slot slot, Py_ssize_t register, converted)
    @cython.locals(slot=Slot)
    cdef _name_fact(self, Conjunct conjunct)
    @cython.locals(fact=Slot, scan=Scan, is_given=cython.bint, is_loop=cython.bint)
    cdef _scan(self, Conjunct conjunct)
    @cython.locals(slot=Slot, user=Conjunct)
    cdef Expression _key(self, Conjunct conjunct, Py_ssize_t column)
    @cython.locals(slot=Slot, register=Py_ssize_t)
    cdef _take_columns(self, Scan scan, Conjunct conjunct)
    @cython.locals(user=Conjunct)
    cdef _reject(self, Scan scan, Conjunct conjunct)
    @cython.locals(slot=Slot, other=Slot, user=Conjunct)
    cdef _narrow(self, Scan scan, Conjunct conjunct, tuple keyed)
    @cython.locals(slot=Slot)
    cdef _define(self, bind)
    cdef _each(self, member)
    @cython.locals(slot=Slot, guards=tuple, inner=PlanBuilder)
    cdef _union(self, Conjunct conjunct)

@cython.locals(builder=PlanBuilder)
cpdef PlanBuilder builder_of(ExpressionCompiler compiler, Scope scope, list given)
@cython.locals(slot=Slot, conjunct=Conjunct)
cpdef bint is_shifting(Scope scope, functions) except -1
@cython.locals(slot=Slot)
cdef list _unbound(list slots)
