"""Ground arithmetic: a graph of terms, each made once, with what is constant worked out."""

from __future__ import annotations

from array import array
from collections.abc import Callable
from itertools import accumulate, chain
from math import fsum, inf, nan

from prodsys.grounding.numeric import numbers
from prodsys.grounding.numeric.numbers import (
    ADD,
    AT_LEAST,
    ATOM,
    CALL,
    CONSTANT,
    DIVIDE,
    IF,
    MULTIPLY,
    SUBTRACT,
    VARIABLE,
)
from prodsys.grounding.task import Ungroundable
from prodsys.language.values import Value, written
from prodsys.matching import runtime

SIGNS = {"+": ADD, "-": SUBTRACT, "*": MULTIPLY, "/": DIVIDE}
_SIGN_OF = {kind: sign for sign, kind in SIGNS.items()}
NAMES = _SIGN_OF | {AT_LEAST: ">=", IF: "if", numbers.SUM: "sum", numbers.CHAIN: "sum"}
NAMES |= {numbers.MIN: "min", numbers.MAX: "max"}
RISING, FALLING = 1, 2  # as bits: how a term may follow a variable
_MOST_DEPTH, _SMALL = 150, 1_000
Interval = tuple[float, float]
ANY: Interval = (-inf, inf)


class Terms:
    """A *quantity* is a variable's number, or the complement of an atom's."""

    def __init__(self) -> None:
        self.kinds: list[int] = []
        self.constants: list[float] = []
        self.operands: list[tuple[int, ...]] = []
        self._depths: list[int] = []
        self._sizes: list[int] = []
        self._functions: dict[str, int] = {}
        self._made: dict[tuple[int, float, tuple[int, ...]], int] = {}
        self._slopes: dict[int, dict[int, int]] = {}
        self._linear: dict[int, tuple[dict[int, float], float] | None] = {}

    def constant(self, value: Value) -> int:
        if not numbers.is_exact(value):
            raise Ungroundable(f"a number that changes meets the value {written(value)}")
        return self.term(CONSTANT, value)

    def term(self, kind: int, constant: float = 0, operands: tuple[int, ...] = ()) -> int:
        key = kind, constant, operands
        term = self._made.get(key)
        if term is None:
            # Terms are walked by recursion, and as trees.
            depth = 1 + max([self._depths[each] for each in operands], default=0)
            size = 1 + sum([self._sizes[each] for each in operands])
            if depth > _MOST_DEPTH or size > _SMALL + 4 * len(self.kinds):
                raise Ungroundable("a number is computed in too many stages")
            term = self._made[key] = len(self.kinds)
            self._depths.append(depth)
            self._sizes.append(size)
            self.kinds.append(kind)
            self.constants.append(constant)
            self.operands.append(operands)
        return term

    def binary(self, kind: int, left: int, right: int) -> int:
        if self.kinds[left] == self.kinds[right] == CONSTANT:
            a, b = self.constants[left], self.constants[right]
            if kind == AT_LEAST:
                return self.term(CONSTANT, int(a >= b) if a == a and b == b else nan)
            if kind in _SIGN_OF and a == a and b == b and (kind != DIVIDE or b) and inf not in (abs(a), abs(b)):
                return self.constant(runtime.operate(_SIGN_OF[kind], a, b))
        if kind == AT_LEAST and left == right and self.kinds[left] == VARIABLE:
            return self.term(CONSTANT, 1)
        return self.term(kind, 0, (left, right))

    def choice(self, test: int, chosen: int, otherwise: int) -> int:
        if self.kinds[test] == CONSTANT and self.constants[test] in (0, 1):
            return chosen if self.constants[test] else otherwise
        return self.term(IF, 0, (test, chosen, otherwise))

    def call(self, function: str, arguments: tuple[int, ...]) -> int:
        return self.term(CALL, self._functions.setdefault(function, len(self._functions)), arguments)

    def function(self, term: int) -> str:
        """That of a call."""
        return list(self._functions)[int(self.constants[term])]

    def fold(self, kind: int, operands: tuple[int, ...]) -> int:
        return self.term(kind, 0, operands)

    extreme = fold

    def counted_if(self, element: int, test: int) -> int:
        """The element where the test is 1, and else 0."""
        if self.kinds[element] == CONSTANT:
            return test if self.constants[element] == 1 else self.binary(MULTIPLY, element, test)
        return self.choice(test, element, self.constant(0))

    def slopes(self, term: int) -> dict[int, int]:
        """How it follows each quantity that it reads. That holds of rounded results too, as rounding keeps order."""
        found = self._slopes.get(term)
        if found is None:
            kind, constant = self.kinds[term], self.constants[term]
            found = self._slopes[term] = {}
            if kind in (VARIABLE, ATOM):
                found[int(constant) if kind == VARIABLE else ~int(constant)] = RISING
            for place, operand in enumerate(self.operands[term]):
                sign = self._sign(term, place)
                for quantity, slope in self.slopes(operand).items():
                    turned = slope if sign > 0 else RISING | FALLING if sign == 0 else (slope << 1 | slope >> 1) & 3
                    found[quantity] = found.get(quantity, 0) | turned
        return found

    def linear(self, term: int) -> tuple[dict[int, float], float] | None:
        """Its coefficients by quantity, and its constant, but for rounding. Those of a comparison are of its margin."""
        if term not in self._linear:
            self._linear[term] = self._linear_form(term)
        return self._linear[term]

    def value(self, term: int) -> float | None:
        """None unless it is a constant."""
        return self.constants[term] if self.kinds[term] == CONSTANT else None

    def adds_to(self, term: int, variable: int) -> bool:
        """Whether it is the variable, plus or minus what does not depend on that."""
        while self.kinds[term] in (ADD, SUBTRACT, numbers.CHAIN):
            term, *others = self.operands[term]
            if any(variable in self.slopes(other) for other in others):
                return False
        return self.kinds[term] == VARIABLE and self.constants[term] == variable

    def interval(self, term: int, bounds: Callable[[int], Interval]) -> Interval:
        """Its least and greatest value, given those of each variable."""
        kind, constant = self.kinds[term], self.constants[term]
        if kind == CONSTANT:
            return (constant, constant) if constant == constant else ANY
        if kind in (VARIABLE, ATOM, AT_LEAST):
            return bounds(int(constant)) if kind == VARIABLE else (0, 1)
        parts = [self.interval(operand, bounds) for operand in self.operands[term]]
        lows, highs = [low for low, _ in parts], [high for _, high in parts]
        ends = [nan]
        if kind == ADD:
            ends = [lows[0] + lows[1], highs[0] + highs[1]]
        elif kind == SUBTRACT:
            ends = [lows[0] - highs[1], highs[0] - lows[1]]
        elif kind == numbers.SUM and all(abs(end) < inf for end in lows + highs):
            ends = [fsum(lows), fsum(highs)]
        elif kind == MULTIPLY:
            ends = [a * b for a in parts[0] for b in parts[1]]
        elif kind in (numbers.MIN, numbers.MAX):
            ends = [min(lows), min(highs)] if kind == numbers.MIN else [max(lows), max(highs)]
        elif kind == IF:  # a field's check gives a value or an error
            ends = [end for place in (1, 2) if not self._is_error(self.operands[term][place]) for end in parts[place]]
        return (min(ends), max(ends)) if ends and all(end == end for end in ends) else ANY

    def packed(self) -> tuple[array[int], array[float], array[int], array[int], tuple[str, ...]]:
        """As in `Numbers`."""
        starts = array("i", accumulate(map(len, self.operands), initial=0))
        operands = array("i", chain.from_iterable(self.operands))
        return array("i", self.kinds), array("d", self.constants), starts, operands, tuple(self._functions)

    def _is_error(self, term: int) -> bool:
        return self.kinds[term] == CONSTANT and self.constants[term] != self.constants[term]

    def _sign(self, term: int, place: int) -> int:
        """1 if it never falls as an operand rises, -1 if it never rises, and else 0."""
        kind = self.kinds[term]
        if kind in (SUBTRACT, AT_LEAST):
            return -1 if place else 1
        if kind == MULTIPLY or (kind == DIVIDE and place == 0):
            other = self.operands[term][1 - place]
            return (1 if self.constants[other] >= 0 else -1) if self.kinds[other] == CONSTANT else 0
        return int(kind in (ADD, numbers.SUM, numbers.CHAIN, numbers.MIN, numbers.MAX) or (kind == IF and place > 0))

    def _linear_form(self, term: int) -> tuple[dict[int, float], float] | None:
        kind, operands = self.kinds[term], self.operands[term]
        if kind in (CONSTANT, VARIABLE, ATOM):
            return ({}, self.constants[term]) if kind == CONSTANT else (dict.fromkeys(self.slopes(term), 1.0), 0)
        if kind == IF and self._is_error(operands[2]):
            return self.linear(operands[1])
        weighted: list[tuple[float, int]]
        if kind in (ADD, SUBTRACT, AT_LEAST, numbers.SUM, numbers.CHAIN):
            weighted = [(self._sign(term, place), operand) for place, operand in enumerate(operands)]
        elif kind == MULTIPLY and CONSTANT in (self.kinds[operands[0]], self.kinds[operands[1]]):
            factor, other = operands if self.kinds[operands[0]] == CONSTANT else reversed(operands)
            weighted = [(self.constants[factor], other)]
        elif kind == DIVIDE and self.kinds[operands[1]] == CONSTANT and self.constants[operands[1]]:
            weighted = [(1 / self.constants[operands[1]], operands[0])]
        else:
            return None
        coefficients: dict[int, float] = {}
        constant = 0.0
        for weight, operand in weighted:
            form = None if self.kinds[operand] == AT_LEAST else self.linear(operand)
            if form is None:
                return None
            constant += weight * form[1]
            for quantity, coefficient in form[0].items():
                coefficients[quantity] = coefficients.get(quantity, 0) + weight * coefficient
        return coefficients, constant
