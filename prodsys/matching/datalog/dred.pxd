cimport cython
from prodsys.database cimport tables
from prodsys.database.changes cimport Delta
from prodsys.database.tables cimport Database, Table
from prodsys.database.words cimport Words
from prodsys.matching.datalog.triggers cimport Rederivation, Trigger
from prodsys.matching.joins cimport Join

cdef long long _DOUBTFUL, _CLEARED

@cython.final
cdef class Input:
    cdef readonly Table table
    cdef readonly Words went, came

cdef _append_all(Delta delta, Table table, Words rows)

cdef class Maintainer:
    cdef compute(self)
    cdef update(self, list inputs, Delta gone, Delta added, long long commit)
    cdef forget(self)

cdef class EvaluatorMaintainer(Maintainer):
    cdef Database _database
    cdef object _relations, _evaluator
    cdef compute(self)
    @cython.locals(table=Table, row=Py_ssize_t)
    cdef update(self, list inputs, Delta gone, Delta added, long long commit)
    cdef forget(self)

cdef class StratumMaintainer(Maintainer):
    cdef object rules, _context
    cdef dict witnesses, _triggers, _checks, _waiting
    cdef Database _database
    cdef Delta _earlier_ranks, _doubtful
    cdef bint _is_recursive
    cdef list _tables, _starters, _suspects
    cdef set _seen
    cdef Words _one
    cdef long long _commit
    cdef compute(self)
    cdef update(self, list inputs, Delta gone, Delta added, long long commit)
    cdef forget(self)
    cdef list _whole(self, derivations)
    cdef list _triggers_of(self, Table table)
    @cython.locals(table=Table)
    cdef _start_again(self, Delta added)
    @cython.locals(target=Table, join=Join)
    cdef _derive_all(self, list joins, Delta added)
    @cython.locals(each=Input, trigger=Trigger)
    cdef _follow(self, list inputs, Delta added)
    @cython.locals(each=Input, trigger=Trigger, may_harm=cython.bint, is_harmful=cython.bint)
    cdef bint _may_harm(self, list inputs) except -1
    cdef bint _begin(self, Trigger trigger, Input changed, int helps) except -1
    @cython.locals(each=Input, trigger=Trigger)
    cdef _find_suspects(self, list inputs)
    cdef _suspect_all(self, Trigger trigger, long long above)
    @cython.locals(table=Table)
    cdef _suspect_everything(self, long long above)
    cdef _suspect(self, Table table, Py_ssize_t row, long long above)
    @cython.locals(table=Table, row=Py_ssize_t, rank=cython.longlong)
    cdef _find_doubtful(self)
    @cython.locals(trigger=Trigger)
    cdef _suspect_what_rests_on(self, Table table, Py_ssize_t row)
    @cython.locals(check=Rederivation, checks=list)
    cdef bint _is_derivable(self, Table table, Py_ssize_t row) except -1
    cdef int _derive(self, Table table, Join join) except -1
    cdef _doubt(self, Table table, Py_ssize_t row)
    cdef _clear(self, Table table, Py_ssize_t row)
    cdef _set_rank(self, Table table, Py_ssize_t row, long long rank)
    @cython.locals(table=Table, fresh=Words, trigger=Trigger)
    cdef _grow(self, Delta added)

@cython.final
cdef class DRed:
    cdef Database _database
    cdef Delta _earlier_ranks
    cdef list _maintainers
    cdef long long _commits
    cdef readonly dict readers
    @cython.locals(maintainer=Maintainer)
    cpdef compute(self)
    @cython.locals(maintainer=Maintainer)
    cdef update(self, Delta gone, Delta added)
    @cython.locals(gone=Delta, added=Delta)
    cpdef tuple follow(self, changed)
    cdef void keep_ranks(self) noexcept
    cdef undo(self)
    @cython.locals(maintainer=Maintainer)
    cdef forget(self)
    @cython.locals(found=Input)
    cdef Input _input(self, Table table, dict changed, dict inputs, list due)
