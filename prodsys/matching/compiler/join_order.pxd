cimport cython
from prodsys.matching.compiler cimport scopes
from prodsys.matching.compiler.scopes cimport Conjunct, Scope, Slot, Statement

cdef double _UNKNOWN_FANOUT, _HUGE

cpdef bint is_repeated(Conjunct conjunct) except -1

@cython.final
cdef class JoinOrder:
    cdef list conjuncts, loops, _affected
    cdef double cost, matches
    cdef Statement _statement
    cdef Scope _scope
    cdef bint _every_fact
    @cython.locals(slot=Slot, conjunct=Conjunct)
    cdef open(self, Statement statement, Scope scope, Conjunct seed, bint every_fact)
    @cython.locals(conjunct=Conjunct, cost=double)
    cdef cheapest(self, bint by_sizes)
    @cython.locals(conjunct=Conjunct, loop=Conjunct, element=Slot)
    cdef bint written(self) except -1
    @cython.locals(conjunct=Conjunct, is_single=cython.bint)
    cdef _place_singles(self)
    @cython.locals(conjunct=Conjunct, place=Py_ssize_t, last=Py_ssize_t)
    cdef list _with_news(self)
    cdef bint _is_test(self, Conjunct conjunct) except -1
    @cython.locals(slot=Slot, user=Conjunct)
    cdef _place(self, Conjunct conjunct)
    @cython.locals(slot=Slot)
    cdef bint _is_premature(self, Conjunct conjunct) except -1
    @cython.locals(slot=Slot)
    cdef list _key_columns(self, Conjunct conjunct, bint by_equality)
    @cython.locals(target=Slot)
    cdef double _fanout(self, Conjunct conjunct, bint by_sizes) except -1
    @cython.locals(slot=Slot)
    cdef set _known(self, Conjunct conjunct)
    @cython.locals(slot=Slot, is_joined=cython.bint)
    cdef double _pattern_fanout(self, Conjunct conjunct, bint by_sizes) except -1
    cdef double _branches_fanout(self, Conjunct conjunct, bint by_sizes) except -1
    cdef double _inner_fanout(self, pattern, set bound, bint by_sizes) except -1
    cdef double _size(self, collection) except -1

@cython.locals(user=Conjunct)
cdef bint _is_equated(Slot slot) except -1

@cython.locals(order=JoinOrder)
cpdef JoinOrder order_of(Statement statement, Scope scope, Conjunct seed, bint every_fact)
