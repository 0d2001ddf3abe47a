from prodsys.containers cimport IntVector, BatchedMeter
from prodsys.search.space cimport Heuristic, Space

cdef double inf
cdef int _STATE_WORK

cdef class Search:
    cdef readonly Space space
    cdef public Heuristic heuristic
    cdef readonly BatchedMeter meter
    cdef public object trace
    cdef readonly IntVector parents, arrivals
    cdef public long long states, expanded, generated, dead_ends, pruned, reopened, peak_open, peak_closed
    cdef public double frontier
    cdef public int current
    cdef readonly object status
    cdef readonly list solution
    cdef readonly str failure
    cdef bint _is_initialized
    cpdef run(self, long long steps=*)
    cpdef step(self)
    cpdef list path_to(self, int state)
    cpdef bint enter(self, int state, int parent, int move) except -1
    cpdef forget_from(self, int state)
    cpdef double estimate(self, int state) except? -1
    cpdef IntVector expand(self, int state)
    cpdef int successor(self, int state, int move) except -1
    cpdef void count_lists(self, long long open_size, long long closed_size) noexcept
    cpdef note(self, str what, int state, dict figures)
