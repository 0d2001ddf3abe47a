cimport cython
from prodsys.containers cimport IntVector, JaggedArray, JaggedArrayBuilder

cdef int _VALUE, _AT_MOST, _EQUAL, _OTHER
cdef long long _NONE

cdef class Network

@cython.final
cdef class Dice:
    cdef long long _state
    cdef long long below(self, long long count) noexcept

cdef class Invariant:
    cdef Network network
    cdef int[::1] inputs
    cdef int begin(self) except -1
    cdef int changed(self, int place, long long old, long long new) except -1
    cdef long long value(self) except *
    cdef int blame(self, long long change) except -1

@cython.final
cdef class Network:
    cdef readonly Dice dice
    cdef readonly int variable_count, node_count, totals, violations, broken
    cdef readonly long long[::1] cells, low, high
    cdef long long[::1] constants, coefficients, trail, _literal_base, _watch_weights
    cdef int[::1] kinds, targets, definers
    cdef int[::1] _levels, _first_queued, _next_queued, _violated_at, _literals, _is_indexed, _watch_nodes
    cdef double[::1] weights
    cdef readonly list invariants
    cdef JaggedArray inputs, _watches
    cdef readonly IntVector violated
    cdef object _trail_storage
    cdef long long trail_size, wish, _memory, _cell_count
    cdef readonly long long work
    cdef int _queued, _lowest
    cdef readonly double penalty
    @cython.locals(invariant=Invariant)
    cpdef load(self, values)
    cdef long long total(self, int node) noexcept
    cdef inline int store(self, long long cell, long long value) except -1
    @cython.locals(invariant=Invariant)
    cpdef void assign(self, int variable, long long value) except *
    cpdef int settle(self) except -1
    cpdef int undo(self, long long mark) except -1
    cpdef int commit(self) except -1
    @cython.locals(chosen=int, count=int)
    cdef int worsened(self) noexcept
    @cython.locals(invariant=Invariant)
    cdef inline long long _value(self, int node) except *
    cdef inline long long _value_of_sum(self, int node) noexcept
    cdef inline int _violate(self, int node, long long violation) except -1
    cdef inline void _account(self, int node, long long violation) noexcept
    cdef inline void _enqueue(self, int node) noexcept
    @cython.locals(inputs=JaggedArrayBuilder, variable=int)
    cdef _link(self, nodes)
    @cython.locals(watched=JaggedArrayBuilder, owners='int[::1]')
    cdef _watch(self)
