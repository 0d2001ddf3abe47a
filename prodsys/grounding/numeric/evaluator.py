"""Evaluates terms in a packed state: `first` words of atoms as a bit set, and then two words for each variable."""

from __future__ import annotations

from array import array
from collections.abc import Sequence
from math import fsum, nan

from prodsys import native
from prodsys.grounding.numeric import numbers
from prodsys.grounding.numeric.numbers import Numbers
from prodsys.grounding.task import Ungroundable
from prodsys.language.values import EXACT_IN_FLOAT, untyped_form
from prodsys.matching import runtime

_CONSTANT, _VARIABLE, _ATOM = numbers.CONSTANT, numbers.VARIABLE, numbers.ATOM
_ADD, _SUBTRACT, _MULTIPLY, _DIVIDE = numbers.ADD, numbers.SUBTRACT, numbers.MULTIPLY, numbers.DIVIDE
_AT_LEAST, _IF, _SUM, _MIN, _CALL = numbers.AT_LEAST, numbers.IF, numbers.SUM, numbers.MIN, numbers.CALL
_CHAIN = numbers.CHAIN
_NATIVE = ("**", "//", "%", "floor", "ceil")
_POWER, _QUOTIENT, _REMAINDER, _FLOOR, _CEILING = range(5)
_NAN = nan
_WORD = 0xFFFFFFFF


class Evaluator:
    def __init__(self, numbers: Numbers, first: int) -> None:
        self.first, self.size = first, first + 2 * len(numbers.initial)
        self.words = array("I", [0]) * self.size
        self.is_strict = numbers.is_strict
        self._initial, self._functions = numbers.initial, numbers.functions
        self._codes = array("i", [_NATIVE.index(name) if name in _NATIVE else -1 for name in numbers.functions])
        self._kinds, self._constants = numbers.kinds, numbers.constants
        self._starts, self._operands = numbers.starts, numbers.operands
        self._most = EXACT_IN_FLOAT if numbers.is_strict else float("inf")

    def start(self) -> None:
        """Give each variable its first value."""
        for variable in range(len(self._initial)):
            self.put(variable, self._initial[variable])

    def holding_at_first(self, atoms: Sequence[int], comparisons: list[int]) -> list[int]:
        self.start()
        for atom in atoms:
            self.words[atom >> 5] |= 1 << (atom & 31)
        return [term for term in comparisons if self.holds(term)]

    def get(self, variable: int) -> float:
        at = self.first + 2 * variable
        return native.real_of_halves(self.words[at], self.words[at + 1])

    def put(self, variable: int, value: float) -> None:
        bits = native.bits_of(value + 0.0)
        self.words[self.first + 2 * variable] = bits & _WORD
        self.words[self.first + 2 * variable + 1] = bits >> 32 & _WORD

    def holds(self, comparison: int) -> bool:
        at = self._starts[comparison]
        if self._kinds[comparison] == _AT_LEAST:
            left, right = self._operand(self._operands[at]), self._operand(self._operands[at + 1])
            if left == left and right == right:
                return left >= right
        if self.is_strict:
            raise inexact()
        return False

    def margin(self, comparison: int) -> float:
        """By how much it holds; below 0 if it fails."""
        at = self._starts[comparison]
        if self._kinds[comparison] != _AT_LEAST:
            return _NAN
        return self._operand(self._operands[at]) - self._operand(self._operands[at + 1])

    def value(self, term: int) -> float:
        kind, at = self._kinds[term], self._starts[term]
        if kind <= _ATOM:
            return self._operand(term)
        if kind >= _SUM:
            return self._applied(term) if kind == _CALL else self._folded(term)
        left = self._operand(self._operands[at])
        if kind == _IF:
            return left if left != left else self._operand(self._operands[at + (1 if left else 2)])
        right = self._operand(self._operands[at + 1])
        if kind == _AT_LEAST:
            return _NAN if left != left or right != right else 1.0 if left >= right else 0.0
        if kind == _ADD:
            return self._checked(left + right)
        if kind == _SUBTRACT:
            return self._checked(left - right)
        if kind == _MULTIPLY:
            return self._checked(left * right)
        return self._checked(left / right) if right != 0 else _NAN

    def _operand(self, term: int) -> float:
        kind = self._kinds[term]
        if kind == _CONSTANT:
            return self._constants[term]
        if kind > _ATOM:
            return self.value(term)
        number = native.truncated(self._constants[term])
        return self.get(number) if kind == _VARIABLE else 1.0 * (self.words[number >> 5] >> (number & 31) & 1)

    def _checked(self, value: float) -> float:
        """Past 2**53, Python's integers are exact and floats are not."""
        return value if abs(value) < self._most else _NAN

    def _folded(self, term: int) -> float:
        kind, result, is_exact = self._kinds[term], 0.0, True
        for at in range(self._starts[term], self._starts[term + 1]):
            value = self._operand(self._operands[at])
            if value != value:
                return value
            if kind == _SUM:
                result += value
                is_exact = is_exact and abs(value) + abs(result) < 9e15 and value == native.truncated(value)
            elif kind == _CHAIN:
                result = self._checked(result + value)
            elif at == self._starts[term] or (value < result if kind == _MIN else value > result):
                result = value
        return result if is_exact else self._called(term)

    def _applied(self, term: int) -> float:
        """The common cases of some functions, which need no Python."""
        code, at = self._codes[native.truncated(self._constants[term])], self._starts[term]
        left = self._operand(self._operands[at]) if code >= 0 else _NAN
        right = self._operand(self._operands[at + 1]) if 0 <= code <= _REMAINDER else 1.0
        if not (abs(left) < 1e15 and 1 <= right < 1e15 and right == native.truncated(right)):
            return self._called(term)
        whole, divisor = native.truncated(left), native.truncated(right)
        if _FLOOR <= code <= _CEILING:
            return whole - (whole > left) if code == _FLOOR else whole + (whole < left)
        if whole != left or (code == _POWER and divisor > 8):
            return self._called(term)
        if code == _POWER:  # of a whole number, which is exact while it is small
            result = left
            for _ in range(divisor - 1):
                result *= left
            return result if abs(result) < 9e15 else self._called(term)
        remainder = (whole % divisor + divisor) % divisor
        return remainder if code == _REMAINDER else (whole - remainder) // divisor

    def _called(self, term: int) -> float:
        values = []
        for at in range(self._starts[term], self._starts[term + 1]):
            value = self._operand(self._operands[at])
            if value != value:
                return value
            values.append(value)
        name = "" if self._kinds[term] == _SUM else self._functions[native.truncated(self._constants[term])]
        try:
            if name == "**":  # a power of integers may take long, only to be too large
                runtime.operate(name, values[0], values[1])
            arguments = map(untyped_form, values)
            if name in runtime.BUILTINS:
                return self._checked(float(runtime.BUILTINS[name](*arguments)))
            return self._checked(float(runtime.operate(name, *arguments)) if name else fsum(values))
        except (ArithmeticError, ValueError, TypeError):
            return _NAN


def inexact() -> Ungroundable:
    return Ungroundable("a number passes 2**53, or its arithmetic or its field may refuse it")
