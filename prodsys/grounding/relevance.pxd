cimport cython
from prodsys.containers cimport IntVector, JaggedArray, JaggedArrayBuilder, BatchedMeter

@cython.locals(owner="int[::1]", first=cython.int, last=cython.int, rule=cython.int)
cpdef JaggedArray effects_by_operator(task)

@cython.final
cdef class Pruner:
    cdef object _task, _needs
    cdef BatchedMeter _meter
    cdef JaggedArray _conditions, _results, _effects
    cdef int[::1] _owner, _missing, _kept, _needed, _marks
    cdef int _operator_count, _axiom_start, _atom_count
    cdef IntVector _pending
    cdef readonly int[::1] reachable, renamed
    cdef readonly bint dropped_irrelevant
    @cython.locals(atom_count=cython.int, basic_count=cython.int, literal=cython.int, atom=cython.int)
    cpdef pruned(self, bint keep_irrelevant)
    cdef void _number(self, int atom) noexcept
    @cython.locals(literal=cython.int, atom=cython.int, is_effect=cython.int)
    cdef int _explore(self) except -1
    @cython.locals(literal=cython.int)
    cdef list _rename(self, literals)
    cdef int _reach(self, int literal) except -1
    cdef int _count_down(self, int rule) except -1
    cdef bint _varies(self, int literal) noexcept
    cdef bint _matters(self, int literal) noexcept
    cdef int _need(self, int literal) except -1
    cdef int _need_conditions(self, int rule, int negated) except -1
    cdef int _propagate_needs(self) except -1
    cdef _keep_operator(self, int operator)
    cdef int _keep_effect(self, int effect) except -1
    cdef int _copy(self, JaggedArray source, int rule, JaggedArrayBuilder target, int mark) except -1
    cdef bint _is_unconditional(self, int effect) noexcept
    cdef IntVector _write_operators(
        self, JaggedArrayBuilder conditions, JaggedArrayBuilder results, IntVector owners, bint keep_irrelevant
    )
    cdef int _write_effects(
        self, IntVector origins, JaggedArrayBuilder conditions, JaggedArrayBuilder results, IntVector owners
    ) except -1
    cdef int _write_axioms(self, JaggedArrayBuilder conditions, JaggedArrayBuilder results, IntVector owners) except -1
    cdef int _write_rule(self, int rule, JaggedArrayBuilder conditions, JaggedArrayBuilder results) except -1
