"""The `constraint`, `minimize` and `maximize` statements that bear on a plan: those with no decision variable."""

from __future__ import annotations

from prodsys.errors import Position
from prodsys.language import nodes
from prodsys.language.analysis import called, variables
from prodsys.language.node_base import Node
from prodsys.language.nodes import Condition
from prodsys.language.program import ConditionStatement, Program, ValueStatement
from prodsys.language.transform import walk


def invariants_of(program: Program) -> list[ConditionStatement]:
    return [each for each in program.constraints if not _has_decisions(each, program)]


def objective_of(program: Program) -> ValueStatement | None:
    return None if program.objective is None or _has_decisions(program.objective, program) else program.objective


def parts_of(invariant: ConditionStatement) -> list[Condition]:
    """Conditions without variables, which all hold just where the invariant does."""
    conditions = invariant.conditions
    first = next((place for place, each in enumerate(conditions) if variables(each)), len(conditions))
    linked = [nodes.Exists(conditions[first:], (), conditions[first].position)] if conditions[first:] else []
    return [*conditions[:first], *linked]


def line_of(position: Position) -> str:
    return f"{position.file}:{position.line}"


def _has_decisions(statement: Node, program: Program) -> bool:
    if not program.decisions:
        return False
    bodies = tuple(function.body for function in called(statement, program.functions))
    return any(isinstance(node, nodes.Decision) for node in walk((statement, bodies)))
