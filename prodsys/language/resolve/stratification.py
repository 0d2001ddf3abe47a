"""Stratification: orders derived relations so that each is complete before anything negates or aggregates it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from functools import cache

from prodsys.errors import Diagnostic, Position
from prodsys.graphs import components, is_cycle
from prodsys.language import nodes
from prodsys.language.analysis import called, calls, reads
from prodsys.language.program import Derivation, Function, Stratum
from prodsys.language.transform import Tree, walk

_AGGREGATE = frozenset({nodes.Aggregate})


def stratify(
    derivations: Sequence[Derivation],
    functions: Mapping[str, Function],
    diagnostics: list[Diagnostic],
    pddl: bool = False,
) -> tuple[Stratum, ...]:
    """The strata, each after those it reads. PDDL also allows recursion through the right side of `forall`."""
    by_relation: dict[str, list[Derivation]] = {}
    for derivation in derivations:
        by_relation.setdefault(derivation.relation, []).append(derivation)

    @cache
    def read_by_function(name: str) -> dict[str, None]:
        return reads(functions[name].body, functions) if name in functions else {}

    def read_by(root: Tree) -> dict[str, None]:
        """As `reads`, but a function that many statements call is gone through once."""
        found = reads(root, {})
        for name in calls(root) if functions else ():
            found |= read_by_function(name)
        return found

    inputs = {name: read_by(tuple(found)) for name, found in by_relation.items()}
    strata = []
    for component in components(inputs):
        members = tuple(derivation for name in component for derivation in by_relation[name])
        names = set(component)
        recursive = is_cycle(component, inputs)
        for derivation in members if recursive else ():
            uses = [*_unsafe_uses(derivation.conditions, pddl), (derivation.arguments, "its head", derivation.position)]
            for part, way, position in uses:
                if looped := [name for name in read_by(part) if name in names]:
                    via = "" if looped[0] == derivation.relation else f", by way of {looped[0]}"
                    message = f"{derivation.relation} depends on itself through {way}{via}"
                    hint = "recursion may pass only through plain patterns, `or` and `exists`"
                    diagnostics.append(Diagnostic(message, position, hint))
        read = frozenset(name for member in component for name in inputs[member])
        strata.append(Stratum(tuple(component), members, read, recursive))
    return tuple(strata)


def is_aggregated(stratum: Stratum, functions: Mapping[str, Function]) -> bool:
    """Whether its recursion passes through an aggregate, so that more facts may give it fewer."""
    return stratum.recursive and _aggregates(stratum.derivations, frozenset(stratum.relations), functions)


def _aggregates(part: Tree, relations: frozenset[str], functions: Mapping[str, Function]) -> bool:
    """Whether an aggregate in it, or in a function that it calls, reads one of the relations."""
    bodies = tuple(function.body for function in called(part, functions)) if functions else ()
    found = tuple(node for node in walk((part, bodies), _AGGREGATE) if isinstance(node, nodes.Aggregate))
    return bool(found) and not relations.isdisjoint(reads(found, functions))


def _unsafe_uses(conditions: nodes.Conditions, pddl: bool) -> Iterator[tuple[Tree, str, Position]]:
    """The parts that could stop holding when facts are added."""
    for condition in conditions:
        match condition:
            case nodes.Or(branches):
                for branch in branches:
                    yield from _unsafe_uses(branch, pddl)
            case nodes.Exists(inner):
                yield from _unsafe_uses(inner, pddl)
            case nodes.Forall(left, right) if pddl:
                yield left, "`not`", condition.position
                yield from _unsafe_uses(right, pddl)
            case nodes.Not() | nodes.Forall():
                yield condition, "`not`" if isinstance(condition, nodes.Not) else "`forall`", condition.position
            case nodes.Pattern(arguments=arguments):
                yield arguments, "an aggregate or a function", condition.position
            case _:
                yield condition, "an aggregate or a function", condition.position
