"""Deordering: relaxes a sequential plan to the orderings that it needs."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby, pairwise, product
from operator import itemgetter
from typing import TYPE_CHECKING, NamedTuple

from prodsys.errors import InputError
from prodsys.instance import Functions, Instance
from prodsys.language.printing import Printer
from prodsys.language.program import Program
from prodsys.language.values import Fact, Row
from prodsys.limits import Budget
from prodsys.planning.given_steps import steps_of
from prodsys.planning.instance import planning_instance, require_no_tasks
from prodsys.planning.objectives.footprints import Footprint, footprint_of
from prodsys.planning.objectives.invariants import regressed
from prodsys.planning.objectives.statements import invariants_of, objective_of
from prodsys.planning.plans.partial_order_plan import CausalLink, PartialOrder
from prodsys.planning.plans.read_write_sets import ReadWriteSet, ReadWriteSets, Region
from prodsys.planning.plans.readings import settled
from prodsys.planning.plans.validation import replay
from prodsys.simulator import Simulator
from prodsys.steps import Step

if TYPE_CHECKING:
    from prodsys.rules.cycle.actions import Asker
    from prodsys.rules.engine import Engine

Pair = tuple[int, int]
History = list[tuple[int, bool]]  # the steps that set a fact, each with the value that it gives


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
    require_relaxable(instance.program)
    steps = steps_of(steps)
    verdict = replay(instance, steps)
    if verdict.status != "valid":
        raise InputError(f"only a valid plan can be relaxed, and {verdict.reason}", verdict.position)
    return relaxed(instance, steps)


def require_relaxable(program: Program) -> None:
    require_no_tasks(program, "relaxing a plan", "its methods say in which order the steps are taken")
    if program.is_temporal:
        hint = "its critical path says what each step waits for: use --critical-path, or prodsys.critical_path"
        raise InputError("a plan with durations is parallel already, and is not relaxed", hint=hint)


def relaxed(instance: Instance, steps: Sequence[Step]) -> PartialOrder:
    """A needed fact is linked to the step that set it, and the steps that unset it stay on their side of that link.

    For any other condition, and for the objective, every step that sets a fact which it may look at stays on its side.
    An invariant is a condition of the steps that could break it; or else the steps that bear on it stay in order.
    """
    instance.budget.activity = lambda: "relaxing the plan"
    steps = settled(instance, steps)
    program, guards = regressed(instance, invariants_of(instance.program))
    simulator = Simulator(instance._replace(program=program.replace(objective=objective_of(program))))
    finder = ReadWriteSets(simulator)
    accesses: list[ReadWriteSet] = []
    for step in steps:
        instance.budget.check()
        accesses.append(finder.of_step(step))
        simulator.take(step)
    accesses.append(finder.of_goal())
    histories: dict[Fact, History] = {}
    for index, access in enumerate(accesses):
        for fact, value in access.sets.items():
            histories.setdefault(fact, []).append((index, value))

    changing, initial = {relation for relation, _ in histories}, set(instance.facts)
    users: dict[Fact, list[int]] = {}
    for index, access in enumerate(accesses):
        for fact in access.needs:
            if fact[0] in changing:
                users.setdefault(fact, []).append(index)
    givers: dict[tuple[Fact, int], int | None] = {}
    pairs = set(_around_regions(accesses, histories))
    for fact, own in users.items():
        instance.budget.check()
        runs = _runs(histories.get(fact, []), own, fact in initial)
        givers.update(((fact, user), run.giver) for run in runs for user in run.users)
        pairs.update(_protection(runs))
    for guard in guards:
        pairs.update(_in_sequence(footprint_of(guard, instance.program), accesses))
    printer = Printer(program)
    links = [
        CausalLink(
            givers[fact, index], ("" if wanted else "not ") + printer.fact(*fact), index if index < len(steps) else None
        )
        for index, access in enumerate(accesses)
        for fact, wanted in access.needs.items()
        if fact[0] in changing
    ]
    return PartialOrder(steps, links, (pair for pair in pairs if pair[0] < pair[1] < len(steps)), relaxed=True)


class _Run(NamedTuple):
    """A stretch of the plan in which a fact keeps its value. `giver` is the first of the `setters`, or the start."""

    giver: int | None
    setters: list[int]
    users: list[int]


def _runs(history: History, users: Sequence[int], holds: bool) -> list[_Run]:
    runs = [_Run(None, [], [])]
    # A step uses a fact before it sets it.
    for index, is_setter, value in sorted([*((i, False, False) for i in users), *((i, True, v) for i, v in history)]):
        if is_setter and value != holds:
            runs.append(_Run(index, [], []))
            holds = value
        (runs[-1].setters if is_setter else runs[-1].users).append(index)
    return runs


def _protection(runs: Sequence[_Run]) -> Iterator[Pair]:
    """No step that sets the other value comes between a giver and a user. Pairs that others imply are left out."""
    for parity in (0, 1):
        earlier_users: list[int] = []
        threats: list[int] = []  # since the last run of this value that was used
        for number, (giver, setters, users) in enumerate(runs):
            if number % 2 != parity:
                threats += setters
                yield from product(earlier_users, setters)
            elif users:
                if giver is not None:
                    yield from product(threats, [giver])
                    yield from product([giver], users)
                earlier_users, threats = users, []


def _around_regions(accesses: Sequence[ReadWriteSet], histories: Mapping[Fact, History]) -> Iterator[Pair]:
    """Keeps what each reader sees: the setters stay on their sides, and a fact's earlier ones in their runs."""
    readers: dict[Region, list[int]] = {}
    shapes: dict[str, set[tuple[int, ...]]] = {}
    for index, access in enumerate(accesses):
        for region in set(access.regions):
            readers.setdefault(region, []).append(index)
            shapes.setdefault(region[0], set()).add(tuple(column for column, _ in region[1]))
    setters: dict[Region, set[int]] = {}
    for (relation, row), history in histories.items():
        last_reader = 0
        for columns in shapes.get(relation, ()):
            if (region := (relation, tuple((column, row[column]) for column in columns))) in readers:
                setters.setdefault(region, set()).update(index for index, _ in history)
                last_reader = max(last_reader, readers[region][-1])
        earlier = (entry for entry in history if entry[0] < last_reader)
        for run, following in pairwise([index for index, _ in run] for _, run in groupby(earlier, itemgetter(1))):
            yield from product(run, following[:1])
            yield from product(following[:1], following[1:])
    for region, own in setters.items():
        events = sorted([*((index, False) for index in readers[region]), *((index, True) for index in own)])
        for block, following in pairwise([index for index, _ in each] for _, each in groupby(events, itemgetter(1))):
            yield from product(block, following)


def _in_sequence(footprint: Footprint, accesses: Sequence[ReadWriteSet]) -> Iterator[Pair]:
    """Each instance of the invariant then goes through the same states in every order."""
    last: dict[Row, int] = {}
    for index, access in enumerate(accesses):
        for key in footprint.instances(access.sets):
            yield last.get(key, index), index
            last[key] = index
