cimport cython
from prodsys cimport native
from prodsys.containers cimport Heap, IntVector
from prodsys.database.words cimport Words
from prodsys.planning.lifted.numbering cimport Sequences
from prodsys.planning.lifted.space cimport LiftedSpace
from prodsys.search.algorithm cimport Search

cdef int _UNSEEN, _BEGUN, _SIFTED, _CLOSED, _OLD, _MOVES_A_STEP, _MOST_PAIRED, _OLDEST_SHARE
cdef long long _MOST_WORDS
cdef double _RANK, _DEPTH

@cython.final
cdef class Novelty:
    cdef Words _bits, _atoms, _fresh
    cdef long long _filled, _group, work
    @cython.locals(fact=cython.longlong, at=Py_ssize_t, novelty=cython.int)
    cdef int of_built(self, LiftedSpace space, long long group, bint is_as_parents) except -1
    @cython.locals(one=cython.longlong, bit=cython.longlong)
    cdef bint _is_new(self, long long first, long long second) noexcept

cdef class LiftedBFWS(Search):
    cdef LiftedSpace _lifted
    cdef Novelty _novelty
    cdef Heap _open
    cdef Sequences _outcomes
    cdef IntVector _stages, _depths, _unmet_parts, _is_useful, _children
    cdef int _oldest, _least
    cdef long long _group, _began, _oldest_work
    cdef bint _is_expanding, _keeps_all, _is_oldest, _has_parts, _has_dropped, _has_moves
    cpdef step(self)
    cdef _begin(self)
    @cython.locals(novelty=cython.int, known=Py_ssize_t)
    cdef bint _try(self) except -1
    cdef _end(self, int stage)
    cdef _add(self, int state, int parent, int move, int novelty)
    @cython.locals(parts=cython.int, gap=cython.double)
    cdef _judge(self, int state, int novelty)
    cdef _queue(self, int state, int novelty, double gap)
    @cython.locals(useful=cython.longlong)
    cdef long long _group_of(self, Words difference) noexcept
