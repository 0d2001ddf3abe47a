cimport cython
from prodsys.database.changes cimport Change
from prodsys.database.tables cimport Table
from prodsys.rules.cycle.refraction cimport RuleState, View

@cython.final
cdef class Seed:
    cdef RuleState state
    cdef Py_ssize_t place
    cdef tuple row, current
    cdef object age, matches
    cdef bint in_order, started, moved
    @cython.locals(table=Table)
    cdef bint is_alive(self) except -1
    cdef tuple peek(self)
    cdef tuple with_its_fact(self, tuple match)

@cython.final
cdef class SalienceLevel:
    cdef readonly tuple rank
    cdef object _strategy
    cdef bint _newest_first, _is_active
    cdef Py_ssize_t _settled, _first, _compact_at
    cdef list _active, _seeds, _waiting
    cdef dict _woken
    cdef RuleState state
    cdef tuple match
    cdef Seed _source
    @cython.locals(seed=Seed)
    cdef enqueue_seed(self, RuleState state, Py_ssize_t place, tuple row, age, bint alone, Change old)
    cdef _take_over(self, Seed seed, Seed earlier, old_age)
    cdef wake(self, RuleState state)
    cdef offer(self, RuleState state, tuple match)
    cpdef tuple key(self, RuleState state, tuple match)
    cdef bint choose(self) except -1
    cdef consume(self)
    cdef clear(self)
    cdef _activate(self)
    @cython.locals(seed=Seed, state=RuleState)
    cdef _compact(self)
    @cython.locals(seed=Seed)
    cdef Seed _next_seed(self)
    cdef _drop_seed(self)
    cdef tuple _prefix(self, Seed seed)
    cdef bint _precedes_waiting(self, Seed seed, tuple match) except -1
    @cython.locals(state=RuleState)
    cdef bint _choose_waiting(self) except -1
    cdef tuple _start(self, Seed seed)
    @cython.locals(state=RuleState, view=View)
    cdef _offer_woken(self)
    cdef _offer_all(self, RuleState state, matches)
