"""Exact arithmetic on decimals, in terms that are floats: each is a whole number of the unit of its last place.

An operand is a term, or the complement of an amount's number. Where no operand is an amount, the result is the term
that it would be without decimals. What cannot be exact raises `Ungroundable`.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial, reduce
from itertools import product, takewhile
from math import ceil, floor, isfinite, nan
from typing import NamedTuple

from prodsys.grounding.numeric.numbers import (
    ADD,
    AT_LEAST,
    ATOM,
    CALL,
    CHAIN,
    CONSTANT,
    DIVIDE,
    IF,
    MULTIPLY,
    SUM,
    VARIABLE,
)
from prodsys.grounding.numeric.terms import NAMES, Terms
from prodsys.grounding.task import Ungroundable
from prodsys.language.decimals import ROUNDING_MODES, Decimal, decimal_of, in_decimal_form, places_of
from prodsys.language.nodes import FORMED
from prodsys.language.values import EXACT_IN_FLOAT, Value, written
from prodsys.matching import runtime

MOST_PLACES = 15
_LARGEST_DIVISOR = 10**10  # the 28 digits of a quotient by no more than this round as the true one does
_FEW = 8
_TO_INTEGER = {"floor": "floor", "ceil": "ceil", "int": "down", "round": "half_even"}
_QUOTIENT = "a quotient of decimals may have any number of places"
_FRACTION = "a decimal meets a float that changes, and may be a fraction"

Others = frozenset[float] | None
_NO_OTHERS: Others = frozenset()


class Amount(NamedTuple):
    """`units / divisor / 10 ** places`. One with a divisor can only be rounded.

    In some states it may be no decimal, as a sum of nothing is not. `others` are its values there, which other
    numbers then meet as floats; None stands for any integer.
    """

    units: int
    places: int
    others: Others = _NO_OTHERS
    divisor: int = 1


class Origin(NamedTuple):
    """How an operand or a comparison is written."""

    name: str
    operands: tuple[int, ...]


class Amounts:
    """`taken_for_whole` has the variables that must be whole in every state; `may_be_whole` says which could be."""

    def __init__(self, terms: Terms, may_be_whole: Callable[[int], bool]) -> None:
        self._terms, self._may_be_whole = terms, may_be_whole
        self._entries: list[Amount | Decimal | str] = []  # a text is a mode of rounding
        self._operands: dict[tuple[type, object], int] = {}
        self._wholes: dict[int, bool] = {}
        self.origins: dict[int, Origin] = {}
        self.counted: dict[int, int] = {}  # for a term of units, the operand
        self.taken_for_whole: list[int] = []

    def constant(self, value: Value) -> int:
        if type(value) is Decimal or (type(value) is str and value in ROUNDING_MODES):
            return self._operand(value)
        return self._terms.constant(value)

    def variable(self, term: int, places: int) -> int:
        return self._made(Amount(term, places), "", (term,))

    def value(self, operand: int) -> Value:
        """None unless it is a constant."""
        if operand >= 0:
            return self._terms.value(operand)
        return None if type(entry := self._entries[~operand]) is Amount else entry

    def binary(self, kind: int, left: int, right: int) -> int:
        if left >= 0 and right >= 0:
            return self._terms.binary(kind, left, right)
        if kind == AT_LEAST:
            return self._at_least(left, right)
        operate = partial(runtime.operate, NAMES[kind])
        if self._are_constants((left, right)):
            return self._computed(operate, (left, right))
        if kind == DIVIDE:
            return self._made(self._quotient(left, right), "/", (left, right))
        one, other = self._amount(left), self._amount(right)
        if kind == MULTIPLY:
            units, places = (one.units, other.units), one.places + other.places
        else:
            places = max(one.places, other.places)
            units = self.units(left, places), self.units(right, places)
        amount = Amount(self._terms.binary(kind, *units), places, _met(operate, one.others, other.others))
        return self._made(amount, NAMES[kind], (left, right))

    def choice(self, test: int, chosen: int, otherwise: int) -> int:
        if (chosen >= 0 and otherwise >= 0) or self._terms.value(test) in (0, 1):
            return self._terms.choice(test, chosen, otherwise)
        (one, other), places, others = self._aligned((chosen, otherwise))
        amount = Amount(self._terms.choice(test, one, other), places, _either(others))
        return self._made(amount, "if", (test, chosen, otherwise))

    def counted_if(self, element: int, test: int) -> int:
        """As a part of a sum."""
        if element >= 0:
            return self._terms.counted_if(element, test)
        units, places, others, _ = self._amount(element)
        amount = Amount(self._terms.counted_if(units, test), places, _either([others, frozenset({0})]))
        return self._made(amount, "if", (test, element, self._terms.constant(0)))

    def fold(self, kind: int, operands: tuple[int, ...]) -> int:
        if min(operands) >= 0:
            return self._terms.fold(kind, operands)
        if kind == CHAIN and len(floats := tuple(takewhile(lambda each: each >= 0, operands))) > 1:
            operands = reduce(partial(self._terms.binary, ADD), floats), *operands[len(floats) :]
        units, places, others = self._aligned(operands)
        if kind not in (SUM, CHAIN):
            result = _either(others)
        elif kind == SUM and _NO_OTHERS in others:
            result = _NO_OTHERS
        else:
            result = reduce(partial(_met, partial(runtime.operate, "+")), others)
        return self._made(Amount(self._terms.fold(kind, units), places, result), NAMES[kind], operands)

    def extreme(self, kind: int, operands: tuple[int, ...]) -> int:
        """A call of `min` or `max`, which gives a decimal if any argument is one."""
        found = self.fold(kind, operands)
        is_decimal = found < 0 and _NO_OTHERS in [self._amount(each).others for each in operands]
        return self._as_decimal(found) if is_decimal else found

    def call(self, function: str, arguments: tuple[int, ...]) -> int:
        converts = function in ("decimal", FORMED)
        if min(arguments) >= 0 and not converts:
            return self._terms.call(function, arguments)
        operation = runtime.BUILTINS.get(function) or partial(runtime.operate, function)
        if self._are_constants(arguments):
            return self._computed(operation, arguments)
        if converts and len(arguments) == 1 + (function == FORMED):
            return self._as_decimal(arguments[0])
        if function in _TO_INTEGER and len(arguments) == 1:
            whole = Amount(self._rounded(arguments[0], 0, _TO_INTEGER[function]), 0)
            term = self._as_float(whole, Origin(function, arguments))
            self._wholes[term] = True
            return term
        if function == "round" and self._are_constants(arguments[1:]):
            return self._made(self._to_digits(*arguments), function, arguments)
        if function in ("//", "%"):
            units, places, others = self._aligned(arguments)
            amount = Amount(self._terms.call(function, units), places * (function == "%"), _met(operation, *others))
            return self._made(amount, function, arguments)
        if converts or function in ("**", "round"):
            raise Ungroundable(f"the places of `{function}` of a decimal that changes are not known")
        return self._terms.call(function, tuple(map(self.as_float, arguments)))

    def as_float(self, operand: int) -> int:
        """The term of the nearest float."""
        if operand >= 0:
            return operand
        if type(value := self.value(operand)) is Decimal and abs(value) < 1e300:
            return self._terms.constant(float(value))
        return self._as_float(self._amount(operand), Origin("", (operand,)))

    def stored(self, operand: int, places: int | None) -> int:
        """In a field of decimals, where it is an error to have more than its places."""
        operand, terms = self._as_decimal(operand), self._terms
        units, own, _, _ = self._amount(operand)
        if places is None or own <= places:
            return operand
        unit = terms.constant(10 ** (own - places))
        fits = terms.binary(AT_LEAST, terms.constant(0), terms.call("%", (units, unit)))
        checked = terms.choice(fits, terms.binary(DIVIDE, units, unit), terms.constant(nan))
        return self._made(Amount(checked, places), "", (operand,))

    def places(self, operand: int) -> int:
        return self._amount(operand).places

    def units(self, operand: int, places: int) -> int:
        """The term that counts it in the last of so many places, which are at least its own."""
        units, own, _, _ = self._amount(operand)
        if places > own:
            units = self._terms.binary(MULTIPLY, units, self._terms.constant(10 ** (places - own)))
            self.counted.setdefault(units, operand)
        return units

    def is_whole(self, term: int) -> bool:
        """Whether a term is, if the variables that are `taken_for_whole` are."""
        if term not in self._wholes:
            kind, constant, operands = self._terms.kinds[term], self._terms.constants[term], self._terms.operands[term]
            if kind == VARIABLE:
                is_whole = self._may_be_whole(int(constant))
                self.taken_for_whole += [int(constant)] * is_whole
            elif kind == CONSTANT:
                is_whole = constant != constant or constant % 1 == 0
            elif kind == CALL:
                name = self._terms.function(term)
                is_rounded = name == "//" or (name in _TO_INTEGER and len(operands) == 1)
                is_whole = is_rounded or (name in ("%", "float") and all(map(self.is_whole, operands)))
            else:
                parts = operands[kind == IF :]
                is_whole = kind in (ATOM, AT_LEAST) or (kind != DIVIDE and all(map(self.is_whole, parts)))
            self._wholes[term] = is_whole
        return self._wholes[term]

    def _operand(self, entry: Amount | Decimal | str) -> int:
        operand = self._operands.setdefault((type(entry), entry), ~len(self._entries))
        if ~operand == len(self._entries):
            self._entries.append(entry)
        return operand

    def _made(self, amount: Amount, name: str, operands: tuple[int, ...]) -> int:
        if amount.places > MOST_PLACES:
            raise too_many_places()
        count, operand = len(self._entries), self._operand(amount)
        if len(self._entries) > count:
            self.origins[operand] = Origin(name, operands)
            self.counted.setdefault(amount.units, operand)
        return operand

    def _amount(self, operand: int, may_be_quotient: bool = False) -> Amount:
        value = self.value(operand)
        if value is None and operand < 0:
            amount = self._entries[~operand]
            assert type(amount) is Amount
            if amount.divisor > 1 and not may_be_quotient:
                raise Ungroundable(_QUOTIENT)
            return amount
        if value is None:
            if not self.is_whole(operand):
                raise fraction_met()
            return Amount(operand, 0, None)
        units, places = units_of(value)
        return Amount(self._terms.constant(units), places, _NO_OTHERS if operand < 0 else frozenset({value}))

    def _aligned(self, operands: Sequence[int]) -> tuple[tuple[int, ...], int, list[Others]]:
        amounts = list(map(self._amount, operands))
        places = max(each.places for each in amounts)
        return tuple([self.units(each, places) for each in operands]), places, [each.others for each in amounts]

    def _as_decimal(self, operand: int) -> int:
        if self._are_constants((operand,)):
            return self._computed(partial(in_decimal_form, 0), (operand,))
        return self._made(self._amount(operand, True)._replace(others=_NO_OTHERS), "", (operand,))

    def _as_float(self, amount: Amount, origin: Origin) -> int:
        """Both are exact, so their quotient is the nearest float."""
        count, unit = len(self._terms.kinds), self._terms.constant(10**amount.places)
        term = self._terms.binary(DIVIDE if amount.places else MULTIPLY, amount.units, unit)
        if term >= count:
            self.origins[term] = origin
        return term

    def _are_constants(self, operands: Sequence[int]) -> bool:
        return all(self.value(each) is not None for each in operands)

    def _computed(self, operation: Callable[..., Value], operands: Sequence[int]) -> int:
        try:
            return self.constant(operation(*map(self.value, operands)))
        except (ArithmeticError, TypeError, ValueError):
            raise Ungroundable("arithmetic on decimals may raise an error in some state") from None

    def _at_least(self, left: int, right: int) -> int:
        terms, low, high = self._terms, self.value(left), self.value(right)
        if any(type(each) is str or each != each for each in (low, high)):
            raise Ungroundable("a decimal is compared with what is no number")
        if low is not None and high is not None:
            return terms.constant(int(low >= high))
        if high is not None:
            units, places, _, _ = self._amount(left)
            sides: tuple[int, ...] = units, terms.term(CONSTANT, _bound(high, places, ceil))
        elif low is not None:
            units, places, _, _ = self._amount(right)
            sides = terms.term(CONSTANT, _bound(low, places, floor)), units
        else:
            sides = self._aligned((left, right))[0]
        count, term = len(terms.kinds), terms.binary(AT_LEAST, *sides)
        if term >= count and terms.kinds[term] == AT_LEAST:
            self.origins[term] = Origin(">=", (left, right))
        return term

    def _quotient(self, left: int, right: int) -> Amount:
        """By a constant. The factors that it shares with ten become places."""
        if not self.value(right):
            raise Ungroundable(_QUOTIENT)
        units, places, others, _ = self._amount(left)
        by = self._amount(right)
        others = _met(partial(runtime.operate, "/"), others, by.others)
        whole, shift = units_of(self.value(right))
        divisor, factor = abs(whole), 10**shift * (1 if whole > 0 else -1)
        for prime in (10, 2, 5):
            while divisor % prime == 0:
                divisor, factor, places = divisor // prime, factor * (10 // prime), places + 1
        while places and factor % 10 == 0:
            factor, places = factor // 10, places - 1
        if others is None or divisor > _LARGEST_DIVISOR:
            raise Ungroundable(_QUOTIENT)
        scaled = units if factor == 1 else self._terms.binary(MULTIPLY, units, self._terms.constant(factor))
        return Amount(scaled, places, others, divisor)

    def _to_digits(self, operand: int, *options: int) -> Amount:
        digits, mode, *_ = *map(self.value, options), "half_even"
        if type(digits) is str or digits not in range(-MOST_PLACES, MOST_PLACES + 1) or mode not in ROUNDING_MODES:
            raise Ungroundable(f"a decimal that changes is rounded to {written(digits)} places")
        if operand >= 0 and not self.is_whole(operand):
            raise Ungroundable("a float that changes is rounded by a mode")
        amount, digits = self._amount(operand, True), int(digits)
        others = _met(lambda value, _: runtime.BUILTINS["round"](value, digits, mode), amount.others, frozenset({0}))
        if digits >= amount.places and amount.divisor == 1:
            return amount._replace(others=others)
        units = self._rounded(operand, digits, mode)
        if digits < 0:
            units = self._terms.binary(MULTIPLY, units, self._terms.constant(10**-digits))
        return Amount(units, max(digits, 0), others)

    def _rounded(self, operand: int, digits: int, mode: str) -> int:
        """In units of the last digit. Every mode adds something, and then rounds down."""
        terms, (units, places, _, divisor) = self._terms, self._amount(operand, True)
        if digits > places:
            units = terms.binary(MULTIPLY, units, terms.constant(10 ** (digits - places)))
        divisor *= 10 ** max(places - digits, 0)
        if divisor == 1:
            return units
        unit, most, half = terms.constant(divisor), divisor - 1, divisor // 2
        added = {"floor": (0, 0), "ceil": (most, most), "down": (0, most), "up": (most, 0)}
        first, second = map(terms.constant, added.get(mode, (half, most - half)))
        if mode == "half_even":
            takes_first = terms.call("%", (terms.call("//", (units, unit)), terms.constant(2)))
        else:
            takes_first = terms.binary(AT_LEAST, units, terms.constant(0))
        offset = first if first == second else terms.choice(takes_first, first, second)
        return terms.call("//", (terms.binary(ADD, units, offset), unit))


def units_of(value: Value) -> tuple[int, int]:
    """A number in units of its last place, and how many places it has."""
    number = decimal_of(value) if type(value) is not float or isfinite(value) else None
    if number is None or places_of(number) > MOST_PLACES or abs(number.showing(0).coefficient) >= EXACT_IN_FLOAT:
        raise Ungroundable(f"a decimal that changes meets the value {written(value)}")
    return number.showing(0).coefficient, places_of(number)


def too_many_places() -> Ungroundable:
    return Ungroundable(f"a decimal that changes may come to have more than {MOST_PLACES} places")


def fraction_met() -> Ungroundable:
    return Ungroundable(_FRACTION)


def _bound(value: Value, places: int, rounded: Callable[[Value], int]) -> int:
    """In whole units. One past every term's range is as good as any other there."""
    limit = 2 * EXACT_IN_FLOAT
    return max(-limit, min(rounded(in_decimal_form(0, max(-limit, min(value, limit))) * 10**places), limit))


def _are_whole(others: Others) -> bool:
    return all(value % 1 == 0 for value in others or ())


def _either(options: Sequence[Others]) -> Others:
    known = frozenset().union(*filter(None, options))
    if None not in options and len(known) <= _FEW:
        return known
    if not _are_whole(known):
        raise fraction_met()
    return None


def _met(operate: Callable[[Value, Value], Value], left: Others, right: Others) -> Others:
    """The `others` of a result. Where neither operand is a decimal, floats must give what decimals would."""
    if _NO_OTHERS in (left, right):
        return _NO_OTHERS
    if left is None or right is None:
        if not (_are_whole(left) and _are_whole(right)):
            raise fraction_met()
        return None
    try:
        results = [(operate(one, other), operate(decimal_of(one), other)) for one, other in product(left, right)]
    except (ArithmeticError, ValueError):
        raise fraction_met() from None
    if any(plain != exact for plain, exact in results):
        raise fraction_met()
    return _either([frozenset(plain for plain, _ in results)])
