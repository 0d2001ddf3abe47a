cimport cython
from prodsys.constraints.solver.domains cimport Domains
from prodsys.constraints.solver.intervals cimport IntervalPropagator

cdef long long _NEVER, _LEAST_LONGEST_REST, _WORK_OF_AN_INTERVAL

cdef class CumulativePropagator(IntervalPropagator):
    cdef int[::1] _demands
    cdef long long[::1] _demand, _energy_at_est, _time, _height, _energy
    cdef int _capacity, _steps
    cdef long long _rest, _turns_to_skip
    @cython.locals(is_consistent=cython.bint)
    cdef bint propagate(self) except -1
    @cython.locals(last=cython.int, started=cython.int, ended=cython.int, peak=cython.longlong)
    cdef long long _build_profile(self) noexcept
    @cython.locals(low=cython.int, high=cython.int, middle=cython.int)
    cdef int _step_at(self, long long time) noexcept
    cdef long long _energy_before(self, long long time) noexcept
    @cython.locals(step=cython.int, start=cython.longlong)
    cdef bint _time_table(self) except -1
    @cython.locals(end=cython.longlong)
    cdef bint _find_edges(self) except -1
    @cython.locals(inside=cython.longlong, need=cython.longlong, its_part=cython.longlong, compulsory=cython.longlong, neediest=cython.int, place=cython.int)
    cdef bint _check_windows_to(self, long long end) except -1
