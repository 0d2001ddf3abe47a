cimport cython
from prodsys.containers cimport IntVector, JaggedArray, JaggedArrayBuilder, BatchedMeter
from prodsys.planning.analysis.h2_mutexes cimport H2Mutexes

@cython.final
cdef class FiniteDomainVariable:
    cdef readonly list atoms, is_goal, causes
    cdef readonly int size, start
    cdef int operator_count
    cdef IntVector changers, mentions
    cdef JaggedArray moves

@cython.final
cdef class MutexGroups:
    cdef object _task
    cdef H2Mutexes _mutexes
    cdef BatchedMeter _meter
    cdef JaggedArray _conditions, _results, _users, _givers
    cdef int[::1] _value
    cdef readonly list all, homes
    @cython.locals(tried="int[::1]", atom=cython.int, given=cython.int, negated=cython.int)
    cdef list _group(self, int seed)
    @cython.locals(other=cython.int)
    cdef bint _excludes(self, int atom, list atoms) except -1
    @cython.locals(atom=cython.int, operator=cython.int, has_none=cython.bint, wanted=cython.int)
    cdef int _label(self, FiniteDomainVariable variable) except -1
    cdef tuple _moves(self, int operator, FiniteDomainVariable variable)
    cdef int _outcome(self, int operator, int value, int none) noexcept
    cdef bint _deletes_some(self, int operator) noexcept
    @cython.locals(seen="int[::1]", lists=JaggedArray)
    cdef int _find_causes(self, FiniteDomainVariable variable) except -1
    @cython.locals(atom=cython.int)
    cdef int _add(self, FiniteDomainVariable variable) except -1
