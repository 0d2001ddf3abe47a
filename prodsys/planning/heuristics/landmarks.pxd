cimport cython
from prodsys.containers cimport IntVector, JaggedArray, JaggedArrayBuilder, BatchedMeter
from prodsys.planning.ground_space cimport GroundSpace
from prodsys.planning.heuristics.delete_relaxation cimport Relaxation, FFHeuristic
from prodsys.search.space cimport Heuristic

cdef long long _MOST_WORK
cdef unsigned int _WORD

@cython.final
cdef class Landmarks:
    cdef Relaxation _relaxation
    cdef FFHeuristic _plan
    cdef BatchedMeter _meter
    cdef JaggedArray _preconditions
    cdef int[::1] _bit, _missing, number
    cdef Py_ssize_t _width
    cdef unsigned int[::1] _labels, _label
    cdef readonly IntVector literals
    cdef readonly JaggedArray enables
    cdef readonly int goal_count
    cdef int _add(self, int literal) except -1
    @cython.locals(queue=IntVector, is_queued="int[::1]", is_reached="int[::1]", done=Py_ssize_t)
    cdef int _propagate(self) except -1
    cdef int _label_action(self, int action) except -1
    @cython.locals(changed=cython.bint)
    cdef bint _narrow(self, int proposition) noexcept
    @cython.locals(needs=JaggedArrayBuilder, uses="int[::1]", done=Py_ssize_t, change=cython.int)
    cdef int _order(self) except -1
    cdef bint _can_come_first(self, int action, int bit) except -1

cdef class LandmarkCount(Heuristic):
    cdef GroundSpace _space
    cdef Landmarks _landmarks
    cdef BatchedMeter _meter
    cdef Py_ssize_t _width
    cdef IntVector _pasts
    cdef int[::1] _past
    cpdef arrive(self, int parent)
    cdef void pass_through(self, int literal) noexcept
    @cython.locals(count=cython.int, number=cython.int)
    cpdef double estimate(self, int state) except? -1
    @cython.final
    cdef inline bint _is_past(self, int number) noexcept
