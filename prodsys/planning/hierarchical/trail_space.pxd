cimport cython
from prodsys cimport native
from prodsys.containers cimport IntVector
from prodsys.database.tables cimport Table
from prodsys.database.words cimport Words
from prodsys.planning.lifted.numbering cimport Sequences
from prodsys.planning.lifted.space cimport LiftedSpace, StepJoin

cdef class TrailSpace(LiftedSpace):
    cdef Sequences _hashes
    cdef Words _hash
    cdef IntVector _parents, _arrivals, _depths, unmet, _descent, _has_changed
    cdef int _at
    cdef readonly int changed_facts
    cdef bint _goal_reads_derived
    cdef set _views
    cdef dict _bits, _waypoints
    cdef list _passed
    cdef readonly object missing, watched_goals
    cpdef visit(self, int state)
    cdef int go_to(self, int state, bint derives) except -1
    cpdef bint reads_derived(self, tree) except -1
    cpdef bint is_goal(self, int state) except -1
    cpdef tuple step_into(self, int state)
    cpdef StepJoin join_of(self, int operator, tuple names)
    cdef bint find_step(self, StepJoin join, Words given, bint is_first) except -1
    cdef int state_after(self, int move) except -1
    cdef int _note_change(self, int fact) except -1
    cdef int _keep(self, int parent, int move, int unmet) except -1
    cdef Py_ssize_t progress(self, int state) except? -1
    cdef int _pass_waypoints(self, int parent) except -1
    @cython.locals(table=Table)
    cdef int _flip(self, int state) except -1
