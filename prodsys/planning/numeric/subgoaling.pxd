cimport cython
from prodsys cimport native
from prodsys.containers cimport IntVector, JaggedArray
from prodsys.planning.ground_space cimport GroundSpace
from prodsys.planning.heuristics.delete_relaxation cimport FFHeuristic, Relaxation
from prodsys.planning.numeric.updates cimport Updates

cdef int _UNREACHED, _MOST_REPEATS, _IN_VAIN
cdef double inf

cdef class RepetitionHeuristic(FFHeuristic):
    cdef GroundSpace _space
    cdef Updates _updates
    cdef int[::1] _is_comparison, _repeats, _measured, times
    cdef double[::1] _gaps, _gains, _amounts
    cdef int _round
    cdef IntVector _open, suppliers
    cpdef double estimate(self, int state) except? -1
    cdef double _complete(self) except -1
    @cython.final
    cdef int _extract(self) except -1
    cdef int _include(self, int operator, int times) except -1
    cdef int _support(self, int action) except -1
    cdef int _explore_further(self) except -1
    @cython.final
    cdef inline bint _settle_next(self) except -1
    @cython.final
    cdef bint _explore_numbers(self, int state) except -1
    @cython.final
    cdef int _pass_on(self, int proposition, int distance) except -1
    @cython.final
    cdef int _apply(self, int action, int once) except -1
    @cython.final
    cdef int _try(self, int action, int once) except -1
    @cython.final
    cdef bint _adds_constants(self, int rule) noexcept
    @cython.locals(times=cython.longlong, distance=cython.longlong, needed=cython.double)
    @cython.final
    cdef int _repeat(self, int effect, int action, int once, double gain) except -1
    @cython.final
    cdef inline int _reach(self, int effect, int action, int distance) except -1
