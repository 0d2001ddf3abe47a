cimport cython
from prodsys.containers cimport IntVector
from prodsys.database.words cimport Words
from prodsys.planning.lifted.numbering cimport Sequences

cdef double _FOR_PROGRESS, _FOR_DEPTH

@cython.final
cdef class Crowding:
    cdef Sequences _places
    cdef Words _key
    cdef IntVector _visits, _origins, _depths
    cdef int add_call(self, int maker, int stage) except -1
    cdef double visit(self, int stage, int call, int progress) except? -1
    cdef int _place(self, int stage, int call, int progress) except -1
