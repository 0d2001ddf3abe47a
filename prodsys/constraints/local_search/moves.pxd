cimport cython
from prodsys.constraints.local_search.network cimport Dice, Invariant, Network
from prodsys.constraints.local_search.sequence cimport TaskSequence
from prodsys.constraints.local_search.tours cimport Tours
from prodsys.containers cimport JaggedArray

cdef int _CHANGE, _SWAP, _BLOCK, _CHAIN, _KEMPE, _REORDER, _REROUTE, _RESEQUENCE
cdef int _VALUE, _AT_MOST, _UNEQUAL, _OTHER
cdef int _LONGEST_CHAIN, _LONGEST_BLOCK, _MOST_SCANNED, _NARROW

@cython.final
cdef class Moves:
    cdef Network _network
    cdef Dice _dice
    cdef readonly TaskSequence sequence
    cdef readonly list tours, kinds
    cdef int[::1] _free, _is_free, _first_listed, _listed_count, _grid_of, _order_of
    cdef long long[::1] _low, _high, _listed, _set_in
    cdef JaggedArray _groups, _groups_of, _grids, _orders
    cdef readonly long long made
    cdef long long _value, _cost_before
    cdef int _stride, _place, _length, _rerouted
    cdef public int cost
    cpdef bint make(self, int kind, double allowance) except -1
    cpdef double energy(self) noexcept
    @cython.locals(tour=Tours)
    cpdef int commit(self) except -1
    cdef int _first_step(self) except -2
    cdef int _mend(self, int node) except -2
    cdef int _follow(self, int variable, long long change) except -2
    @cython.locals(invariant=Invariant, place=int, step=int, sign=int, can_rise=bint, can_fall=bint)
    cdef int _culprit(self, int node, long long change) except -2
    cdef long long _stepped(self, int variable, long long change) noexcept
    @cython.locals(first=int, last=int, middle=int)
    cdef int _rank(self, int variable, long long value) noexcept
    cdef bint _may_take(self, int variable, long long value) noexcept
    cdef int _set(self, int variable, long long value) except -1
    cdef int _swap(self, int one, int other) except -1
    @cython.locals(found=int)
    cdef int _holder(self, int variable, long long value) except -2
    @cython.locals(first=int, middle=int, last=int, other=int, more=int)
    cdef void _reorder(self, int variable, long long value) except *
    cdef int _reverse(self, int first, int last) except -1
    @cython.locals(gap=int, place=int, first=int, size=int, start=int, corner=int)
    cdef void _swap_in_grid(self, int variable, long long value, bint is_block) except *
    cdef void _locate(self, int variable, int grid, int dimension) noexcept
    @cython.locals(least=double)
    cdef bint _chain(self, int variable, long long value, double allowance) except -1
    cdef bint _kempe_chain(self, int variable, long long one, long long other, double allowance) except -1
    @cython.locals(tour=Tours)
    cdef bint _reroute(self, double allowance) except -1
