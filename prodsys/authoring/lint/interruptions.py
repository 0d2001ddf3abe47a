"""What may end a loop of rules from outside it: the goal, or another rule that gets to fire."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, cached_property
from typing import NamedTuple

from prodsys.authoring.lint.subject import Subject
from prodsys.language import nodes
from prodsys.language.analysis import called, simple_effects
from prodsys.language.program import Rule
from prodsys.language.transform import Tree, walk

_MOST_ASKED = 30  # of more rules than this, any is taken to match along with the loop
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
        self._woken = cache(self._woken_by)
        self._split = cache(self._woken_and_steady)
        self._tested_by_derivations = cache(lambda name: self._cells(tuple(subject.fixed.derivations.get(name, ()))))

    def may_end(self, loop: Sequence[Rule], matches_too: Callable[[Rule], bool], is_periodic: bool = False) -> bool:
        """A rule to which every lap looks alike fires in the first or never, so it counts only if it `matches_too`."""
        own = [self._footprints[rule.name] for rule in loop]
        names, changed = {rule.name for rule in loop}, frozenset(cell for each in own for cell in each.changed)
        seeds, steady = self._split(changed, is_periodic)
        more = [rule.name for rule in steady if rule.name not in names and matches_too(rule)]
        woken, affected = self._woken(seeds.union(more) if more else seeds)
        if not self._tested_by_goals.isdisjoint(affected) or not self._tested_by_goals.isdisjoint(changed):
            return True
        tested = frozenset(cell for each in own for cell in each.tested)
        rivals = self._rivals(own, (each for each in woken if each.rule.name not in names))
        return any(each.may_do_anything or not tested.isdisjoint(each.changed) for each in rivals)

    def _woken_and_steady(self, changed: frozenset[Cell], is_periodic: bool) -> tuple[frozenset[str], list[Rule]]:
        """The rules that read its relations: the names of those that may tell one lap from another, and the rest."""
        woken, steady = [], []
        for other in self._reading({(relation, None) for relation, _ in changed}):
            if not other.tested.isdisjoint(changed) and (not is_periodic or self._may_count_laps(other, changed)):
                woken.append(other.rule.name)
            else:
                steady.append(other.rule)
        if len(steady) > _MOST_ASKED:
            return frozenset((*woken, *(rule.name for rule in steady))), []
        return frozenset(woken), steady

    def _may_count_laps(self, other: _Footprint, changed: Iterable[Cell]) -> bool:
        """Or see them in a way that matching their rows does not show."""
        relations = _relations(changed)
        is_confined = _relations(other.changed) <= relations and not (other.may_do_anything or other.focused)
        return not (is_confined and self._subject.sees_only_by_patterns(other.rule.conditions, relations))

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
