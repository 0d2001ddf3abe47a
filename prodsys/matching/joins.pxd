cimport cython
from prodsys cimport native
from prodsys.database.tables cimport Database, Table
from prodsys.database.words cimport Words
from prodsys.matching.compiler.joins cimport PlanBuilder, builder_of
from prodsys.matching.compiler.scopes cimport Conjunct, Scope
from prodsys.matching.compiler.statements cimport Compiler
from prodsys.matching.machine.expressions cimport Frame, frame_of
from prodsys.matching.machine.steps cimport Assign, Keep, Plan

cdef class Join:
    cdef Frame frame
    cdef Py_ssize_t results, _width, _input
    cdef Database _database
    cdef Compiler _compiler
    cdef Plan _plan
    cdef object _context, _origin, _tables, _given
    cdef tuple _conditions, _results
    cdef str _order
    cdef bint _every_fact
    cdef long long _work, _patience
    cdef bint first(self, long long* source, Py_ssize_t start) except -1
    cdef bint next(self) except -1
    cdef int stage_all(self, long long* source, Py_ssize_t start, Table target) except -1
    cdef int stage_each(self, Table table, Words rows, Table target) except -1
    cdef int _stage(self, long long* source, Py_ssize_t start, Table target, Words batch) except -1
    cdef Plan _planned(self)
    @cython.locals(scope=Scope, conjunct=Conjunct)
    cdef PlanBuilder _joined(self)
    cdef _end(self, PlanBuilder builder)
    cdef Frame _frame_for(self, tuple row, Frame frame)

cdef class Results

cdef class QueryJoin(Join):
    cdef _end(self, PlanBuilder builder)
    cpdef bint has_match(self, tuple row) except -1
    cdef bint has_results(self) except -1
    @cython.locals(results=Results)
    cdef Results _run(self, rows)
    @cython.locals(plan=Plan, is_found=cython.bint)
    cdef bint advance(self, Results results) except -1

@cython.final
cdef class Results:
    cdef QueryJoin join
    cdef object rows
    cdef Frame frame
    cdef Plan plan

cdef class Effects(Join):
    cdef tuple _effects
    cdef bint _in_order
    cdef _end(self, PlanBuilder builder)
