cimport cython
from prodsys.constraints.solver.domains cimport Domains
from prodsys.constraints.solver.intervals cimport IntervalPropagator
from prodsys.constraints.solver.propagator cimport Propagator

cdef long long _NEVER, _WORK_OF_AN_INTERVAL

cdef class Disjunction(Propagator):
    cdef int _order, _start, _length, _presence, _other_start, _other_length, _other_presence
    @cython.locals(takes_time=cython.bint, other_takes_time=cython.bint, are_both=cython.bint, may_follow=cython.bint)
    cdef bint propagate(self) except -1
    cdef bint _take_time(self, int length, int presence) except -1
    cdef bint _take_none(self, int length, int presence) except -1
    cdef bint _push(self, int start, int length, int following) except -1

cdef class Disjunctive(IntervalPropagator):
    cdef long long[::1] _total, _end, _grey_total, _grey_end
    cdef int[::1] _leaf
    cdef int _first_leaf
    cdef bint propagate(self) except -1
    cdef bint _apply_rules(self) except -1
    @cython.locals(place=cython.int, node=cython.int, leaf=cython.int)
    cdef bint _find_edges(self) except -1
    @cython.locals(done=cython.int)
    cdef bint _detect_precedences(self) except -1
    @cython.locals(done=cython.int, last=cython.int, second_last=cython.int)
    cdef bint _find_not_last(self) except -1
    cdef void _empty(self) noexcept
    @cython.locals(node=cython.int)
    cdef void _insert(self, int each) noexcept
    @cython.locals(node=cython.int, other=cython.int, total=cython.longlong, end=cython.longlong)
    cdef long long _end_without(self, int each) noexcept
    cdef void _leave_theta(self, int node) noexcept
    @cython.locals(left=cython.int, right=cython.int)
    @cython.final
    cdef inline void _join(self, int node) noexcept
    @cython.locals(left=cython.int, right=cython.int)
    @cython.final
    cdef inline void _join_grey(self, int node) noexcept
    @cython.locals(node=cython.int, left=cython.int, right=cython.int, by_total=cython.bint)
    cdef int _responsible(self) noexcept
