"""Deordering: relaxes a sequential plan to the orderings that it needs."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, pairwise
from typing import TYPE_CHECKING

from prodsys.errors import InputError
from prodsys.instance import Functions, Instance
from prodsys.language.printing import Printer
from prodsys.language.program import Program
from prodsys.language.values import Fact
from prodsys.limits import Budget
from prodsys.planning.instance import planning_instance
from prodsys.planning.plans.partial_order_plan import CausalLink, PartialOrder
from prodsys.planning.plans.read_write_sets import ReadWriteSet, ReadWriteSets
from prodsys.planning.plans.readings import settled
from prodsys.planning.plans.validation import replay, steps_of
from prodsys.simulator import Simulator
from prodsys.steps import Step

if TYPE_CHECKING:
    from prodsys.rules.cycle.actions import Asker
    from prodsys.rules.engine import Engine

Pair = tuple[int, int]


def relax(
    source: Program | Engine,
    steps: Iterable[Step],
    *,
    goal: str | None = None,
    functions: Functions | None = None,
    ask: Asker | None = None,
    budget: Budget | None = None,
) -> PartialOrder:
    """The partial order of a valid plan."""
    instance = planning_instance(source, functions, budget or Budget(), goal, ask)
    steps = steps_of(steps)
    verdict = replay(instance, steps)
    if verdict.status != "valid":
        raise InputError(f"only a valid plan can be relaxed, and {verdict.reason}", verdict.position)
    return relaxed(instance, steps)


def relaxed(instance: Instance, steps: Sequence[Step]) -> PartialOrder:
    """A needed fact is linked to the step that set it, and the steps that unset it stay on their side of that link.

    For any other condition, every step that sets a fact which it may look at stays on its side.
    """
    instance.budget.activity = lambda: "relaxing the plan"
    steps = settled(instance, steps)
    simulator = Simulator(instance)
    finder, printer, initial = ReadWriteSets(simulator), Printer(instance.program), set(instance.facts)
    accesses: list[ReadWriteSet] = []
    for step in steps:
        accesses.append(finder.of_step(step))
        simulator.take(step)
    accesses.append(finder.of_goal())
    setters: dict[str, dict[Fact, list[tuple[int, bool]]]] = {}
    for index, access in enumerate(accesses):
        for fact, value in access.sets.items():
            setters.setdefault(fact[0], {}).setdefault(fact, []).append((index, value))

    links, pairs = [], set[Pair]()
    for index, access in enumerate(accesses):
        instance.budget.check()
        for fact, wanted in access.needs.items():
            if fact[0] in setters:
                history = setters[fact[0]].get(fact, [])
                giver = _giver(history, index, wanted, (fact in initial) == wanted)
                text = printer.fact(*fact) if wanted else f"not {printer.fact(*fact)}"
                links.append(CausalLink(giver, text, index if index < len(steps) else None))
                pairs.update(_protection(history, giver, index, wanted))
        for name, fixed in dict.fromkeys(access.regions):
            for fact, history in setters.get(name, {}).items():
                if all(fact[1][column] == value for column, value in fixed):
                    pairs.update(_in_place(history, index))
    return PartialOrder(steps, links, (pair for pair in pairs if pair[0] < pair[1] < len(steps)), relaxed=True)


def _giver(history: list[tuple[int, bool]], user: int, wanted: bool, holds_at_first: bool) -> int | None:
    """The first step to set the fact as wanted since it was last otherwise; None if it has been so from the start."""
    giver, holds = None, holds_at_first
    for index, value in history:
        if index < user and (value == wanted) != holds:
            giver, holds = index, not holds
    return giver


def _protection(history: list[tuple[int, bool]], giver: int | None, user: int, wanted: bool) -> Iterator[Pair]:
    if giver is not None:
        yield giver, user
    for index, value in history:
        if value != wanted:
            yield (index, giver) if giver is not None and index < user else (user, index)


def _in_place(history: list[tuple[int, bool]], reader: int) -> Iterator[Pair]:
    """Keeps a fact's value at the reader: its setters stay on their sides, and the earlier ones in their runs."""
    yield from ((min(index, reader), max(index, reader)) for index, _ in history)
    earlier = (entry for entry in history if entry[0] < reader)
    runs = [[index for index, _ in run] for _, run in groupby(earlier, key=lambda entry: entry[1])]
    for run, following in pairwise(runs):
        yield from ((index, following[0]) for index in run)
        yield from ((following[0], index) for index in following[1:])
