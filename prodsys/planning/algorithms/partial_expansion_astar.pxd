cimport cython
from prodsys.containers cimport Heap, IntVector, BatchedMeter
from prodsys.planning.heuristics.lm_cut cimport LandmarkCut
from prodsys.planning.ground_space cimport GroundSpace
from prodsys.planning.algorithms.stubborn_sets cimport StubbornSets
from prodsys.search.best_first cimport BestFirst

cdef double inf

cdef class PartialExpansionAStar(BestFirst):
    cdef GroundSpace _ground
    cdef LandmarkCut _cuts
    cdef StubbornSets _stubborn
    cdef public int most_kept
    cdef Heap _sorter
    cdef IntVector _batches, _ready
    cpdef step(self)
    cdef _expand(self, int state)
    @cython.final
    cdef int _queue_batches(self, int state) except -1
    @cython.final
    cdef int _generate_batch(self, int place, double rest) except -1
    @cython.locals(estimate=cython.double)
    @cython.final
    cdef _generate(self, int state, int move, double rest)
    cdef double _first_estimate(self, int state) except? -1
    cdef bint _is_closed(self, int state) noexcept
