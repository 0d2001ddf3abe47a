cimport cython

cdef Py_ssize_t _SPENT_AT_ONCE

@cython.locals(found=dict, work=Py_ssize_t, row=tuple, partner=tuple, partners=dict)
cpdef dict joined(dict index, tuple keys, tuple picks, meter, rows)
cdef tuple _picked(tuple first, tuple second, tuple picks)
cdef _at(tuple first, tuple second, Py_ssize_t place)
