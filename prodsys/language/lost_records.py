"""Identical rows of data are one fact, which is an error where it would change a count or a sum."""

from __future__ import annotations

from collections.abc import Iterator

from prodsys.errors import Diagnostic, Position
from prodsys.language import nodes
from prodsys.language.analysis import simple_effects, within_branches
from prodsys.language.dataflow import is_computed, relations_behind
from prodsys.language.nodes import Conditions, Effects, Pattern
from prodsys.language.program import Program
from prodsys.language.transform import Tree, walk
from prodsys.language.values import written_fact

# For each aggregate that a second fact would change: whether it adds up values, or may just count distinct things.
_ADDS_UP = {"sum": True, "mean": True, "product": True, "certainty": True, "count": False, "join": False}


def lost_records(program: Program, others: Tree = ()) -> Iterator[Diagnostic]:
    """`others` are nodes that are not among the program's statements, such as a query's."""
    counted = _counted(program, others) if program.repeats else {}
    for name, repeat in program.repeats.items():
        row, first, again, number = repeat.row, repeat.first, repeat.again, repeat.number
        if use := counted.get((name, True)) or counted.get((name, False)):
            where = f"line {first.line}" if first.source == again.source else first.place
            message = f"{written_fact(name, row)} is at {where} too, so {use.place} would count it only once"
            if number > 1:
                message += f"; {number:,} rows repeat an earlier one"
            yield Diagnostic(message, again, "add a field that tells the rows apart, such as an id, or remove one")


def _counted(program: Program, others: Tree) -> dict[tuple[str, bool], Position]:
    """By relation and by whether it is added up: where it is counted, itself or in facts that are made from it."""
    counted: dict[tuple[str, bool], Position] = {}
    for node in walk((program.statements(), others)):
        if isinstance(node, nodes.Aggregate) and node.function in _ADDS_UP:
            counted |= {(each.relation, _ADDS_UP[node.function]): each.position for each in _matched(node.conditions)}
    sources: dict[str, list[Pattern]] = {}
    for derivation in (each for stratum in program.strata for each in stratum.derivations):
        sources.setdefault(derivation.relation, []).extend(_matched(derivation.conditions))
    makers = [(rule.conditions, rule.effects, False) for rule in program.rules]
    makers += [(operator.conditions, operator.effects, True) for operator in program.operators]
    makers += [((), (node,), False) for node in walk(others) if isinstance(node, nodes.ForEach)]
    for conditions, effects, is_operator in makers:
        # A plan may take a step again and again, so only the facts that it uses up are each counted once.
        removed = _removed(effects)
        for around, effect in simple_effects(effects):
            patterns = [each for each in _matched(conditions) if not is_operator or each.relation in removed]
            patterns += _matched(around)
            if isinstance(effect, nodes.Assert):
                sources.setdefault(effect.relation, []).extend(patterns)
            if total := _running_total(effect, conditions + around, removed, program):
                counted |= {(each.relation, True): each.position for each in patterns if each.relation != total}
    pending = list(counted)
    for relation, adds_up in pending:
        for source in sources.get(relation, ()):
            is_distinct_count = not adds_up and None in source.arguments
            if not is_distinct_count and (source.relation, adds_up) not in counted:
                counted[source.relation, adds_up] = counted[relation, adds_up]
                pending.append((source.relation, adds_up))
    return counted


def _matched(conditions: Conditions) -> Iterator[Pattern]:
    """Under `not`, `exists` and `forall`, a second fact would make no difference."""
    return (each for each in within_branches(conditions) if isinstance(each, Pattern))


def _removed(effects: Effects) -> set[str]:
    return {
        effect.pattern.relation if isinstance(effect, nodes.Retract) else effect.relation
        for _, effect in simple_effects(effects)
        if isinstance(effect, nodes.Retract | nodes.RetractFact | nodes.Modify)
    }


def _running_total(effect: nodes.Effect, conditions: Conditions, removed: set[str], program: Program) -> str | None:
    """The relation of the fact that an effect replaces, if it computes the new one from the old."""
    if not isinstance(effect, nodes.Modify | nodes.Assert) or effect.relation not in removed:
        return None
    for value in [value for _, value in effect.changes] if isinstance(effect, nodes.Modify) else effect.arguments:
        if is_computed(value, conditions, program) and effect.relation in relations_behind(value, conditions, program):
            return effect.relation
    return None
