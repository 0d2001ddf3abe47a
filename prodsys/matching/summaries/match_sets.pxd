cimport cython
from prodsys.database.tables cimport Table
from prodsys.database.words cimport Symbols

@cython.final
cdef class MatchSet:
    cdef readonly tuple inner
    cdef readonly Table stored
    cdef object _context, _origin, _whole
    cdef tuple _outer, _conditions, _row, _followed
    cdef dict _columns, _seeded, _probes
    cdef list _tables, _moments
    cdef bint _stores
    cdef Symbols _symbols
    cdef Table _groups
    cdef long long _epoch
    @cython.locals(table=Table)
    cdef bint is_current(self) except -1
    @cython.locals(table=Table, net=dict)
    cdef tuple catch_up(self)
    cdef bint _is_of_this_epoch(self) noexcept
    cdef list _new(self, matches, list new)
    cdef list _dropped(self, tuple columns, keys)
