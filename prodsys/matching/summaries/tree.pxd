cimport cython
from prodsys cimport native

@cython.final
cdef class Node:
    cdef tuple key
    cdef object own, folded
    cdef long long count, size, priority
    cdef Node left, right

@cython.final
cdef class Tree:
    cdef readonly Py_ssize_t distinct
    cdef object _fold, _times, _folded
    cdef Node _root
    cdef long long _draw, _size
    @cython.locals(node=Node)
    cpdef end(self, bint is_last)
    @cython.locals(node=Node)
    cpdef list positions(self, lower, upper, long long most)
    cpdef change(self, tuple key, amount, long long sign)
    cpdef tuple within(self, lower, upper)
    cdef _gather(self, Node node, lower, upper, list parts)
    cdef _include(self, Node node, bint is_whole, list parts)
    @cython.locals(child=Node)
    cdef Node _changed(self, Node node, tuple key, amount, long long sign)
    cdef Node _merged(self, Node left, Node right)
    cdef Node _summed(self, Node node)
    cdef _take_in(self, Node node, Node child)
