cimport cython
from prodsys.constraints.solver.domains cimport Domains
from prodsys.constraints.solver.propagator cimport Propagator
from prodsys.containers cimport BatchedMeter

cdef int _OPEN, _NO_NODE

cdef class TourPropagator(Propagator):
    cdef long long[::1] nodes
    cdef int[::1] by_value, following, preceding
    cdef int count
    @cython.final
    cdef inline bint has_arc(self, int tail, int head) noexcept
    @cython.locals(head=cython.int)
    cdef bint read_paths(self) noexcept
    @cython.locals(low=cython.int, high=cython.int, middle=cython.int)
    cdef int _successor(self, int node) noexcept

cdef class Subtours(TourPropagator):
    cdef bint _is_partial, _is_fresh
    cdef int[::1] _is_seen
    @cython.locals(needed=cython.int, on_path=cython.int, last=cython.int)
    cdef bint propagate(self) except -1
    cdef int _is_needed(self, int node) noexcept
    cdef bint _end_with_cycle(self, int node) except -1
    @cython.locals(place=cython.int, value=cython.longlong)
    cdef bint _keep_to_nodes(self) except -1

cdef class Connectivity(TourPropagator):
    cdef bint _is_partial
    cdef BatchedMeter _meter
    cdef int[::1] _index, _lowest, _stack, _tried
    cdef int _reached, _root
    cdef long long _rest
    @cython.locals(is_consistent=cython.bint)
    cdef bint propagate(self) except -1
    @cython.locals(arcs=cython.longlong)
    cdef long long _arcs(self) noexcept
    @cython.locals(tail=cython.int, only=cython.int, ways=cython.int)
    cdef bint _enter_each(self) except -1
    @cython.locals(root=cython.int)
    cdef bint _leave_out_unreachable(self) except -1
    @cython.locals(depth=cython.int, node=cython.int)
    cdef bint _keep_reachable(self, int root, bint is_forwards) except -1
    @cython.locals(previous=cython.int, first=cython.int)
    cdef bint _search(self) except -1
    @cython.locals(depth=cython.int, head=cython.int, ways_back=cython.int, back_tail=cython.int, back_head=cython.int)
    cdef bint _search_subtree(self, int top, int previous) except -1
    cdef void _visit(self, int node, int depth) noexcept
