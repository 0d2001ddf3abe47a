cimport cython
from prodsys.containers cimport Heap, IntVector, Pacer
from prodsys.planning.portfolio.novelty cimport Novelty
from prodsys.planning.packed cimport PackedSpace
from prodsys.planning.relaxation cimport RelaxedPlan
from prodsys.search.stepwise cimport Stepwise

cdef double _INFINITY

cdef class WidthSearch(Stepwise):
    cdef PackedSpace _packed
    cdef RelaxedPlan _plan
    cdef Novelty _novelty
    cdef Heap _open
    cdef IntVector _unmet, _achieved, _list, _depths, _wanted, _changed
    cdef int[::1] _is_wanted, _in_goal
    cdef int _marked, _basic_literals
    cdef bint _has_derived_goal
    cpdef int advance(self, int visits) except -1
    cdef int _keep(self, int state, int parent, int move, int unmet, int achieved, int novelty) except -1
    cdef bint _list_wanted(self, int state) except -1
    cdef int _mark(self, bint flag) except -1
    @cython.locals(is_true=cython.int, is_alike=cython.bint)
    cdef int _try(self, int parent, int move) except -1
