cimport cython
from prodsys cimport native

cdef long long _SECOND, _DAY, _END, _MOST_SECONDS
cdef tuple _FIRST
cdef object _MICROSECOND, _STANDARD

@cython.final
cdef class DateTime:
    cdef readonly long long microseconds
    cdef readonly bint is_utc
    cpdef long long since(self, DateTime other) except? 7
    cpdef standard(self)
    @cython.locals(whole=cython.longlong)
    cdef _moved(self, seconds, long long sign)

@cython.locals(days=cython.longlong, whole=cython.longlong, part=cython.longlong)
cpdef DateTime datetime_of(moment)
cpdef DateTime parse_datetime(str text)
@cython.locals(made=DateTime)
cdef DateTime _made(long long microseconds, bint is_utc)
