cimport cython
from prodsys.containers cimport IntVector, BatchedMeter
from prodsys.planning.heuristics.novelty cimport Novelty
from prodsys.planning.ground_space cimport GroundSpace
from prodsys.planning.heuristics.delete_relaxation cimport FFHeuristic
from prodsys.search.algorithm cimport Search
from prodsys.search.open_lists cimport OpenList

cdef double inf

cdef class BFWS(Search):
    cdef GroundSpace _ground
    cdef FFHeuristic _plan
    cdef Novelty _novelty
    cdef OpenList _open
    cdef IntVector _unmet, _achieved, _list, _depths, _wanted, _changed
    cdef int[::1] _is_wanted, _in_goal
    cdef int _marked, _basic_literals
    cdef bint _has_derived_goal
    cpdef step(self)
    cdef int _keep(self, int state, int parent, int move, int unmet, int achieved, int novelty) except -1
    cdef bint _list_wanted(self, int state) except -1
    cdef int _switch_to(self, int first) except -1
    cdef int _flip_chain(self, int first) except -1
    cdef int _flip(self, int first) except -1
    @cython.locals(is_alike=cython.bint)
    cdef int _try(self, int parent, int move) except -1
