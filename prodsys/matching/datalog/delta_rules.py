"""Delta rules: the joins that maintain one stratum, compiled when first needed.

Their order of conditions does not depend on the data, so neither does the order in which facts are derived.
"""

from __future__ import annotations

from collections.abc import Container, Iterator
from functools import cached_property
from itertools import count
from typing import NamedTuple

from prodsys.language import nodes
from prodsys.language.analysis import variables
from prodsys.language.nodes import Condition, Conditions, Expression, Pattern, Variable
from prodsys.language.program import Derivation, Program, Stratum
from prodsys.matching.codegen.builder import Code, Module
from prodsys.matching.datalog.divergence import DivergenceCheck
from prodsys.matching.datalog.joins import joined
from prodsys.matching.datalog.semi_naive import seeded
from prodsys.matching.datalog.views import origin_of
from prodsys.matching.delta_probes import probes_of
from prodsys.matching.forms import converted_variables
from prodsys.matching.queries import named, query_code


class Trigger(NamedTuple):
    """From changed rows, by way of `keys` if there are any, to the `heads` of derivations that they bear on."""

    relation: str
    sign: int  # as a probe's
    keys: Code | None
    heads: Code


class StratumRules:
    def __init__(self, program: Program, stratum: Stratum) -> None:
        self._program = program
        self.stratum = stratum
        self.divergence = DivergenceCheck(stratum)
        self._triggers: dict[tuple[str, bool], list[Trigger]] = {}
        self._checks: dict[str, list[tuple[tuple[int, ...], Code]]] = {}

    @cached_property
    def whole(self) -> list[tuple[str, Code]]:
        """The joins to start from while the stratum is empty. One that needs its facts would only add an index."""
        return [
            (derivation.relation, self._heads(derivation, (), derivation.conditions))
            for derivation in self.stratum.derivations
            if not any(isinstance(c, Pattern) and c.relation in self.stratum.relations for c in derivation.conditions)
        ]

    @cached_property
    def whole_with_guards(self) -> list[tuple[str, Code]]:
        relations = self.stratum.relations
        return [(d.relation, self._heads(d, (), guarded(d.conditions, relations))) for d in self.stratum.derivations]

    def triggers(self, relation: str, with_guards: bool) -> list[Trigger]:
        """With guards, a derivation may use only those facts of the stratum that its guard functions allow."""
        key = relation, with_guards and self.stratum.recursive
        if key not in self._triggers:
            found = [trigger for d in self.stratum.derivations for trigger in self._triggers_of(d, *key)]
            self._triggers.setdefault(key, found)  # of two threads, the first wins
        return self._triggers[key]

    def checks(self, relation: str) -> list[tuple[tuple[int, ...], Code]]:
        """For each derivation: some columns, and guarded code for the heads that have given values there."""
        if relation not in self._checks:
            found = []
            for derivation in (d for d in self.stratum.derivations if d.relation == relation):
                given = head_variables(derivation.arguments)
                conditions = guarded(derivation.conditions, self.stratum.relations)
                found.append((tuple(given), self._heads(derivation, tuple(given.values()), conditions)))
            self._checks.setdefault(relation, found)
        return self._checks[relation]

    def _triggers_of(self, derivation: Derivation, relation: str, with_guards: bool) -> Iterator[Trigger]:
        conditions = guarded(derivation.conditions, self.stratum.relations if with_guards else ())
        for seed, rest in seeded(conditions, relation):
            heads = _plain_join(self._program, seed, rest, derivation.arguments)
            yield Trigger(derivation.relation, 1, None, heads or self._heads(derivation, seed, rest))
        for probe in probes_of(derivation.conditions, derivation.arguments, self._program.functions):
            if probe.seed.relation == relation and not probe.plain:
                keys = query_code(self._program, origin_of(derivation), probe.seed, probe.path, named(probe.keys))
                yield Trigger(
                    derivation.relation, probe.sign, keys, self._heads(derivation, named(probe.visible), conditions)
                )

    def _heads(self, derivation: Derivation, given: Pattern | tuple[Variable, ...], conditions: Conditions) -> Code:
        return query_code(self._program, origin_of(derivation), given, conditions, derivation.arguments)


def _plain_join(program: Program, seed: Pattern, rest: Conditions, head: tuple[Expression, ...]) -> Code | None:
    """Code that calls the compiled join, if two patterns and the head have only variables."""
    if len(rest) != 1 or not isinstance(other := rest[0], Pattern):
        return None
    if converted_variables(program, seed) or converted_variables(program, other):
        return None
    left, right = _columns(seed), _columns(other)
    if left is None or right is None or not (keys := [name for name in right if name in left]):
        return None
    places = {name: len(seed.arguments) + column for name, column in right.items()} | left
    picks = tuple(places[term.name] for term in head if isinstance(term, Variable))
    if len(picks) < len(head) or len(keys) == len(right):  # a pattern that binds nothing is a test, which is quicker
        return None
    module = Module()
    index = module.index(other.relation, tuple(right[name] for name in keys))
    body = module.body(["rows"])
    join, *columns = map(module.constant, (joined, tuple(left[name] for name in keys), picks))
    body.write(f"return {join}({index}, {', '.join(columns)}, meter, rows)")
    return module.finish(body.name)


def _columns(pattern: Pattern) -> dict[str, int] | None:
    """Where each variable stands, if the pattern has only `_` and different variables."""
    columns = {term.name: column for column, term in enumerate(pattern.arguments) if isinstance(term, Variable)}
    is_plain = not pattern.alias and len(columns) + pattern.arguments.count(None) == len(pattern.arguments)
    return columns if is_plain else None


def head_variables(arguments: tuple[Expression, ...]) -> dict[int, Variable]:
    """The columns that hold a variable's value as it is. A field may have converted one that others use."""
    found = {}
    for column, argument in enumerate(arguments):
        if isinstance(argument, Variable):
            found[column] = argument
        elif isinstance(argument, nodes.Coercion) and isinstance(argument.value, Variable):
            if argument.value.name not in variables(arguments[:column] + arguments[column + 1 :]):
                found[column] = argument.value
    return found


def guard_name(relation: str) -> str:
    return f"may use {relation}"


def guarded(conditions: Conditions, relations: Container[str], numbers: Iterator[int] | None = None) -> Conditions:
    """The conditions, with each positive use of the relations tested by that relation's guard function."""
    numbers = numbers or count()
    result: list[Condition] = []
    for condition in conditions:
        match condition:
            case Pattern(relation, _, position, alias) if relation in relations:
                fact = alias or Variable(f"premise{next(numbers)}")
                result.append(condition.replace(alias=fact))
                result.append(nodes.Test(nodes.Call(guard_name(relation), (fact,), False), position))
            case nodes.Exists(inner):
                result.append(condition.replace(conditions=guarded(inner, relations, numbers)))
            case nodes.Forall(_, right):
                result.append(condition.replace(consequences=guarded(right, relations, numbers)))
            case nodes.Or(branches):
                result.append(condition.replace(branches=tuple(guarded(b, relations, numbers) for b in branches)))
            case _:
                result.append(condition)
    return tuple(result)
