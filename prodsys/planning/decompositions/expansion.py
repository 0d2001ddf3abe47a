"""The subtasks that a method gives in a state, match by match."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple, TypeAlias

from prodsys.language.analysis import variables, within_branches
from prodsys.language.fluents import basic_fluents
from prodsys.language.nodes import Conditions, Expression, Pattern
from prodsys.language.program import ForEachSubtask, Method, Subtasks
from prodsys.language.tasks import owner
from prodsys.language.values import Row, Value
from prodsys.matching.context import Origin, Query, named
from prodsys.matching.queries import Matcher
from prodsys.planning.decompositions.tree import Task

Expansion: TypeAlias = list["Task | Matches"]


class Matches(NamedTuple):
    """Of a `forall` over facts that steps change or that are derived. A state does not say how old those are."""

    each: list[Expansion]


class Expander:
    def __init__(self, matcher: Matcher) -> None:
        self._matcher = matcher
        self._ageless = {*basic_fluents(matcher.program), *matcher.program.derived()}
        self._queries: dict[int, tuple[list[str], Query]] = {}  # by node: the variables that it takes or gives

    def expansions(self, method: Method, arguments: Row) -> Iterator[Expansion]:
        origin = Origin(owner(method), method.position)
        for values in self._matches(origin, method, method.arguments, arguments):
            yield self._expanded(origin, method.subtasks, values)

    def _matches(
        self, origin: Origin, node: Method | ForEachSubtask, terms: Sequence[Expression], given: Row
    ) -> Iterator[dict[str, Value]]:
        if id(node) not in self._queries:
            names = list(variables(node.subtasks))
            query = self._matcher.query(origin, terms, node.conditions, named(names), in_order=True)
            self._queries[id(node)] = names, query
        names, query = self._queries[id(node)]
        return (dict(zip(names, row, strict=True)) for row in query((given,)))

    def _expanded(self, origin: Origin, subtasks: Subtasks, values: Mapping[str, Value]) -> Expansion:
        found: Expansion = []
        for node in subtasks:
            if isinstance(node, ForEachSubtask):
                matches = self._matches(origin, node, named(node.outer), tuple(values[name] for name in node.outer))
                parts = [self._expanded(origin, node.subtasks, each) for each in matches]
                if self._has_order(node.conditions):
                    found += (item for part in parts for item in part)
                else:
                    found.append(Matches(parts))
                continue
            if id(node) not in self._queries:
                names = list(variables(node.arguments))
                self._queries[id(node)] = names, self._matcher.query(origin, named(names), (), node.arguments)
            names, query = self._queries[id(node)]
            found.append((node.name, next(query((tuple([values[name] for name in names]),)))))
        return found

    def _has_order(self, conditions: Conditions) -> bool:
        return self._ageless.isdisjoint(each.relation for each in within_branches(conditions) if type(each) is Pattern)


def flattened(expansion: Expansion) -> list[Task]:
    found: list[Task] = []
    for item in expansion:
        found += [task for part in item.each for task in flattened(part)] if isinstance(item, Matches) else [item]
    return found


def first_difference(expansion: Expansion, given: Sequence[Task]) -> int | None:
    """The first place at which the given tasks are not those of the expansion; None if they are."""
    wanted = flattened(expansion)
    if wanted == given or (len(wanted) == len(given) and _fits(expansion, given, 0)):
        return None
    return next((at for at, pair in enumerate(zip(wanted, given, strict=False)) if pair[0] != pair[1]), len(wanted))


def _fits(expansion: Expansion, given: Sequence[Task], at: int) -> bool:
    """Whether the tasks from a place on begin with the expansion. There are enough of them."""
    for item in expansion:
        if not (_fits_in_some_order(item.each, given, at) if isinstance(item, Matches) else item == given[at]):
            return False
        at += len(flattened([item]))
    return True


def _fits_in_some_order(parts: list[Expansion], given: Sequence[Task], at: int) -> bool:
    """Depth first. Equal parts are tried once, and a part only where one of its own tasks stands."""
    kinds: dict[str, list[Expansion]] = {}
    for part in parts:
        kinds.setdefault(repr(part), []).append(part)
    distinct = [(alike[0], flattened(alike[0])) for alike in kinds.values()]
    left = [len(alike) for alike in kinds.values()]
    having: dict[Task, list[int]] = {}
    for kind, (part, tasks) in enumerate(distinct):
        for task in dict.fromkeys(tasks if tasks and isinstance(part[0], Matches) else tasks[:1]):
            having.setdefault(task, []).append(kind)
    end = at + sum(len(tasks) * number for (_, tasks), number in zip(distinct, left, strict=True))
    taken: list[tuple[int, Iterator[int]]] = []
    options = iter(having.get(given[at], ()) if at < end else ())
    while at < end:
        found = next((kind for kind in options if left[kind] and _fits(distinct[kind][0], given, at)), None)
        if found is not None:
            taken.append((found, options))
            left[found] -= 1
            at += len(distinct[found][1])
            options = iter(having.get(given[at], ()) if at < end else ())
        elif taken:
            found, options = taken.pop()
            left[found] += 1
            at -= len(distinct[found][1])
        else:
            return False
    return True
