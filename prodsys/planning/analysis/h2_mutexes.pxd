cimport cython
from prodsys.containers cimport IntVector, JaggedArray, JaggedArrayBuilder, BatchedMeter

cdef unsigned long long _WORD, _NEGATIONS

@cython.final
cdef class H2Mutexes:
    cdef object _task
    cdef BatchedMeter _meter
    cdef int _literals, _clock
    cdef Py_ssize_t _width
    cdef JaggedArray _before, _results, _after, effects
    cdef unsigned long long[::1] _possible, _reached, _row
    cdef int[::1] _changed_at, _alive
    cdef IntVector _gained
    @cython.locals(given="int[::1]", effects=JaggedArrayBuilder, after=JaggedArrayBuilder)
    cdef int _describe(self) except -1
    @cython.locals(conditions=JaggedArrayBuilder, results=JaggedArrayBuilder)
    cpdef reduced(self)
    cdef readonly bint knows_dead_ends
    @cython.locals(strangers=cython.ulonglong)
    cdef bint excludes(self, IntVector atoms) except -1
    cpdef bint together(self, int one, int other) noexcept
    cdef bint allows(self, JaggedArray lists, int row, int literal) noexcept
    @cython.locals(tried_at="int[::1]", applied="int[::1]", clock=cython.int, needs=JaggedArray)
    cdef int _pass(self, bint backwards) except -1
    @cython.locals(goal=JaggedArray)
    cdef int _list_ends(self, bint backwards) except -1
    cdef bint _has_news(self, JaggedArray needs, int operator, int since) noexcept
    cdef bint _is_reached(self, JaggedArray needs, int operator) noexcept
    @cython.locals(needs=JaggedArray, leaves=JaggedArray, literal=cython.int)
    cdef bint _apply(self, int operator, bint backwards) except -1
    @cython.locals(news=cython.ulonglong, bit=cython.ulonglong, other=Py_ssize_t, skip=cython.int)
    cdef int _give(self) except -1
