cimport cython
from prodsys.containers cimport FloatVector, Heap, IntVector, Pacer
from prodsys.search.base cimport Search
from prodsys.search.space cimport Heuristic, Space

cdef double _INFINITY

cdef class BreadthFirst(Search):
    pass

cdef class BestFirst(Search):
    cdef double _cost_weight, _weight, _bound
    cdef Heap _open
    cdef FloatVector _cost, _estimate
    cdef IntVector _is_open, _successors
    cdef long long _open_count
    cdef int _front
    cdef double _front_key, _front_tie
    @cython.locals(is_best=cython.bint)
    cdef int _push(self, double key, double tie, int state) except -1
    cdef int _expand(self, int state) except -1
    cdef _reach(self, int state, int parent, int move, double cost, double least)
