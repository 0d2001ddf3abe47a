"""Finds a model's conflict, and puts it in the program's terms."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from math import inf
from typing import NamedTuple

from prodsys.constraints.conflicts.evidence import Evidence
from prodsys.constraints.conflicts.mus import MusSearch
from prodsys.constraints.conflicts.oracle import Share
from prodsys.constraints.conflicts.premises import Premises
from prodsys.constraints.conflicts.results import Conflict, ConflictingConstraint, ConflictingDomain, listed
from prodsys.constraints.flatten.conditions import Bindings, Splitter
from prodsys.constraints.model import Cumulative, Model, NoOverlap, label
from prodsys.constraints.submodel import SubModels
from prodsys.errors import LimitReached, Position
from prodsys.instance import Instance
from prodsys.language import nodes
from prodsys.language.analysis import binds, called, variables
from prodsys.language.node_base import Node
from prodsys.language.nodes import Conditions
from prodsys.language.printing import Printer
from prodsys.language.program import Program
from prodsys.language.transform import walk
from prodsys.language.values import to_python
from prodsys.limits import Budget
from prodsys.matching.context import Origin
from prodsys.matching.queries import Matcher

_LEAST_SECONDS = 5.0
_SHARE_OF_A_LIMIT = 0.2
_SHARE_OF_THE_REST = 0.75  # some is left for the facts
_LEAST_SECONDS_FOR_FACTS, _MOST_SECONDS_FOR_FACTS = 0.25, 3.0


class _Place(NamedTuple):
    """Where a condition stands: its statement, and the conditions that bind its variables, outermost first."""

    statement: Node
    context: tuple[Conditions, ...] = ()


class Explanation:
    """For a model with no solution. `conflict` has the smallest that is proved, also after an interruption."""

    def __init__(self, model: Model, instance: Instance, matcher: Matcher) -> None:
        self._model, self._instance, self._matcher = model, instance, matcher
        self._program = instance.program
        self._places = dict(_places(self._program))
        self.conflict = Conflict()

    def find(self, may_use_cp_sat: bool) -> None:
        budget = self._instance.budget
        asked = 0 if budget.time_limit == inf else _SHARE_OF_A_LIMIT * budget.time_limit
        left = _SHARE_OF_THE_REST * (budget.time_limit - budget.elapsed)
        share = Share(budget, min(max(_LEAST_SECONDS, budget.elapsed, asked), left))
        statements: dict[int, list[int]] = {}
        for source, (condition, _) in enumerate(self._model.sources):
            statements.setdefault(id(self._places[condition.position].statement), []).append(source)
        search = MusSearch(self._model, list(statements.values()), share, may_use_cp_sat)
        try:
            with suppress(LimitReached):
                search.run()
        finally:
            try:
                self._describe(search)
            except LimitReached:  # from the command line's timer, which stops the work only once
                self._describe(search)

    def _describe(self, search: MusSearch) -> None:
        model, sources = self._model, sorted(search.kept)
        among = {model.constraints[number].source: self._members(number, at) for number, at in search.members.items()}
        cases = [self._case(source, among.get(source, ((), ()))[0]) for source in sources]
        domains = list(self._domains(sources))
        self.conflict = Conflict(tuple(cases), search.is_minimal, tuple(domains))

        whole, meter = self._instance.budget, self._matcher.database.meter
        seconds = min(max(_LEAST_SECONDS_FOR_FACTS, whole.time_limit - whole.elapsed), _MOST_SECONDS_FOR_FACTS)
        usual, meter.budget = meter.budget, Budget(seconds, whole.memory_limit)
        origin = Origin("a constraint", cases[0].position)
        evidence = Evidence(self._matcher, Splitter(self._matcher, model), origin)
        premises = Premises(self._instance, evidence, meter.budget)
        try:
            with suppress(LimitReached):
                for at, domain in enumerate(domains):
                    clues, _ = evidence.gathered((), self._program.decisions[domain.variable].domain, {})
                    domains[at] = domain._replace(facts=tuple(map(premises.of, clues)))
                for case, source in zip(cases, sources, strict=True):
                    condition, bindings = model.sources[source]
                    context, members = self._places[condition.position].context, among.get(source, ((), ()))[1]
                    clues, is_whole = evidence.gathered(context, condition, bindings, members)
                    case.facts, case.has_all_facts = tuple(map(premises.of, clues)), is_whole
        finally:
            meter.budget = usual
            self.conflict = Conflict(tuple(cases), search.is_minimal, tuple(domains))

    def _case(self, source: int, among: Sequence[str]) -> ConflictingConstraint:
        condition, bindings = self._model.sources[source]
        named = {
            name[1:]: to_python(value)
            for name, value in bindings.items()
            if name.startswith("?") and not isinstance(value, tuple)
        }
        case = ConflictingConstraint(Printer(self._program, bindings).condition(condition), named, condition.position)
        span = self._places[condition.position].statement.span
        case.statement, case.among = span.text if span else case.constraint, tuple(among)
        return case

    def _members(self, number: int, places: Sequence[int]) -> tuple[Sequence[str], Sequence[Bindings]]:
        """Some members of a global constraint: their names, and the variables of its generator for each."""
        model = self._model
        relation, _, source, _ = model.constraints[number]
        assert source is not None
        condition, bindings = model.sources[source]
        match condition:
            case nodes.Test(nodes.Aggregate(_, nodes.Call(_, parts))) if isinstance(relation, NoOverlap | Cumulative):
                members = [relation.members[place] for place in places]
                return [Printer(self._program, {**bindings, **each}).expression(parts[0]) for each in members], members
        # The first inputs are the members, or their starts.
        _, reached = SubModels(model).reach((), [relation.inputs[place] for place in places])
        slots = (model.slots[variable] for variable in reached if variable < len(model.slots))
        return [label(slot.name, slot.indexes) for slot in slots], ()

    def _domains(self, sources: Sequence[int]) -> Iterator[ConflictingDomain]:
        model = self._model
        conditions = tuple(
            {id(model.sources[each].condition): model.sources[each].condition for each in sources}.values()
        )
        bodies = tuple(function.body for function in called(conditions, self._program.functions))
        names = {node.name for node in walk((conditions, bodies)) if isinstance(node, nodes.Decision)}
        names.update(model.slots[each].name for each in SubModels(model).reach(sources)[1] if each < len(model.slots))
        for name, slot in {slot.name: slot for slot in model.slots if slot.name in names}.items():
            values = list(slot.decoded.values()) if slot.decoded else model.domains[slot.variable]
            yield ConflictingDomain(name, listed(values), self._program.decisions[name].position)


def _places(program: Program) -> Iterator[tuple[Position, _Place]]:
    """Of each condition that can be a source. A variable with no values, or an objective with none, is one too."""
    yield from ((declaration.position, _Place(declaration)) for declaration in program.decisions.values())
    if program.objective:
        yield program.objective.position, _Place(program.objective)
    for constraint in program.constraints:
        yield from _places_within(constraint.conditions, _Place(constraint), frozenset())


def _places_within(conditions: Conditions, place: _Place, bound: frozenset[str]) -> Iterator[tuple[Position, _Place]]:
    linked = tuple(each for each in conditions if not variables(each).keys() <= bound)
    for condition in conditions:
        own = place._replace(context=(*place.context, linked)) if condition in linked else place
        inner = bound.union(binds(conditions))
        if isinstance(condition, nodes.Forall):
            own = own._replace(context=(*own.context, condition.conditions))
            yield from _places_within(condition.consequences, own, inner.union(binds(condition.conditions)))
        elif isinstance(condition, nodes.Exists):
            yield from _places_within(condition.conditions, own, inner)
        yield condition.position, own
