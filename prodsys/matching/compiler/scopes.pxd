cimport cython
from prodsys.database.tables cimport Database, Table
from prodsys.matching.machine.expressions cimport Expression

cdef int PATTERN, BIND, MEMBER, OR, TEST

cpdef tuple with_plain_arguments(tuple conditions)

cdef class Statement:
    cdef readonly object context, program, origin
    cdef Database database
    cdef Py_ssize_t size
    cdef object _tables
    cdef dict _sizes
    cdef Py_ssize_t registers(self, Py_ssize_t number) noexcept
    @cython.locals(table=Table)
    cpdef Table table_of(self, str relation)
    cdef Table table(self, str relation, Py_ssize_t width)
    @cython.locals(table=Table, size=Py_ssize_t)
    cdef bint is_outdated(self) except -1

cdef class Conjunct

@cython.final
cdef class Slot:
    cdef readonly str name
    cdef readonly Py_ssize_t register, width
    cdef list users
    cdef Conjunct definition
    cdef bint is_matched, is_bound, is_known, is_given

@cython.locals(slot=Slot)
cpdef Slot slot_of(str name, Py_ssize_t register, Py_ssize_t width)

@cython.final
cdef class Conjunct:
    cdef dict converted
    cdef object condition
    cdef int kind, accepted
    cdef Py_ssize_t place, block, key_at, lacking
    cdef list slots, targets, sides, terms
    cdef Expression test
    cdef Table table
    cdef bint keeps_cells, is_placed
    cdef double cost

@cython.final
cdef class Scope:
    cdef tuple conditions
    cdef dict slots
    cdef list conjuncts
    cdef Py_ssize_t first, end
    cdef Statement _statement
    @cython.locals(slot=Slot, conjunct=Conjunct)
    cdef open(self, Statement statement, tuple conditions, list outer, names, bint keeps_cells)
    cdef list shared(self, names)
    @cython.locals(slot=Slot)
    cdef Slot _slot(self, str name)
    cdef Slot _use(self, Conjunct conjunct, str name)
    cdef _give_block(self, Conjunct conjunct, pattern, bint keeps_cells)
    @cython.locals(slot=Slot)
    cdef _read_pattern(self, Conjunct conjunct, pattern)
    @cython.locals(slot=Slot, left=Slot, right=Slot)
    cdef _read(self, Conjunct conjunct, condition)

@cython.locals(scope=Scope)
cpdef Scope scope_of(Statement statement, tuple conditions, list outer, names=*)
