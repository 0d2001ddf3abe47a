cimport cython

@cython.final
cdef class Pdhg:
    cdef list _units
    cdef int[::1] _starts, _columns, _group_starts
    cdef double[::1] _weights, _constants, _row_steps, _group_steps, _shares, _prices, _ahead, _multipliers, _growth
    cdef double[::1] _costs, _share_sums, _multiplier_sums, _first_shares, _first_multipliers
    cdef double _balance
    cdef long long _steps
    @cython.locals(
        row=cython.int, group=cython.int, column=cython.int, primal=cython.double, dual=cython.double,
        share=cython.double, multiplier=cython.double, moved=cython.double,
    )
    cpdef restart(self)
    @cython.locals(row=cython.int, group=cython.int, raised=cython.double)
    cpdef iterate(self, int times)
    @cython.locals(row=cython.int, worst=cython.double)
    cpdef double violation(self) noexcept
    @cython.locals(row=cython.int, group=cython.int, column=cython.int, total=cython.double, least=cython.double)
    cdef double _least(self, bint by_growth) noexcept
    @cython.locals(row=cython.int, column=cython.int, entry=cython.int, multiplier=cython.double)
    cdef void _price(self, bint by_growth) noexcept
    @cython.locals(column=cython.int, entry=cython.int, total=cython.double)
    cdef double _excess(self, int row, bint looks_ahead) noexcept
    @cython.locals(
        column=cython.int, count=cython.int, above=cython.int, level=cython.double, total=cython.double,
        share=cython.double,
    )
    cdef void _move(self, int first, int last, double step) noexcept
