cimport cython

@cython.locals(
    hashes="unsigned int[::1]", slots="unsigned int[::1]", code=Py_ssize_t, check="unsigned int",
    mask=Py_ssize_t, slot=Py_ssize_t, number=Py_ssize_t, first=Py_ssize_t,
)
cpdef find_repeats(rows)
