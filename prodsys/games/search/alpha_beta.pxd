cimport cython
from prodsys.containers cimport IntVector
from prodsys.games.boards.board cimport Board
from prodsys.games.search.transpositions cimport TranspositionTable

cdef int _FIRST, _SECOND, _CHANCE, _OVER, _WIN, _STEP, _AT_LEAST, _AT_MOST, _PROVED, _NOWHERE, _SORTED, _PROBCUT_DEPTH
cdef double inf, _NOTHING

cdef bint _exceeds(double value, int tempo, double other, int other_tempo) noexcept
cpdef int later(int tempo) noexcept
cdef int _earlier(int tempo) noexcept
cpdef int tempo_of(double utility) noexcept
cdef int _excess(double amount) except -1
cdef int _swapped(int flags) noexcept

@cython.final
cdef class AlphaBeta:
    cdef readonly Board board
    cdef readonly TranspositionTable table
    cdef public bint prunes, orders, remembers, is_strict, evaluates
    cdef public int age, stack_end, extend_until
    cdef public double lowest, highest, swing, before
    cdef public object tracer
    cdef public dict known
    cdef public tuple probcut
    cdef object _checkpoint
    cdef public long long nodes, cutoffs, hits, extensions, lookups, probcuts, repeats
    cdef readonly int tempo, proof, best
    cdef int _root, _reliance, _countdown
    cdef int[::1] _history, _killers
    cdef IntVector _ranks
    cdef inline int _count_node(self) except -1
    @cython.locals(value=cython.double)
    cpdef double value(self, int depth, double alpha, int alpha_tempo, double beta, int beta_tempo) except? -1
    cpdef double _inner(self, int turn, int depth, double alpha, int alpha_tempo, double beta, int beta_tempo) except? -1
    cdef double _on_new_stack(self, tuple arguments) except? -1
    cdef inline double _result(self, double value, int tempo, int proof) noexcept
    cdef inline double _guess(self, double value) except? -1
    @cython.locals(value=cython.double)
    cdef inline double _negated(self, double value) noexcept
    @cython.locals(key=cython.ulonglong, value=cython.double, hint=cython.int, check=cython.int,
                   bound=cython.int, usable=cython.int, ceiling=cython.double, floor=cython.double)
    cdef double _recall(self, int turn, int depth, double alpha, int alpha_tempo, double beta, int beta_tempo) except? -1
    @cython.locals(best=cython.double, value=cython.double, before=cython.double, best_tempo=cython.int,
                   best_move=cython.int, at_least=cython.int, at_most=cython.int)
    cdef double _choose(
        self, int turn, int depth, double alpha, int alpha_tempo, double beta, int beta_tempo, int hint
    ) except? -1
    @cython.locals(value=cython.double)
    cpdef double after(
        self, int move, int turn, int depth, double alpha, int alpha_tempo, double beta, int beta_tempo, bint scout
    ) except? -1
    @cython.locals(total=cython.double, weights=cython.double, tempos=cython.double, heaviest=cython.double,
                   least=cython.double, most=cython.double, proof=cython.int, likeliest=cython.int)
    cdef double _expect(self, int depth) except? -1
    @cython.locals(rank=cython.int)
    cdef int _rank(self, Py_ssize_t first, int turn, int hint) except -1
    @cython.locals(top=Py_ssize_t)
    cdef void _bring_forward(self, Py_ssize_t place, Py_ssize_t end) noexcept
    @cython.locals(number=cython.int)
    cdef void _reward(self, int move, int turn, int depth) noexcept
    @cython.locals(slope=cython.double, offset=cython.double, margin=cython.double, bar=cython.double)
    cdef double _probcut(self, int turn, double alpha, double beta) except? -1
