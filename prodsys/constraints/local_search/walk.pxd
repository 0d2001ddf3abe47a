cimport cython
from prodsys.constraints.local_search.moves cimport Moves
from prodsys.constraints.local_search.network cimport Dice, Network
from prodsys.containers cimport BatchedMeter, IntVector

cdef int _ALLOWANCES
cdef long long _NO_COST
cdef double _HEAVIEST

@cython.final
cdef class Walk:
    cdef Network _network
    cdef Moves _moves
    cdef BatchedMeter _meter
    cdef int _goal
    cdef double[::1] _units, _allowances
    cdef public int[::1] tickets
    cdef readonly double[::1] counts, works, gains
    cdef readonly long long[::1] best
    cdef int[::1] _is_stale
    cdef IntVector _stale
    cdef readonly long long least
    cdef public long long patience, bumps, calms
    cdef public double growth, increment
    cdef long long _waited
    cdef bint _has_held
    cpdef reweigh(self, double factor, double floor)
    cpdef run(self, long long work, double temperature)
    cdef int _bump(self) except -1
    cdef int _note_changes(self) except -1
    cdef inline int _note(self, int variable) except -1
    cdef int _keep_if_best(self) except -1
