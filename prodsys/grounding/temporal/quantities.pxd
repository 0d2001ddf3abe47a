cimport cython
from prodsys.containers cimport BatchedMeter, IntVector, JaggedArray, JaggedArrayBuilder

@cython.final
cdef class Quantities:
    cdef readonly int basic_count, count
    cdef int _atom_count, _stamp
    cdef readonly JaggedArray conditions, results, effects
    cdef JaggedArray _parts
    cdef BatchedMeter _meter
    cdef int[::1] targets, adds, is_comparison, _seen
    cdef IntVector _pending, found
    cdef int find_under(self, int atom) except -1
    cdef int changed_by(self, int literal) noexcept
