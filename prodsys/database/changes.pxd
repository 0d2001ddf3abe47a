cimport cython
from prodsys cimport native
from prodsys.database cimport indexes
from prodsys.database.indexes cimport Index
from prodsys.database.tables cimport Database, Table
from prodsys.database.words cimport Symbols, Words

cdef long long KEPT, COPIED, COMPUTED
cdef Py_ssize_t _FEW, _MOST_SPARE
cdef int _ASSERT, _RETRACT, _MODIFY, _DRAFT, _BLANK

@cython.final
cdef class Change:
    cdef public Change following
    cdef Change first, source, modified
    cdef int kind
    cdef Table table
    cdef Py_ssize_t start, row, draft, place
    cdef object effect
    cdef bint stands, retracted, asserted, comes

cdef Change _blank()

@cython.final
cdef class Changes:
    cdef public object program
    cdef public str owner
    cdef Words cells
    cdef Change head, _spare
    cdef Py_ssize_t count
    cdef Symbols _symbols
    cdef bint _is_step
    cdef dict _by_hash
    cdef object _unlinker
    cdef readonly list commands
    cdef int add(self, effect, Table table, long long* source, Py_ssize_t start) except -1
    cdef int retract(self, Table table, long long* source, Py_ssize_t start) except -1
    cdef int retract_all(self, Table table, Index index, long long* key, Py_ssize_t start) except -1
    cdef int modify(self, effect, Table table, long long* source, Py_ssize_t old, Py_ssize_t new, Words how) except -1
    cdef command(self, effect, tuple values, bint asks)
    cpdef answer(self, Change blank, Table table, tuple row)
    cpdef retract_row(self, Table table, tuple row)
    cpdef modify_row(self, Table table, tuple old, tuple new)
    @cython.locals(old=Change)
    cdef require_unchanged(self, long long time)
    @cython.locals(is_any=cython.bint, is_there=cython.bint)
    cdef bint settle(self) except -1
    cdef inline Change after(self, Change change)
    cdef int clear(self) except -1
    @cython.locals(change=Change)
    cpdef tuple net(self)
    @cython.locals(each=Change)
    cpdef dict wishes(self)
    @cython.locals(each=Change)
    cpdef list assertions(self)
    cdef list _requests(self)
    cdef Words _words(self, Table table, tuple row)
    cdef tuple _row(self, Change change)
    cdef _text(self, Change change)
    cdef inline Change _new(self, int kind)
    cdef inline Change _fill(self, Change change, Table table, long long* source, Py_ssize_t start)
    @cython.locals(other=Change)
    cdef Change _first_like(self, Change change)
    @cython.locals(other=Change)
    cdef Change _hashed(self, Change change, dict by_hash)
    cdef bint _are_alike(self, Change one, Change other) noexcept
    cdef int _require_apart(self, Change old, Change new, bint is_there) except -1
    cdef _clash(self, Change change)
    cdef _modify_again(self, Change change, long long* source, Py_ssize_t new, Words how)

@cython.final
cdef class Delta:
    cdef readonly Py_ssize_t size
    cdef list _tables
    cdef Words _entries
    cdef int append(self, Table table, Py_ssize_t row, Py_ssize_t partner) except -1
    cdef Table table(self, Py_ssize_t place)
    cdef Py_ssize_t table_number(self, Py_ssize_t place) noexcept
    cdef Py_ssize_t row(self, Py_ssize_t place) noexcept
    cdef Py_ssize_t partner(self, Py_ssize_t place) noexcept
    cdef void set_partner(self, Py_ssize_t place, Py_ssize_t row) noexcept
    cpdef list facts(self)
