"""Delta probes: which matches a changed row may affect through a nested condition.

That is a `not`, `exists`, `forall`, `or`, aggregate or function.
"""

from __future__ import annotations

from collections.abc import Container, Iterator, Mapping

from prodsys.language import nodes
from prodsys.language.analysis import binds, reads, variables
from prodsys.language.nodes import Condition, Conditions, Expression, Pattern, Variable
from prodsys.language.program import Function
from prodsys.language.transform import Tree, children
from prodsys.matching.compiler.scopes import with_plain_arguments
from prodsys.tuples import NamedTuple

_PLAIN = (Variable, nodes.Literal, nodes.Constant, type(None))


class Probe(NamedTuple):
    """A changed row that matches `seed`, joined along `path`, gives values to `keys`. It can affect only the
    matches whose variables `visible` have those values.

    `sign` is 1 if adding the row can only help a match, -1 if it can only harm, and 0 if it can do either.
    A `plain` use lies only under `or`, `exists` and the right side of `forall`.

    A `witness` is a part of the statement around the use that has no variables. A `finer` probe tells more variables,
    as its path ends with one of the statement's own patterns and the comparisons that tie the row to that.
    """

    seed: Pattern
    path: Conditions
    keys: tuple[str, ...]
    visible: tuple[str, ...]
    sign: int
    plain: bool
    witness: Expression | None = None
    finer: Probe | None = None


class _Place(NamedTuple):
    outer: Container[str] | None  # what the outermost scope around it shares; None outside all
    around: tuple[Pattern, ...]  # the patterns beside it, and beside the scopes around it
    sign: int
    plain: bool
    witness: Expression | None = None

    def within(self, outer: tuple[str, ...], factor: int) -> _Place:
        shared = outer if self.outer is None else self.outer
        return _Place(shared, self.around, self.sign * factor, self.plain and factor > 0, self.witness)

    def witnessed(self, node: Condition | Expression) -> _Place:
        if self.outer is not None or self.witness or variables(node):
            return self
        is_value = isinstance(node, nodes.Aggregate | nodes.Exists | nodes.Call)
        return self._replace(witness=node if is_value else nodes.Exists((node,), (), node.position))  # type: ignore

    def beside(self, conditions: Conditions) -> _Place:
        if self.outer is None:
            return self
        return self._replace(
            around=(*self.around, *(seed_of(c, binds([c])) for c in conditions if isinstance(c, Pattern)))
        )


def probes_of(conditions: Conditions, values: Tree, functions: Mapping[str, Function]) -> list[Probe]:
    """The probes of a statement's conditions and values. Its own top-level patterns need none."""
    finder, top = _ProbeFinder(functions, conditions), _Place(None, (), 1, True)
    return list(dict.fromkeys((*finder.in_conditions(conditions, top), *finder.in_values(values, top))))


class _ProbeFinder:
    def __init__(self, functions: Mapping[str, Function], own: Conditions) -> None:
        self._own = [condition for condition in own if isinstance(condition, Pattern)]
        self._functions = functions
        self._in_functions: dict[str, list[Probe]] = {}

    def in_conditions(self, conditions: Conditions, place: _Place) -> Iterator[Probe]:
        beside = place.beside(conditions)
        for condition in conditions:
            place = beside if isinstance(condition, Pattern) else beside.witnessed(condition)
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
                        probe = _probe(condition, place, place.outer)
                        yield probe._replace(finer=self._finer(probe, condition, conditions, place.outer))
                    yield from self.in_values(condition, place)

    def in_values(self, node: Tree, place: _Place) -> Iterator[Probe]:
        if isinstance(node, nodes.Aggregate | nodes.Exists):
            inner = place.witnessed(node).within(node.outer, 0)
            yield from self.in_conditions(node.conditions, inner)
            if isinstance(node, nodes.Aggregate):
                yield from self.in_values(node.element, inner.beside(node.conditions))
                yield from self.in_values(node.separator, place)
        else:
            if isinstance(node, nodes.Call) and not node.builtin:
                yield from self._in_call(node, place.witnessed(node))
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
            path = probe.path if keys else ()
            for each in call.arguments:  # a key is looked up among the caller's values, so a decimal needs their form
                if isinstance(each, Variable) and each.name in keys and isinstance(each.form, nodes.DecimalForm):
                    key = Variable(keys[each.name], nodes.NumberForm.COMPUTED)
                    keys[each.name] = f"{key.name} as {each.name}"
                    path += (nodes.Bind(each.replace(name=keys[each.name]), key, probe.seed.position),)
            yield Probe(probe.seed, path, tuple(keys.values()), tuple(keys), probe.sign, probe.plain, place.witness)

    def _finer(self, probe: Probe, pattern: Pattern, beside: Conditions, outer: Container[str]) -> Probe | None:
        if not any(map(_is_comparison, beside)) and all(type(term) in _PLAIN for term in pattern.arguments):
            return None
        *computed, seed = with_plain_arguments((pattern.replace(alias=None),))
        known = variables((seed, probe.path)).keys()
        links = [each for each in (*computed, *beside) if _is_comparison(each) and not reads(each, self._functions)]
        for own in self._own:
            offered = {name for name in binds([own]) if name in outer} - known
            if own.alias:
                offered.discard(own.alias.name)
            ties = tuple(
                link
                for link in links
                if (names := variables(link).keys()) & known and names & offered and names <= known | offered
            )
            # Past one bound lie too many matches, and a quantifier changes for few of them.
            if ties and (probe.sign == 0 or sum(map(_bounds_in, ties)) > 1):
                visible = (*probe.visible, *(name for name in variables(ties) if name in offered))
                path = (*probe.path, seed_of(own, visible), *ties)
                assert isinstance(seed, Pattern)
                return probe._replace(seed=seed, path=path, keys=visible, visible=visible)
        return None


def _is_comparison(condition: Condition) -> bool:
    return _bounds_in(condition) > 0


def _bounds_in(condition: Condition) -> int:
    match condition:
        case nodes.Test(nodes.OperatorChain(("<" | "<=",), (nodes.Call("abs", _, True), _))):
            return 2
        case nodes.Test(nodes.OperatorChain(signs)) if signs[0] in nodes.COMPARISONS:
            return sum({"!=": 0, "==": 2}.get(sign, 1) for sign in signs)
        case nodes.Bind(variable) if variable.form is not nodes.NumberForm.DEFINITION:
            return 2
        case nodes.Member(_, nodes.Range()):
            return 2
    return 0


def seed_of(pattern: Pattern, visible: Container[str]) -> Pattern:
    """A pattern that takes from a row the values of those of the pattern's variables that are `visible`."""

    def kept(term: Expression | None) -> bool:
        return isinstance(term, nodes.Literal | nodes.Constant) or (isinstance(term, Variable) and term.name in visible)

    arguments = tuple(argument if kept(argument) else None for argument in pattern.arguments)
    return pattern.replace(arguments=arguments, alias=pattern.alias if kept(pattern.alias) else None)


def _probe(pattern: Pattern, place: _Place, outer: Container[str]) -> Probe:
    """Follows a shortest path of patterns to a shared variable, and no other pattern.

    If a row on that path has gone too, its own probe finds the match, by a shorter path.
    """
    seed = seed_of(pattern, binds([pattern]))
    paths: list[tuple[Pattern, ...]] = [(seed,)]
    unused = [other for other in place.around if other != seed]
    for path in paths:
        if visible := tuple(name for name in variables(path) if name in outer):
            return Probe(seed, path[1:], visible, visible, place.sign, place.plain, place.witness)
        linked = [other for other in unused if not variables(other).keys().isdisjoint(variables(path[-1]))]
        unused = [other for other in unused if other not in linked]
        paths += ((*path, other) for other in linked)
    return Probe(seed, (), (), (), place.sign, place.plain, place.witness)
