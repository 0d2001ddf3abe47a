"""What may end a loop of rules from outside it: the goal, or another rule that gets to fire."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property, lru_cache
from typing import NamedTuple

from prodsys.authoring.lint.laps import Growth, Laps, Onlookers
from prodsys.authoring.lint.logic.bounds import Number
from prodsys.authoring.lint.subject import Subject
from prodsys.language import nodes
from prodsys.language.analysis import called, simple_effects
from prodsys.language.program import Rule
from prodsys.language.transform import Tree, walk

_MOST_KEPT = 64
Cell = tuple[str, int | None]  # a relation and a field, or None for whether its facts are there


class _Footprint(NamedTuple):
    rule: Rule
    tested: frozenset[Cell]
    changed: frozenset[Cell]
    taken: frozenset[Cell]  # changed otherwise than by an assertion
    focused: tuple[str, ...]
    may_do_anything: bool  # it halts, calls Python, or focuses a group that it computes


class _Turn(NamedTuple):
    """Who may fire while a loop runs: the rules of its group from a priority up, and the groups that it focuses."""

    group: str
    floor: Number | None
    focused: frozenset[str]


class Interruptions:
    def __init__(self, subject: Subject) -> None:
        self._subject = subject
        self._woken = lru_cache(_MOST_KEPT)(self._woken_by)
        self._priority = cache(lambda name: subject.priority(self._footprints[name].rule))
        self._hindering = lru_cache(_MOST_KEPT)(self._rules_that_change)
        self._split = cache(self._readers_by_kind)
        self._tested_by_derivations = cache(lambda name: self._cells(tuple(subject.fixed.derivations.get(name, ()))))

    def may_end(self, loop: Sequence[Rule], laps: Laps) -> bool:
        """A rule to which every lap looks alike fires in the first or never, so it counts only if it surely matches."""
        own = [self._footprints[rule.name] for rule in loop]
        names, changed = {rule.name for rule in loop}, frozenset(cell for each in own for cell in each.changed)
        if (growth := laps.growth) and growth.replaced is not None:
            changed = changed - {(growth.relation, None)} | {(growth.relation, at) for at in growth.replaced}
        if any(each.may_do_anything for each in own) or not self._tested_by_goals.isdisjoint(changed):
            return True
        if not (stoppers := self._stoppers(loop, growth) - names):
            return False
        priorities = [each for name in names if (each := self._priority(name)) is not None]
        floor = min(priorities) if len(priorities) == len(names) else None
        turn = _Turn(loop[0].group, floor, frozenset(name for each in own for name in each.focused))

        def is_ended(seeds: Iterable[str]) -> bool:
            return not stoppers.isdisjoint(self._woken(frozenset(seeds), turn)[0])

        seeds, counters, steady = self._split(changed, growth)
        seeds, relations = seeds - names, _relations(changed)
        more = {rule.name for rule in counters if not self._onlookers.is_blind(laps, rule, relations)} - names
        others = [rule for rule in steady if rule.name not in names]
        more.update(rule.name for rule in self._onlookers.matching(laps, others, lambda rule: is_ended([rule.name])))
        if growth and (starved := self._starved(loop[0], seeds)):
            _, affected = self._woken(seeds - starved | more, turn)
            if all(column is None for _, column in affected):  # a `modify` might make their facts the newest
                seeds -= starved
        return is_ended(seeds | more)

    def _stoppers(self, loop: Sequence[Rule], growth: Growth | None) -> set[str]:
        """The rules whose firing may end the loop or the run. One more fact never undoes a pattern's match."""
        held: set[Cell] = set()
        rest: list[Tree] = []
        for rule in loop:
            uses = Counter(node.name for node in walk(rule.conditions) if isinstance(node, nodes.Variable))
            for each in rule.conditions:
                if not isinstance(each, nodes.Pattern) or each.relation in self._subject.fixed.derivations:
                    rest.append(each)
                    continue
                rest.append(each.arguments)
                held.add((each.relation, None))
                for at, argument in enumerate(each.arguments):
                    is_untested = isinstance(argument, nodes.Variable) and uses[argument.name] == 1
                    goes_on = is_untested and growth and growth.direction and growth[:2] == (each.relation, at)
                    if argument is not None and not goes_on:
                        held.add((each.relation, at))
        return set(self._hindering(frozenset(held), self._tested(tuple(rest)) | self._tested_by_goals))

    def _rules_that_change(self, held: frozenset[Cell], tested: frozenset[Cell]) -> list[str]:
        return [
            name
            for name, each in self._footprints.items()
            if each.may_do_anything or not (held.isdisjoint(each.taken) and tested.isdisjoint(each.changed))
        ]

    def _starved(self, rule: Rule, names: Iterable[str]) -> set[str]:
        """Those that lose every tie: the rule's match always has the newest fact, and it is written before them."""
        makes = sum(isinstance(each, nodes.Assert | nodes.Modify) for each in rule.effects)
        if makes > 1 or self._subject.program.strategy not in ("depth", "order"):
            return set()
        place, priority = self._places[rule.name], self._priority(rule.name)
        later = (name for name in names if self._places[name] > place and priority is not None)
        return {name for name in later if self._priority(name) == priority and name not in self._reading_derived}

    def _readers_by_kind(
        self, changed: frozenset[Cell], growth: Growth | None
    ) -> tuple[frozenset[str], list[Rule], list[Rule]]:
        """Those that may tell one lap from another, those that may count laps if they match, and the rest."""
        woken, counters, steady = list[str](), list[Rule](), list[Rule]()
        relations = _relations(changed)
        for other in self._reading({(relation, None) for relation in relations}):
            rule, seen = other.rule, other.tested & changed
            is_tame = not (other.may_do_anything or other.focused)
            if not seen:
                steady.append(rule)
            elif not self._subject.sees_only_by_patterns(rule.conditions, relations):
                woken.append(rule.name)
            elif growth is None:
                (steady if is_tame and self._takes_or_keeps_to(other, relations) else counters).append(rule)
            elif is_tame and seen == {growth[:2]} and self._onlookers.is_left_behind(growth, rule):
                steady.append(rule)
            else:
                woken.append(rule.name)
        return frozenset(woken), counters, steady

    def _takes_or_keeps_to(self, other: _Footprint, relations: set[str]) -> bool:
        """Whether it changes only those relations, or retracts from them and so can act on one lap alone."""
        takes = (each for each in other.rule.effects if isinstance(each, nodes.RetractFact))
        return _relations(other.changed) <= relations or any(each.relation in relations for each in takes)

    def _woken_by(self, seeds: frozenset[str], turn: _Turn) -> tuple[set[str], set[Cell]]:
        """Those that get to fire, with all that they wake or focus; and what they change."""

        def has_turn(name: str) -> bool:
            priority = self._priority(name)
            is_outranked = priority is not None and turn.floor is not None and priority < turn.floor
            return self._footprints[name].rule.group == turn.group and not is_outranked

        groups = {turn.group, *turn.focused}
        woken = {*filter(has_turn, seeds), *self._in_groups(groups - {turn.group})}
        pending = list(woken)
        affected: set[Cell] = set()
        for name in pending:  # which grows
            each = self._footprints[name]
            if each.focused or not each.changed <= affected:
                readers = (other.rule.name for other in self._reading(each.changed - affected))
                fresh = {*filter(has_turn, readers), *self._in_groups(set(each.focused) - groups)} - woken
                affected |= each.changed
                groups.update(each.focused)
                woken |= fresh
                pending += fresh
        return woken, affected

    def _reading(self, cells: Iterable[Cell]) -> Iterable[_Footprint]:
        return {each.rule.name: each for cell in cells for each in self._readers.get(cell, ())}.values()

    def _in_groups(self, groups: Iterable[str]) -> Iterator[str]:
        return (name for group in groups for name in self._groups.get(group, ()))

    @cached_property
    def _onlookers(self) -> Onlookers:
        return Onlookers(self._subject)

    @cached_property
    def _groups(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for rule in self._subject.program.rules:
            found.setdefault(rule.group, []).append(rule.name)
        return found

    @cached_property
    def _places(self) -> dict[str, int]:
        return {name: place for place, name in enumerate(self._footprints)}

    @cached_property
    def _reading_derived(self) -> set[str]:
        """A derived fact is newer than its cause."""
        return {each.rule.name for each in self._reading((name, None) for name in self._subject.fixed.derivations)}

    @cached_property
    def _readers(self) -> dict[Cell, list[_Footprint]]:
        found: dict[Cell, list[_Footprint]] = {}
        for each in self._footprints.values():
            for cell in each.tested:
                found.setdefault(cell, []).append(each)
        return found

    @cached_property
    def _tested_by_goals(self) -> frozenset[Cell]:
        return self._tested(self._subject.program.goals)

    @cached_property
    def _footprints(self) -> dict[str, _Footprint]:
        return {rule.name: self._footprint(rule) for rule in self._subject.program.rules}

    def _footprint(self, rule: Rule) -> _Footprint:
        added: set[Cell] = set()
        taken: set[Cell] = set()
        focused: list[str] = []
        may_do_anything = False
        for _, effect in simple_effects(rule.effects):
            if isinstance(effect, nodes.Modify):
                taken.update((effect.relation, column) for column, _ in effect.changes)
            elif isinstance(effect, nodes.Command):
                if effect.verb == "focus" and (group := self._subject.fixed.value(effect.arguments[0])):
                    focused.append(group.value)
                else:
                    may_do_anything |= effect.verb != "print"
            elif isinstance(effect, nodes.Assert | nodes.Ask):
                added.add((effect.relation, None))
            elif not isinstance(effect, nodes.ForEach):
                taken.add((effect.pattern.relation if isinstance(effect, nodes.Retract) else effect.relation, None))
        tested, changed = self._tested(rule.conditions), frozenset(added | taken)
        return _Footprint(rule, tested, changed, frozenset(taken), tuple(focused), may_do_anything)

    def _tested(self, tree: Tree) -> frozenset[Cell]:
        """Also through functions and derived relations."""
        return self._cells(tree).union(*map(self._tested_by_derivations, self._subject.reads(tree)))

    def _cells(self, tree: Tree) -> frozenset[Cell]:
        program = self._subject.program
        found: set[Cell] = set()
        for node in walk((tree, tuple(each.body for each in called(tree, program.functions)))):
            if isinstance(node, nodes.Pattern):
                found.add((node.relation, None))
                found.update((node.relation, at) for at, each in enumerate(node.arguments) if each is not None)
            elif isinstance(node, nodes.FieldOf):
                every = range(len(program.relations[node.relation].fields))
                found.update((node.relation, at) for at in (every if node.column is None else (node.column,)))
        return frozenset(found)


def _relations(cells: Iterable[Cell]) -> set[str]:
    return {relation for relation, _ in cells}
