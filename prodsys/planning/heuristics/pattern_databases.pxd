cimport cython
from prodsys.containers cimport BucketQueue, IntVector, JaggedArray, BatchedMeter
from prodsys.planning.analysis.mutex_groups cimport FiniteDomainVariable

cdef int _UNREACHED, _MOST_ARCS

@cython.locals(starts="int[::1]")
cdef JaggedArray _arcs_by(IntVector ends, int nodes)

@cython.final
cdef class PatternDatabase:
    cdef BatchedMeter _meter
    cdef readonly int size, start
    cdef readonly long long work
    cdef readonly bint is_whole
    cdef int[::1] _goals, _label_costs
    cdef IntVector _operators, _labels, _sources, _targets, _arc_labels
    cdef JaggedArray _arriving
    cdef BucketQueue _queue
    @cython.locals(variable=FiniteDomainVariable, other=FiniteDomainVariable, seen="int[::1]", labels="int[::1]", own="int[::1]", key=object)
    cdef bint _connect(self, list variables) except -1
    @cython.locals(variable=FiniteDomainVariable, count=cython.longlong, unit=cython.int, pair=cython.int)
    cdef bint _add_arcs(self, list variables, int[::1] own, int label) except -1
    @cython.locals(is_reached="int[::1]", pending=IntVector, labels=IntVector)
    cdef int _keep_reachable(self) except -1
    @cython.locals(found="int[::1]", node=cython.int)
    cpdef int[::1] distances(self, int[::1] costs)
    @cython.locals(taken=cython.double)
    cpdef double saturate(self, int[::1] distances, int[::1] costs) except -1
