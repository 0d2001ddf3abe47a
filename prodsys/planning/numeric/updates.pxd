cimport cython
from prodsys.containers cimport BatchedMeter, IntVector, JaggedArray, JaggedArrayBuilder
from prodsys.grounding.numeric.evaluator cimport Evaluator, inexact

cdef unsigned long long _WORD

@cython.final
cdef class Updates:
    cdef readonly Evaluator evaluator
    cdef int[::1] terms, targets, _stamps, _judged
    cdef int variable_count, _stamp
    cdef BatchedMeter _meter
    cdef readonly JaggedArray changes, assignments, quantities, readers
    cdef IntVector _moved, flipped
    cdef double[::1] _values
    cdef unsigned int[::1] _saved
    cdef int begin(self) except -1
    @cython.locals(value=cython.double)
    cdef int gather(self, int rule, bint is_real) except -1
    @cython.locals(work=cython.longlong, held=cython.int)
    cdef int finish(self) except -1
    cdef int suppose(self, int rule, int owner) except -1
    cdef void undo(self) noexcept
    cdef double margin(self, int literal) except? -7.25
    cdef Py_ssize_t _word_of(self, int quantity) noexcept
    cdef int _move(self, int quantity) except -1
    cdef void _assign(self) noexcept
    @cython.locals(bit=cython.uint)
    cdef void _change_read_atoms(self, int rule) noexcept
    cdef int _split(self, JaggedArray results) except -1
