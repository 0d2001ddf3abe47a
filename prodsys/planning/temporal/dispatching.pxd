cimport cython
from prodsys cimport native
from prodsys.containers cimport BatchedMeter, Heap, IntVector, JaggedArray
from prodsys.planning.ground_space cimport GroundSpace
from prodsys.planning.temporal.timeline cimport Timeline
from prodsys.planning.temporal.walker cimport Walker

cdef double inf
cdef int _END, _MOST_TRIED

@cython.final
cdef class Dispatcher:
    cdef Walker _walker
    cdef GroundSpace _space
    cdef Timeline _timeline
    cdef BatchedMeter _meter
    cdef double[::1] _tails
    cdef Heap _sorter
    cdef IntVector _left
    cpdef dispatch(self, IntVector moves, long long seed, IntVector ordered)
    cdef int _rank(self, IntVector moves, long long seed) except -1
    @cython.locals(best=cython.int, tried=cython.int, best_time=cython.double)
    cdef int _soonest(self) except -2
