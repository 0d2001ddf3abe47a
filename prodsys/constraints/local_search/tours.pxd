cimport cython
from prodsys.constraints.local_search.cumuls cimport Cumuls
from prodsys.constraints.local_search.network cimport Dice, Network
from prodsys.containers cimport IntVector, JaggedArray, JaggedArrayBuilder

cdef double _FORBIDDEN
cdef int _LONGEST_SHORT_SEGMENT

@cython.locals(builder=JaggedArrayBuilder)
cpdef JaggedArray jagged(rows)

@cython.final
cdef class Tours:
    cdef Network _network
    cdef readonly int count
    cdef int _width
    cdef int[::1] _successors, _nodes, _hubs, _anchors, _sizes, _next, _previous, _place, _trial, _set_variables
    cdef int[::1] _first_setting
    cdef long long[::1] _codes, _set_values
    cdef double[::1] _prices
    cdef list _cumuls
    cdef JaggedArray _nearest
    cdef IntVector _arcs, _coming, _going
    cdef bint _is_symmetric, _is_partial, _has_switches
    @cython.locals(change=double, node=int, stop=int, other=int)
    cpdef bint propose(self, double allowance) except -1
    @cython.locals(stop=int)
    cpdef bint is_taken(self) except -1
    @cython.locals(anchor=int, stop=int, size=int, tour=int)
    cpdef int commit(self) except -1
    @cython.locals(pair=int)
    cdef int _assign(self) except -1
    cdef int _switch(self, int start, int end, int is_on) except -1
    cdef void _try(self) noexcept
    @cython.locals(cumuls=Cumuls)
    cdef int _accumulate(self) except -1
    cdef int _near(self, int node) except -1
    cdef inline bint _is_in(self, int stop) noexcept
    @cython.locals(stop=int)
    cdef int _holder(self, int node) noexcept
    cdef inline double _price(self, int start, int end) noexcept
    cdef inline int _steps(self, int start, int end) noexcept
    cdef inline int _link(self, int start, int end) except -1
    cdef int _turn(self, int first, int last) except -1
    cdef void _reverse(self, int one, int other, double allowance) except *
    @cython.locals(first=int, last=int)
    cdef void _move_segment(self, int stop, int other) except *
    cdef void _swap_segments(self, int stop, int other) except *
    cdef void _open_or_drop(self, int stop, int node) except *
    @cython.locals(is_forward=bint, is_other_forward=bint, length=int, coming=int, going=int)
    cdef void _exchange(self, int stop, int other) except *
    cdef inline int _step(self, int stop, bint is_forward) noexcept
    cdef int _cut(self, IntVector segment, int stop, int length, int end, bint is_forward) except -1
    cdef bint _may_join(self, IntVector segment, int base, int beside) noexcept
    @cython.locals(following=int)
    cdef int _splice(self, int stop, int after, IntVector segment, bint is_forward) except -1
    cdef int _leave_out(self, IntVector segment, int base) except -1
    cdef bint _has_symmetry(self) noexcept
