from prodsys.constraints.solver.domains cimport Domains
from prodsys.constraints.solver.propagator cimport Propagator

cdef class PartialOrder(Propagator):
    cdef int[::1] _earlier, _lengths, _later
    cdef bint propagate(self) except -1
