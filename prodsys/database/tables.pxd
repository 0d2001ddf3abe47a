cimport cython
from prodsys cimport native
from prodsys.database cimport indexes
from prodsys.database.indexes cimport Index
from prodsys.database.words cimport Symbols, Words, words_from

cdef long long NEVER
cdef Py_ssize_t _FEW_RELEASED, _SHORT_LOG, _CACHED_KEYS, _BATCH, _WORK_BETWEEN_REPORTS

@cython.final
cdef class Table:
    cdef readonly str name
    cdef readonly Py_ssize_t number, size, width
    cdef readonly long long version
    cdef Py_ssize_t stride, _reused
    cdef Words era
    cdef long long changed_in
    cdef list makers, places
    cdef Symbols symbols
    cdef Words cells, staged, ranks, _released, _log, _scratch
    cdef Index unique, every
    cdef dict _indexes, _distinct
    cdef long long _log_start, _log_read
    cpdef fit(self, Py_ssize_t width)
    cdef _shape(self, Py_ssize_t width, Py_ssize_t key_width)
    @cython.locals(index=Index)
    cpdef Index index(self, tuple columns)
    cpdef long long age(self, Py_ssize_t row) noexcept
    cdef bint holds(self, Py_ssize_t row, long long age) noexcept
    cdef Py_ssize_t start(self, Py_ssize_t row) noexcept
    cpdef long long rank(self, Py_ssize_t row) noexcept
    cdef Py_ssize_t oldest(self) noexcept
    cpdef Py_ssize_t newest(self) noexcept
    cdef Py_ssize_t older(self, Py_ssize_t row) noexcept
    cdef Py_ssize_t newer(self, Py_ssize_t row) noexcept
    cdef Py_ssize_t find(self, long long* key, Py_ssize_t start) noexcept
    cdef Py_ssize_t stage(self, long long* source, Py_ssize_t start) except -1
    cdef int stage_soon(self, long long* source, Py_ssize_t start, Words batch) except -1
    cdef int stage_batch(self, Words batch) except -1
    cdef int publish(self, Py_ssize_t row, long long age) except -1
    cdef Py_ssize_t insert(self, long long* source, Py_ssize_t start, long long age) except -2
    @cython.locals(index=Index)
    cdef int unlink(self, Py_ssize_t row) except -1
    cdef int relink(self, Py_ssize_t row) except -1
    cdef int release(self, Py_ssize_t row) except -1
    cpdef int delete(self, Py_ssize_t row) except -1
    @cython.locals(index=Index)
    cdef int _link(self, Py_ssize_t row) except -1
    cdef int _note(self, Py_ssize_t row) except -1
    cpdef follow(self)
    cpdef dict changes_since(self, long long moment)
    cdef void forget_log(self) noexcept
    cpdef int clear(self) except -1
    @cython.locals(index=Index)
    cdef int _clear_indexes(self) except -1
    @cython.locals(row=Py_ssize_t)
    cpdef rebuild(self)
    cpdef roll_back(self, long long time)
    cpdef tuple save(self)
    @cython.locals(cells=Words, ranks=Words, released=Words)
    cpdef restore(self, tuple saved)
    cpdef mark(self)
    @cython.locals(counted_at=Py_ssize_t, distinct=Py_ssize_t)
    cpdef double fanout(self, list columns) except -1
    cdef Py_ssize_t _count_distinct(self, Py_ssize_t column) except -1
    cpdef tuple values(self, Py_ssize_t row)
    cpdef list values_in(self, Words rows)
    cdef long long _known(self, Py_ssize_t column, value) except 7
    cpdef Py_ssize_t number_of(self, tuple values) except -2
    cpdef list numbers_with(self, tuple columns, tuple key)
    cpdef list having(self, tuple columns, tuple key)
    cpdef age_of(self, tuple values)
    cpdef bint add(self, tuple values, long long age) except -1
    cpdef remove(self, tuple values)
    cpdef list rows(self, Py_ssize_t most=*)
    cpdef dict ages(self)

@cython.final
cdef class Database:
    cdef readonly dict tables, functions
    cdef readonly list numbered
    cdef dict _places
    cdef Words era
    cdef readonly Symbols symbols
    cdef readonly object meter
    cdef public long long clock, rank_limit
    cdef readonly long long work
    cdef long long _reported
    @cython.locals(table=Table)
    cpdef Table table(self, str relation)
    @cython.locals(table=Table)
    cpdef set_places(self, dict places)
    cpdef long long tick(self) noexcept
    cpdef int spend(self, long long work) except -1
    cpdef add(self, str relation, rows)
    cpdef add_facts(self, facts)
    @cython.locals(table=Table)
    cpdef clear(self)
    cpdef copy_from(self, Database other)
    cpdef borrow_from(self, Database other, copied)
    @cython.locals(theirs=Table)
    cdef _copy_tables(self, Database other, copied)
