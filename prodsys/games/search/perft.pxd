cimport cython
from prodsys.containers cimport BatchedMeter
from prodsys.games.boards.board cimport Board

cdef int _CHANCE, _OVER

@cython.locals(count=object)
cpdef object perft(Board board, int depth, BatchedMeter meter, int work, dict counts)
