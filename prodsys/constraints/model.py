"""The intermediate model: integer variables, and a few kinds of constraint over them.

A constraint with a `target` defines that variable as a total function of earlier ones, so the decision
variables settle all others. One without is a requirement, and has the `source` that it came from.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from typing import TypeAlias

from prodsys.errors import Position
from prodsys.language.nodes import Condition
from prodsys.language.values import Row, Value, written
from prodsys.tuples import NamedTuple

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
        return not self.violation(values)

    def violation(self, values: Values) -> int:
        return len(self.inputs) - len({values[each] + offset for each, offset in zip(*self, strict=True)})

    def among(self, is_known: Callable[[int], bool]) -> AllDifferent:
        known = [pair for pair in zip(*self, strict=True) if is_known(pair[0])]
        return AllDifferent(tuple([each for each, _ in known]), tuple([offset for _, offset in known]))


class Circuit(NamedTuple):
    """Each input is the successor of the node at its place, and has for node k the value `nodes[k]`.

    If it `is_partial`, a node that is its own successor is left out of the tour. Only ever a requirement.
    """

    inputs: tuple[int, ...]
    nodes: tuple[int, ...]
    is_partial: bool
    members: tuple[Value, ...]  # each node, as the program has it

    def evaluate(self, values: Values) -> int:
        return not self.violation(values)

    def violation(self, values: Values) -> int:
        """The successors that are no node or are another's too, and the cycles that are too short."""
        arcs = dict(zip(self.nodes, [values[each] for each in self.inputs], strict=False))
        faults = len(arcs) - len(set(arcs.values()).intersection(self.nodes))
        if self.is_partial:
            arcs = {node: successor for node, successor in arcs.items() if node != successor}
        whole = len(arcs if self.is_partial else self.nodes)
        for first in self.nodes:
            here, steps = first, 0
            while here in arcs:
                here, steps = arcs.pop(here), steps + 1
            faults += here == first and 0 < steps < whole
        return faults

    def among(self, is_known: Callable[[int], bool]) -> Circuit:
        """The nodes whose successors are not known come last, and have no input."""
        arcs = sorted(zip(self.inputs, self.nodes, strict=True), key=lambda arc: not is_known(arc[0]))
        return self._replace(inputs=tuple(filter(is_known, self.inputs)), nodes=tuple([node for _, node in arcs]))


class _Intervals(NamedTuple):
    """The inputs begin with the `starts`, `lengths` and `presences` of `count` intervals."""

    inputs: tuple[int, ...]
    count: int  # type: ignore[assignment]
    members: tuple[Mapping[str, Value], ...]  # for each interval, its generator's own variables

    @property
    def starts(self) -> tuple[int, ...]:
        return self.inputs[: self.count]

    @property
    def lengths(self) -> tuple[int, ...]:
        return self.inputs[self.count : 2 * self.count]

    @property
    def presences(self) -> tuple[int, ...]:
        return self.inputs[2 * self.count : 3 * self.count]


class NoOverlap(_Intervals):
    """Further inputs are `orders`. No length is negative, and one of 0 overlaps nothing. Only ever a requirement."""

    __slots__ = ()

    @property
    def orders(self) -> tuple[int, ...]:
        """Each is defined by `Precedes`, for a pair of the intervals."""
        return self.inputs[3 * self.count :]

    def evaluate(self, values: Values) -> int:
        return not self.violation(values)

    def violation(self, values: Values) -> int:
        return _excess(values, self.starts, self.lengths, [values[each] for each in self.presences], 1)

    def among(self, is_known: Callable[[int], bool]) -> NoOverlap:
        inputs = _known_rows((self.starts, self.lengths, self.presences), is_known)
        return NoOverlap(inputs, len(inputs) // 3, self.members)


class Cumulative(_Intervals):
    """Further inputs are the `demands` and the `capacity`. Only a start can be negative. Only ever a requirement."""

    __slots__ = ()

    @property
    def demands(self) -> tuple[int, ...]:
        return self.inputs[3 * self.count : -1]

    @property
    def capacity(self) -> int:
        return self.inputs[-1]

    def evaluate(self, values: Values) -> int:
        return not self.violation(values)

    def violation(self, values: Values) -> int:
        loads = [values[each] * values[demand] for each, demand in zip(self.presences, self.demands, strict=True)]
        return _excess(values, self.starts, self.lengths, loads, values[self.capacity])

    def among(self, is_known: Callable[[int], bool]) -> Cumulative:
        columns = self.starts, self.lengths, self.presences, self.demands
        inputs = _known_rows(columns, is_known) if is_known(self.capacity) else ()
        return Cumulative((*inputs, self.capacity), len(inputs) // 4, self.members)


def _excess(values: Values, starts: Sequence[int], lengths: Sequence[int], loads: Sequence[int], capacity: int) -> int:
    """The area of the load that lies above the capacity."""
    changes: list[tuple[int, int]] = []
    for start, length, load in zip(starts, lengths, loads, strict=True):
        changes += (values[start], load), (values[start] + values[length], -load)
    excess = total = before = 0
    for time, change in sorted(changes):
        if total > capacity:
            excess += (total - capacity) * (time - before)
        total, before = total + change, time
    return excess


def _known_rows(columns: Sequence[Sequence[int]], is_known: Callable[[int], bool]) -> tuple[int, ...]:
    rows = [row for row in zip(*columns, strict=True) if all(map(is_known, row))]
    return tuple([each for column in zip(*rows, strict=True) for each in column])


class Precedes(NamedTuple):
    """Of two intervals, each a start, a length and a presence: both take time, in this order.

    It is only for intervals that a `NoOverlap` keeps apart, and solvers rely on that.
    """

    inputs: tuple[int, ...]

    def evaluate(self, values: Values) -> int:
        start, length, is_present, other_start, other_length, other_is_present = [values[each] for each in self.inputs]
        return bool(length and other_length and is_present and other_is_present) and start + length <= other_start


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


# Each tells its `violation`, which is 0 just if it holds, and what it asks `among` the variables that are known.
Global: TypeAlias = AllDifferent | Circuit | NoOverlap | Cumulative
Relation: TypeAlias = Sum | Global | TableConstraint | Element | Maximum | Product | Quotient | Precedes | Predicate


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


class CostUnits(NamedTuple):
    """The objective, negated if it is maximised, lies within `error` of `offset + unit * variable`."""

    unit: int | Fraction = 1
    offset: int | Fraction = 0
    error: int | Fraction = 0


class Model:
    def __init__(self) -> None:
        self.domains: list[Sequence[int]] = []  # each a range or a sorted tuple
        self.constraints: list[Constraint] = []
        self.sources: list[ConstraintOrigin] = []
        self.slots: list[Slot] = []  # these are the first variables
        # A variable to make least; or, where the objective is Python code, that code.
        self.objective: int | Callable[[Values], Value] | None = None
        self.estimate: CostEstimate | None = None  # of an objective that is Python code
        self.cost_units = CostUnits()  # of the objective's variable, or else of the estimate's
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
