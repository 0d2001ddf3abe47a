cimport cython
from prodsys.database.changes cimport Delta
from prodsys.database.tables cimport Database, Table
from prodsys.matching.datalog.dred cimport DRed
from prodsys.rules.cycle.provenance.ledger cimport age_of
from prodsys.rules.cycle.working_memory cimport WorkingMemory

@cython.final
cdef class History:
    cdef readonly object matcher
    cdef readonly Database database
    cdef readonly dict strata
    cdef public bint is_closed
    cdef readonly Py_ssize_t copies
    cdef long long _time
    cdef WorkingMemory _memory
    cdef Database _present
    cdef object _rule_set, _present_matcher
    cdef dict _inputs, _places, _horizons
    cdef Py_ssize_t _unseen, _unrestored
    cdef set _shrunk, _maintained
    cdef DRed _maintainer
    cdef list _arrivals
    @cython.locals(table=Table, present=Table, row=Py_ssize_t)
    cdef _rewind(self, long long time)
