cimport cython
from prodsys.containers cimport IntVector, Lists, ListsBuilder, Pacer

cdef unsigned long long _WORD, _NEGATIONS

@cython.final
cdef class H2Mutexes:
    cdef object _task
    cdef Pacer _pacer
    cdef int _literals, _clock
    cdef Py_ssize_t _width
    cdef Lists _before, _results, _after, effects
    cdef unsigned long long[::1] _possible, _reached, _row
    cdef int[::1] _changed_at, _alive
    cdef IntVector _gained
    @cython.locals(given="int[::1]", effects=ListsBuilder, after=ListsBuilder)
    cdef int _describe(self) except -1
    @cython.locals(conditions=ListsBuilder, results=ListsBuilder)
    cpdef reduced(self)
    cdef readonly bint knows_dead_ends
    @cython.locals(strangers=cython.ulonglong)
    cdef bint excludes(self, IntVector atoms) except -1
    cpdef bint together(self, int one, int other) noexcept
    cdef bint allows(self, Lists lists, int row, int literal) noexcept
    @cython.locals(tried_at="int[::1]", applied="int[::1]", clock=cython.int, needs=Lists)
    cdef int _pass(self, bint backwards) except -1
    @cython.locals(goal=Lists)
    cdef int _list_ends(self, bint backwards) except -1
    cdef bint _has_news(self, Lists needs, int operator, int since) noexcept
    cdef bint _is_reached(self, Lists needs, int operator) noexcept
    @cython.locals(needs=Lists, leaves=Lists, literal=cython.int)
    cdef bint _apply(self, int operator, bint backwards) except -1
    @cython.locals(news=cython.ulonglong, bit=cython.ulonglong, other=Py_ssize_t, skip=cython.int)
    cdef int _give(self) except -1
