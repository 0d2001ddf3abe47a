"""Chooses the order in which a list of conditions is evaluated: tests as early as they can go, then the
cheapest way to bind more variables."""

from __future__ import annotations

from collections.abc import Iterable, Set
from typing import NamedTuple

from prodsys.database.tables import Database
from prodsys.language.analysis import binds, needs, variables
from prodsys.language.nodes import (
    Bind,
    Condition,
    Conditions,
    Constant,
    Expression,
    ListOf,
    Literal,
    Member,
    Or,
    Pattern,
    Range,
    TypeSet,
    Variable,
)
from prodsys.language.program import Program

_UNKNOWN_FANOUT = 20.0


class Step(NamedTuple):
    condition: Condition
    rank: int  # the place in written order of the condition that it comes from


class Ordering:
    """With a database, the sizes of its tables guide the choice."""

    def __init__(self, program: Program, database: Database | None) -> None:
        self._program = program
        self._database = database
        self._made_up = 0

    def steps(self, conditions: Conditions, given: Iterable[str]) -> list[Step]:
        """The conditions in an order in which each has its inputs. One that never would is left out."""
        bound = set(given)
        waiting = [(Step(c, rank), variables(c).keys()) for rank, c in enumerate(conditions)]
        ordered: list[Step] = []
        while True:
            ordered += (step for step, names in waiting if names <= bound)
            waiting = [entry for entry in waiting if not entry[1] <= bound]
            costs = [self._fanout(step.condition, bound) for step, _ in waiting]
            least = min(costs, default=float("inf"))
            if least == float("inf"):
                return ordered
            (condition, rank), _ = waiting.pop(costs.index(least))
            if isinstance(condition, Pattern):
                condition, later = self.with_plain_arguments(condition, bound)
                waiting += ((Step(check, rank), variables(check).keys()) for check in later)
            elif isinstance(condition, Bind) and condition.variable.name in bound:
                assert isinstance(condition.value, Variable)
                condition = Bind(condition.value, condition.variable, condition.position)
            ordered.append(Step(condition, rank))
            bound.update(binds([condition]))

    def with_plain_arguments(self, pattern: Pattern, bound: Set[str]) -> tuple[Pattern, list[Bind]]:
        """The pattern with a new variable for each argument that cannot be computed yet, and their checks."""
        arguments = list(pattern.arguments)
        checks = []
        for column, argument in enumerate(arguments):
            if argument is not None and not isinstance(argument, Variable) and not is_known(argument, bound):
                self._made_up += 1
                arguments[column] = stand_in = Variable(f"argument{self._made_up}")
                checks.append(Bind(stand_in, argument, pattern.position))
        return (pattern._replace(arguments=tuple(arguments)) if checks else pattern), checks

    def _fanout(self, condition: Condition, bound: Set[str]) -> float:
        """About how many ways there are to go on from one binding; infinite if the inputs are not ready."""
        if isinstance(condition, Pattern):
            columns = [i for i, a in enumerate(condition.arguments) if a is not None and is_known(a, bound)]
            if self._database:
                return self._database.table(condition.relation).fanout(columns)
            return _UNKNOWN_FANOUT / (1 + 4 * len(columns))
        if isinstance(condition, Bind) and isinstance(condition.value, Variable):
            return 0 if condition.variable.name in bound or condition.value.name in bound else float("inf")
        if needs(condition, bound):
            return float("inf")
        if isinstance(condition, Or):
            return sum(self._branch_fanout(branch, bound & set(condition.outer)) for branch in condition.branches)
        return self._size(condition) if isinstance(condition, Member) else 0

    def _branch_fanout(self, branch: Conditions, given: Set[str]) -> float:
        bound = set(given)
        product = 1.0
        for condition in branch:
            if not binds([condition]).keys() <= bound and not needs(condition, bound):
                product *= max(self._fanout(condition, bound), 0.5)
                bound.update(binds([condition]))
        return min(product, 1e30)

    def _size(self, member: Member) -> float:
        match member.collection:
            case TypeSet(name):
                return len(self._program.types[name])
            case ListOf(items):
                return len(items)
            case Range(low, high):
                first, last = self._fixed(low), self._fixed(high)
                if isinstance(first, int) and isinstance(last, int):
                    return max(min(last - first + 1, 1 << 60), 0)
        # An unknown range may be huge, and a pattern is no larger than its table: let patterns go first.
        return 1e18

    def _fixed(self, expression: Expression) -> object:
        if isinstance(expression, Constant):
            return self._program.constants[expression.name]
        return expression.value if isinstance(expression, Literal) else None


def is_known(expression: Expression, bound: Set[str]) -> bool:
    if type(expression) is Variable:
        return expression.name in bound
    return type(expression) is Literal or variables(expression).keys() <= bound
