"""Join ordering: tests go as early as they can, and then the cheapest way to bind more variables."""

from __future__ import annotations

from collections.abc import Iterable, Set
from functools import cached_property
from heapq import heappop, heappush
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
from prodsys.matching.codegen.expressions import can_raise
from prodsys.matching.forms import definitions

_UNKNOWN_FANOUT = 20.0


class JoinStep(NamedTuple):
    condition: Condition
    rank: int  # the place in written order of the condition that it comes from


class _Waiting:
    """The steps that have no place yet, numbered as they came. Only those with a newly bound variable need a look."""

    def __init__(self, conditions: Conditions, given: Iterable[str]) -> None:
        self.bound = set(given)
        self.steps: dict[int, JoinStep] = {}
        self._lacking: list[int] = []
        self._users: dict[str, list[int]] = {}
        self._affected: set[int] = set()
        self._definitions = definitions(conditions)
        for rank, condition in enumerate(conditions):
            self.add(JoinStep(condition, rank))

    def add(self, step: JoinStep) -> None:
        number = len(self._lacking)
        unbound = [name for name in variables(step.condition) if name not in self.bound]
        self.steps[number] = step
        self._lacking.append(len(unbound))
        self._affected.add(number)
        for name in unbound:
            self._users.setdefault(name, []).append(number)

    def bind(self, names: Iterable[str]) -> None:
        for name in names:
            self.bound.add(name)
            for number in self._users.pop(name, ()):
                self._lacking[number] -= 1
                self._affected.add(number)

    def affected(self) -> list[int]:
        """Those that are new, or have gained a variable, since the last call."""
        numbers, self._affected = self._affected, set()
        return sorted(number for number in numbers if number in self.steps)

    def is_premature(self, number: int) -> bool:
        """Whether it would bind a computed variable ahead of that one's definition."""
        if not self._definitions:
            return False
        condition = self.steps[number].condition
        names = binds([condition])
        if isinstance(condition, Bind) and isinstance(condition.value, Variable):  # it can bind either way
            names[condition.value.name] = None
        return any(name not in self.bound and self._definitions.get(name, number) != number for name in names)

    def is_test(self, number: int) -> bool:
        return not self._lacking[number]


class JoinOrder:
    """With a database, the sizes of its tables guide the choice."""

    def __init__(self, program: Program, database: Database | None) -> None:
        self._program = program
        self._database = database
        self._made_up = 0

    def steps(self, conditions: Conditions, given: Iterable[str]) -> list[JoinStep]:
        """The conditions in an order in which each has its inputs. One that never would is left out."""
        waiting = _Waiting(conditions, given)
        bound = waiting.bound
        ordered: list[JoinStep] = []
        cheapest: list[tuple[float, int]] = []
        costs: dict[int, float] = {}
        while True:
            for number in waiting.affected():
                if waiting.is_test(number):
                    ordered.append(waiting.steps.pop(number))
                elif not waiting.is_premature(number):
                    costs[number] = self._fanout(waiting.steps[number].condition, bound)
                    heappush(cheapest, (costs[number], number))
            while cheapest and (cheapest[0][1] not in waiting.steps or costs[cheapest[0][1]] != cheapest[0][0]):
                heappop(cheapest)
            if not cheapest or cheapest[0][0] == float("inf"):
                return ordered
            condition, rank = waiting.steps.pop(heappop(cheapest)[1])
            if isinstance(condition, Bind) and condition.variable.name in bound:
                assert isinstance(condition.value, Variable)
                condition = Bind(condition.value, condition.variable, condition.position)
            ordered.append(self._taken(JoinStep(condition, rank), waiting))

    def written_order(self, conditions: Conditions, given: Iterable[str]) -> list[JoinStep] | None:
        """Steps whose loops nest as their conditions are written; None if another order would be much better."""
        waiting = _Waiting(conditions, given)
        bound, steps = waiting.bound, waiting.steps
        ordered = []
        singles: list[int] = []
        queued: set[int] = set()
        joined: set[int] = set()
        matched = binds(c for c in conditions if isinstance(c, Pattern)).keys()
        loops = (
            number
            for number, condition in enumerate(conditions)
            if number in steps and isinstance(condition, Pattern | Member | Or)
            if not binds([condition]).keys() <= bound
        )
        while steps:
            for number in waiting.affected():
                condition = steps[number].condition
                if number not in queued and _is_single(condition, bound) and not waiting.is_premature(number):
                    queued.add(number)
                    heappush(singles, number)
                if isinstance(condition, Pattern) and _is_joined(condition, bound):
                    joined.add(number)
            chosen = heappop(singles) if singles else next(loops, None)
            if chosen is None or waiting.is_premature(chosen):
                return None
            condition = steps[chosen].condition
            if chosen not in queued:
                if isinstance(condition, Pattern):
                    if joined and chosen not in joined:
                        return None
                elif isinstance(condition, Or) or needs(condition, bound) or binds([condition]).keys() <= matched:
                    return None
            joined.discard(chosen)
            ordered.append(self._taken(steps.pop(chosen), waiting))
        return ordered

    def _taken(self, step: JoinStep, waiting: _Waiting) -> JoinStep:
        """The step as it is evaluated now. What it binds becomes known to those that wait."""
        if isinstance(step.condition, Pattern):
            pattern, checks = self.with_plain_arguments(step.condition, waiting.bound)
            step = JoinStep(pattern, step.rank)
            for check in checks:
                waiting.add(JoinStep(check, step.rank))
        waiting.bind(binds([step.condition]))
        return step

    def with_plain_arguments(self, pattern: Pattern, bound: Set[str] | None) -> tuple[Pattern, list[Bind]]:
        """The pattern with a new variable for each argument that cannot be computed yet, and their checks.

        With no `bound`, nothing that could raise is computed yet, as there is no handler for it.
        """
        arguments = list(pattern.arguments)
        checks = []
        for column, argument in enumerate(arguments):
            if argument is None or isinstance(argument, Variable):
                continue
            if not is_known(argument, bound or set()) or (bound is None and can_raise(argument)):
                self._made_up += 1
                arguments[column] = stand_in = Variable(f"argument{self._made_up}")
                checks.append(Bind(stand_in, argument, pattern.position))
        return (pattern.replace(arguments=tuple(arguments)) if checks else pattern), checks

    @cached_property
    def _recursive(self) -> Set[str]:
        return {name for stratum in self._program.strata if stratum.recursive for name in stratum.relations}

    def _fanout(self, condition: Condition, bound: Set[str]) -> float:
        """About how many ways there are to go on from one binding; infinite if the inputs are not ready."""
        if isinstance(condition, Pattern):
            columns = [i for i, a in enumerate(condition.arguments) if a is not None and is_known(a, bound)]
            if self._database:
                return self._database.table(condition.relation).fanout(columns)
            if len(columns) == len(condition.arguments):
                return 0.5
            fanout = _UNKNOWN_FANOUT / (1 + len(columns) + 8 * _is_joined(condition, bound))
            return fanout + 0.01 * (condition.relation in self._recursive)  # a closure outgrows its edges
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


def _is_single(condition: Condition, bound: Set[str]) -> bool:
    """Whether a condition is ready, and can hold in at most one way."""
    if isinstance(condition, Pattern):
        return all(term is not None and is_known(term, bound) for term in condition.arguments)
    return variables(condition.value if isinstance(condition, Bind) else condition).keys() <= bound


def _is_joined(pattern: Pattern, bound: Set[str]) -> bool:
    return any(term is not None and is_known(term, bound) and variables(term) for term in pattern.arguments)


def is_known(expression: Expression, bound: Set[str]) -> bool:
    if type(expression) is Variable:
        return expression.name in bound
    return type(expression) is Literal or variables(expression).keys() <= bound
