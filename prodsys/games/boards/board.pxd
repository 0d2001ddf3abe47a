cimport cython
from prodsys.containers cimport IntVector

cdef int _FIRST, _SECOND, _CHANCE, _OVER, _BUCKETS
cdef double _LARGEST
cdef unsigned long long _WORD, _MIXER_A, _MIXER_B

cdef class Board:
    cdef readonly object game
    cdef readonly IntVector moves
    cdef readonly bint has_chance, repeats_draw, says_unsettled
    cdef public bint watching
    cdef readonly unsigned long long key
    cdef readonly unsigned int check
    cdef readonly int ply
    cdef readonly double utility
    cdef unsigned long long[::1] _keys
    cdef unsigned int[::1] _checks
    cdef int[::1] _floors, _last, _previous
    @cython.final
    cdef int _record(self, int floor) except -1
    @cython.final
    cdef unsigned long long mixed(self, unsigned long long word) noexcept
    cpdef int push(self, int move) except -1
    cpdef int pop(self) except -1
    cpdef int repeated(self) noexcept
    @cython.locals(total=cython.ulonglong)
    @cython.final
    cdef unsigned long long past(self) noexcept
    cpdef int turn(self) except -1
    cpdef double estimate(self) except? -1
    cpdef bint is_unsettled(self) except -1
    cpdef int list_moves(self, int turn) except -1
    cpdef double weight(self, int move) except -1
    cpdef int identify(self) except -1
    cdef bint _make(self, int move) except -1
    cdef int _unmake(self) except -1

cdef class ObjectBoard(Board):
    cdef list _states, _moves
    cdef dict _move_numbers, _numbers
    cdef tuple _players
    cdef double _least, _greatest
    cdef object _turn, _list, _result, _utility, _evaluate, _weight, _irreversible
    cdef public object coder
    @cython.final
    cdef inline object state_now(self)
    cdef object _number(self, object state)
    cpdef int turn(self) except -1
    cpdef double estimate(self) except? -1
    cpdef bint is_unsettled(self) except -1
    cpdef int list_moves(self, int turn) except -1
    cpdef double weight(self, int move) except -1
    cpdef int identify(self) except -1
    cdef bint _make(self, int move) except -1
    cdef int _unmake(self) except -1
    @cython.locals(number=cython.double)
    cdef double _checked(self, object value, str what) except? -1
