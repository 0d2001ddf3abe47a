cimport cython
from prodsys.database.tables cimport Database, Table
from prodsys.database.words cimport Words
from prodsys.matching.joins cimport Join

@cython.final
cdef class ClauseEvaluator:
    cdef Table target
    cdef dict inputs, _joins
    cdef object _context, _clause
    cdef Database _database
    cdef Join _whole
    cdef long long _patience
    cdef list _gates
    @cython.locals(gate=Table, join=Join)
    cdef run(self, Table table, Words fresh)

@cython.final
cdef class SemiNaive:
    cdef object _growth
    cdef Database _database
    cdef list _evaluators
    cdef dict _readers
    cdef _read_by(self, ClauseEvaluator evaluator)
    @cython.locals(table=Table, fresh=Words, evaluator=ClauseEvaluator)
    cdef _saturate(self, watch)
