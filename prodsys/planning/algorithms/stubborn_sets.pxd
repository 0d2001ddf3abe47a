cimport cython
from prodsys.containers cimport IntVector, JaggedArray, BatchedMeter
from prodsys.planning.ground_space cimport GroundSpace

cdef int _TRIAL

@cython.final
cdef class StubbornSets:
    cdef GroundSpace _space
    cdef BatchedMeter _meter
    cdef int _literals, _stamp
    cdef long long _offered, _kept
    cdef JaggedArray _goal, _givers, _users
    cdef int[::1] _member, _asked
    cdef IntVector _pending
    cdef prune(self, IntVector moves)
    cdef int _admit(self, JaggedArray operators, int literal) except -1
    @cython.locals(chosen=cython.int)
    cdef bint _ask_for_a_lack(self, JaggedArray lists, int row) except -1
    cdef int _ask(self, int request) except -1
