"""Symbolic terms: values that depend on decision variables, and the variables and constraints that stand for them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from math import lcm
from typing import Any, TypeAlias

from prodsys.constraints.model import LIMIT, Constraint, Model, Relation, Sum, TableConstraint, Values
from prodsys.constraints.rounding import Rounded, exact
from prodsys.language.values import Truth, Value, truth_of

Number: TypeAlias = int | Fraction
# A `Symbolic`, or a value that is known already.
Term: TypeAlias = Any


class Symbolic:
    is_reified = False  # of a ?variable's term: see `Splitter.is_reified`
    inputs: Iterable[int]
    value: Callable[..., Value]  # of the variables' values


class Linear(Symbolic):
    """A number; or with `is_bool`, true as 1 and false as 0."""

    def __init__(self, weights: dict[int, Number], constant: Number = 0, is_bool: bool = False) -> None:
        self.inputs = self.weights = weights
        self.constant = constant
        self.is_bool = is_bool

    def value(self, values: Values) -> Value:
        total = self.constant + sum([weight * values[each] for each, weight in self.weights.items()])
        return truth_of(total) if self.is_bool else total

    @property
    def scale(self) -> int:
        """The least factor that makes it whole."""
        if self.is_whole:
            return 1
        return lcm(self.constant.denominator, *[weight.denominator for weight in self.weights.values()])

    @property
    def is_whole(self) -> bool:
        """Whether the language would hold it as an int. A fraction that happens to be whole is a float there."""
        return type(self.constant) is not Fraction and Fraction not in map(type, self.weights.values())


class EnumTerm(Symbolic):
    """A value of any kind, as its place in a list that all such variables share."""

    def __init__(self, variable: int, symbols: list[Value]) -> None:
        self.variable = variable
        self.inputs = (variable,)
        self._symbols = symbols

    def value(self, values: Values) -> Value:
        return self._symbols[values[self.variable]]


class BlackBoxTerm(Symbolic):
    """A Python function of other terms."""

    def __init__(self, function: Callable[[Values], Value], operands: Iterable[Term]) -> None:
        self.inputs = dict.fromkeys(each for term in operands if isinstance(term, Symbolic) for each in term.inputs)
        self._function = function

    def value(self, values: Values) -> Value:
        return self._function(values)


def value_of(term: Term, values: Values) -> Value:
    return term.value(values) if isinstance(term, Symbolic) else term


def identity(term: Term) -> object:
    """Equal for terms that are sure to be equal."""
    if isinstance(term, Linear):
        return tuple(term.weights.items()), term.constant, term.is_bool
    return term.inputs if isinstance(term, EnumTerm) else term


def is_truth(term: Term) -> bool:
    return term.is_bool if isinstance(term, Linear) else isinstance(term, Truth | bool)


def is_number(term: Term) -> bool:
    """Whether it counts as an exact number in arithmetic, as a truth value does."""
    return isinstance(term, Linear | int | Fraction | Truth) or isinstance(exact(term), Fraction)


def linear(term: Term) -> Linear:
    return term if isinstance(term, Linear) else Linear({}, exact(term) + 0)


def weighted(parts: Iterable[tuple[Number, Term]]) -> Linear:
    weights: dict[int, Number] = {}
    constant: Number = 0
    for factor, term in parts:
        if type(term) is int:
            constant += factor * term
            continue
        part = term if type(term) is Linear else linear(term)
        constant += factor * part.constant
        for variable, weight in part.weights.items():
            weights[variable] = weights.get(variable, 0) + factor * weight
    if 0 in weights.values():
        constant += sum([weight for weight in weights.values() if not weight])  # x / 2 - x / 2 is still a float
        weights = {variable: weight for variable, weight in weights.items() if weight}
    return Linear(weights, constant)


class TooLarge(Exception):
    """A number could pass the model's limit. Python then computes it in the solver's place."""


class Variables:
    """Makes a model's variables. A definition that was made before is not made again."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self.symbols: list[Value] = []
        self.has_rounded_symbols = False
        self._codes: dict[Value, int] = {}
        self._defined: dict[object, int] = {}

    def code(self, value: Value) -> int:
        self.model.has_fractions |= isinstance(value, Fraction | Rounded)
        self.has_rounded_symbols |= isinstance(value, Rounded)
        code = self._codes.setdefault(value, len(self.symbols))
        if code == len(self.symbols):
            self.symbols.append(value)
        return code

    def encoded(self, values: Sequence[Value]) -> tuple[list[int], Callable[[int], Term]]:
        """An integer for each value, and how to make a term of a variable that takes those."""
        is_bool = all(map(is_truth, values))
        numbers = [int(value) if is_bool else exact(value) for value in values]
        self.model.has_fractions |= any(isinstance(number, Fraction) for number in numbers)
        if all(isinstance(number, int | Fraction) for number in numbers):
            scale = lcm(*[number.denominator for number in numbers])
            is_whole = all(isinstance(number, int) for number in numbers)
            scaled = [int(number * scale) for number in numbers]
            if all(abs(number) < LIMIT for number in scaled):
                return scaled, lambda variable: Linear({variable: 1 if is_whole else Fraction(1, scale)}, 0, is_bool)
        return list(map(self.code, numbers)), lambda variable: EnumTerm(variable, self.symbols)

    def symbolic(self, term: Term) -> Symbolic:
        """A value that turned out to be known, in the form of one that is not, so that the same rules hold for it."""
        if isinstance(term, Symbolic):
            return term
        if is_number(term):
            self.model.has_fractions |= not isinstance(term, int | Truth)
            return Linear({}, linear(term).constant, is_truth(term))
        code = self.code(exact(term))
        return EnumTerm(self.define(Sum((), (), code, "value"), range(code, code + 1)), self.symbols)

    def define(self, relation: Relation, domain: Sequence[int], entries: tuple[int, ...] = ()) -> int:
        """A table is known by its `entries`: its value for each row that its inputs can take, in order."""
        if domain[0] <= -LIMIT or domain[-1] >= LIMIT:
            self.model.has_huge_terms = True
            raise TooLarge
        key = (
            type(relation),
            (relation.inputs, entries or tuple(relation.rows.values()))
            if type(relation) is TableConstraint
            else relation,
        )
        if (target := self._defined.get(key)) is None:
            target = self._defined[key] = self.model.variable(domain)
            self.model.constraints.append(Constraint(relation, target))
        return target

    def bounds(self, term: Linear) -> tuple[Number, Number]:
        low = high = term.constant
        for variable, weight in term.weights.items():
            domain = self.model.domains[variable]
            low += weight * domain[0 if weight > 0 else -1]
            high += weight * domain[-1 if weight > 0 else 0]
        return low, high

    def sum_of(self, term: Linear, relation: str, scale: int = 1) -> Sum:
        """The term times `scale`, which must make it whole."""
        self.model.has_fractions |= not term.is_whole
        inputs, weights, constant = sorted(term.weights), [], int(term.constant * scale)
        reach = abs(constant)
        for variable in inputs:
            domain = self.model.domains[variable]
            weights.append(int(term.weights[variable] * scale))
            reach += abs(weights[-1]) * max(-domain[0], domain[-1], 1)
        if reach >= LIMIT:
            self.model.has_huge_terms = True
            raise TooLarge
        return Sum(tuple(inputs), tuple(weights), constant, relation)

    def variable(self, term: Linear, scale: int = 1) -> int:
        """A variable that equals the term times `scale`."""
        total = self.sum_of(term, "value", scale)
        if total.weights == (1,) and not total.constant:
            return total.inputs[0]
        low, high = self.bounds(term)
        return self.define(total, range(int(low * scale), int(high * scale) + 1))

    def size(self, variables: Iterable[int], most: int) -> int:
        """How many combinations of values they have; anything above `most` if it is more."""
        size = 1
        for variable in variables:
            size *= len(self.model.domains[variable])
            if size > most:
                break
        return size
