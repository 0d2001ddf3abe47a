cimport cython
from prodsys.containers cimport IntVector, JaggedArray, BatchedMeter
from prodsys.planning.ground_space cimport GroundSpace
from prodsys.planning.heuristics.pattern_databases cimport PatternDatabase
from prodsys.search.space cimport Heuristic

cdef int _UNREACHED
cdef double inf

cdef class SaturatedCostPartitioning(Heuristic):
    cdef GroundSpace _space
    cdef BatchedMeter _meter
    cdef list _variables, _neighbours, _kept
    cdef double _scale
    cdef object _costs, _left, _candidates, _promising, _random
    cdef set _seen
    cdef dict _places
    cdef long long _tried, _in_vain, _kept_work
    cdef JaggedArray _homes
    cdef int[::1] _defaults, _values
    cdef IntVector _used, _nodes, _sums, _tables
    @cython.locals(node=cython.int, count=cython.int, place=Py_ssize_t, best=cython.longlong, total=cython.longlong)
    cpdef double estimate(self, int state) except? -1
    @cython.locals(entry=cython.int)
    cdef int _read(self, int state) except -1
    @cython.locals(number=cython.int)
    cdef _node(self, tuple pattern)
    @cython.locals(distances="int[::1]", most=cython.int)
    cdef double _take(self, PatternDatabase projection, int[::1] left, int[::1] table, int node, bint is_modest) except -1
    @cython.locals(node=Py_ssize_t)
    cdef _add_table(self, tuple pattern, int[::1] table)
