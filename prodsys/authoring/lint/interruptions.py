"""What may end a loop of rules from outside it: the goal, or another rule that gets to fire."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property, lru_cache
from typing import NamedTuple

from prodsys.authoring.lint.laps import Growth, Laps, Onlookers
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
    focused: tuple[str, ...]
    may_do_anything: bool  # it halts, calls Python, or focuses a group that it computes


class Interruptions:
    def __init__(self, subject: Subject) -> None:
        self._subject = subject
        self._woken = lru_cache(_MOST_KEPT)(self._woken_by)
        self._split = cache(self._readers_by_kind)
        self._tested_by_derivations = cache(lambda name: self._cells(tuple(subject.fixed.derivations.get(name, ()))))

    def may_end(self, loop: Sequence[Rule], laps: Laps) -> bool:
        """A rule to which every lap looks alike fires in the first or never, so it counts only if it surely matches."""
        own = [self._footprints[rule.name] for rule in loop]
        names, changed = {rule.name for rule in loop}, frozenset(cell for each in own for cell in each.changed)
        if (growth := laps.growth) and growth.replaced is not None:
            changed = changed - {(growth.relation, None)} | {(growth.relation, at) for at in growth.replaced}
        relations = _relations(changed)
        seeds, counters, steady = self._split(changed, growth)
        more = [rule for rule in counters if not self._onlookers.is_blind(laps, rule, relations)]
        seeds, more = seeds - names, [rule for rule in more if rule.name not in names]
        others = (rule for rule in steady if rule.name not in names)
        more += self._onlookers.matching(laps, others, lambda rule: self._is_ended(own, frozenset((rule.name,))))
        if not self._tested_by_goals.isdisjoint(changed):
            return True
        return self._is_ended(own, seeds.union(rule.name for rule in more))

    def _is_ended(self, own: Sequence[_Footprint], seeds: frozenset[str]) -> bool:
        """Whether it may be, by those rules and by all that they wake."""
        woken, affected = self._woken(seeds)
        if not self._tested_by_goals.isdisjoint(affected):
            return True
        names, tested = {each.rule.name for each in own}, frozenset(cell for each in own for cell in each.tested)
        rivals = self._rivals(own, (each for each in woken if each.rule.name not in names))
        return any(each.may_do_anything or not tested.isdisjoint(each.changed) for each in rivals)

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

    def _rivals(self, loop: Sequence[_Footprint], woken: Iterable[_Footprint]) -> Iterator[_Footprint]:
        """Those that may fire before one of the loop, and the groups that they or it may focus."""
        priority, group = self._subject.priority, loop[0].rule.group
        ours = [priority(each.rule) for each in loop]
        yield from (each for each in loop if each.may_do_anything)
        groups = dict.fromkeys(name for each in loop for name in each.focused)
        for other in (each for each in woken if each.rule.group == group):
            if (theirs := priority(other.rule)) is None or any(each is None or theirs >= each for each in ours):
                groups |= dict.fromkeys(other.focused)
                yield other
        pending = [name for name in groups if name != group]
        for name in pending:  # which grows
            for other in map(self._footprints.__getitem__, self._in_groups((name,))):
                pending += (each for each in other.focused if each != group and each not in pending)
                yield other

    def _woken_by(self, seeds: frozenset[str]) -> tuple[list[_Footprint], set[Cell]]:
        """With those that they wake, directly or through each other; and what they all change."""
        pending, seen = list(seeds), set(seeds)
        affected: set[Cell] = set()
        groups: set[str] = set()
        for name in pending:  # which grows
            each = self._footprints[name]
            readers = (other.rule.name for other in self._reading(each.changed - affected))
            fresh = {*readers, *self._in_groups(set(each.focused) - groups)} - seen
            affected |= each.changed
            groups.update(each.focused)
            seen |= fresh
            pending += fresh
        return [self._footprints[name] for name in pending], affected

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
        changed: set[Cell] = set()
        focused: list[str] = []
        may_do_anything = False
        for _, effect in simple_effects(rule.effects):
            if isinstance(effect, nodes.Modify):
                changed.update((effect.relation, column) for column, _ in effect.changes)
            elif isinstance(effect, nodes.Command):
                if effect.verb == "focus" and (group := self._subject.fixed.value(effect.arguments[0])):
                    focused.append(group.value)
                else:
                    may_do_anything |= effect.verb != "print"
            elif not isinstance(effect, nodes.ForEach):
                changed.add((effect.pattern.relation if isinstance(effect, nodes.Retract) else effect.relation, None))
        return _Footprint(rule, self._tested(rule.conditions), frozenset(changed), tuple(focused), may_do_anything)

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
