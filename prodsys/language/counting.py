"""Which relations a program counts or adds up, so that two identical records must not pass for one."""

from __future__ import annotations

from collections.abc import Iterator

from prodsys.errors import Position
from prodsys.language import nodes
from prodsys.language.analysis import simple_effects, variables, walk
from prodsys.language.forms import within_branches
from prodsys.language.program import Program, Rule

_COUNTING = frozenset({"count", "sum", "mean", "product", "join"})


def counted_relations(program: Program, others: object = ()) -> dict[str, Position]:
    """Each with a place where it is counted: itself, or facts that are made from its own. `others` are nodes too."""
    counted: dict[str, Position] = {}
    sources: dict[str, list[str]] = {}
    statements = (
        (program.strata, program.rules, program.operators, program.goals, program.constraints, program.utilities),
        (program.heuristic, program.objective, program.evaluation, program.unsettled, program.board),
        (*program.functions.values(), *program.decisions.values(), others),
    )
    for node in walk(statements):
        if isinstance(node, nodes.Aggregate) and node.function in _COUNTING:
            counted |= {pattern.relation: pattern.position for pattern in _matched(node.conditions)}
    makers = [(d.relation, d.conditions) for stratum in program.strata for d in stratum.derivations]
    for conditions, effects in [(rule.conditions, rule.effects) for rule in program.rules] + [((), _effects(others))]:
        makers += [
            (e.relation, conditions + around) for around, e in simple_effects(effects) if type(e) is nodes.Assert
        ]
    for relation, conditions in makers:
        sources.setdefault(relation, []).extend(pattern.relation for pattern in _matched(conditions))
    for rule in program.rules:
        counted |= {pattern.relation: pattern.position for pattern in _accumulated(rule)}
    pending = list(counted)
    for relation in pending:
        for source in sources.get(relation, ()):
            if source not in counted:
                counted[source] = counted[relation]
                pending.append(source)
    return counted


def _effects(others: object) -> nodes.Effects:
    return tuple(node for node in walk(others) if isinstance(node, nodes.ForEach))


def _matched(conditions: nodes.Conditions) -> Iterator[nodes.Pattern]:
    """Under `not`, `exists` and `forall`, a second fact would make no difference."""
    return (each for condition in conditions for each in within_branches(condition) if isinstance(each, nodes.Pattern))


def _accumulated(rule: Rule) -> Iterator[nodes.Pattern]:
    """The patterns for whose every match the rule adds to a running total, which is another of its facts."""
    effects = [effect for _, effect in simple_effects(rule.effects)]
    retracted = {e.pattern.relation for e in effects if isinstance(e, nodes.Retract)}
    retracted |= {e.relation for e in effects if isinstance(e, nodes.RetractFact)}
    patterns = list(_matched(rule.conditions))
    computed = {c.variable.name: c.value for c in rule.conditions if isinstance(c, nodes.Bind)}
    for effect in effects:
        if isinstance(effect, nodes.Modify):
            totals = [pattern for pattern in patterns if pattern.alias == effect.fact]
            values = tuple(value for _, value in effect.changes)
        elif isinstance(effect, nodes.Assert) and effect.relation in retracted:
            totals, values = [pattern for pattern in patterns if pattern.relation == effect.relation], effect.arguments
        else:
            continue
        values += tuple(computed[name] for name in variables(values) if name in computed)
        sums = tuple(node for node in walk(values) if type(node) is nodes.Chain and node.operators[0] in "+-*")
        if not variables(tuple(totals)).keys().isdisjoint(variables(sums)):
            yield from (pattern for pattern in patterns if pattern.relation != effect.relation)
