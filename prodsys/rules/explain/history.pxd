cimport cython
from prodsys.database.changes cimport Delta
from prodsys.database.tables cimport Database, Table
from prodsys.matching.datalog.dred cimport DRed
from prodsys.rules.cycle.working_memory cimport WorkingMemory

@cython.final
cdef class History:
    cdef readonly object matcher
    cdef readonly Database database
    cdef readonly dict strata
    cdef public long long horizon
    cdef WorkingMemory _memory
    cdef Database _present
    cdef object _rule_set
    cdef dict _inputs, _retired
    cdef Py_ssize_t _unseen, _unrestored
    cdef set _shrunk
    cdef DRed _maintainer
    cdef list _arrivals
    @cython.locals(table=Table, present=Table, row=Py_ssize_t)
    cdef _rewind(self, long long time)
