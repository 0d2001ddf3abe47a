"""Chance detection: whether a program's game has chance nodes, which settles whether a repetition is a draw."""

from __future__ import annotations

from collections.abc import Iterator

from prodsys.games.protocol import CHANCE
from prodsys.instance import Instance
from prodsys.language import nodes
from prodsys.language.analysis import simple_effects
from prodsys.language.program import Program
from prodsys.language.transform import walk

Field = tuple[str, int]  # a relation and a column


def has_chance(start: Instance) -> bool:
    return _is_mentioned(start) and _may_reach_turn(start)


def _is_mentioned(start: Instance) -> bool:
    program = start.program
    statements = program.operators, program.strata, tuple(program.functions.values())
    written_values = (node.value for node in walk(statements) if type(node) is nodes.Literal)
    types = (program.types[node.name] for node in walk(statements) if type(node) is nodes.TypeSet)
    rows = (*(row for _, row in start.facts), *types, program.constants.values(), written_values)
    return any(CHANCE in row for row in rows)


def _may_reach_turn(start: Instance) -> bool:
    """Follows the values of `turn` back from field to field. One that is calculated may be anything."""
    fields: list[Field] = [("turn", 0)]
    holding = {(name, column) for name, row in start.facts for column, value in enumerate(row) if value == CHANCE}
    for field in fields:
        if field in holding:
            return True
        for term, conditions in _writers(start.program, field):
            if isinstance(term, nodes.Literal) and term.value != CHANCE:
                continue
            source = _bound_at(term, conditions)
            if source is None:
                return True
            if source not in fields:
                fields.append(source)
    return False


def _writers(program: Program, field: Field) -> Iterator[tuple[nodes.Expression, nodes.Conditions]]:
    """Each expression that gives the field a value during play, with the conditions that bind its variables."""
    relation, column = field
    for stratum in program.strata:
        for derivation in stratum.derivations:
            if derivation.relation == relation:
                yield derivation.arguments[column], derivation.conditions
    for operator in program.operators:
        for conditions, effect in simple_effects(operator.effects):
            if isinstance(effect, nodes.Assert | nodes.Modify) and effect.relation == relation:
                terms = dict(effect.changes if isinstance(effect, nodes.Modify) else enumerate(effect.arguments))
                if column in terms:
                    yield terms[column], operator.conditions + conditions


def _bound_at(term: nodes.Expression, conditions: nodes.Conditions) -> Field | None:
    for condition in conditions if isinstance(term, nodes.Variable) else ():
        if isinstance(condition, nodes.Pattern):
            for column, argument in enumerate(condition.arguments):
                if isinstance(argument, nodes.Variable) and argument == term:
                    return condition.relation, column
    return None
