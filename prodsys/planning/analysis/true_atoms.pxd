cimport cython
from prodsys.containers cimport IntVector, JaggedArray

@cython.final
cdef class TrueAtomBound:
    cdef object _task
    cdef JaggedArray _conditions, _results, _givers
    cdef int[::1] _is_free, _needed_by
    cdef IntVector _free
    @cython.locals(operator_count=cython.int, rule=cython.int, done=Py_ssize_t, atom=cython.int)
    cpdef int at_most(self, int limit) except -2
    @cython.locals(gain=cython.int)
    cdef int _gain(self, int rule) noexcept
    cdef int _balance(self, int rule) except -1
    @cython.locals(is_chosen=cython.bint)
    cdef int _free_adds(self, int rule, bint deleted_too) except -1
