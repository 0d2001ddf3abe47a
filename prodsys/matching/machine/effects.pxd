from prodsys cimport native
from prodsys.database.changes cimport Changes
from prodsys.database.indexes cimport Index
from prodsys.database.tables cimport Table
from prodsys.database.words cimport Words
from prodsys.matching.machine.expressions cimport Frame, Operand, chain_of, store, values_of
from prodsys.matching.machine.steps cimport Plan, Step

cdef Changes _changes(Frame frame)

cdef class Assert(Step):
    cdef object _effect
    cdef Table _table
    cdef Operand _values
    cdef Py_ssize_t _at
    cdef bint start(self, Frame frame) except -1

cdef class Retract(Step):
    cdef Table _table
    cdef Index _index
    cdef Operand _values
    cdef Py_ssize_t _at
    cdef bint start(self, Frame frame) except -1

cdef class Modify(Step):
    cdef object _effect
    cdef Table _table
    cdef Py_ssize_t _old, _at
    cdef Words _how
    cdef Operand _values
    cdef bint start(self, Frame frame) except -1

cdef class Command(Step):
    cdef object _effect
    cdef list _values
    cdef bint _asks
    cdef bint start(self, Frame frame) except -1

cdef class ForEach(Step):
    cdef Plan _plan
    cdef bint start(self, Frame frame) except -1
