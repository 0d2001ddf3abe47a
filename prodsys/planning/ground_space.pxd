cimport cython
from prodsys.containers cimport IntVector, JaggedArray, JaggedArrayBuilder, BatchedMeter
from prodsys.planning.analysis.h2_mutexes cimport H2Mutexes
from prodsys.planning.numeric.updates cimport Updates
from prodsys.search.space cimport Heuristic, Registry, Space

cdef unsigned long long _WORD, _DE_BRUIJN

cdef class LinearHeuristic

cdef class GroundSpace(Space):
    cdef readonly object task
    cdef BatchedMeter _meter
    cdef H2Mutexes _mutexes
    cdef readonly Updates updates
    cdef JaggedArray conditions, results
    cdef JaggedArray _effects, _waiting, _axioms_needing
    cdef double[::1] costs
    cdef int[::1] _goal, _steps, _operator_of_step, _bit_of, _screens, _candidates
    cdef Py_ssize_t _screened
    cdef unsigned int[::1] _earlier_scratch
    cdef int _axiom_start, _unpacked
    cdef bint _has_ambiguous_steps
    cdef readonly bint has_lists
    cdef Registry _registry
    cdef readonly Py_ssize_t state_size, atom_words
    cdef unsigned int[::1] scratch_atoms
    cdef signed char[::1] truth
    cdef IntVector true_atoms
    @cython.locals(atom=cython.uint)
    cpdef Registry restart(self)
    cpdef resume(self, Registry registry)
    @cython.final
    cdef int unpack(self, int state) except -1
    @cython.locals(rest=cython.uint)
    @cython.final
    cdef inline int _list_bits(self, int word, unsigned int bits, IntVector atoms) except -1
    @cython.final
    cdef int _unpack_words(self, unsigned int[::1] words, Py_ssize_t first) except -1
    cdef Py_ssize_t state_count(self) noexcept
    @cython.final
    cdef inline void scratch_copy(self, int state) noexcept
    cdef int register_scratch(self) except -1
    cdef int unpack_scratch(self) except -1
    @cython.locals(shared=cython.uint)
    cdef int list_scratch_atoms(self, int unless_in, IntVector atoms) except -1
    cdef int list_scratch_changes(self, int state, IntVector literals) except -1
    cdef int walk_from(self, int state) except -1
    cdef walk(self, int operator)
    @cython.final
    cdef int _follow_scratch(self, int rule) except -1
    @cython.final
    cdef inline int _follow_atom(self, int atom) except -1
    @cython.final
    cdef int _change_scratch(self, int operator) except -1
    @cython.locals(unmet=cython.int)
    cdef int unmet_goals_here(self) noexcept
    @cython.locals(work=cython.longlong)
    cpdef expand(self, int state)
    cpdef int successor(self, int state, int move) except -1
    cpdef forget_from(self, int state)
    cpdef bint holds(self, int state, int literal) except -1
    cpdef double cost(self, int move) except -1
    cpdef bint is_goal(self, int state) except -1
    @cython.locals(bits=cython.uint, rest=cython.uint, total=cython.double)
    @cython.final
    cdef double weigh(self, int state, LinearHeuristic facts) except? -1
    cpdef int unmet_goals(self, int state) except -1
    @cython.final
    cdef inline bint _in_scratch(self, int atom) noexcept
    @cython.locals(place=Py_ssize_t, atom=cython.uint)
    @cython.final
    cdef void _flip_listed(self) noexcept
    @cython.locals(entry=Py_ssize_t, end=Py_ssize_t, place=Py_ssize_t)
    cdef int _list_gained(self, int state, IntVector atoms) except -1
    @cython.locals(count=cython.int, place=Py_ssize_t, atom=cython.uint)
    cdef void _relist(self, int operator) noexcept
    cdef void _enlist_adds(self, int rule) noexcept
    @cython.locals(before=Py_ssize_t, place=Py_ssize_t)
    cdef void _enlist(self, unsigned int atom) noexcept
    @cython.final
    cdef inline int _make_true(self, int atom) except -1
    @cython.final
    cdef inline bint applies(self, int rule) noexcept
    cdef int _derive(self) except -1
    @cython.final
    cdef int _try_axiom(self, int axiom) except -1
    @cython.final
    cdef inline int _screen(self, int trigger) noexcept
    cdef int scratch_successor(self, int state, int operator) except -1
    @cython.final
    cdef inline void _apply(self, int rule, int negated) noexcept
    cdef int _refuse_ambiguous_steps(self, int state) except -1
    @cython.locals(differences=cython.int)
    cdef bint _differ(self, int state, int operator, int other) except -1
    @cython.locals(uses="int[::1]", waiting=JaggedArray)
    cdef JaggedArray _operators_by_trigger(self, int atom_count, int operator_count)
    cdef JaggedArray _axioms_by_condition(self, int atom_count)

cdef class GoalCount(Heuristic):
    cdef GroundSpace _space
    cpdef double estimate(self, int state) except? -1

cdef class LinearHeuristic(Heuristic):
    cdef GroundSpace _space
    cdef double _base
    cdef double[::1] weights
    cpdef double estimate(self, int state) except? -1
