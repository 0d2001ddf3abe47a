cimport cython

@cython.final
cdef class Chunk:
    cdef readonly list offsets, sizes, columns, overfull
    cdef readonly Py_ssize_t end
    @cython.locals(column=list, number=Py_ssize_t)
    cdef add(self, Py_ssize_t offset, list cells)

@cython.final
cdef class Splitter:
    cdef readonly str separator
    cdef str _text
    cdef Py_ssize_t _at, _line_end
    cpdef Chunk chunk(self, Py_ssize_t start, Py_ssize_t width, Py_ssize_t most)
    cdef Py_ssize_t _after_marks(self, Py_ssize_t at) except -1
    @cython.locals(end=Py_ssize_t)
    cdef _move_to(self, Py_ssize_t at)
    cdef list _cells(self, Py_ssize_t start)
    @cython.locals(text=str, start=Py_ssize_t)
    cdef str _cell(self)
    @cython.locals(first=Py_ssize_t, end=Py_ssize_t)
    cdef str _quoted(self, Py_ssize_t start)
    @cython.locals(end=Py_ssize_t)
    cdef str _up_to_separator(self)
    cdef str _stripped(self, Py_ssize_t start, Py_ssize_t end)
