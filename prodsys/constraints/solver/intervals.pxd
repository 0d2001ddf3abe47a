cimport cython
from prodsys.constraints.solver.domains cimport Domains
from prodsys.constraints.solver.propagator cimport Propagator
from prodsys.containers cimport BatchedMeter

cdef class IntervalPropagator(Propagator):
    cdef BatchedMeter meter
    cdef int[::1] starts, lengths, presences, is_present, by_est, by_lst, by_ect, by_lct, _orders
    cdef long long[::1] est, lst, ect, lct, length
    cdef int count, present
    cdef long long changes
    cdef bint is_mirrored
    cdef void load(self) noexcept
    cdef void sort(self) noexcept
    @cython.locals(each=cython.int, opposite=cython.int)
    cdef void mirror(self) noexcept
    cdef bint start_from(self, int each, long long time) except -1
    cdef bint end_by(self, int each, long long time) except -1
    cdef bint leave_out(self, int each) except -1
    @cython.locals(size=cython.int, first=cython.int, gap=cython.int, place=cython.int, hole=cython.int, each=cython.int)
    cdef void _sort(self, int which, long long[::1] times, int[::1] counted) noexcept
