cimport cython
from prodsys.constraints.solver.propagator cimport Propagator
from prodsys.constraints.solver.domains cimport Domains
from prodsys.containers cimport IntVector

cdef int _MOST_VALUES_TRIED, _WIDEST_MATCHING, _LONGEST_REST

cdef class AllDifferentPropagator(Propagator):
    cdef long long[::1] _offsets
    cdef long long _least, _rest
    cdef int[::1] _holder, _held, _reached_from
    cdef IntVector _queue
    cdef bint fixed(self, int place) except -1
    cdef bint propagate(self) except -1
    cdef bint _augment(self, int start) except -1
    cdef void _shift(self, int place, int value) noexcept

cdef class TablePropagator(Propagator):
    cdef int _counter
    cdef int[::1] _order, _starts, _cells, _is_supported
    cdef long long[::1] _values
    cdef bint propagate(self) except -1
    @cython.locals(first=cython.int, last=cython.int, count=cython.int, number=cython.int)
    cdef bint _keep_supported(self, int column) except -1

cdef class ElementPropagator(Propagator):
    cdef bint propagate(self) except -1
    cdef bint _may_be_equal(self, int one, int other) noexcept
    cdef bint _within(self, int variable, int other) except -1

cdef class OffsetPropagator(Propagator):
    cdef long long _sign, _offset
    cdef bint propagate(self) except -1
    cdef bint _follow(self, int variable, int other, long long offset) except -1

cdef class PredicatePropagator(Propagator):
    cdef int _inputs, _literal
    cdef object _test
    @cython.locals(unwanted=cython.longlong, last_open=cython.int)
    cdef bint propagate(self) except -1
    cdef int _answer(self, dict values) except -2
