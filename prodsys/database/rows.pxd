cimport cython

cdef object _MISSING

cpdef tuple python_row(tuple row)
cdef _python_value(value)
cpdef tuple plain_row(tuple row)

@cython.final
cdef class RowMaker:
    cdef readonly object relation
    cdef readonly dict columns
    cdef list _checks, _exact, _is_untyped, _defaults, _readers, _is_datetime, _places, _least
    @cython.locals(column=Py_ssize_t, each=Py_ssize_t)
    cpdef tuple row(self, tuple values, dict named)
    cpdef value(self, Py_ssize_t column, value)
    cpdef Py_ssize_t column(self, name) except -1
    cdef bint _is_exact(self, Py_ssize_t column, value) except -1
    @cython.locals(placed=list)
    cdef tuple _placed(self, tuple values, dict named)
