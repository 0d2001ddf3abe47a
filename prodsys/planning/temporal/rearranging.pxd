cimport cython
from prodsys cimport native
from prodsys.containers cimport BatchedMeter, Heap, IntVector, JaggedArray
from prodsys.planning.heuristics.delete_relaxation cimport Relaxation
from prodsys.planning.temporal.timeline cimport Timeline
from prodsys.planning.temporal.walker cimport Walker

cdef double inf, _BY_ENDS
cdef int _MOST_WALKED

@cython.final
cdef class Rearranger:
    cdef Walker _walker
    cdef Timeline _timeline
    cdef Relaxation _relaxation
    cdef BatchedMeter _meter
    cdef readonly IntVector moves, best
    cdef IntVector _trial
    cdef readonly double score, best_score
    cdef double _energy, _best_energy, _scale
    cdef Heap _sorter
    cdef long long _random
    cpdef anneal(self, long long trials, double slack)
    @cython.locals(first=cython.int, second=cython.int)
    cpdef bint ruin(self) except -1
    cdef int _below(self, Py_ssize_t count) noexcept
    cdef bint _try(self, bint is_patient, double slack) except -1
    cdef int _sort(self) except -1
    cdef int _eliminate(self) except -1
    cdef int _copy_without(self, Py_ssize_t left_out) except -1
    @cython.locals(target=Py_ssize_t)
    cdef bint _change(self) except -1
    cdef int _alternative(self, int move) except -1
