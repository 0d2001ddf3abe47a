cimport cython
from prodsys.constraints.local_search.cumuls cimport Cumuls
from prodsys.constraints.local_search.network cimport Dice, Network
from prodsys.containers cimport IntVector, JaggedArray, JaggedArrayBuilder

cdef double _FORBIDDEN
cdef int _LONGEST_SHORT_SEGMENT

@cython.final
cdef class Tour:
    cdef Network _network
    cdef readonly int count
    cdef int[::1] _successors, _next, _previous, _place, _trial
    cdef long long[::1] _codes
    cdef double[::1] _prices
    cdef dict _node_of
    cdef list _cumuls
    cdef JaggedArray _nearest
    cdef IntVector _arcs
    cdef bint _is_symmetric
    cpdef load(self)
    @cython.locals(change=double)
    cpdef bint propose(self, int node, double allowance) except -1
    @cython.locals(node=int)
    cpdef int commit(self) except -1
    @cython.locals(cumuls=Cumuls)
    cdef int _accumulate(self) except -1
    cdef int _near(self, int node) except -1
    cdef inline double _price(self, int start, int end) noexcept
    cdef inline int _steps(self, int start, int end) noexcept
    cdef inline int _link(self, int start, int end) except -1
    cdef int _turn(self, int first, int last) except -1
    cdef void _reverse(self, int one, int other, double allowance) except *
    cdef void _move_segment(self, int node, int other) except *
    cdef bint _has_symmetry(self) noexcept
