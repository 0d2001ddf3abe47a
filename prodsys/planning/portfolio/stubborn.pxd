cimport cython
from prodsys.containers cimport IntVector, Lists, Pacer
from prodsys.planning.packed cimport PackedSpace

cdef int _TRIAL

@cython.final
cdef class StubbornSets:
    cdef PackedSpace _space
    cdef Pacer _pacer
    cdef int _literals, _stamp
    cdef long long _offered, _kept
    cdef Lists _goal, _givers, _users
    cdef int[::1] _member, _asked
    cdef IntVector _pending
    cdef prune(self, IntVector moves)
    cdef int _admit(self, Lists operators, int literal) except -1
    @cython.locals(chosen=cython.int)
    cdef bint _ask_for_a_lack(self, Lists lists, int row) except -1
    cdef int _ask(self, int request) except -1
