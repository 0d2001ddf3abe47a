cimport cython

cdef object _SECOND, _DAY, _END

@cython.final
cdef class DateTime:
    cdef readonly long long microseconds
    cdef readonly bint is_utc
    cpdef long long since(self, DateTime other) except? 7
    cdef _moved(self, seconds, sign)

cpdef DateTime datetime_of(moment)
cpdef DateTime parse_datetime(str text)
@cython.locals(made=DateTime)
cdef DateTime _made(microseconds, bint is_utc)
