cimport cython
from prodsys.constraints.local_search.network cimport Network

@cython.final
cdef class Cumuls:
    cdef Network _network
    cdef int _count
    cdef bint _is_backward
    cdef int[::1] _starts, _variables, _excesses, _first, _sources, _targets, _previous
    cdef long long[::1] _amounts, _levels, _over
    @cython.locals(stop=int, base=int, arc=int, place=int, step=int, level=cython.longlong, most=cython.longlong)
    cdef void _sweep(self, int start, int[::1] following) noexcept
    @cython.locals(network=Network, place=int)
    cdef int follow(self, int[::1] successors) except -1
