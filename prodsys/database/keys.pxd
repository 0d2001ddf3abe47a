cimport cython
from prodsys.database cimport indexes
from prodsys.database.changes cimport Delta
from prodsys.database.indexes cimport Index
from prodsys.database.tables cimport Database, Table
from prodsys.database.words cimport Words

@cython.final
cdef class Keys:
    cdef Database _database
    cdef list _indexes
    cdef Words _key
    cdef Py_ssize_t holder(self, Table table, long long* row) except -2
    cdef tuple clash_among(self, Delta added, Py_ssize_t start)
    @cython.locals(table=Table)
    cpdef tuple clash(self)
    cdef inline Index _index(self, Py_ssize_t number)
