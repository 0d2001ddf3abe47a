cimport cython
from prodsys.containers cimport Heap, IntVector
from prodsys.database.tables cimport Database, Table
from prodsys.database.words cimport Words
from prodsys.matching.joins cimport Join

cdef long long _MOST_COST, _MOST_BYTES, _OFFER_WORK, _PLANNING_WORK

@cython.final
cdef class View:
    cdef Table table, source
    cdef Words columns
    cdef IntVector nodes
    cdef list triggers
    cdef int number
    cdef bint is_goal

@cython.final
cdef class Trigger:
    cdef View head
    cdef list others
    cdef Join join
    cdef object rule
    cdef int number, seed, weight
    cdef bint computes

@cython.final
cdef class Fixpoint:
    cdef object _matcher
    cdef Database _database
    cdef list _views, _unseeded
    cdef dict _by_name
    cdef IntVector _homes, _rows, _costs, _rules, _supports, _parents, _ready
    cdef readonly IntVector goals
    cdef Heap _heap
    cdef Words _scratch
    cdef Py_ssize_t _wanted, _most
    cdef long long _level
    cdef int _offered
    cdef View _view(self, name, Py_ssize_t width)
    @cython.locals(view=View)
    cpdef begin(self, Py_ssize_t wanted, Py_ssize_t most)
    @cython.locals(view=View, trigger=Trigger, node=cython.int)
    cpdef bint run(self, long long work) except -1
    cdef _copy(self, View view)
    @cython.locals(other=View)
    cdef _fire(self, Trigger trigger, int node)
    @cython.locals(other=View, cost=cython.longlong, at=Py_ssize_t, parent=cython.int, place=Py_ssize_t)
    cdef int _derive(self, Trigger trigger, int node) except -1
    @cython.locals(node=cython.int)
    cdef bint _offer(self, View view, long long* source, Py_ssize_t start, long long cost) except -1
    cdef bint _is_too_long(self, Trigger trigger) except -1
    cdef View _home(self, int node)
    cpdef int cost(self, int node)
    cpdef int rule(self, int node)
    cpdef int parent(self, int node, int place)
    cpdef tuple values(self, int node)
    cpdef Py_ssize_t size(self)
