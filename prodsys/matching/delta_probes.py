"""Delta probes: which matches a changed row may affect through a nested condition.

That is a `not`, `exists`, `forall`, `or`, aggregate or function.
"""

from __future__ import annotations

from collections.abc import Container, Iterator, Mapping
from typing import NamedTuple

from prodsys.language import nodes
from prodsys.language.analysis import binds, variables
from prodsys.language.nodes import Conditions, Pattern, Variable
from prodsys.language.program import Function
from prodsys.language.transform import Tree, children
from prodsys.matching.datalog.semi_naive import seed_of


class Probe(NamedTuple):
    """A changed row that matches `seed`, joined along `path`, gives values to `keys`. It can affect only the
    matches whose variables `visible` have those values.

    `sign` is 1 if adding the row can only help a match, -1 if it can only harm, and 0 if it can do either.
    A `plain` use lies only under `or`, `exists` and the right side of `forall`.
    """

    seed: Pattern
    path: Conditions
    keys: tuple[str, ...]
    visible: tuple[str, ...]
    sign: int
    plain: bool


class _Place(NamedTuple):
    outer: Container[str] | None  # what the outermost scope around it shares; None outside all
    around: tuple[Pattern, ...]  # the patterns beside it, and beside the scopes around it
    sign: int
    plain: bool

    def within(self, outer: tuple[str, ...], factor: int) -> _Place:
        return _Place(
            outer if self.outer is None else self.outer, self.around, self.sign * factor, self.plain and factor > 0
        )

    def beside(self, conditions: Conditions) -> _Place:
        if self.outer is None:
            return self
        return self._replace(
            around=(*self.around, *(seed_of(c, binds([c])) for c in conditions if isinstance(c, Pattern)))
        )


def probes_of(conditions: Conditions, values: Tree, functions: Mapping[str, Function]) -> list[Probe]:
    """The probes of a statement's conditions and values. Its own top-level patterns need none."""
    finder, top = _ProbeFinder(functions), _Place(None, (), 1, True)
    return list(dict.fromkeys((*finder.in_conditions(conditions, top), *finder.in_values(values, top))))


class _ProbeFinder:
    def __init__(self, functions: Mapping[str, Function]) -> None:
        self._functions = functions
        self._in_functions: dict[str, list[Probe]] = {}

    def in_conditions(self, conditions: Conditions, place: _Place) -> Iterator[Probe]:
        place = place.beside(conditions)
        for condition in conditions:
            match condition:
                case nodes.Not(inner, outer):
                    yield from self.in_conditions(inner, place.within(outer, -1))
                case nodes.Exists(inner, outer):
                    yield from self.in_conditions(inner, place.within(outer, 1))
                case nodes.Forall(left, right, outer):
                    yield from self.in_conditions(left, place.within(outer, -1))
                    yield from self.in_conditions(right, place.within(outer, 1).beside(left))
                case nodes.Or(branches, outer):
                    for branch in branches:
                        yield from self.in_conditions(branch, place.within(outer, 1))
                case _:
                    if isinstance(condition, Pattern) and place.outer is not None:
                        yield _probe(condition, place, place.outer)
                    yield from self.in_values(condition, place)

    def in_values(self, node: Tree, place: _Place) -> Iterator[Probe]:
        if isinstance(node, nodes.Aggregate | nodes.Exists):
            inner = place.within(node.outer, 0)
            yield from self.in_conditions(node.conditions, inner)
            if isinstance(node, nodes.Aggregate):
                yield from self.in_values(node.element, inner.beside(node.conditions))
                yield from self.in_values(node.separator, place)
        else:
            if isinstance(node, nodes.Call) and not node.builtin:
                yield from self._in_call(node, place)
            for part in children(node):
                yield from self.in_values(part, place)

    def _in_call(self, call: nodes.Call, place: _Place) -> Iterator[Probe]:
        function = self._functions[call.function]
        if function.name not in self._in_functions:
            found = self.in_values(function.body, _Place(function.parameters, (), 0, False))
            self._in_functions[function.name] = list(dict.fromkeys(found))
        passed = {
            parameter: argument.name
            for parameter, argument in zip(function.parameters, call.arguments, strict=True)
            if isinstance(argument, Variable) and (place.outer is None or argument.name in place.outer)
        }
        for probe in self._in_functions[function.name]:
            keys = {passed[name]: key for key, name in zip(probe.keys, probe.visible, strict=True) if name in passed}
            yield probe._replace(path=probe.path if keys else (), keys=tuple(keys.values()), visible=tuple(keys))


def _probe(pattern: Pattern, place: _Place, outer: Container[str]) -> Probe:
    """Follows a shortest path of patterns to a shared variable, and no other pattern.

    If a row on that path has gone too, its own probe finds the match, by a shorter path.
    """
    seed = seed_of(pattern, binds([pattern]))
    paths: list[tuple[Pattern, ...]] = [(seed,)]
    unused = [other for other in place.around if other != seed]
    for path in paths:
        if visible := tuple(name for name in variables(path) if name in outer):
            return Probe(seed, path[1:], visible, visible, place.sign, place.plain)
        linked = [other for other in unused if not variables(other).keys().isdisjoint(variables(path[-1]))]
        unused = [other for other in unused if other not in linked]
        paths += ((*path, other) for other in linked)
    return Probe(seed, (), (), (), place.sign, place.plain)
