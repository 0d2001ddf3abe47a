cimport cython
from prodsys.database.words cimport Words
from prodsys.planning.hierarchical.stage cimport Stage
from prodsys.planning.hierarchical.trail_space cimport TrailSpace

@cython.final
cdef class Claims:
    cdef TrailSpace _trail
    cdef int _start
    cdef Words _row
    cdef list _by_call
    cdef add_call(self, int maker, Stage stage, Words item, int state)
    cdef bint clash(self, int call, Stage stage, Words item, int state) except -1
    @cython.locals(place=cython.int)
    cdef list _made_by(self, Stage stage, Words item, int state)
