"""Grounds a program with durations, and makes tasks to search from it."""

from __future__ import annotations

from array import array
from collections.abc import Callable, Mapping, Sequence
from math import inf

from prodsys.containers import BatchedMeter, JaggedArray, JaggedArrayBuilder, ints
from prodsys.database.tables import Database
from prodsys.grounding.choice import planning_grounding
from prodsys.grounding.grounder import Grounding
from prodsys.grounding.relevance import Pruner
from prodsys.grounding.task import Task, Ungroundable
from prodsys.grounding.temporal.activities import START, Activities
from prodsys.grounding.temporal.merging import Merger
from prodsys.grounding.temporal.metric import Metric, ground_metric
from prodsys.grounding.temporal.quantities import Quantities
from prodsys.grounding.temporal.snaps import AUXILIARY, INSTANT, Snaps
from prodsys.grounding.temporal.touches import LINK, USE, WINDOW, TouchLister, timing
from prodsys.language import nodes
from prodsys.language.program import SEPARATION, Compiled, Field, FrozenDict, Program, Relation
from prodsys.language.values import Fact, Value
from prodsys.tuples import NamedTuple

DatabaseOf = Callable[[Sequence[Fact]], Database]
_MOST_UNITS = 1000  # of a resource, that a search tells apart


class TemporalTask(NamedTuple):
    """A move's entry in the task's `steps` is four times its operator in the `grounding`, plus its kind.

    Besides the goal, a plan must end every step that it starts.
    """

    task: Task
    activities: Activities
    metric: Metric
    invariants: JaggedArray  # of each start, the literals that must hold until its end
    quantities: array[int]  # of each basic atom, or -1
    grounding: Grounding
    siblings: array[int] | None = None  # rings of the moves that are one step, and differ in its other variables
    has_plain_reads: bool = False


class PlainGrounder:
    """For pddl-lite. The operators' costs must be their durations. What the `unread` relations rest on is not read."""

    def __init__(
        self,
        program: Program,
        facts: Sequence[Fact],
        capacities: Mapping[Value, int],
        unread: Sequence[str],
        database_of: DatabaseOf,
        meter: BatchedMeter,
    ) -> None:
        names = [f"use {number}" for number in range(max(len(each.uses) for each in program.operators))]
        self._meter = meter
        self._grounding = grounding = planning_grounding(_with_uses(program, names), facts, database_of, False)
        count = grounding.task.atom_count
        self._skipped, self._indexes = ints(count), ints(2 * count)
        resources: dict[Value, int] = {}
        for name in names:
            for (resource,), literal in grounding.literals.get(name, {}).items():
                self._skipped[literal >> 1] = USE
                self._indexes[literal] = resources.setdefault(resource, len(resources))
        for literal in (each for name in unread for each in grounding.literals.get(name, {}).values()):
            self._skipped[literal >> 1] = LINK
        self._capacities = array("i", [min(capacities.get(each, 1), _MOST_UNITS) for each in resources])

    def task(self) -> TemporalTask | None:
        """None if the goal cannot be reached."""
        grounding, source = self._grounding, self._grounding.task
        count, (costs, terms) = source.operator_count, grounding.exact_costs()
        if not all(cost >= 0 for cost in set(costs)):
            raise Ungroundable("a duration may be negative")
        pruned = _pruned(
            source._replace(steps=array("i", range(0, 4 * count, 4))), max(terms, default=-1) >= 0, self._meter
        )
        if pruned is None:
            return None
        task, renamed = pruned
        quantities = Quantities(source, grounding.arithmetic, self._meter)
        lister = TouchLister(quantities, self._skipped, self._indexes, self._meter)
        lister.list_plain(task.steps)
        activities = Activities(
            *timing(task.steps, costs, ints(count, -1), terms),
            *(lister.touches.finish(), quantities.count, lister.uses.finish(), self._capacities),
            *(lister.windows.finish(), 0),
        )
        none = JaggedArray(ints(task.operator_count + 1), ints(0))
        siblings = _rings([source.steps[step >> 2] for step in task.steps])
        origins = _origins(task, source, renamed)
        return TemporalTask(task, activities, Metric(), none, origins, grounding, siblings, lister.has_plain_reads)


class SnapGrounder:
    """For PDDL."""

    def __init__(
        self, snaps: Snaps, facts: Sequence[Fact], sign: int, database_of: DatabaseOf, meter: BatchedMeter
    ) -> None:
        self._meter, self._sign = meter, sign
        self._grounding = grounding = _draft(snaps.program, [*facts, *snaps.facts], database_of)
        source = grounding.task
        self._roles, (self._costs, self._terms) = array("i"), grounding.exact_costs()
        for role, count in zip(snaps.roles, grounding.operator_counts, strict=True):
            if role == INSTANT:
                self._costs[len(self._roles) : len(self._roles) + count] = array("d", [0]) * count
            self._roles += ints(count, role)
        self._metric_term = -1
        if self._roles and self._roles[-1] == AUXILIARY:  # the one that measures comes last, and has no other cost
            self._metric_term, self._terms[-1] = self._terms[-1], -1
        self._skipped, self._indexes = ints(source.atom_count), ints(2 * source.atom_count)
        for name in snaps.links:
            if links := grounding.literals[name]:
                first = next(iter(links.values())) >> 1
                self._skipped[first : first + len(links)] = ints(len(links), LINK)
        self._window_starts, self._window_times = ints(1), array("d")
        self._find_windows(snaps)
        self._quantities = Quantities(source, grounding.arithmetic, meter)
        composition = None
        if grounding.arithmetic and grounding.arithmetic.assignments:
            from prodsys.grounding.temporal.composition import Composition

            composition = Composition(grounding.arithmetic, grounding.circuit)
        self._merger = Merger(source, self._quantities, self._roles, self._skipped, composition, meter)

    def has_envelopes(self) -> bool:
        return self._merger.has_envelopes()

    def task(self, splitting: int) -> TemporalTask | None:
        """None if the goal cannot be reached with steps that are split so."""
        grounding, merger, metric = self._grounding, self._merger, Metric()
        draft = merger.merged(splitting)
        if grounding.arithmetic and self._metric_term >= 0:
            metric = ground_metric(draft, grounding.arithmetic, self._metric_term, self._sign)
        has_terms = metric.term >= 0 or max(self._terms, default=-1) >= 0
        pruned = _pruned(grounding.completed(draft), has_terms, self._meter)
        if pruned is None:
            return None
        task, renamed = pruned
        if metric.charges:
            charges = dict(zip(draft.steps, metric.charges, strict=True))
            metric = metric._replace(charges=array("d", map(charges.__getitem__, task.steps)))
        lister = TouchLister(self._quantities, self._skipped, self._indexes, self._meter)
        lister.list_snaps(task.steps, self._roles, merger.holds, merger.ends)
        activities = Activities(
            *timing(task.steps, self._costs, merger.ends, self._terms),
            *(lister.touches.finish(), self._quantities.count, lister.uses.finish(), ints(0)),
            *(lister.windows.finish(), SEPARATION, self._window_starts, self._window_times),
        )
        # An end that needs nothing new is no goal, or a search would hurry to close each envelope.
        ended = {renamed[literal] for literal in draft.goal[len(grounding.task.goal) :]}
        has_splits, ended = bool(ended), ended - {renamed[literal] for literal in merger.awaited.to_array()}
        task = task._replace(goal=array("i", [literal for literal in task.goal if literal not in ended]))
        invariants = self._invariants(task, renamed, has_splits)
        return TemporalTask(task, activities, metric, invariants, _origins(task, grounding.task, renamed), grounding)

    def _invariants(self, task: Task, renamed: array[int], has_splits: bool) -> JaggedArray:
        if not has_splits:
            return JaggedArray(ints(task.operator_count + 1), ints(0))
        rows, conditions = JaggedArrayBuilder(), self._grounding.task.conditions
        for step in task.steps:
            hold = self._merger.holds[step >> 2] if step & 3 == START else -1
            literals = [each for each in conditions.row(hold) if not self._skipped[each >> 1]] if hold >= 0 else ()
            rows.add_row(renamed[each] for each in literals if renamed[each] >= 0)
        return rows.finish()

    def _find_windows(self, snaps: Snaps) -> None:
        changes: dict[int, list[tuple[float, bool]]] = {}
        for timed in snaps.windows:
            holds = any(isinstance(effect, nodes.Assert) for effect in timed.effects)
            changed = timed.effects[0].pattern if isinstance(timed.effects[0], nodes.Retract) else timed.effects[0]
            assert isinstance(changed, nodes.Pattern | nodes.Assert)
            row = tuple(each.value for each in changed.arguments if isinstance(each, nodes.Literal))
            if (literal := self._grounding.literals[changed.relation].get(row)) is not None:
                changes.setdefault(literal, []).append((timed.time, holds))
        initial = set(self._grounding.task.initial) if changes else set()
        for literal, history in changes.items():
            self._skipped[literal >> 1] = WINDOW
            for wanted in (True, False):
                times = [-inf] if (literal >> 1 in initial) == wanted else []
                for time, holds in history:
                    if (holds == wanted) != len(times) % 2:
                        times.append(time)
                self._indexes[literal + (not wanted)] = len(self._window_starts) - 1
                self._window_times.extend(times + [inf] * (len(times) % 2))
                self._window_starts.append(len(self._window_times))


def _draft(program: Program, facts: Sequence[Fact], database_of: DatabaseOf) -> Grounding:
    if any(each.fields and each.fields[-1].type == "float" for each in program.relations.values()):
        from prodsys.grounding.numeric.state_variables import state_variables

        if found := state_variables(program, facts):
            return Grounding(found.program, database_of(found.facts), numbers=found.values, is_draft=True)
    return Grounding(program, database_of(facts), is_draft=True)


def _with_uses(program: Program, names: list[str]) -> Program:
    """Each step asserts that it uses its resources, so that those are ground with its other effects."""
    position = program.operators[0].position
    operators = [
        each.replace(
            effects=(
                *each.effects,
                *(nodes.Assert(n, (r,), each.position) for n, r in zip(names, each.uses, strict=False)),
            ),
            duration=None,
            uses=(),
        )
        for each in program.operators
    ]
    relations = {name: Relation(name, (Field(""),), False, position) for name in names}
    return program.replace(
        operators=tuple(operators), relations=FrozenDict({**program.relations, **relations}), compiled=Compiled()
    )


def _pruned(task: Task, reads_numbers: bool, meter: BatchedMeter) -> tuple[Task, array[int]] | None:
    """Where durations or the metric read numbers, any change to one may help."""
    if reads_numbers and task.needs:
        task = task._replace(needs=task.needs._replace(needed=task.needs.needed + task.needs.carried))
    pruner = Pruner(task, meter)
    if not all(pruner.reachable[literal] for literal in task.goal):
        return None
    pruned = pruner.pruned(False)
    if pruned.numbers and not reads_numbers and max(pruned.numbers.terms, default=-1) < 0:
        pruned = pruned._replace(numbers=None)
    return pruned, pruner.renamed


def _rings(keys: list[int]) -> array[int]:
    """For each place, the next that has its key, or after the last the first."""
    following, last = array("i", range(len(keys))), dict[int, int]()
    for place, key in enumerate(keys):
        before = last.get(key, place)
        following[place], following[before], last[key] = following[before], place, place
    return following


def _origins(task: Task, source: Task, renamed: array[int]) -> array[int]:
    found = ints(task.atom_count, -1)
    for atom, literal in enumerate(memoryview(renamed)[: 2 * source.basic_count : 2].tolist()):
        if literal >= 0:
            found[literal >> 1] = atom
    return found
