cimport cython
from prodsys.database.tables cimport Table
from prodsys.database.words cimport Symbols, Words, words_from
from prodsys.matching.joins cimport Join
from prodsys.matching.machine.expressions cimport Frame
from prodsys.matching.machine.steps cimport Plan
from prodsys.rules.cycle.matches cimport Match, RulePlans
from prodsys.rules.cycle.refraction cimport Refraction

cdef long long _FEW_FACTS, _PLANNING_LOOKS, _FEW_REPEATS

@cython.final
cdef class View:
    cdef tuple names
    cdef Table woken, suspected
    cdef list witnesses
    cdef watch(self)

@cython.final
cdef class Sensor:
    cdef View view
    cdef int sign
    cdef object witness
    cdef Sensor finer
    cdef Join _keys
    cdef long long _commit, _steps, _rows
    cdef int sense(self, Table table, Py_ssize_t row, bint helps, bint harms) except -1
    cdef bint try_to_sense(self, Table table, Py_ssize_t row, bint helps, bint harms, long long commit) except -1

@cython.final
cdef class RuleState:
    cdef readonly object compiled, level
    cdef str owner
    cdef Py_ssize_t serial, last_place, _lacking
    cdef long long number, last_age, _first_version, _lacking_version, _looks
    cdef readonly long long last_fired
    cdef bint is_ordered_by_ages, has_plans, in_use, is_woken, is_suspected, last_has_started, has_first_fact
    cdef list views, tables, tested, _sensors, _constants
    cdef Words signs
    cdef Refraction refraction
    cdef Match last_match
    cdef object _context, _strategy
    cdef Symbols _symbols
    cdef RulePlans plans
    cdef dict _witnesses
    cdef Table _first
    cdef RulePlans prepared(self)
    cdef Refraction record(self)
    cpdef bint has_fired(self, Match match) except -1
    @cython.locals(plan=Plan, frame=Frame)
    cpdef list matches(self)
    cpdef Match completed(self, Match match)
    cdef bint may_match(self) except -1
    @cython.locals(sensor=Sensor)
    cdef Sensor sensor(self, Py_ssize_t number)
    cdef bint has_witnesses(self) except -1
    cdef wake_like(self, long long* source, Py_ssize_t start)
    @cython.locals(view=View)
    cdef forget_candidates(self)
    cdef clear(self)
    @cython.locals(view=View)
    cdef mark(self)
    @cython.locals(table=Table)
    cdef bint _has_all_facts(self) except -1
    @cython.locals(table=Table, constants=list, column=Py_ssize_t)
    cdef bint _has_fact(self, Py_ssize_t place, long long most) except -1
    cdef list _constants_of(self, Py_ssize_t place)
    cdef Sensor _sensor_of(self, probe)
    @cython.locals(view=View)
    cdef View _view(self, tuple names)
