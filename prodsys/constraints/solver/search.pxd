cimport cython
from prodsys.constraints.solver.propagator cimport Propagator
from prodsys.constraints.solver.domains cimport Domains
from prodsys.constraints.solver.timeline cimport Timeline
from prodsys.containers cimport IntVector, JaggedArray, JaggedArrayBuilder, BatchedMeter

cdef int _FIXED, _DEAD_END, _SPLIT_ABOVE, _SPLIT_TIMES_ABOVE, _WIDEST_TABLE, _MOST_COMBINATIONS, _CALM, _WINDOW, _SWEEPS, _EQUAL, _AT_MOST, _AT_LEAST, _NOT_EQUAL, _POSTPONE, _ALL_EARLIEST, _ONE_BY_ONE
cdef long long _NO_LIMIT

@cython.final
cdef class Solver:
    cdef readonly Domains domains
    cdef list _propagators, _sweep_order
    cdef int[::1] _order, _whole_order, _open_order, _upward, _first_ranked, _is_steered
    cdef int _cost, _order_size, _preferred, _all_preferred, _first_open
    cdef BatchedMeter _meter
    cdef double[::1] _weights, _choice_shares
    cdef double _share
    cdef readonly double covered
    cdef Timeline _timeline
    cdef JaggedArray _watchers
    cdef IntVector _quick, _slow, _choices, _watch_owner, _watch_place
    cdef Py_ssize_t _next_quick
    cdef long long[::1] _choice_values, _guide, _ranked
    cdef long long _random, _root, _undone_at, _heard, _one_by_one_from
    cdef bint _needs_backtrack
    cdef public bint learns, is_exhausted, is_guided, is_chronological
    cdef public long long ceiling
    cdef public object trace
    cdef readonly long long choices, failures, propagations, counted, least
    cpdef restart(self, long long seed)
    @cython.locals(is_consistent=cython.bint)
    cpdef bint find(self, long long failures) except -1
    @cython.locals(variable=cython.int, value=cython.longlong)
    cdef bint _fix_all(self, list variables) except -1
    @cython.locals(variable=cython.int)
    cpdef list dive(self, list variables)
    cpdef count(self, long long limit)
    cpdef list solution(self, int count)
    @cython.locals(is_consistent=cython.bint)
    cdef bint _start(self) except -1
    @cython.locals(is_freed='int[::1]', variable=cython.int)
    cpdef bint assume(self, int[::1] kept, freed) except -1
    @cython.locals(first=cython.int, value=cython.longlong, is_guided=cython.bint, is_time=cython.bint)
    cdef bint _choose(self, int variable) except -1
    cdef long long _cheapest(self, int variable) noexcept
    @cython.locals(share=cython.double)
    cdef bint _open(self, int variable, int first, long long value, int second, long long other_value) except -1
    cdef _take_whole_order(self)
    cdef _take_open_order(self)
    cdef bint _take_other_branch(self) except -1
    @cython.locals(is_consistent=cython.bint)
    cdef bint _branch(self, int variable, int kind, long long value) except -1
    cdef bint _within_ceiling(self) except -1
    @cython.locals(best=cython.int, best_score=cython.double, first=cython.int, count=cython.int, start=cython.int)
    cdef int _select(self) except -3
    cdef inline double _score_in_time(self, int variable, Timeline timeline) noexcept
    cdef long long _draw(self, long long count) noexcept
    @cython.locals(propagator=Propagator, is_slow_due=cython.bint, first_patience=cython.longlong, patience=cython.longlong, sweep_at=cython.longlong, sweeps=cython.int)
    cdef bint _propagate(self) except -1
    @cython.locals(combinations=cython.longlong)
    cdef long long _effort(self, Propagator propagator) noexcept
    cdef int _queue_sweep(self, bint backwards) except -1
    cdef void _compact_queue(self) noexcept
    @cython.locals(propagator=Propagator)
    cdef bint _wake(self, int variable, int event) except -1
    @cython.locals(propagator=Propagator)
    cdef int _schedule(self, int number) except -1
    cdef bint _blame(self, Propagator propagator) noexcept
    @cython.locals(propagator=Propagator)
    cdef int _undo(self, long long mark) except -1
    @cython.locals(propagator=Propagator)
    cdef int _clear_quick(self) except -1
    @cython.locals(propagator=Propagator, watched=JaggedArrayBuilder)
    cdef _watch(self, int count)
