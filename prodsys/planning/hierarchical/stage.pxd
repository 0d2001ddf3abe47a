cimport cython
from prodsys.containers cimport IntVector
from prodsys.database.words cimport Symbols, Words
from prodsys.matching.joins cimport Join

cdef class Stage

@cython.final
cdef class Link:
    cdef Stage _stage
    cdef object _make
    cpdef Stage stage(self)

@cython.final
cdef class Stage:
    cdef readonly int number, kind
    cdef public Py_ssize_t width
    cdef public object task, method, lister, hopes
    cdef public Join join
    cdef public tuple operators, claims
    cdef public long long uses
    cdef public bint reads_derived
    cdef public Link following, otherwise, callee
    cdef readonly IntVector given, kept, alike, free
    cdef Words constants
    cdef public double least_cost, fewest_steps
    cpdef keep_constants(self, values, Symbols symbols)
