cimport cython
from prodsys.constraints.solver.domains cimport Domains
from prodsys.containers cimport JaggedArray, JaggedArrayBuilder

@cython.final
cdef class Timeline:
    cdef Domains _domains
    cdef int[::1] _starts, _lengths, _presences, _first, _end
    cdef JaggedArray _intervals
    cdef int count, chosen
    cdef long long value
    cdef bint is_start(self, int variable) noexcept
    @cython.locals(best=int, best_time=cython.longlong, best_urgency=cython.longlong, urgency=cython.longlong)
    cdef int earliest(self, long long noise) noexcept
    cdef long long postponed(self, int start) noexcept
