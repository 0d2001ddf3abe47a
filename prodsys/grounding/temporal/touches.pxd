cimport cython
from prodsys.containers cimport BatchedMeter, IntVector, JaggedArray, JaggedArrayBuilder
from prodsys.grounding.temporal.quantities cimport Quantities

cdef int _WINDOW, _USE, _START, _END, _HOLDS, _LOOSE, _READ, _ADD, _DELETE, _INCREASE, _ASSIGN
cdef int _AT_START, _AT_END, _DURING

@cython.final
cdef class TouchLister:
    cdef Quantities _quantities
    cdef BatchedMeter _meter
    cdef JaggedArray _conditions, _results, _effects
    cdef int[::1] _skipped, _indexes, _is_changed, _modes, _is_held
    cdef readonly bint has_plain_reads
    cdef IntVector _touched
    cdef readonly JaggedArrayBuilder touches, uses, windows
    cpdef list_plain(self, int[::1] steps)
    @cython.locals(is_loose=cython.bint, is_split=cython.bint)
    cpdef list_snaps(self, int[::1] steps, int[::1] roles, int[::1] holds, int[::1] ends)
    cdef void _note_changes(self, int operator) noexcept
    cdef void _mark_held(self, int hold, bint is_held) noexcept
    cdef int _gather_held(self, int hold, bint with_facts, bint with_others) except -1
    cdef _gather(self, int operator, int when)
    cdef int _need(self, int literal, int when) except -1
    cdef _read(self, int atom)
    cdef int _change(self, int literal) except -1
    cdef _touch(self, int quantity, int mode)
    cdef int _flush(self, int when) except -1
    cdef int _end_rows(self) except -1

@cython.locals(kinds="int[::1]", partners="int[::1]", own_terms="int[::1]", least="double[::1]", most="double[::1]")
cpdef tuple timing(int[::1] steps, double[::1] costs, int[::1] ends, int[::1] terms)
