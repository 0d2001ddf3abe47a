cimport cython

cdef extern from "Python.h":
    int _set_slot "PyObject_GenericSetAttr"(object record, object name, object value) except -1

@cython.no_gc
cdef class Span:
    cdef public object source
    cdef readonly Py_ssize_t start, end

@cython.locals(span=Span)
cpdef Span span_of(source, Py_ssize_t start, Py_ssize_t end)

@cython.final
cdef class Layout:
    cdef readonly tuple slots
    cdef Py_ssize_t positional
    cdef dict _defaults
    @cython.locals(place=Py_ssize_t, unused=Py_ssize_t)
    cdef fill(self, record, tuple values, dict named, original)

cdef class Record:
    pass

@cython.locals(place=Py_ssize_t)
cpdef record_of(type kind, tuple values)
cdef tuple _bounds(span)
cdef Layout _layout_of(record)
