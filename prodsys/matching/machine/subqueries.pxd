cimport cython
from prodsys.database cimport words
from prodsys.database.indexes cimport Index
from prodsys.database.tables cimport Database
from prodsys.matching.machine.expressions cimport Expression, Frame, Key, values_of
from prodsys.matching.machine.steps cimport Plan, excess_after

cdef class Subquery(Expression):
    cdef Plan _plan
    cdef object _make, _summary
    cdef list _outer
    cdef long long _expensive, _due, _excess
    cdef summarise_by(self, make, list outer, long long expensive, long long due)
    cdef long long _summarised(self, Frame frame) except 7
    cdef _charge(self, Frame frame, long long work)

cdef class Exists(Subquery):
    cdef long long evaluate(self, Frame frame) except 7
    cdef bint holds(self, Frame frame) except -1

cdef class Aggregate(Subquery):
    cdef object _function
    cdef Expression _element, _separator
    cdef bint _is_count, _is_sum
    @cython.locals(total=cython.longlong)
    cdef long long evaluate(self, Frame frame) except 7

cdef class Count(Expression):
    cdef Index _index
    cdef Key _keys
    cdef Py_ssize_t _key_at
    cdef long long evaluate(self, Frame frame) except 7
