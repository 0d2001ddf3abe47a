cimport cython
from prodsys.containers cimport BatchedMeter, IntVector
from prodsys.database cimport words
from prodsys.database.changes cimport Change, Changes
from prodsys.database.tables cimport Database, Table
from prodsys.database.words cimport Words
from prodsys.matching.compiler.joins cimport PlanBuilder
from prodsys.matching.joins cimport Join
from prodsys.planning.lifted.numbering cimport Facts, Sequences
from prodsys.search.space cimport Space

cdef long long _MOVE_WORK, _FLIP_WORK, _PLANNING_WORK, _DERIVING_WORK

cdef class StepJoin(Join):
    cdef object operator
    cdef Py_ssize_t number, arity
    cdef Words copies
    cdef Changes changes
    cdef Table outcomes
    cdef bint begin(self, Words given) except -1
    cdef _end(self, PlanBuilder builder)

cdef class LiftedSpace(Space):
    cdef readonly object program, matcher, goal
    cdef readonly Database database
    cdef readonly Py_ssize_t cost_places
    cdef bint _has_decimals
    cdef Facts facts
    cdef Words flips, present, built, _wanted, _move, _scratch, _none
    cdef IntVector _losses, _marks
    cdef Sequences _states, _moves
    cdef BatchedMeter _meter
    cdef object _derived, _operators
    cdef dict _joins
    cdef list _whole
    cdef set _changed
    cdef StepJoin _join
    cdef int _state, _unmet_at_first
    cdef Py_ssize_t _next
    cdef bint _has_derived
    cpdef visit(self, int state)
    cpdef expand(self, int state)
    cpdef int successor(self, int state, int move) except -1
    cpdef forget_from(self, int state)
    cpdef double cost(self, int move) except -1
    cpdef bint is_goal(self, int state) except -1
    cpdef tuple step(self, int move)
    cpdef int unmet_facts(self, int state) except -1
    cpdef int fact_number(self, str relation, tuple row) except -1
    @cython.locals(found=list)
    cpdef list moves_like(self, int state, int operator, tuple names, tuple values, Py_ssize_t most)
    cdef begin(self, int state)
    cdef bint advance(self) except -1
    cdef int keep_move(self) except -1
    cdef int build(self) except -1
    cdef int keep_built(self) except -1
    cdef int unmet_in(self, Words difference) noexcept
    cdef _want(self, int fact, bint holds)
    cdef StepJoin _join_of(self, int operator, tuple names)
    cdef bint _find(self, bint is_first, Words given) except -1
    cdef int _copy_flips(self) except -1
    @cython.locals(change=Change)
    cdef int _settle_flips(self) except -1
    cdef bint _is_new_step(self) except -1
    cdef _refuse(self)

@cython.locals(here=Py_ssize_t, size=Py_ssize_t)
cdef int _merge(Words one, Words other, Py_ssize_t start, Words target) except -1
