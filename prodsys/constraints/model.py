"""The intermediate model: integer variables, and a few kinds of constraint over them.

A constraint with a `target` defines that variable as a total function of earlier ones, so the decision
variables settle all others. One without is a requirement, and has the `source` that it came from.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple, TypeAlias

from prodsys.errors import Position
from prodsys.language.nodes import Condition
from prodsys.language.values import Row, Value, written

LIMIT = 1 << 61  # no bound of a variable or a sum passes this, so compiled arithmetic cannot overflow
Values = Sequence[int]  # by variable


class Sum(NamedTuple):
    """`relation` is "<=", "==" or "!=", of the sum to 0; or "value" for the sum itself."""

    inputs: tuple[int, ...]
    weights: tuple[int, ...]
    constant: int
    relation: str

    def total(self, values: Values) -> int:
        return self.constant + sum(
            [weight * values[each] for each, weight in zip(self.inputs, self.weights, strict=True)]
        )

    def evaluate(self, values: Values) -> int:
        total = self.total(values)
        if self.relation == "value":
            return total
        return total <= 0 if self.relation == "<=" else (total == 0) == (self.relation == "==")


class AllDifferent(NamedTuple):
    """Of each input plus its offset. Only ever a requirement."""

    inputs: tuple[int, ...]
    offsets: tuple[int, ...]

    def evaluate(self, values: Values) -> int:
        return len({values[each] + offset for each, offset in zip(self.inputs, self.offsets, strict=True)}) == len(
            self.inputs
        )


class TableConstraint(NamedTuple):
    """As a definition, every row that the inputs can take, with its value. As a requirement, the allowed rows."""

    inputs: tuple[int, ...]
    rows: Mapping[tuple[int, ...], int]

    def evaluate(self, values: Values) -> int:
        return self.rows.get(tuple([values[each] for each in self.inputs]), 0)


class Element(NamedTuple):
    """The first input, from 0, picks one of the others."""

    inputs: tuple[int, ...]

    def evaluate(self, values: Values) -> int:
        return values[self.inputs[1 + values[self.inputs[0]]]]


class Maximum(NamedTuple):
    inputs: tuple[int, ...]

    def evaluate(self, values: Values) -> int:
        return max([values[each] for each in self.inputs])


class Product(NamedTuple):
    inputs: tuple[int, ...]

    def evaluate(self, values: Values) -> int:
        return values[self.inputs[0]] * values[self.inputs[1]]


class Quotient(NamedTuple):
    """Rounded down; the divisor is never 0. Solvers follow it through the `implied` requirements after it."""

    inputs: tuple[int, ...]

    def evaluate(self, values: Values) -> int:
        return values[self.inputs[0]] // values[self.inputs[1]]


class Predicate(NamedTuple):
    """Python code, which can only be tried once its inputs have values.

    If it `is_close_call`, it raises no error, and other constraints settle it for nearly all values.
    """

    inputs: tuple[int, ...]
    test: Callable[[Values], bool]
    position: Position
    is_close_call: bool = False

    def evaluate(self, values: Values) -> int:
        return self.test(values)


Relation: TypeAlias = Sum | AllDifferent | TableConstraint | Element | Maximum | Product | Quotient | Predicate


class ConstraintOrigin(NamedTuple):
    """One case of a condition in a `constraint` statement."""

    condition: Condition
    bindings: Mapping[str, Value]


class Constraint(NamedTuple):
    relation: Relation
    target: int | None = None
    source: int | None = None  # None for a definition, and for what a definition implies
    serves: int = -1  # for what a definition implies: the variable that is defined


class DeferredError(NamedTuple):
    """Where the 0/1 `variable` is 1, a source needs `evaluate` of the inputs, and that raises an error."""

    variable: int
    source: int
    inputs: tuple[int, ...]
    evaluate: Callable[[Values], object]


class Slot(NamedTuple):
    """One decision variable. `decoded` gives its values where they are not the integers themselves."""

    name: str
    indexes: Row
    variable: int
    decoded: Mapping[int, Value] | None


def label(name: str, index: Row) -> str:
    return f"{name}[{', '.join(map(written, index))}]" if index else name


class CostEstimate(NamedTuple):
    """In any solution that is better than a given one, the variable is at most `slack` more."""

    variable: int
    slack: int
    position: Position


class Model:
    def __init__(self) -> None:
        self.domains: list[Sequence[int]] = []  # each a range or a sorted tuple
        self.constraints: list[Constraint] = []
        self.sources: list[ConstraintOrigin] = []
        self.slots: list[Slot] = []  # these are the first variables
        # A variable to make least; or, where the objective is Python code, that code.
        self.objective: int | Callable[[Values], Value] | None = None
        self.estimate: CostEstimate | None = None  # of an objective that is Python code
        self.objective_inputs: tuple[int, ...] = ()
        self.deferred_errors: list[DeferredError] = []
        self.bool_decisions: set[str] = set()  # those whose domains have only truth values
        self.truth_indexes: set[tuple[str, int]] = set()  # each declaration and dimension that has one as an index
        self.has_fractions = False
        self.has_huge_terms = False  # some were left to Python, as they could pass the limit

    def variable(self, domain: Sequence[int]) -> int:
        self.domains.append(domain)
        return len(self.domains) - 1

    def complete(self, values: list[int]) -> None:
        """Fill in the defined variables."""
        for relation, target, *_ in self.constraints:
            if target is not None:
                values[target] = relation.evaluate(values)
