cimport cython

cdef Py_ssize_t _SMALL, _FEW_GAPS

@cython.final
cdef class Table:
    cdef readonly str name
    cdef readonly dict rows
    cdef list _columns, _indexes, _summaries
    cdef dict _distinct, _queues
    cdef Py_ssize_t _gaps
    cpdef dict index(self, tuple columns)
    cpdef add(self, tuple row, age)
    cdef _note(self, tuple row)
    @cython.locals(index=dict, bucket=dict)
    cpdef remove(self, tuple row)
    @cython.locals(queue=list, entry=tuple)
    cpdef list oldest(self, dict rows, Py_ssize_t count)
    @cython.locals(index=dict)
    cdef _close_gaps(self)
    @cython.locals(index=dict)
    cpdef clear(self)

cdef _key(tuple row, tuple columns)
cdef _enter(dict index, tuple columns, tuple row)
cdef _compact(dict rows)
cpdef in_age_order(rows, Table table, bint newest_first, meter)

@cython.final
cdef class Database:
    cdef readonly dict tables, functions
    cdef readonly object meter
    cdef public long long clock
    @cython.locals(table=Table)
    cpdef Table table(self, str relation)
    cpdef long long tick(self) noexcept
    @cython.locals(table=Table, known=dict, size=Py_ssize_t)
    cpdef list add(self, str relation, rows)
    cpdef add_facts(self, facts)
    @cython.locals(table=Table)
    cpdef clear(self)
