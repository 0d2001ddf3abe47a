cimport cython
from prodsys.containers cimport BatchedMeter, IntVector, JaggedArray, JaggedArrayBuilder
from prodsys.grounding.temporal.quantities cimport Quantities

cdef int _WHOLE, _START, _END, _TIMED, _HELD, _HOLDS, _ENDS, _INSTANT, _TIMED_EFFECT, _TRUE, _FALSE, _LINK
cdef int _MERGED, _IMPOSSIBLE, _ENTANGLED, _ENVELOPES, _ALL

@cython.final
cdef class Merger:
    cdef object _task, _composition
    cdef Quantities _quantities
    cdef BatchedMeter _meter
    cdef JaggedArray _conditions, _results, _effects
    cdef readonly int[::1] holds, ends
    cdef int[::1] _roles, _skipped, _links, _given, _stamps, _overridden, _is_wanted, _is_compared
    cdef readonly IntVector awaited
    cdef int _stamp
    cdef IntVector _first, _last, _needs, _gives, _steps, _owners, _ended
    cdef JaggedArrayBuilder _new_conditions, _new_results, _effect_conditions, _effect_results
    @cython.locals(starts="int[::1]", rules=JaggedArray)
    cdef int _pair(self) except -1
    cdef int _note_wanted(self) except -1
    cdef void _want(self, int rule, bint is_later) noexcept
    cdef bint _is_envelope(self) noexcept
    @cython.locals(outcome=cython.int)
    cpdef merged(self, int splitting)
    cdef int _begin(self, int start) except -1
    cdef inline bint _is_given(self, int quantity) noexcept
    cdef int _list_certain(self, int operator, IntVector literals) except -1
    cdef int _list_results(self, int rule, IntVector literals) except -1
    cdef bint _is_certain(self, int effect) noexcept
    @cython.locals(outcome=cython.int)
    cdef int _merge(self, int start) except -1
    cdef bint _is_apart(self, int effect, int start) except -1
    @cython.locals(rules=JaggedArray)
    cdef bint _mentions(self, int rule, int quantity) except -1
    @cython.locals(outcome=cython.int)
    cdef bint _can_follow(self, int effect) except -1
    cdef int _list_conditions(self, int rule) except -1
    @cython.locals(outcome=cython.int)
    cdef int _regress(self, int rule) except -1
    cdef int _give(self, int literal) except -1
    @cython.locals(reach=cython.int)
    cdef int _reach_of_start(self, int atom) except -1
    cdef list _assignments(self)
    cdef _split(self, int start)
    @cython.locals(is_sure=cython.bint)
    cdef bint _awaits(self, int end, int hold) noexcept
    cdef int _copy(self, int operator, int step) except -1
    cdef int _copy_effects(self, int operator, bint is_regressed) except -1
    cdef int _write_operator(self, int step) except -1

cdef int _write_row(JaggedArrayBuilder rows, IntVector values) except -1
