cimport cython
from prodsys.database.tables cimport Database, Table

@cython.final
cdef class Watch:
    cdef readonly object mask
    cdef readonly dict former_ages
    cdef dict _entries
    cdef add(self, fact, tuple entry)
    cdef discard(self, fact, tuple entry)
    @cython.locals(state=RuleState)
    cdef fact_changed(self, age)
    cdef fact_moved(self, age, new_age)
    cdef clear(self)

@cython.final
cdef class View:
    cdef readonly tuple names, places
    cdef readonly dict fired, woken
    cdef object matches
    cdef tuple values_in(self, tuple match)

@cython.final
cdef class RuleState:
    cdef readonly object compiled, level, number, effects
    cdef readonly Database database
    cdef readonly str owner
    cdef tuple masks
    cdef Watches _all_watches
    cdef list tables, seeded, views, probe_views, probe_keys, _watches
    cdef object tie, last_seed, _recheck
    cdef readonly long long last_fired
    cdef bint in_use
    cdef readonly dict fired
    cdef Py_ssize_t _key_width
    @cython.locals(table=Table)
    cdef bint has_its_facts(self, tuple match) except -1
    cdef bint still_holds(self, tuple match) except -1
    cpdef bint has_fired(self, tuple match) except -1
    cdef bint is_ready(self, tuple match) except -1
    @cython.locals(watch=Watch, key=tuple)
    cdef tuple key_of(self, tuple match)
    @cython.locals(watch=Watch, view=View)
    cpdef remember(self, tuple key, tuple match)
    @cython.locals(watch=Watch, view=View, keys=dict)
    cpdef forget(self, tuple key)
    @cython.locals(view=View)
    cdef clear(self)

@cython.final
cdef class Watches:
    cdef readonly dict by_table
    cdef bint in_use
    @cython.locals(watches=list, watch=Watch)
    cpdef Watch watch(self, Table table, mask)
    @cython.locals(watches=list, watch=Watch)
    cdef fact_changed(self, Table table, age, mask)
    @cython.locals(watches=list, watch=Watch)
    cdef fact_moved(self, Table table, age, new_age, mask)
    @cython.locals(watches=list, watch=Watch)
    cdef clear(self)
