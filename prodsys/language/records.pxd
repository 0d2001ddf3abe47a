cimport cython

@cython.no_gc
cdef class Span:
    cdef public object source
    cdef readonly Py_ssize_t start, end

@cython.final
cdef class Layout:
    cdef readonly tuple slots
    cdef Py_ssize_t positional
    cdef tuple _setters
    cdef dict _defaults
    @cython.locals(place=Py_ssize_t, unused=Py_ssize_t)
    cdef fill(self, record, tuple values, dict named, original)

cdef class Record:
    pass

cdef tuple _bounds(span)
cdef Layout _layout_of(record)
