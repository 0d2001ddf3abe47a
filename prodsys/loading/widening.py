"""Widening: a finished program as it would be if its text gave decimals to some more fields without a type."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator

from prodsys.database.types import field_checker
from prodsys.errors import Position
from prodsys.language import nodes
from prodsys.language.forms import with_forms
from prodsys.language.node_base import Node
from prodsys.language.program import Compiled, FrozenDict, Program, Relation
from prodsys.language.transform import rewrite
from prodsys.language.typecheck.decimal_flow import DecimalFlow
from prodsys.language.values import Fact

# The fields of a `Program` that hold statements with forms.
_BY_NAME = ("relations", "functions", "decisions")
_OTHERS = """
    strata rules askables operators capacities goals heuristic constraints objective utilities evaluation unsettled
    board methods tasks
"""


def can_widen(program: Program, name: str, column: int) -> bool:
    fields = program.relations[name].fields if name in program.relations else ()
    return column < len(fields) and fields[column].type == "any" and not fields[column].is_decimal


def widened(program: Program, fields: Collection[tuple[str, int]]) -> Program:
    """Each is a relation and a column. Constants and types keep the values that they have."""
    known = {} if program.compiled is None else program.compiled  # so engines share what they compile for it
    key = f"widened {sorted(fields)}"
    if key not in known:
        known[key] = _widened(program, fields)
    found: Program = known[key]
    return found


def widened_for_tasks(program: Program) -> Program:
    """For a program whose tasks were replaced: as it would be if its text had them."""
    flow = DecimalFlow(program.replace(has_decimals=True))
    flow.functions(program.functions)
    flow.visit(program.tasks, {})
    if not flow.reaches_a_task():
        return program
    flow.follow(program.statements(), {})
    fields = [
        (name, column)
        for name, relation in flow.relations().items()
        for column, field in enumerate(relation.fields)
        if field.is_decimal and can_widen(program, name, column)
    ]
    return widened(program, fields) if fields else program


def converted(facts: Iterable[Fact], program: Program, narrow: Program) -> Iterator[Fact]:
    """The facts of `narrow`, as the widened program holds them."""
    checks = {
        name: [field_checker(program.relations[name], column, program.types) for column in range(width)]
        for name, width in _changed(program, narrow).items()
    }
    for name, row in facts:
        if name in checks:
            row = tuple([check(value) for check, value in zip(checks[name], row, strict=True)])
        yield name, row


def _changed(program: Program, narrow: Program) -> dict[str, int]:
    """The relations that were widened, each with its number of fields."""
    return {
        name: len(relation.fields)
        for name, relation in program.relations.items()
        if [each.is_decimal for each in relation.fields] != [each.is_decimal for each in narrow.relations[name].fields]
    }


def with_decimals(relation: Relation, column: int) -> Relation:
    fields = list(relation.fields)
    fields[column] = fields[column].replace(is_decimal=True, is_widened=True)
    return relation.replace(fields=tuple(fields))


def unformed(node: Node, program: Program) -> Node:
    """For `rewrite`: without what was put around a value to give it its form."""
    if type(node) is nodes.Call and node.function == nodes.FORMED:
        return node.arguments[0]
    if type(node) is nodes.Coercion and not program.relations[node.relation].declared:
        return node.value
    return node


def _widened(narrow: Program, fields: Collection[tuple[str, int]]) -> Program:
    def plain(node: Node) -> Node:
        return unformed(node, narrow)

    parts = {name: rewrite(getattr(narrow, name), plain) for name in _OTHERS.split()}
    parts |= {name: {key: rewrite(each, plain) for key, each in getattr(narrow, name).items()} for name in _BY_NAME}
    for name, column in fields:
        parts["relations"][name] = with_decimals(parts["relations"][name], column)
    program = narrow.replace(**parts, has_decimals=True, compiled=Compiled())
    flow = DecimalFlow(program)
    flow.functions(program.functions)
    flow.follow(program.statements(), {})
    program = program.replace(relations=flow.relations())
    program = with_forms(program, flow.forms(program))
    return _with_facts_converted(program.replace(relations=FrozenDict(program.relations)), narrow)


def _with_facts_converted(program: Program, narrow: Program) -> Program:
    if _changed(program, narrow).keys().isdisjoint(name for name, _ in program.facts):
        return program
    placed: dict[Fact, Position | None] = {}
    positions = iter(program.fact_positions)
    for fact in converted(program.facts, program, narrow):
        placed.setdefault(fact, next(positions, None))
    return program.replace(facts=tuple(placed), fact_positions=tuple(filter(None, placed.values())))
