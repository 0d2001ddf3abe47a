from cpython.bytes cimport PyBytes_AS_STRING, PyBytes_FromStringAndSize
from cpython.long cimport PyLong_AsLongLongAndOverflow
from libc.limits cimport LLONG_MAX
from libc.string cimport memcpy, memmove, memset

cdef extern from "Python.h":
    void PyObject_GC_UnTrack(void* thing)

cdef extern from *:
    """
    #ifdef __GNUC__
    #define prodsys_prefetch(address) __builtin_prefetch(address, 1)
    #else
    #define prodsys_prefetch(address)
    #endif
    """
    void prodsys_prefetch(void* address)

cdef inline void prefetch(int* source, Py_ssize_t at) noexcept:
    prodsys_prefetch(source + at)

cdef inline bytes word_storage(Py_ssize_t count):
    return PyBytes_FromStringAndSize(NULL, count * sizeof(long long))

cdef inline bytes int_storage(Py_ssize_t count):
    return PyBytes_FromStringAndSize(NULL, count * sizeof(int))

cdef inline long long* words(bytes storage) noexcept:
    return <long long*>PyBytes_AS_STRING(storage)

cdef inline int* ints(bytes storage) noexcept:
    return <int*>PyBytes_AS_STRING(storage)

cdef inline void copy_words(long long* target, Py_ssize_t at, long long* source, Py_ssize_t start, Py_ssize_t count) noexcept:
    if count == 1:
        target[at] = source[start]
    else:
        memmove(target + at, source + start, count * sizeof(long long))

cdef inline void copy_ints(int* target, Py_ssize_t at, int* source, Py_ssize_t start, Py_ssize_t count) noexcept:
    memmove(target + at, source + start, count * sizeof(int))

cdef inline void clear_words(long long* target, Py_ssize_t count) noexcept:
    memset(target, 0, count * sizeof(long long))

cdef inline void clear_ints(int* target, Py_ssize_t count) noexcept:
    memset(target, 0, count * sizeof(int))

cdef inline long long clamped(number) except? 7:
    cdef int overflow = 0
    cdef long long value = PyLong_AsLongLongAndOverflow(number, &overflow)
    return LLONG_MAX if overflow else value

cdef inline long long truncated(double real) noexcept:
    return <long long>real

cdef inline long long bits_of(double real) noexcept:
    cdef long long bits = 0
    memcpy(&bits, &real, sizeof(double))
    return bits

cdef inline double real_of(long long bits) noexcept:
    cdef double real = 0
    memcpy(&real, &bits, sizeof(double))
    return real

cdef inline double real_of_halves(unsigned int low, unsigned int high) noexcept:
    return real_of(<long long>(<unsigned long long>high << 32 | low))

cdef inline long long mixed(long long hashed, long long number) noexcept:
    cdef unsigned long long product = (<unsigned long long>hashed + <unsigned long long>number) * 0x9E3779B97F4A7C15ULL
    return <long long>((product ^ (product >> 32)) >> 2)

cdef inline void untrack(thing) noexcept:
    PyObject_GC_UnTrack(<void*>thing)
