cimport cython
from prodsys.containers cimport BatchedMeter, FloatVector, IntVector, JaggedArray
from prodsys.planning.ground_space cimport GroundSpace
from prodsys.planning.temporal.timeline cimport Timeline

cdef double inf
cdef int _MOST_WAITING

@cython.final
cdef class Walker:
    cdef readonly GroundSpace space
    cdef readonly Timeline timeline
    cdef BatchedMeter _meter
    cdef int[::1] _terms, _siblings
    cdef double[::1] charges
    cdef readonly double weight
    cdef readonly bint only_grows
    cdef JaggedArray _invariants
    cdef int _term, _sign, _clock, depth
    cdef FloatVector _charged
    cdef IntVector _waiting
    cdef double length(self, int move) except? -7.25
    cdef bint push(self, int move) except -1
    cdef bint keeps_invariants(self) noexcept
    cdef double so_far(self, double makespan) noexcept
    cdef double score(self) except? -7.25
    cpdef bint follow(self, IntVector moves, bint is_patient, double bound) except -1
    cpdef double judge(self, IntVector moves, bint is_patient, double bound) except? -7.25
    cpdef int list_moves(self, IntVector moves) except -1
    cdef int applicable(self, int move) except -2
    cdef bint _take_waiting(self) except -1
    cdef bint _take(self, int move) except -1
