cimport cython
from prodsys.containers cimport BatchedMeter, Heap, IntVector, JaggedArray
from prodsys.planning.ground_space cimport GroundSpace

cdef double inf
cdef int _MOST_MEASURED, _MOST_REPEATS, _SECOND_CONDITION

@cython.final
cdef class MeansEnds:
    cdef GroundSpace _space
    cdef BatchedMeter _meter
    cdef JaggedArray preconditions, achievers, _readers, _effects
    cdef int[::1] owner, _subjects, _terms, _goals, _reached_in, _readers_on_way, _next
    cdef double[::1] _distances
    cdef IntVector steps, first_gain, gains, rules, way
    cdef double unit, cost, bound, _best
    cdef int blocker, _search, _first_action, _first_literal
    cdef long long most_work, _random
    cdef Heap _queue
    cdef int below(self, int count) noexcept
    cdef int start(self) except -1
    cdef int take(self, int operator) except -1
    cdef int _list_lacking(self, int rule) except -1
    cdef bint achieve(self, int literal, int depth) except -1
    cdef bint _carry_out(self, int action, int literal, int depth) except -1
    cdef bint enable(self, int action, int depth) except -1
    cdef int _unmet(self, int action) except -2
    @cython.locals(rank=cython.double)
    cdef int subject(self, int action) except -1
    cdef bint uses_up(self, int action, int literal) noexcept
    @cython.locals(work=cython.longlong, literal=cython.int, action=cython.int, unmet=cython.int, lacking=cython.int,
                   comparison=cython.int)
    cdef bint _find_way(self, int wanted) except -1
    @cython.locals(work=cython.longlong, literal=cython.int, action=cython.int, extra=cython.double, lacking=cython.int)
    cdef bint find_chain(self, int wanted, int[::1] rarity) except -1
    @cython.locals(literal=cython.int)
    cdef int measure(self, int wanted, bint is_alone) except -1
    cdef double distance(self, int literal) noexcept
    cdef int _begin(self, int wanted) except -1
    @cython.locals(distance=cython.double)
    cdef int _pop(self) noexcept
    cdef _reach(self, int lacking, int action, int literal, double extra)
    cdef bint _list_way(self) except -1
