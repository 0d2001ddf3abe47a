"""Stratification: orders derived relations so that each is complete before anything negates it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from functools import cache

from prodsys.errors import Diagnostic, Position
from prodsys.graphs import components, is_cycle
from prodsys.language import nodes
from prodsys.language.analysis import called, calls, reads
from prodsys.language.program import Derivation, Function, Stratum
from prodsys.language.transform import Tree, children, walk

_AGGREGATE = frozenset({nodes.Aggregate})
_HINT = "recursion may pass only through plain patterns, `or`, `exists` and aggregates"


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
        names = frozenset(component)
        recursive = is_cycle(component, inputs)
        for derivation in members if recursive else ():
            for part, position in [
                *_inner_parts(derivation.conditions, pddl),
                (derivation.arguments, derivation.position),
            ]:
                if not names.isdisjoint(read_by(part)) and (refusal := _refusal(part, names, functions)):
                    way, looped = refusal
                    via = "" if looped == derivation.relation else f", by way of {looped}"
                    message = f"{derivation.relation} depends on itself through {way}{via}"
                    diagnostics.append(Diagnostic(message, position, _HINT))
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


def _inner_parts(conditions: nodes.Conditions, pddl: bool) -> Iterator[tuple[Tree, Position]]:
    """The parts that could stop holding when facts are added."""
    for condition in conditions:
        match condition:
            case nodes.Or(branches):
                for branch in branches:
                    yield from _inner_parts(branch, pddl)
            case nodes.Exists(inner):
                yield from _inner_parts(inner, pddl)
            case nodes.Forall(left, right, outer, position) if pddl:
                yield nodes.Not(left, outer, position), position
                yield from _inner_parts(right, pddl)
            case nodes.Pattern(arguments=arguments):
                yield arguments, condition.position
            case _:
                yield condition, condition.position


def _refusal(root: Tree, relations: frozenset[str], functions: Mapping[str, Function]) -> tuple[str, str] | None:
    """The first way in which it reads one of the relations that recursion may not take, and which that is."""
    pending: list[tuple[Tree, bool]] = [(root, False)]  # each with whether it belongs to an aggregate
    entered: set[tuple[str, bool]] = set()
    while pending:
        part, is_inside = pending.pop()
        match part:
            case nodes.Not() | nodes.Forall() | nodes.Unary("not"):
                for name in reads(part, functions):
                    if name in relations:
                        return "`forall`" if isinstance(part, nodes.Forall) else "`not`", name
                continue
            case nodes.Pattern(relation) if relation in relations and not is_inside:
                return "an expression or a function", relation
            case nodes.Call(name, _, False) if name in functions and (name, is_inside) not in entered:
                entered.add((name, is_inside))
                pending.append((functions[name].body, is_inside))
            case nodes.Aggregate():
                is_inside = True
            case nodes.Conditional(_, chosen, otherwise):  # its test may ask whether `min` has any match
                is_inside = is_inside or _aggregates((chosen, otherwise), relations, functions)
        pending += [(child, is_inside) for child in reversed(children(part))]
    return None
