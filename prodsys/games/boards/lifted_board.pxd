cimport cython
from prodsys.containers cimport IntVector
from prodsys.database.changes cimport Changes
from prodsys.database.tables cimport Database, Table
from prodsys.games.boards.board cimport Board

cdef int _OVER, _CHANCE

@cython.final
cdef class _Question:
    cdef object query, strata

@cython.final
cdef class _Operator:
    cdef object name, owner, effects
    cdef Py_ssize_t width
    cdef _Question matches
    cdef dict numbers

@cython.final
cdef class _Ply:
    cdef list gone, added, derived
    cdef dict matches
    cdef object stale, useful, code

@cython.locals(ply=_Ply)
cdef _Ply _ply(list gone, list added, stale, useful, code)

cdef class LiftedBoard(Board):
    cdef Database _database
    cdef Changes _changes
    cdef Table _turn
    cdef _Ply _now
    cdef _Question _evaluation
    cdef list _strata, _utilities, _unsettled, _operators, _steps, _orders, _owners, _line
    cdef dict _sources, _readers, _players, _codes
    cdef object _matcher, _one_way, _stale, _turn_strata
    @cython.locals(question=_Question)
    cdef _Question _question(self, origin, conditions, tuple results)
    @cython.locals(operator=_Operator)
    cdef _Operator _compiled(self, written)
    @cython.locals(question=_Question)
    cpdef int turn(self) except -1
    cpdef double estimate(self) except? -1
    @cython.locals(question=_Question)
    cpdef bint is_unsettled(self) except -1
    cpdef int list_moves(self, int turn) except -1
    cpdef double weight(self, int move) except -1
    cpdef int identify(self) except -1
    @cython.locals(fact=tuple)
    cdef bint _make(self, int move) except -1
    @cython.locals(table=Table)
    cdef int _unmake(self) except -1
    cdef _answers(self, _Question question)
    @cython.locals(table=Table)
    cdef _derive(self, wanted)
    @cython.locals(operator=_Operator, values=tuple, found=dict)
    cdef dict _matches(self)
    cdef bint _are_alike(self, move, tuple one, tuple other) except -1
    cdef _number(self, _Operator operator, tuple arguments)
    @cython.locals(operator=_Operator)
    cdef tuple _outcome(self, int move, tuple values)
    @cython.locals(fact=tuple)
    cdef _change(self, list gone, list added)
