"""A minimal unsatisfiable subset (MUS), found by deletion: first of whole statements, then of their cases."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from copy import copy
from itertools import chain
from typing import TypeVar

from prodsys.constraints.conflicts.oracle import Oracle
from prodsys.constraints.conflicts.rotation import Rotation
from prodsys.constraints.model import (
    AllDifferent,
    Circuit,
    Constraint,
    Cumulative,
    Global,
    Model,
    NoOverlap,
    Relation,
    Sum,
    Values,
)
from prodsys.constraints.submodel import SubModels
from prodsys.errors import LimitReached, RunError
from prodsys.limits import Budget, Meter

_EFFORTS = (1, 4, 16, 64, 256, 1024)
_LEAST_FOR_SHORT_CUTS = 8  # cases; fewer are soon tested one by one
_LEAST_TO_LOOK_NEARBY = 500
_LEAST_TO_SLICE, _SLICES = 100, 8
_READABLE, _SECONDS_ONCE_READABLE = 10, 1.0  # so few cases are not worth a long wait for the proof that each is needed
_NOTHING = Constraint(Sum((), (), 0, "<="))
_Item = TypeVar("_Item")


class MusSearch:
    """For a model with no solution. Whenever it is stopped, the sources that are `kept` are proved to have none.

    `members` has, for some global constraints by their numbers, the places of those members that are enough for that.
    """

    def __init__(self, model: Model, statements: Sequence[Sequence[int]], budget: Budget, may_use_cp_sat: bool) -> None:
        self._model, self._statements, self._budget = model, statements, budget
        self._submodels, self._oracle = SubModels(model), Oracle(budget, may_use_cp_sat)
        self.kept = set(range(len(model.sources)))
        self.members: dict[int, list[int]] = {}
        # What is needed in a conflict is needed in each part of it that is one too.
        self._needed: set[int] = set()
        self._solvable_without: set[frozenset[int]] = set()
        self._rotation: tuple[int, Rotation, list[int]] | None = None

    @property
    def is_minimal(self) -> bool:
        return len(self.kept) == 1 or self.kept <= self._needed

    def run(self) -> None:
        """It raises `LimitReached` if the budget ends first."""
        allowed = self._budget.time_limit
        with suppress(LimitReached):
            self._keep(self.kept)
            self._look_nearby()
            self._delete()
        self._budget.time_limit, self._oracle.effort = allowed, 1
        self._narrow()

    def _keep(self, sources: set[int]) -> None:
        self.kept, budget = sources, self._budget
        if len(sources) < _READABLE:
            budget.time_limit = min(budget.time_limit, budget.elapsed + _SECONDS_ONCE_READABLE)

    def _look_nearby(self) -> None:
        """In a large model, a conflict often lies around the few special cases, and each test of the whole is dear."""
        if len(self.kept) < _LEAST_TO_LOOK_NEARBY:
            return
        near: set[int] = set()
        for statement in sorted(self._statements, key=len):
            if len(near) + len(statement) <= len(self.kept) // 16:
                near.update(statement)
        slots, meter, scopes = len(self._model.slots), Meter(self._budget), []
        readers: dict[int, list[int]] = {}
        for source in range(len(self._model.sources)):
            numbers, variables = self._submodels.reach([source])
            meter.spend(20 * len(numbers))
            scopes.append([variable for variable in variables if variable < slots])
            for variable in scopes[-1]:
                readers.setdefault(variable, []).append(source)
        edge, tested = near, 0
        while edge and len(near) <= len(self.kept) // 2:
            edge = {
                other for source in edge for variable in scopes[source] for other in readers.pop(variable, ())
            } - near
            if len(near) >= 2 * tested or not edge:
                if self._oracle.verdict(self._submodels.submodel(near)[0], is_hasty=True).is_solvable is False:
                    self._keep(near)
                    return
                tested = len(near)
            near = near | edge

    def _delete(self) -> None:
        for self._oracle.effort in _EFFORTS:
            # The largest go first, so that a conflict among few cases is preferred.
            statements = sorted(filter(None, map(self.kept.intersection, self._statements)), key=len, reverse=True)
            _by_halves(statements, lambda some: self._drop(set(chain(*some)), may_rotate=False))
            if self._oracle.effort == 1:
                self._drop_slices()
            if self._oracle.effort == 1 and len(self.kept) >= _LEAST_FOR_SHORT_CUTS:
                if verdict := self._oracle.by_counting(self._submodels.submodel(self.kept)[0]):
                    self._keep(set(verdict.core or self.kept))
                    self._drop({max(self.kept)})  # such a core is nearly minimal, and this starts the rotation
            _by_halves(sorted(self.kept), lambda some: self._drop(set(some) - self._needed))
            if self.is_minimal:
                break

    def _drop_slices(self) -> None:
        """Where propagation alone shows a large conflict, a few cheap tests often leave little of it."""

        def fails(sources: set[int]) -> bool:
            return self._oracle.fails_at_once(self._submodels.submodel(sources)[0])

        before = 2 * len(self.kept)
        while _LEAST_TO_SLICE <= len(self.kept) <= before - before // _SLICES and fails(self.kept):
            cases, before = sorted(self.kept - self._needed), len(self.kept)
            for part in range(_SLICES):
                some = cases[part * len(cases) // _SLICES : (part + 1) * len(cases) // _SLICES]
                if fails(rest := self.kept.difference(some)):
                    self._keep(rest)

    def _drop(self, sources: set[int], may_rotate: bool = True) -> bool:
        """Whether they are gone."""
        if not (sources := sources & self.kept):
            return True
        if sources == self.kept or sources & self._needed or frozenset(sources) in self._solvable_without:
            return False
        submodel, new = self._submodels.submodel(self.kept - sources)
        verdict = self._oracle.verdict(submodel)
        if verdict.is_solvable is False:
            self._keep(set(verdict.core or self.kept - sources))
        elif verdict.is_solvable:
            self._solvable_without.add(frozenset(sources))
            if len(sources) == 1:
                self._needed |= sources
                if may_rotate or len(self.kept) < _LEAST_TO_SLICE:
                    self._rotate(verdict.solution, new)
        return verdict.is_solvable is False

    def _rotate(self, solution: Values, places: dict[int, int]) -> None:
        if len(self.kept - self._needed) < _LEAST_FOR_SHORT_CUTS:
            return
        if self._rotation is None or self._rotation[0] != len(self.kept):
            submodel, new = self._submodels.submodel(self.kept)
            self._rotation = len(self.kept), Rotation(submodel, Meter(self._budget)), [*new][: len(submodel.slots)]
        _, rotation, variables = self._rotation
        start = [solution[places[each]] if each in places else self._model.domains[each][0] for each in variables]
        with suppress(RunError):
            self._needed.update(rotation.needed(start, self._needed))

    def _narrow(self) -> None:
        """A global constraint of fewer members asks for less, so all that was needed still is."""
        numbers, _ = self._submodels.reach(self.kept)
        conflict, _ = self._submodels.submodel(self.kept)
        for place, number in enumerate(numbers):
            relation = conflict.constraints[place].relation
            if isinstance(relation, Global):
                self._narrow_one(conflict, place, number, relation)

    def _narrow_one(self, conflict: Model, place: int, number: int, whole: Global) -> None:
        everyone = list(range(whole.count if isinstance(whole, NoOverlap | Cumulative) else len(whole.inputs)))
        source = conflict.constraints[place].source

        def drop(some: Sequence[int]) -> bool:
            if not (rest := sorted(set(self.members.get(number, everyone)).difference(some))):
                return False
            trial = copy(conflict)
            trial.domains, trial.constraints = conflict.domains[:], conflict.constraints[:]
            if isinstance(whole, Circuit):  # its other requirements speak of all the nodes
                trial.constraints = [_NOTHING if each.source == source else each for each in trial.constraints]
            trial.constraints[place] = Constraint(_among(whole, rest, trial), None, source)
            if self._oracle.verdict(trial).is_solvable is not False:
                return False
            conflict.domains, conflict.constraints, self.members[number] = trial.domains, trial.constraints, rest
            return True

        _by_halves(everyone, drop)


def _by_halves(items: Sequence[_Item], drop: Callable[[Sequence[_Item]], bool]) -> None:
    """Tries to drop the items together, and each half of what cannot go."""
    if not drop(items) and len(items) > 1:
        _by_halves(items[: len(items) // 2], drop)
        _by_halves(items[len(items) // 2 :], drop)


def _among(whole: Global, places: Sequence[int], model: Model) -> Relation:
    """The other nodes of a circuit stay in it, with new variables for successors that nothing else constrains."""

    def picked(*columns: Sequence[int]) -> tuple[int, ...]:
        return tuple([column[place] for column in columns for place in places])

    if isinstance(whole, AllDifferent):
        return AllDifferent(picked(whole.inputs), picked(whole.offsets))
    if isinstance(whole, Circuit):
        kept, nodes = dict(zip(places, picked(whole.inputs), strict=True)), tuple(sorted(whole.nodes))
        return whole._replace(
            inputs=tuple([kept[at] if at in kept else model.variable(nodes) for at in range(len(nodes))])
        )
    inputs = picked(whole.starts, whole.lengths, whole.presences)
    if isinstance(whole, Cumulative):
        inputs += (*picked(whole.demands), whole.capacity)
    members = tuple([whole.members[place] for place in places])
    return whole._replace(inputs=inputs, count=len(places), members=members)
