cimport cython
from prodsys.constraints.solver.circuit cimport TourPropagator
from prodsys.constraints.solver.domains cimport Domains
from prodsys.containers cimport BatchedMeter

cdef long long _FORCED, _ABSENT, _UNITS, _LOOSEST
cdef int _LATER_STEPS

cdef class HeldKarp(TourPropagator):
    cdef long long[::1] _costs, _weights, _open, _heaviest, _best_penalties, _penalties, _key
    cdef int[::1] _excess, _kept, _place, _forced_to, _parent, _joined
    cdef long long _most, _widest_penalty, _fixed_cost, _rest
    cdef int _size, _nearest, _second_nearest, _steps
    cdef bint _is_symmetric
    cdef BatchedMeter _meter
    @cython.locals(room=cython.longlong, limit=cython.longlong)
    cdef bint propagate(self) except -1
    @cython.locals(size=cython.int, is_open=cython.bint, other=cython.int, head=cython.int)
    cdef void _contract(self) noexcept
    @cython.locals(best=cython.longlong, bound=cython.longlong, stalled=cython.int, pace=cython.double, _=cython.int)
    cdef long long _ascend(self, long long limit) except? -1
    @cython.locals(norm=cython.double, widest=cython.double, length=cython.double, place=cython.int)
    cdef bint _step(self, double reach) except -1
    @cython.final
    cdef inline long long _arc(self, int tail, int head) noexcept
    @cython.locals(cost=cython.longlong)
    @cython.final
    cdef inline long long _edge(self, int one, int other) noexcept
    cdef long long _take(self, int one, int other) noexcept
    @cython.locals(place=cython.int, done=cython.int, nearest=cython.int, waiting=cython.int, first=cython.int, second=cython.int, total=cython.longlong)
    cdef long long _one_tree(self) except? -1
    cdef int _narrow_others(self, long long slack) except -1
    @cython.locals(place=cython.int, other=cython.int, done=cython.int, earlier=cython.int, heaviest=cython.longlong)
    cdef bint _filter(self, long long slack) except -1
