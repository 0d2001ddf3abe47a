cimport cython
from prodsys cimport native
from prodsys.database cimport tables, words
from prodsys.database.changes cimport Changes
from prodsys.database.rows cimport python_row
from prodsys.database.tables cimport Database
from prodsys.database.words cimport Symbols, Words

cdef long long _ADD, _SUBTRACT, _MULTIPLY, _DIVIDE, _QUOTIENT, _REMAINDER, _FIXED, _COMPUTED, _SHORT
cdef object _SMALL
cdef tuple _ARITHMETIC, _COMPARE, _OPERATE

cdef class Frame:
    cdef bytes _storage
    cdef long long* data
    cdef Py_ssize_t size
    cdef long long limit
    cdef dict objects
    cdef Changes changes
    cdef int open(self, Py_ssize_t size) except -1
    cdef hold(self, holder, held)
    cdef held(self, holder)
    cpdef value(self, Symbols symbols, Py_ssize_t register, Py_ssize_t width)

@cython.locals(frame=Frame)
cpdef Frame frame_of(Py_ssize_t size)

cdef class Expression:
    cdef Database database
    cdef Symbols symbols
    cdef long long evaluate(self, Frame frame) except 7
    cdef bint holds(self, Frame frame) except -1
    cdef value(self, Frame frame)
    cdef long long stored(self, Frame frame) except 7
    cdef long long key(self, Frame frame) except 7
    cdef Py_ssize_t source(self) except -3
    cdef bint is_truthy(self, long long word) except -1

@cython.locals(first=Expression, second=Expression, expression=Expression)
cpdef tuple values_of(list expressions, Frame frame)

@cython.final
cdef class Operand:
    cdef Expression expression
    cdef Py_ssize_t code
    cdef public Operand following
    cdef object unlinker

@cython.locals(first=Operand, operand=Operand)
cpdef Operand chain_of(list expressions, list codes=*)
cpdef int store(Operand operand, Frame frame, Py_ssize_t at) except -1

@cython.final
cdef class Key:
    cdef list expressions
    cdef Py_ssize_t size
    cdef bint is_constant
    cdef Symbols _symbols
    cdef long long _epoch
    cdef Words _sources, _words
    cdef int write(self, Frame frame, Py_ssize_t at) except -1
    @cython.locals(expression=Expression)
    cdef long long _computed(self, Frame frame, Py_ssize_t place) except 7
    @cython.locals(expression=Expression)
    cdef _read(self)
    @cython.locals(expression=Expression)
    cdef _refresh(self, Frame frame)

cdef class Register(Expression):
    cdef Py_ssize_t register
    cdef long long evaluate(self, Frame frame) except 7
    cdef long long stored(self, Frame frame) except 7
    cdef Py_ssize_t source(self) except -3

cdef class Constant(Expression):
    cdef long long word(self) except 7
    cdef object _value
    cdef long long _word, _epoch
    cdef long long evaluate(self, Frame frame) except 7
    cdef value(self, Frame frame)
    cdef Py_ssize_t source(self) except -3

cdef class Fact(Expression):
    cdef Py_ssize_t _block, _width
    cdef long long evaluate(self, Frame frame) except 7

cdef class Apply(Expression):
    cdef object _function
    cdef list _arguments
    cdef long long evaluate(self, Frame frame) except 7

cdef class OnNumbers(Apply):
    cdef Operand _operands
    cdef bint _is_negation
    cdef long long _better
    cdef long long evaluate(self, Frame frame) except 7
    cdef long long _in_python(self, Frame frame, Operand operand, long long best, long long word) except 7

cdef class Supplied(Apply):
    cdef str _name
    cdef object _read
    cdef long long evaluate(self, Frame frame) except 7

@cython.final
cdef class Function:
    cdef Expression body
    cdef Py_ssize_t parameters

cdef class Call(Expression):
    cdef Function _function
    cdef Operand _arguments
    cdef Py_ssize_t _waiting, _count
    cdef long long evaluate(self, Frame frame) except 7

cdef class Arithmetic(Expression):
    cdef Expression _first
    cdef Operand _others
    cdef long long evaluate(self, Frame frame) except 7
    cdef _in_python(self, long long operation, left, right)

cdef long long _computed(Symbols symbols, long long operation, long long left, long long right) except 7

cdef class Test(Expression):
    cdef long long evaluate(self, Frame frame) except 7
    cdef bint holds(self, Frame frame) except -1

cdef class Comparison(Test):
    cdef Py_ssize_t _register
    cdef long long _word, _accepted
    cdef _note_limit(self, Expression left, long long accepted, Constant right)
    @cython.final
    cdef bint _all_hold(self, Frame frame) except -1
    cdef Expression _first
    cdef Operand _others
    @cython.locals(outcome=cython.longlong)
    cdef bint holds(self, Frame frame) except -1

cdef class Between(Test):
    cdef Expression _element, _low, _high
    cdef bint _dense
    cdef bint holds(self, Frame frame) except -1

cdef class Among(Test):
    cdef Py_ssize_t _element, _at
    cdef Key _members
    cdef bint holds(self, Frame frame) except -1

cdef class Negation(Test):
    cdef Expression _operand
    cdef bint holds(self, Frame frame) except -1

cdef class Truth(Test):
    cdef Expression _operand
    cdef bint holds(self, Frame frame) except -1

cdef class Logical(Expression):
    cdef bint _is_or
    cdef Operand _operands
    cdef long long evaluate(self, Frame frame) except 7
    cdef bint holds(self, Frame frame) except -1

cdef class Conditional(Expression):
    cdef Expression _test, _chosen, _otherwise
    cdef long long evaluate(self, Frame frame) except 7
