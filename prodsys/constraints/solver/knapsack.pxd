cimport cython
from prodsys.constraints.solver.propagator cimport Propagator
from prodsys.constraints.solver.domains cimport Domains

cdef double _ROUNDING

cdef class Knapsack(Propagator):
    cdef long long[::1] _costs, _weights, _first_light
    cdef int[::1] _best, _is_open
    cdef int _trades, _cost
    cdef long long _constant, _capacity, _columns
    @cython.locals(steps=cython.longlong, weight=cython.longlong, price=cython.double, size=cython.double)
    cdef bint propagate(self) except -1
    @cython.locals(is_low=cython.bint)
    cdef long long _light_value(self, int place) noexcept
    cdef long long _room(self) noexcept
    @cython.locals(weight=cython.longlong, saving=cython.longlong, place=cython.int)
    cdef _fill_table(self, long long room)
    cdef bint _by_table(self) except -1
