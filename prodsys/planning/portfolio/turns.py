"""What searches that take turns share: a task's tables.

Turns are measured in work, about a nanosecond each unit, and never in time: so every run takes the same course.
"""

from __future__ import annotations

from collections.abc import Generator, Sequence
from functools import cached_property
from math import inf
from typing import NamedTuple

from prodsys.grounding.task import Task
from prodsys.limits import memory_in_use
from prodsys.planning.account import Account
from prodsys.planning.landmarks import Landmarks
from prodsys.planning.mutexes import Mutexes
from prodsys.planning.packed import AmbiguousStep, PackedSpace
from prodsys.planning.relaxation import Relaxation, RelaxedPlan
from prodsys.search.stepwise import GOING, Stepwise

TURN = 2_000_000
_MOST_BYTES_FOR_MUTEXES = 100_000_000
VISITS = 4  # states between looks at the work


class Finding(NamedTuple):
    """A plan, in the first task's operators. With no `moves` and `is_proved`, there is none (below the bound)."""

    moves: Sequence[int] | None
    is_proved: bool
    by: str
    states: int = 0
    pruned: int = 0
    is_reduced: bool = False  # whether the proof left out steps that no plan needs


Findings = Generator[Finding | None, None, None]  # None after each turn that brings no news


class AmbiguousPath(Exception):
    """The argument is a list of moves whose last has two outcomes."""


class Tables:
    """`origins` gives each operator's number in the first task."""

    def __init__(self, space: PackedSpace, account: Account, origins: Sequence[int] | None = None) -> None:
        self.space = space
        self.task: Task = space.task
        self.account = account
        self.pacer = account.pacer
        self.origins = range(self.task.operator_count) if origins is None else origins
        self.is_reduced = origins is not None

    @cached_property
    def relaxation(self) -> Relaxation:
        return Relaxation(self.space)

    @cached_property
    def relaxed_plan(self) -> RelaxedPlan:
        return RelaxedPlan(self.relaxation, self.pacer, False)

    @cached_property
    def landmarks(self) -> Landmarks:
        return Landmarks(self.relaxation, self.relaxed_plan, self.pacer)

    def work_for_mutexes(self) -> float:
        """A rough guess, for one pass; infinite where they cannot be found, or their tables would not fit."""
        task = self.task
        room = min(_MOST_BYTES_FOR_MUTEXES, (self.account.budget.memory_limit - memory_in_use()) / 2)
        if task.conditions.count > task.operator_count or task.atom_count**2 > room:
            return inf
        size = len(task.conditions.items) + len(task.results.items)
        return 8 * task.atom_count**2 + size * (8 + task.atom_count // 4)

    def without_useless_operators(self, work: float = inf) -> tuple[Tables, Mutexes]:
        mutexes = Mutexes(self.task, self.pacer)
        with self.account.capped("mutexes", work):
            mutexes.find()
        task, kept = mutexes.reduced()
        return Tables(
            PackedSpace(task, self.pacer, mutexes if mutexes.knows_dead_ends else None),
            self.account,
            [self.origins[each] for each in kept],
        ), mutexes


class Runner:
    """A search with states of its own. Make the search after its runner, and hand it to `begin`."""

    search: Stepwise

    def __init__(self, name: str, tables: Tables) -> None:
        self.name = name
        self.tables = tables
        self.spent = 0
        self.share = 1.0
        self.charged = 0.0  # its work over its share: the runner with the least goes next
        self._registry = tables.space.restart()

    def begin(self, search: Stepwise) -> Runner:
        self.search = search
        self.tables.account.searches.append(search)
        return self

    def resume(self) -> None:
        self.tables.space.resume(self._registry)

    def turn(self) -> int:
        account = self.tables.account
        before, status = account.spent, GOING
        self.resume()
        with account.watching(self.name, self.search):
            while status == GOING and account.spent < before + TURN:
                try:
                    status = self.search.advance(VISITS)
                except AmbiguousStep as ambiguity:
                    state, move = ambiguity.args
                    raise AmbiguousPath(self._original([*self.search.path_to(state), move])) from None
        self.spent += account.spent - before
        self.charged += (account.spent - before) / self.share
        return status

    def plan(self, is_proved: bool) -> Finding:
        return Finding(self._original(self.search.path_to(self.search.current)), is_proved, self.name)

    def _original(self, moves: list[int]) -> list[int]:
        return [self.tables.origins[move] for move in moves]

    def proof_of_none(self) -> Finding:
        return Finding(None, True, self.name, self.search.states, self.search.pruned, self.tables.is_reduced)
