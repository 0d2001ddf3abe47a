cimport cython
from prodsys cimport native
from prodsys.containers cimport BatchedMeter, FloatVector, IntVector, JaggedArray

cdef double inf, _NOISE, _RELATIVE_NOISE, _MOST_TICKS
cdef int _WHOLE, _START, _END, _TIMED, _READ, _ASSIGN, _AT_START, _AT_END, _DURING
cdef int _POINT, _TOUCH, _PREVIOUS, _BEFORE, _RECORD, _MOVE, _STEP, _RECORDS, _EDGES, _TRAIL, _FRAME

@cython.final
cdef class Timeline:
    cdef BatchedMeter _meter
    cdef int[::1] kinds, partners, _window_starts, _first_units, _last, _step_of
    cdef double[::1] least, _most, _window_times
    cdef JaggedArray touches, uses, windows
    cdef readonly double separation, makespan, total, overdue, fitted_end
    cdef public bint is_lenient
    cdef readonly bint has_splits, has_deadlines
    cdef bint _keeps_edges
    cdef readonly int depth
    cdef int _most_raises
    cdef long long _work
    cdef readonly long long misfits
    cdef IntVector moves, open, _records, _frames, _first_edges, _sources, _targets, _next_edges, _trail, _queue
    cdef FloatVector times, _lengths, _figures, _gaps, _old_times
    cpdef bint push(self, int move, double length) except -1
    cdef pop(self)
    cpdef int cut(self, int depth) except -1
    cpdef int move_at(self, int depth) noexcept
    cpdef int point_at(self, int depth) noexcept
    cdef double ready(self, int quantity) noexcept
    cdef double free_at(self, int resource) noexcept
    cdef double fitted(self, int move, double start, double end, double length) noexcept
    cdef inline double _aligned(self, int move, double start, double end, double length) noexcept
    cdef double lateness(self, int move, double start, double length) noexcept
    cdef int _open_frame(self, int move, int step) except -1
    cdef int _add_step(self, int move, double length) except -1
    cdef void _close(self, int step) noexcept
    cdef int _touch(self, int step, int touch) except -1
    cdef int _follow(self, int record, int point, int when) except -1
    cdef _follow_one(self, int record, int point, int when)
    @cython.locals(best=cython.int)
    cdef int _unit(self, int step, int resource) noexcept
    cdef int _precede_open_ends(self, int step) except -1
    cdef int _delay(self, int point, double time) except -1
    cdef int _set(self, int point, double time) except -1
    @cython.locals(raises=cython.int, is_consistent=cython.bint)
    cdef bint _propagate(self, int step) except -1
    cdef bint _settle(self, int step) except -1
    cdef inline double _noise(self, double time) noexcept
    cdef inline double _on_tick(self, double time) noexcept
