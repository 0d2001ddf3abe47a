cimport cython
from prodsys.containers cimport IntVector, JaggedArray
from prodsys.games.boards.board cimport Board
from prodsys.games.boards.propnet cimport BytecodeEvaluator, Propnet

cdef int _OVER, _CHANCE, _TURN_BASE

cdef class GroundBoard(Board):
    cdef Propnet _propnet
    cdef BytecodeEvaluator _evaluator
    cdef list _facts, _moves
    cdef dict _atoms
    cdef unsigned long long[::1] _atom_keys
    cdef unsigned int[::1] _atom_checks
    cdef JaggedArray _candidates, _results, _effects, _endings
    cdef int[::1] _when, _steps, _trail, _fired
    cdef signed char[::1] _irreversible
    cdef double[::1] _weights
    cdef int _turn, _over, _evaluation, _unsettled, _first_switch, _switches, _trail_size, _most_flips
    cpdef int turn(self) except -1
    @cython.locals(value=cython.double, found=cython.bint)
    cdef bint _find_utility(self) noexcept
    cpdef double estimate(self) except? -1
    cpdef bint is_unsettled(self) except -1
    @cython.locals(last=cython.int)
    cpdef int list_moves(self, int turn) except -1
    cdef bint _are_alike(self, int one, int other, int turn) except -1
    cpdef double weight(self, int move) except -1
    @cython.locals(count=cython.int, first=cython.int, negated=cython.int, number=cython.int)
    cdef bint _make(self, int move) except -1
    cdef int _unmake(self) except -1
    @cython.final
    cdef inline void _apply(self, int rule, int skipped) noexcept
    @cython.final
    cdef inline bint _holds(self, int literal) noexcept
    @cython.final
    cdef inline void _flip(self, int atom) noexcept
    @cython.final
    cdef inline void _toggle_recursion(self) noexcept
