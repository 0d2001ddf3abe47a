cimport cython
from prodsys.database cimport words
from prodsys.database.indexes cimport Index
from prodsys.database.tables cimport Database, Table
from prodsys.database.words cimport Words
from prodsys.matching.machine.expressions cimport Expression, Frame, Key, values_of
from prodsys.matching.machine.steps cimport Plan, excess_after

cdef long long _WORTH_REMEMBERING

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
    cdef object _find_inputs, _last
    cdef list _inputs
    cdef Words _situation
    cdef remember_by(self, find_inputs)
    cdef long long evaluate(self, Frame frame) except 7
    @cython.locals(table=Table, expression=Expression, versions=cython.longlong, at=Py_ssize_t, is_same=cython.bint)
    cdef bint _is_as_before(self, Frame frame, list inputs) except -1
    @cython.locals(total=cython.longlong)
    cdef long long _computed(self, Frame frame) except 7

cdef class Count(Expression):
    cdef Index _index
    cdef Key _keys
    cdef Py_ssize_t _key_at
    cdef long long evaluate(self, Frame frame) except 7
