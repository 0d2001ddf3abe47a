cimport cython
from prodsys.language.syntax.tree cimport ParseNode, parse_node

cdef int _SPACE, _LINE_END, _POINT, _MINUS, _QUESTION_MARK, _HASH, _BACKSLASH, _TILDE
cdef frozenset _SIGNS, _SIGN_ENDS, _RESERVED, _FORMAT_OPENERS
cdef dict _CLOSER

@cython.final
cdef class Lexer:
    cdef readonly str text
    cdef readonly Py_ssize_t offset
    cdef Py_ssize_t _start
    cdef readonly list tokens, comments
    cdef list _brackets
    cdef bytes _codes
    cdef dict _words
    cdef _statement(self)
    cdef bint _starts_statement(self) except -1
    cdef bint _interrupts(self, line) except -1
    cdef _skip_statement(self, offset)
    cdef _mark_keyword(self, ParseNode first)
    cdef _require_closed(self)
    @cython.locals(text=str, kind=str, word=tuple)
    cdef bint _token(self, int nesting=*) except -1
    cdef str _any_terminal(self)
    @cython.locals(start=Py_ssize_t, end=Py_ssize_t, kind=str)
    cdef str _plain_terminal(self)
    cdef inline int _at(self, Py_ssize_t offset) except -1
    cdef Py_ssize_t _after_digits(self, Py_ssize_t offset) except -1
    cdef _broken_string(self, start)
    cdef _format(self, start, opener, nesting)
    cdef _pieces(self, start, quote, nesting, in_specification)
    cdef _placeholder(self, quote, nesting)
    cdef _take(self, sign)

cdef str _kind_of_word(str terminal, str text, start)
cdef bint _is_digit(int code) noexcept
cdef bint _is_in_word(int code) noexcept
cdef bint _is_quote(int code) noexcept
