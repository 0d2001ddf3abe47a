"""Lookups: the rows beyond its match that the explanation of a firing may read.

The firing's values are passed down through functions and `derive` statements, as magic sets pass a query's.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, NamedTuple

from prodsys.language import nodes
from prodsys.language.analysis import reads, simple_effects
from prodsys.language.askables import is_guard
from prodsys.language.program import Derivation, Program, Rule
from prodsys.language.transform import Tree, children

if TYPE_CHECKING:
    from prodsys.rules.cycle.compiled_rule import CompiledRule

Source = int | nodes.Literal  # of a value: a register of the match, or a constant
_MOST_KEYS = 20  # for one relation or function; any others are read whole


class Lookup(NamedTuple):
    """Each row that has the key's values in its columns. For a function, those are places among its parameters."""

    name: str
    key: tuple[tuple[int, Source], ...]
    is_call: bool = False


def hidden_parts(rule: Rule, program: Program) -> tuple[Tree, ...]:
    """The parts that an explanation evaluates again, as a firing's match does not say what they found."""
    parts: list[Tree] = [
        each
        for each in rule.conditions
        if not (isinstance(each, nodes.Not) or is_guard(each))
        and reads(each.arguments if isinstance(each, nodes.Pattern) else each, program.functions)
    ]
    for scope, effect in simple_effects(rule.effects):
        if isinstance(effect, nodes.Ask) or (
            isinstance(effect, nodes.Assert | nodes.Modify) and (scope or reads(effect, program.functions))
        ):
            parts.append((*scope, effect))
    return tuple(parts)


class LookupFinder:
    def __init__(self, program: Program) -> None:
        self._program = program
        self._strata = program.derived()
        self._derivations: dict[str, list[Derivation]] = {}
        for stratum in program.strata:
            for derivation in stratum.derivations:
                self._derivations.setdefault(derivation.relation, []).append(derivation)

    def of(self, compiled: CompiledRule) -> list[Lookup] | None:
        """They are all of relations that are not derived. None if a firing's match is its whole explanation."""
        parts = hidden_parts(compiled.rule, self._program)
        known = {name: compiled.registers[name][0] for name in compiled.names if compiled.registers[name][1] < 0}
        pending = [lookup for part in parts for lookup in self._within(part, known)]
        for pattern, block in zip(compiled.patterns, compiled.blocks, strict=True):
            if pattern.relation in self._strata:
                columns = range(len(pattern.arguments))
                pending.append(Lookup(pattern.relation, tuple((column, block + 2 + column) for column in columns)))
        if not (parts or pending):
            return None
        seen: dict[Lookup, dict[Lookup, None]] = {}  # by what they come to without their keys
        while pending:
            lookup = pending.pop()
            whole = lookup._replace(key=())
            keyed = seen.setdefault(whole, {})
            if lookup not in keyed and whole not in keyed:
                lookup = lookup if len(keyed) < _MOST_KEYS else whole
                keyed[lookup] = None
                pending += self._behind(lookup)
        return [
            lookup
            for whole, keyed in seen.items()
            if not whole.is_call and whole.name not in self._strata
            for lookup in ([whole] if whole in keyed else keyed)
        ]

    def _behind(self, lookup: Lookup) -> Iterator[Lookup]:
        if lookup.is_call:
            function = self._program.functions[lookup.name]
            yield from self._within(function.body, {function.parameters[at]: source for at, source in lookup.key})
            return
        if lookup.name in self._strata and lookup.name not in self._derivations:  # the engine computes it
            yield from (Lookup(name, ()) for name in sorted(self._strata[lookup.name].reads))
        for derivation in self._derivations.get(lookup.name, ()):
            heads = ((_bare(derivation.arguments[column]), source) for column, source in lookup.key)
            known = {term.name: source for term, source in heads if isinstance(term, nodes.Variable)}
            yield from self._within((*derivation.conditions, *derivation.arguments), known)

    def _within(self, tree: Tree, known: Mapping[str, Source]) -> Iterator[Lookup]:
        if isinstance(tree, nodes.Pattern):
            yield Lookup(tree.relation, tuple(self._key(tree.arguments, known)))
        elif isinstance(tree, nodes.Call) and not tree.builtin and tree.function in self._program.functions:
            yield Lookup(tree.function, tuple(self._key(tree.arguments, known)), True)
        elif isinstance(tree, nodes.Not | nodes.Exists | nodes.Forall | nodes.Or | nodes.Aggregate):
            known = {name: known[name] for name in tree.outer if name in known}
        for part in children(tree):
            yield from self._within(part, known)

    def _key(
        self, terms: tuple[nodes.Expression | None, ...], known: Mapping[str, Source]
    ) -> Iterator[tuple[int, Source]]:
        for column, term in enumerate(map(_bare, terms)):
            if isinstance(term, nodes.Variable) and term.name in known:
                yield column, known[term.name]
            elif isinstance(term, nodes.Constant):
                yield column, nodes.Literal(self._program.constants[term.name])
            elif isinstance(term, nodes.Literal):
                yield column, term


def _bare(term: nodes.Expression | None) -> nodes.Expression | None:
    return term.value if isinstance(term, nodes.Coercion) else term
