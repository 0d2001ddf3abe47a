cimport cython
from prodsys.containers cimport Heap, IntVector, BatchedMeter
from prodsys.planning.ground_space cimport GroundSpace

cdef double inf

@cython.final
cdef class PlanImprover:
    cdef GroundSpace _space
    cdef BatchedMeter _meter
    cdef readonly int[::1] moves
    cdef readonly long long edges
    cpdef double cost(self)
    @cython.locals(state=cython.int, first=cython.int)
    cpdef eliminate_actions(self)
    @cython.locals(place=Py_ssize_t)
    cpdef bint take_if_valid(self, int[::1] moves) except -1
    @cython.locals(kept=IntVector, batched="int[::1]", left="int[::1]")
    cpdef batch_repeated_steps(self)
    cdef bint _walk_in_batches(self, int[::1] batched, int[::1] left, IntVector kept) except -1
    @cython.locals(kept=IntVector, state=cython.int)
    cdef object _without_loops(self, int[::1] moves)
    @cython.locals(state=cython.int, starts=IntVector, moves=IntVector, targets=IntVector, is_goal=IntVector)
    cpdef bint search_neighbourhood(self, long long edges) except -1
    @cython.locals(costs="double[::1]", parents="int[::1]", arrivals="int[::1]")
    cdef int _take_cheapest(self, IntVector starts, IntVector moves, IntVector targets, IntVector is_goal) except -1
