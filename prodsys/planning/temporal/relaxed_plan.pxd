cimport cython
from prodsys cimport native
from prodsys.containers cimport Heap, JaggedArray
from prodsys.planning.heuristics.delete_relaxation cimport FFHeuristic, Relaxation
from prodsys.planning.temporal.timeline cimport Timeline
from prodsys.planning.temporal.walker cimport Walker

cdef double inf, _OVERDUE
cdef int _UNREACHED, _START, _END, _TIMED, _READ, _AT_START

cdef class TimedRelaxedPlan(FFHeuristic):
    cdef Walker _walker
    cdef Timeline _timeline
    cdef JaggedArray _preconditions
    cdef int[::1] _quantities, _is_early, is_barred
    cdef double[::1] _keys, _times, _toils, _tolls
    cdef Heap _heap
    cdef public double unit, thrift, now, finish, noise
    cdef public long long seed
    @cython.locals(marks="int[::1]")
    cdef int _note_early_effects(self) except -1
    @cython.locals(proposition=cython.int, rank=cython.int)
    cdef int _explore(self, int state, int target, tuple forbidden) except -1
    cdef int _pass_on(self, int proposition) except -1
    cdef _apply(self, int action)
