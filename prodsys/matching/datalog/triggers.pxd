cimport cython
from prodsys.database.tables cimport Database, Table
from prodsys.database.words cimport Words
from prodsys.matching.joins cimport Join

cdef Py_ssize_t _FEW_ROWS

@cython.final
cdef class Trigger:
    cdef object derivation, witness, _context, _origin, _rule
    cdef bint is_needed, _goes_on
    cdef int sign
    cdef Table target, _table
    cdef Join heads
    cdef Database _database
    cdef list _ways
    cdef Words _rows
    cdef Py_ssize_t _place
    @cython.locals(keys=Join, found=Table)
    cdef begin(self, Table table, Words rows)
    cdef bint next(self) except -1
    @cython.locals(keys=Join, found=Table)
    cdef bint _begin_finer(self, Table table, Words rows) except -1

@cython.final
cdef class Rederivation:
    cdef object _context, _origin, _derivation, _index
    cdef Database _database
    cdef Join _heads
    cdef long long _expensive
    cdef bint gives(self, Table table, Py_ssize_t row) except -1
