cimport cython
from prodsys cimport native
from prodsys.database cimport indexes, tables, words
from prodsys.database.indexes cimport Index
from prodsys.database.tables cimport Database, Table
from prodsys.database.words cimport Words
from prodsys.matching.machine.expressions cimport Expression, Frame, Key, Operand, chain_of, store, values_of

cdef object _END
cdef long long _AGAIN, _SHARE, _FEW_ROWS

cdef long long _compared(long long left, long long right, long long accepted) noexcept
cpdef long long excess_after(long long excess, long long work, long long expensive, long long due) noexcept

cdef class Step:
    cdef public Step following
    cdef Step retry
    cdef bint is_loop
    cdef object trail, position
    cdef Py_ssize_t place, known
    cdef bint start(self, Frame frame) except -1
    cdef bint resume(self, Frame frame) except -1

@cython.final
cdef class Rejections:
    cdef Expression test
    cdef Py_ssize_t fewest, count, last
    cdef long long first_age, last_age, _removals
    cdef Table _blockers
    cdef void check(self, Table table) noexcept

cdef class Scan(Step):
    cdef Rejections rejections
    cdef Table table
    cdef Py_ssize_t block, key_at, _last, _slot
    cdef Words takes, twins, filters
    cdef bint keeps_cells, is_guarded, is_limited, excludes_limit, newest_first, tries_last_first, _is_made
    cdef Database _database
    cdef Index _index
    cdef Key _keys
    cdef list _inputs
    cdef object _narrowing
    cdef long long _visits, _counted, _excess, _expensive, _due, _version
    cdef narrow_by(self, make, list inputs, long long expensive, long long due)
    @cython.locals(pair=Py_ssize_t)
    cdef filter(self, Py_ssize_t left, long long accepted, Py_ssize_t right)
    cdef bint start(self, Frame frame) except -1
    @cython.locals(row=Py_ssize_t)
    cdef bint resume(self, Frame frame) except -1
    @cython.final
    cdef inline Py_ssize_t _first_in(self, Py_ssize_t slot, Frame frame) noexcept
    cdef bint has_constant_key(self) noexcept
    cdef bint has_its_row(self, Frame frame) noexcept
    @cython.final
    cdef inline Py_ssize_t _after(self, Py_ssize_t row) noexcept
    @cython.final
    cdef bint _from(self, Frame frame, Py_ssize_t row) except -1
    @cython.locals(first=cython.longlong, count=Py_ssize_t, is_in_run=cython.bint)
    cdef bint _from_unrejected(self, Frame frame, Py_ssize_t row, long long limit, Rejections run) except -1
    @cython.locals(at=Py_ssize_t)
    @cython.final
    cdef inline bint _passes(self, long long* cells, Py_ssize_t first, long long* data) noexcept
    @cython.locals(pair=Py_ssize_t)
    @cython.final
    cdef inline bint _take(self, Frame frame, Py_ssize_t row, long long age) noexcept
    cdef bint _narrow(self, Frame frame, Py_ssize_t count) except -1
    @cython.locals(found=list, age=cython.longlong, row=Py_ssize_t)
    cdef bint _next_narrowed(self, Frame frame) except -1

@cython.final
cdef class Plan:
    cdef Py_ssize_t size, _length
    cdef object _unlinker
    cdef bint is_ordered
    cdef Step last_loop, _first, _last
    cdef list facts
    cdef int append(self, Step step, bint is_loop) except -1
    cdef Step last_step(self)
    cdef bint first(self, Frame frame) except -1
    cdef bint next(self, Frame frame) except -1
    @cython.locals(scan=Scan)
    cdef bint next_after_changes(self, Frame frame) except -1
    @cython.locals(scan=Scan)
    cdef want_any(self)
    cdef int exhaust(self, Frame frame) except -1
    cdef bint _search(self, Frame frame, Step step, bint is_new) except -1

cdef class Check(Step):
    cdef Expression _test
    cdef bint start(self, Frame frame) except -1

cdef class Compare(Step):
    cdef Py_ssize_t _left, _right
    cdef long long _accepted
    cdef Expression _test
    cdef bint start(self, Frame frame) except -1

cdef class Assign(Step):
    cdef Py_ssize_t _register
    cdef Operand _values
    cdef bint start(self, Frame frame) except -1

cdef class Take(Step):
    cdef Words _compared, _pairs
    cdef Key _constants
    cdef Py_ssize_t _at
    @cython.locals(pair=Py_ssize_t)
    cdef bint start(self, Frame frame) except -1

cdef class Redefine(Step):
    cdef Py_ssize_t _register
    cdef Expression _value
    cdef bint start(self, Frame frame) except -1

cdef class Unpack(Step):
    cdef Py_ssize_t _block, _width
    cdef Expression _value
    cdef bint start(self, Frame frame) except -1

cdef class Keep(Step):
    cdef list _values
    cdef bint start(self, Frame frame) except -1

cdef class Each(Step):
    cdef Py_ssize_t _register
    cdef Expression _collection
    cdef bint start(self, Frame frame) except -1
    cdef bint resume(self, Frame frame) except -1

cdef class Union(Step):
    cdef Database _database
    cdef Py_ssize_t _register
    cdef list _branches
    @cython.locals(plan=Plan)
    cdef bint start(self, Frame frame) except -1
    @cython.locals(row=tuple)
    cdef bint resume(self, Frame frame) except -1

cdef class Sorted(Step):
    cdef Plan _plan
    cdef list _key
    cdef Py_ssize_t _first, _count
    cdef bint start(self, Frame frame) except -1
    @cython.locals(saved=Words, place=Py_ssize_t)
    cdef bint resume(self, Frame frame) except -1
