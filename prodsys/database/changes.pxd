cimport cython
from prodsys.database.tables cimport Table

cdef object _EVERYTHING
cdef Py_ssize_t _FEW

@cython.final
cdef class Change:
    cdef readonly Table table
    cdef readonly tuple row
    cdef public object age
    cdef readonly Change source
    cdef readonly object mask, effect, maker, remover
    cdef tuple draft, given, computed
    cdef Change modified
    cdef readonly bint retracted, asserted
    cdef readonly long long time

@cython.locals(change=Change)
cpdef Change change_of(Table table, tuple row)

@cython.final
cdef class Changes:
    cdef public object program
    cdef public str owner
    cdef bint _is_step
    cdef dict _by_fact
    cdef list _touched
    cdef readonly list requests, commands, gone, added
    cpdef add(self, effect, Table table, tuple row)
    cpdef retract(self, Table table, rows)
    cpdef modify(self, effect, Table table, tuple row, tuple columns, tuple new, tuple computed)
    @cython.locals(request=Change)
    cpdef require_unchanged(self, time)
    @cython.locals(request=Change, change=Change, old=Change)
    cpdef settle(self)
    cpdef clear(self)
    cdef Change _touch(self, Table table, tuple row)
    @cython.locals(other=Change)
    cdef Change _first_like(self, Change change)
    @cython.locals(mask=object)
    cdef _link(self, Change change)
    @cython.locals(other=Change)
    cdef _require_apart(self, Change old, Change new)
    cdef bint _leaves(self, Change change) noexcept
    cdef _clash(self, Change change)
    cdef _modify_again(self, Change change, tuple draft, tuple columns, tuple new, tuple computed)
