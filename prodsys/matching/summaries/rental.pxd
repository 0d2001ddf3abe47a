cimport cython
from prodsys.matching.summaries.match_sets cimport MatchSet

cdef class Rental:
    cdef readonly object context
    cdef readonly MatchSet matches
    cdef readonly dict worth
    cdef dict _spent
    cdef long long _credit, _version, _uses, _held
    cdef object _wariness
    cdef bint _is_sound
    cpdef take(self, list matches, int sign)
    cpdef bint is_followed(self, tuple group) except -1
    cdef bint _attempt(self, tuple group, work, spent) except -1
    cdef bint _catch_up(self) except -1
