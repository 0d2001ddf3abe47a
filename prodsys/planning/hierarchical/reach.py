"""What each task needs, can give and must cost, from the methods alone, as in the task decomposition graph of Bercher,
Behnke, Höller and Biundo (2017), but with no grounding.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from heapq import heappop, heappush
from typing import NamedTuple, TypeAlias

from prodsys.errors import Position
from prodsys.language import nodes
from prodsys.language.analysis import simple_effects
from prodsys.language.nodes import Conditions, Expression, Literal, Pattern, Variable
from prodsys.language.program import ForEachSubtask, Method, Operator, Program, Subtask
from prodsys.language.tasks import simple_subtasks
from prodsys.language.values import Value

# In a task's summary: the place of one of its arguments, some values, or None for any.
Term: TypeAlias = int | frozenset[Value] | None
Terms: TypeAlias = tuple[Term, ...]
# In a method: a variable's name, or as above.
Slot: TypeAlias = str | frozenset[Value] | None
_MOST_DEPTH, _MOST_WAYS = 30, 64


class Need(NamedTuple):
    """Some fact that fits must hold, or none may."""

    relation: str
    holds: bool
    terms: tuple[int | Slot, ...]

    def pattern(self, program: Program, position: Position) -> Pattern:
        """Of one in a method."""

        def term(slot: int | Slot) -> Expression | None:
            if isinstance(slot, str):
                return Variable(slot) if program.from_pddl else Variable(slot, nodes.NumberForm.COMPUTED)
            return Literal(next(iter(slot))) if isinstance(slot, frozenset) else None

        return Pattern(self.relation, tuple(map(term, self.terms)), position)


class Reach:
    def __init__(self, program: Program) -> None:
        self._program = program
        self.numbers: dict[str, list[int]] = {}  # of the operators by their name, which PDDL's actions may share
        for number, operator in enumerate(program.operators):
            self.numbers.setdefault(str(operator.name), []).append(number)
        self.methods: dict[str, list[Method]] = {}
        for method in program.methods:
            self.methods.setdefault(method.task, []).append(method)
        self._derived = program.derived()
        self._members: dict[str, frozenset[Value]] = {}
        self._ranges: dict[Position, dict[str, frozenset[Value]]] = {}
        self._gifts: dict[tuple[str, bool], dict[str, set[Terms]]] = {}
        self._needs: dict[str, list[Need]] = {}

    def only_operator(self, name: str) -> Operator | None:
        numbers = self.numbers.get(name, ())
        return self._program.operators[numbers[0]] if len(numbers) == 1 else None

    def members(self, name: str) -> frozenset[Value]:
        if name not in self._members:
            self._members[name] = frozenset(self._program.types[name])
        return self._members[name]

    def ranges(self, owner: Method | Operator) -> Mapping[str, frozenset[Value]]:
        """The values that its typed variables may have."""
        if owner.position not in self._ranges:
            found = self._ranges[owner.position] = {}
            for each in owner.conditions:
                if isinstance(each, nodes.Member) and isinstance(each.element, Variable):
                    if isinstance(each.collection, nodes.TypeSet):
                        members, name = self.members(each.collection.name), each.element.name
                        found[name] = found[name] & members if name in found and found[name] is not members else members
        return self._ranges[owner.position]

    def slot(self, term: Expression | None) -> Slot:
        term = term.value if isinstance(term, nodes.Coercion) and isinstance(term.value, Variable) else term
        if isinstance(term, Literal | nodes.Constant):
            value = self._program.known_value(term)
            return frozenset([value]) if isinstance(value, str) else None  # a number may change its form
        return term.name if isinstance(term, Variable) else None

    @cached_property
    def least_costs(self) -> Mapping[str, float]:
        costs = [float(each.cost.value) if isinstance(each.cost, Literal) else 0.0 for each in self._program.operators]
        return self._least({name: min(costs[each] for each in numbers) for name, numbers in self.numbers.items()})

    @cached_property
    def fewest_steps(self) -> Mapping[str, float]:
        """A task that is not here can never be done."""
        return self._least(dict.fromkeys(self.numbers, 1.0))

    def _least(self, steps: dict[str, float]) -> dict[str, float]:
        """Knuth's generalisation of Dijkstra's algorithm (1977)."""
        methods, found = self._program.methods, dict[str, float]()
        queue, users = sorted((cost, name) for name, cost in steps.items()), dict[str, list[int]]()
        totals, waiting = [0.0] * len(methods), [0] * len(methods)
        for number, method in enumerate(methods):
            for each in method.subtasks:
                if isinstance(each, Subtask):
                    users.setdefault(each.name, []).append(number)
                    waiting[number] += 1
            if not waiting[number]:
                heappush(queue, (0.0, method.task))
        while queue:
            cost, name = heappop(queue)
            if name not in found:
                found[name] = cost
                for number in users.get(name, ()):
                    totals[number] += cost
                    waiting[number] -= 1
                    if not waiting[number]:
                        heappush(queue, (totals[number], methods[number].task))
        return found

    def gifts(self, task: str, relation: str, holds: bool) -> Iterable[Terms]:
        """The facts of a relation that doing the task may assert, or may retract."""
        if (relation, holds) not in self._gifts:
            self._gifts[relation, holds] = self._all_gifts(relation, holds)
        return self._gifts[relation, holds].get(task, ())

    @cached_property
    def _callers(self) -> dict[str, list[tuple[Method, tuple[Slot, ...]]]]:
        found: dict[str, list[tuple[Method, tuple[Slot, ...]]]] = {}
        for method in self._program.methods:
            for each in simple_subtasks(method.subtasks):
                found.setdefault(each.name, []).append((method, tuple(map(self.slot, each.arguments))))
        return found

    @cached_property
    def _changes(self) -> dict[tuple[str, bool], list[tuple[Operator, Sequence[Expression | None] | None]]]:
        """With no arguments where those are not known."""
        found: dict[tuple[str, bool], list[tuple[Operator, Sequence[Expression | None] | None]]] = {}
        for operator in self._program.operators:
            for _, effect in simple_effects(operator.effects):
                if isinstance(effect, nodes.Assert):
                    found.setdefault((effect.relation, True), []).append((operator, effect.arguments))
                elif isinstance(effect, nodes.Retract):
                    found.setdefault((effect.pattern.relation, False), []).append((operator, effect.pattern.arguments))
                elif isinstance(effect, nodes.Modify | nodes.RetractFact):
                    for holds in (False, True) if isinstance(effect, nodes.Modify) else (False,):
                        found.setdefault((effect.relation, holds), []).append((operator, None))
        return found

    def is_static(self, relation: str) -> bool:
        is_changed = (relation, True) in self._changes or (relation, False) in self._changes
        return not is_changed and relation not in self._derived

    def _all_gifts(self, relation: str, holds: bool) -> dict[str, set[Terms]]:
        anything = (None,) * len(self._program.relations[relation].fields)
        found: dict[str, set[Terms]] = {}
        pending = []
        for operator, arguments in self._changes.get((relation, holds), ()):
            name = str(operator.name)
            parameters = operator.parameters if self.only_operator(name) else ()  # another may have fewer
            pending.append((name, self._summed_up(operator, parameters, map(self.slot, arguments or anything))))
        while pending:
            task, terms = pending.pop()
            known = found.setdefault(task, set())
            if len(known) >= _MOST_WAYS:
                terms = anything
            if terms not in known:
                known.add(terms)
                for method, slots in self._callers.get(task, ()):
                    head = tuple(map(self.slot, method.arguments))
                    own = (slots[term] if isinstance(term, int) else term for term in terms)
                    pending.append((method.task, self._summed_up(method, head, own)))
        return found

    def _summed_up(self, owner: Method | Operator, head: Sequence[Slot], slots: Iterable[Slot]) -> Terms:
        ranges = self.ranges(owner)
        return tuple(
            (head.index(slot) if slot in head else ranges.get(slot)) if isinstance(slot, str) else slot
            for slot in slots
        )

    def may_give(self, method: Method, subtask: Subtask | ForEachSubtask, need: Need) -> bool:
        ranges = self.ranges(method)
        wanted = [ranges.get(slot) if isinstance(slot, str) else slot for slot in need.terms]
        for leaf in simple_subtasks((subtask,)):
            for terms in self.gifts(leaf.name, need.relation, need.holds):
                slots = (self.slot(leaf.arguments[term]) if isinstance(term, int) else term for term in terms)
                given = (ranges.get(slot) if isinstance(slot, str) else slot for slot in slots)
                if all(
                    not (isinstance(a, frozenset) and b is not None and a.isdisjoint(b))
                    for a, b in zip(wanted, given, strict=True)
                ):
                    return True
        return False

    def pulled_up(self, method: Method, first: int, later: range, depth: int = 0) -> Iterator[Need]:
        """What some of a totally ordered method's subtasks need, and must find already when an earlier one begins."""
        for place, subtask in zip(later, method.subtasks[later.start : later.stop], strict=False):
            if isinstance(subtask, Subtask):
                slots = tuple(map(self.slot, subtask.arguments))
                for relation, holds, terms in self._needs_of(subtask.name, depth):
                    need = Need(
                        relation, holds, tuple(slots[term] if isinstance(term, int) else term for term in terms)
                    )
                    is_known = holds or all(not isinstance(term, int) or slots[term] is not None for term in terms)
                    if is_known and not any(self.may_give(method, each, need) for each in method.subtasks[first:place]):
                        yield need

    def own_needs(self, method: Method, place: int) -> Iterator[Need]:
        return self.pulled_up(method, place, range(place, place + 1))

    def used_up(self, subtask: Subtask | ForEachSubtask) -> Iterator[Need]:
        """The facts that it needs and retracts, if it is a step."""
        if isinstance(subtask, Subtask) and self.only_operator(subtask.name):
            for relation, holds, terms in self._needs_of(subtask.name, 0):
                if holds and any(terms == gone for gone in self.gifts(subtask.name, relation, False)):
                    slots = (self.slot(subtask.arguments[term]) if isinstance(term, int) else term for term in terms)
                    yield Need(relation, holds, tuple(slots))

    def _needs_of(self, task: str, depth: int) -> list[Need]:
        """What must hold as it begins, whichever way it is done. One that is being worked out needs nothing."""
        if task not in self._needs:
            self._needs[task] = []
            if operator := self.only_operator(task):
                self._needs[task] = self._projected(self._literals(operator.conditions), operator.parameters)
            elif depth < _MOST_DEPTH:
                shared: list[Need] | None = None
                for method in self.methods.get(task, ()):
                    if shared != []:
                        later = range(min(len(method.subtasks), 8) if method.orderings is None else 0)
                        own = (*self._literals(method.conditions), *self.pulled_up(method, 0, later, depth + 1))
                        needs = self._projected(own, tuple(map(self.slot, method.arguments)))
                        shared = needs if shared is None else [each for each in shared if each in needs]
                self._needs[task] = shared or []
        return self._needs[task]

    def _literals(self, conditions: Conditions) -> Iterator[Need]:
        for each in conditions:
            holds = not isinstance(each, nodes.Not)
            pattern = each.conditions[0] if isinstance(each, nodes.Not) and len(each.conditions) == 1 else each
            if isinstance(pattern, Pattern) and pattern.relation not in self._derived:
                slots = tuple(map(self.slot, pattern.arguments))
                if holds or all(
                    slot is not None or term is None for slot, term in zip(slots, pattern.arguments, strict=True)
                ):
                    yield Need(pattern.relation, holds, slots)

    @staticmethod
    def _projected(needs: Iterable[Need], head: Sequence[Slot]) -> list[Need]:
        """On the task's arguments. A fact that must not hold tells nothing unless all of it is known."""
        found = []
        for relation, holds, slots in needs:
            if holds or all(slot in head for slot in slots if isinstance(slot, str)):
                terms = (
                    (head.index(slot) if slot in head else None) if isinstance(slot, str) else slot for slot in slots
                )
                found.append(Need(relation, holds, tuple(terms)))
        return list(dict.fromkeys(found))
