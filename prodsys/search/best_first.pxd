cimport cython
from prodsys.containers cimport FloatVector, IntVector, BatchedMeter
from prodsys.search.algorithm cimport Search
from prodsys.search.open_lists cimport OpenList
from prodsys.search.space cimport Heuristic, Space

cdef double inf

cdef class BreadthFirst(Search):
    cdef int _depth, _last_of_depth
    cpdef step(self)

cdef class BestFirst(Search):
    cdef double _cost_weight, _weight
    cdef public double bound
    cdef OpenList _open
    cdef FloatVector _cost, _estimate
    cdef IntVector _is_open, _successors
    cdef long long _open_count
    cdef dict _unraised
    cpdef step(self)
    @cython.final
    cdef int _close(self, int state) except -1
    cdef _expand(self, int state)
    @cython.locals(is_open=cython.bint)
    @cython.final
    cdef _reach(self, int state, int parent, int move, double cost, double least)
    cdef double _first_estimate(self, int state) except? -1
    cdef bint _is_closed(self, int state) noexcept
