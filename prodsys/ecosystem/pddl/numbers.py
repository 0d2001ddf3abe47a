"""Takes a program's numbers out of its facts, for an export that has them as functions."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from prodsys.grounding.normal_form import normalised
from prodsys.grounding.numeric.families import Layout, family_of
from prodsys.grounding.numeric.state_variables import state_variables
from prodsys.instance import Instance
from prodsys.language import nodes
from prodsys.language.node_base import Node
from prodsys.language.program import Compiled, ConditionStatement, FrozenDict, Program
from prodsys.language.transform import rewrite
from prodsys.language.values import Row, Value

if TYPE_CHECKING:
    from prodsys.ecosystem.pddl.units import Units

_Item = TypeVar("_Item")


class Numbers(NamedTuple):
    """What is left of a fact says only that its numbers exist. `values` has their first ones, by family and key."""

    instance: Instance
    values: Mapping[tuple[str, Row], Value]
    families: Mapping[str, tuple[str, int]]  # each with a name to wish for, and the size of its key
    keys: Mapping[str, tuple[int, ...]]  # by relation, the key's columns among those that are left
    units: Units | None  # if the program has decimals


def separated(instance: Instance, with_decimals: bool = True) -> Numbers | None:
    """None if the program has no number that changes."""
    program = normalised(instance.program, instance.database())
    if objective := program.objective:  # it reads the last state, as a goal does
        at, value = objective.position, objective.value
        test = nodes.Test(
            nodes.Aggregate("the", value, objective.conditions, ()) if objective.conditions else value, at
        )
        program = program.replace(goals=(*program.goals, ConditionStatement((test,), at)), objective=None)
    found = state_variables(program, instance.facts, with_decimals)
    if found is None:
        return None
    layouts = found.layouts
    program = _projected(found.program, layouts)
    if objective:
        (last,) = program.goals[-1].conditions
        assert isinstance(last, nodes.Test)
        objective = objective.replace(value=last.expression, conditions=())
        program = program.replace(goals=program.goals[:-1], objective=objective)
    facts = [(name, _kept(row, layouts.get(name))) for name, row in found.facts]
    families = {}
    for name, layout in layouts.items():
        for column in layout.numbers:
            field = instance.program.relations[name].fields[column].name
            is_whole_fact = len(layout.key) + 1 == len(instance.program.relations[name].fields)
            families[family_of(name, column)] = name if is_whole_fact else f"{name} {field}", len(layout.key)
    keys = {
        name: tuple(column - sum(number < column for number in layout.numbers) for column in layout.key)
        for name, layout in layouts.items()
    }
    units = None
    if program.has_decimals and not program.from_pddl:
        from prodsys.ecosystem.pddl.units import Units

        whole = found.program.replace(goals=found.program.goals[: len(program.goals)])
        units = Units(instance._replace(program=whole, facts=found.facts), found.values, program)
    return Numbers(instance._replace(program=program, facts=facts), found.values, families, keys, units)


def _kept(items: tuple[_Item, ...], layout: Layout | None) -> tuple[_Item, ...]:
    return tuple(item for column, item in enumerate(items) if column not in layout.numbers) if layout else items


def _projected(program: Program, layouts: Mapping[str, Layout]) -> Program:
    """Without the columns that the numbers were in."""

    def moved(relation: str, column: int) -> int:
        return column - sum(number < column for number in layouts[relation].numbers)

    def change(node: Node) -> Node:
        match node:
            case nodes.Pattern(relation) | nodes.Assert(relation) if relation in layouts:
                return node.replace(arguments=_kept(node.arguments, layouts[relation]))
            case nodes.Coercion(value, relation, column) if relation in layouts:
                return value if column in layouts[relation].numbers else node.replace(column=moved(relation, column))
            case nodes.FieldOf(_, relation, int(column)) if relation in layouts:
                return node.replace(column=moved(relation, column))
            case nodes.Modify(_, relation, changes) if relation in layouts:
                return node.replace(changes=tuple((moved(relation, column), value) for column, value in changes))
        return node

    relations = {
        name: each.replace(fields=_kept(each.fields, layouts.get(name))) for name, each in program.relations.items()
    }
    return program.replace(
        relations=FrozenDict(relations),
        operators=rewrite(program.operators, change),
        strata=rewrite(program.strata, change),
        goals=rewrite(program.goals, change),
        compiled=Compiled(),
    )
