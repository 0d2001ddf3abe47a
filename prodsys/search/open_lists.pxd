cimport cython
from prodsys.containers cimport Heap, IntVector

cdef double _RANK, _AGE

cdef class OpenList:
    cdef readonly bint preferred_only
    cdef readonly Py_ssize_t size
    cdef public long long turns
    cdef public OpenList following
    cdef Heap _heap
    cpdef int insert(self, double key, double tie, int entry) except -1
    cpdef int insert_ranked(self, int rank, int key, double tie, int entry) except -1
    cpdef int peek(self) noexcept
    cpdef double min_key(self) noexcept
    cpdef double min_tie(self) noexcept
    cpdef int remove_min(self) except? -1

cdef class BucketOpenList(OpenList):
    cdef dict _buckets
    cdef IntVector _first, _last, _next
    @cython.locals(name=object, bucket=cython.int)
    @cython.final
    cdef int _bucket(self, double key, double tie) except -1
    cpdef int peek(self) noexcept
    cpdef int insert(self, double key, double tie, int entry) except -1
    cpdef int remove_min(self) except? -1

cdef class OldestFirstOpenList(OpenList):
    cdef int _front
    cdef double _front_key, _front_tie
    cpdef int insert(self, double key, double tie, int entry) except -1
    @cython.final
    cdef bint _precedes_all(self, double key, double tie) noexcept
    cpdef int peek(self) noexcept
    cpdef double min_key(self) noexcept
    cpdef double min_tie(self) noexcept
    cpdef int remove_min(self) except? -1

@cython.final
cdef class EdgeOpenList(OpenList):
    cdef IntVector _batches
    cdef readonly int source
    cpdef int insert_moves(self, double key, int state, IntVector moves) except -1
    cpdef int remove_move(self) noexcept

@cython.final
cdef class Alternation:
    cdef list _queues
    cdef OpenList _head
    cdef int _boost
    @cython.locals(best=OpenList, queue=OpenList)
    cpdef OpenList select(self)
    @cython.locals(queue=OpenList)
    cpdef boost_preferred(self)
