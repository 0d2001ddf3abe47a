from prodsys.constraints.solver.domains cimport Domains
from prodsys.constraints.solver.propagator cimport Propagator

cpdef long long floor_divided(long long dividend, long long divisor) noexcept

cimport cython

cdef class LinearSum(Propagator):
    cdef long long[::1] _weights
    cdef long long _constant
    cdef int _literal
    cdef bint _is_inequality, _is_wanted
    @cython.locals(widest=cython.longlong, wanted=cython.bint)
    cdef bint propagate(self) except -1
    @cython.final
    cdef bint _limit(self, int sign, long long slack, long long widest) except -1
    cdef _note_cause(self, int sign, long long slack)
    @cython.locals(step=cython.longlong)
    cdef bint _is_divisible(self, long long least) except -1
    @cython.locals(is_out_of_reach=cython.bint)
    cdef bint _settle_literal(self, long long least, long long greatest) except -1
    cdef bint _avoid_zero(self, long long least, long long greatest, long long widest) except -1

cdef class Multiplication(Propagator):
    cdef bint propagate(self) except -1
    @cython.locals(side=cython.int)
    cdef _note_causes(self, int unit, int other, int result)
    cdef long long _top(self, int variable, long long sign) noexcept
    cdef bint _divide(self, int factor, int other) except -1

cdef class Square(Propagator):
    @cython.locals(nearest=cython.longlong, farthest=cython.longlong)
    cdef bint propagate(self) except -1

@cython.locals(root=cython.longlong)
cdef long long _root(long long number) except -1

cdef class MaximumPropagator(Propagator):
    cdef bint propagate(self) except -1
