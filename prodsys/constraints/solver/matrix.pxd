cimport cython
from prodsys.constraints.solver.domains cimport Domains
from prodsys.constraints.solver.propagator cimport Propagator
from prodsys.containers cimport BatchedMeter

cdef int _MOST_PAIRS

cdef class MatrixPropagator(Propagator):
    cdef long long[::1] _entries
    cdef BatchedMeter _meter
    cdef long long _width, _first_row, _first_column, _least, _greatest
    cdef bint propagate(self) except -1
    @cython.locals(value=cython.longlong, partner=cython.longlong, entry=cython.longlong, is_supported=bint)
    cdef bint _keep_supported(self, int index, int other, bint is_row) except -1
    cdef inline long long _entry(self, long long row, long long column) noexcept
