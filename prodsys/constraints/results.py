"""What solving gives."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from prodsys import display
from prodsys.database.rows import plain_row
from prodsys.errors import InputError
from prodsys.language.values import Row, Value, WrongType
from prodsys.text import suggest

if TYPE_CHECKING:
    from networkx import DiGraph

    from prodsys.constraints.conflicts.results import ConflictingConstraint, ConflictingDomain
    from prodsys.constraints.model import Model
    from prodsys.instance import Instance
    from prodsys.rules.engine import Engine

SolveStatus = Literal["solved", "unsolvable", "gave_up"]
METHODS = ("auto", "generate-and-test", "backtracking", "propagation", "min-conflicts", "cp-sat", "builtin")


class Setting(NamedTuple):
    """What it takes to evaluate a program on its solutions. The model has only the decision variables."""

    instance: Instance
    model: Model


class ObjectiveTerm(NamedTuple):
    """What an objective adds, as it is written. One that it subtracts has that sign, in its text and its value."""

    term: str
    value: Value


class Labels(dict[str, dict[str, Row]]):
    """For each `var` statement, the index of each label. Indexes cannot be the keys, as to Python True is 1."""

    setting: Setting | None = None

    def __getstate__(self) -> None:
        """A copy has no setting: its functions may not pickle, and its facts may be many."""

    def find(self, name: str, index: Row) -> str:
        return self._by_index[name, plain_row(index)]

    @cached_property
    def _by_index(self) -> dict[tuple[str, Row], str]:
        return {(name, plain_row(index)): label for name, own in self.items() for label, index in own.items()}


class Solution(dict[str, Value]):
    """Each decision variable's value by its label, such as "queen[1]". `solution["queen", 1]` finds it too."""

    __slots__ = ("labels", "objective", "sense", "terms")
    labels: Labels
    objective: Value  # None unless a best solution was asked for
    sense: str | None  # "minimize" or "maximize", likewise
    terms: tuple[ObjectiveTerm, ...]

    def __missing__(self, key: object) -> Value:
        if isinstance(key, tuple) and key:
            with suppress(KeyError, WrongType):
                return self[self.labels.find(key[0], key[1:])]
        raise KeyError(key)

    def rows(self, name: str) -> list[Row]:
        """For each variable of a `var` statement: its indexes, and then its value."""
        if name not in self.labels:
            raise InputError(f"there is no decision variable {name}", hint=suggest(name, self.labels))
        return [(*index, self[label]) for label, index in self.labels[name].items()]

    def add_to(self, engine: Engine) -> None:
        """Assert each variable as a fact of its own name: `queen[1]` being 4 is `queen(1, 4)`."""
        for name in self.labels:
            rows = self.rows(name)
            if rows and name not in engine.program.relations:
                fields = [*(f"index{place}" for place in range(1, len(rows[0]))), "value"]
                engine.add_rule(f"relation {name}({', '.join(fields)})")
            engine.add_all(name, rows)

    @property
    def graph(self) -> DiGraph:
        """A networkx DiGraph, from each variable to its value."""
        return display.renderer.graph(self)

    def to_dict(self) -> dict[str, Any]:
        return display.renderer.data(self)

    def _repr_html_(self) -> str:
        return display.renderer.html(self)


class SolveResult(NamedTuple):
    """`status` is "solved", "unsolvable" (proved) or "gave_up".

    `count` is the number of solutions found, and `complete` says that there are no others. `optimal` is true
    only if that is proved. With no solution, `conflict` has constraints that cannot hold together, and it is
    `minimal` if none of them can be left out. `domains` are those of its variables.

    It is proved that no objective is better than `bound`, and `gap` is how far that is from `objective`, as a share of
    the larger. `hint` says what might settle a problem that is left open.
    """

    status: SolveStatus
    solutions: Sequence[Solution]
    count: int  # type: ignore[assignment]
    complete: bool
    objective: Value
    optimal: bool
    reason: str
    conflict: tuple[ConflictingConstraint, ...]
    minimal: bool
    stats: dict[str, Any]
    domains: tuple[ConflictingDomain, ...] = ()
    bound: Value = None
    gap: float | None = None
    hint: str = ""

    @property
    def graph(self) -> DiGraph:
        """A networkx DiGraph of the first solution, or of the conflict."""
        return display.renderer.graph(self)

    def to_dict(self) -> dict[str, Any]:
        return display.renderer.data(self)

    def _repr_html_(self) -> str:
        return display.renderer.html(self)
