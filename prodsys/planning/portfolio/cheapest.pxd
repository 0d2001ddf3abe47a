cimport cython
from prodsys.containers cimport FloatVector, Heap, IntVector, Pacer
from prodsys.planning.lmcut cimport LandmarkCut
from prodsys.planning.packed cimport PackedSpace
from prodsys.planning.portfolio.stubborn cimport StubbornSets
from prodsys.search.stepwise cimport Stepwise

cdef double _INFINITY

cdef class Cheapest(Stepwise):
    cdef PackedSpace _packed
    cdef LandmarkCut _cuts
    cdef StubbornSets _stubborn
    cdef Py_ssize_t _width
    cdef public int most_kept
    cdef public double bound
    cdef Heap _open, _sorter
    cdef IntVector _batches, _ready, _is_open
    cdef FloatVector _cost, _estimate
    cpdef int advance(self, int visits) except -1
    cdef _expand(self, int state)
    cdef int _queue_batches(self, int state) except -1
    cdef int _generate_batch(self, int place, double rest) except -1
    @cython.locals(estimate=cython.double)
    cdef _generate(self, int state, int move, double rest)
    cdef _reach(self, int state, int parent, int move, double cost, double least)
