cimport cython
from prodsys.constraints.solver.propagator cimport Propagator
from prodsys.constraints.solver.domains cimport Domains
from prodsys.containers cimport IntVector, JaggedArray, JaggedArrayBuilder, BatchedMeter

cdef int _FIXED, _SPLIT_ABOVE, _CALM, _WINDOW, _SWEEPS, _EQUAL, _AT_MOST, _AT_LEAST, _NOT_EQUAL
cdef long long _NO_LIMIT

@cython.final
cdef class Solver:
    cdef readonly Domains domains
    cdef list _propagators, _sweep_order
    cdef int[::1] _order, _upward
    cdef int _cost, _preferred, _first_open
    cdef BatchedMeter _meter
    cdef double[::1] _weights
    cdef JaggedArray _watchers
    cdef IntVector _quick, _slow, _choices, _watch_owner, _watch_place
    cdef Py_ssize_t _next_quick
    cdef long long[::1] _choice_values, _guide
    cdef long long _random, _root, _undone_at
    cdef bint _needs_backtrack
    cdef public bint learns, is_exhausted
    cdef public long long ceiling
    cdef public object trace
    cdef readonly long long choices, failures, propagations, counted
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
    @cython.locals(first=cython.int, value=cython.longlong)
    cdef bint _choose(self, int variable) except -1
    cdef bint _take_other_branch(self) except -1
    @cython.locals(is_consistent=cython.bint)
    cdef bint _branch(self, int variable, int kind, long long value) except -1
    cdef bint _within_ceiling(self) except -1
    @cython.locals(best=cython.int, best_score=cython.double, first=cython.int, count=cython.int, start=cython.int)
    cdef int _select(self) noexcept
    cdef long long _draw(self, long long count) noexcept
    @cython.locals(propagator=Propagator, is_slow_due=cython.bint, first_patience=cython.longlong, patience=cython.longlong, sweep_at=cython.longlong, sweeps=cython.int)
    cdef bint _propagate(self) except -1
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
