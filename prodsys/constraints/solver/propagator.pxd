from prodsys.constraints.solver.domains cimport Domains

cdef class Propagator:
    cdef readonly Domains domains
    cdef readonly int[::1] variables
    cdef readonly int wakes_on, resting
    cdef readonly bint hears_fixes, is_queued, is_slow
    cdef bint propagate(self) except -1
    cdef bint fixed(self, int place) except -1
