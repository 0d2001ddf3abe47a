cimport cython
from prodsys.containers cimport Pacer
from prodsys.games.board cimport Board

cdef int _CHANCE, _OVER

@cython.locals(count=object)
cpdef object perft(Board board, int depth, Pacer pacer, int work, dict counts)
