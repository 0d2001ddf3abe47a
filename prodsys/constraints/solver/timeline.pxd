cimport cython
from prodsys.constraints.solver.domains cimport Domains
from prodsys.containers cimport IntVector

cdef int _DEAD_END
cdef long long _NEVER

@cython.final
cdef class Timeline:
    cdef Domains _domains
    cdef int[::1] _starts, _lengths, _presences, _earlier_length, _later_length
    cdef int[::1] is_start, is_ordered, earlier, later
    cdef long long[::1] _postponed_at
    cdef IntVector _postponed
    cdef list _former_times
    cdef int count, chosen
    cdef long long value
    cdef int roomier(self, int order) noexcept
    @cython.locals(best=int, best_time=cython.longlong, best_urgency=cython.longlong, urgency=cython.longlong)
    cdef int earliest(self, long long noise) noexcept
    cdef int start_all(self) except -1
    cdef int postpone(self, int start, int depth) except -1
    cdef int retreat(self, int depth) except -1
