"""What a variable's indexes are called, and whether it is a board."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from prodsys.constraints.results import Solution
from prodsys.language import nodes
from prodsys.language.program import Program
from prodsys.language.transform import Tree, walk
from prodsys.language.values import Value, text_of


class Shape(NamedTuple):
    """An index that has no name has "". A board has one index, whose set is also the variable's range.

    `values` is the type that it ranges over, if it does.
    """

    indexes: tuple[str, ...]
    is_board: bool = False
    values: str = ""


def shapes_of(solution: Solution) -> dict[str, Shape]:
    """Of the variables that have any index at all."""
    labels, setting = solution.labels, solution.labels.setting
    if setting is None:
        return {name: Shape(("",) * len(next(iter(own.values())))) for name, own in labels.items() if own}
    program, model = setting.instance.program, setting.model
    used: dict[tuple[str, int], str] = {}
    for statement in (*program.constraints, program.objective, *program.functions.values()):
        names = nouns(statement, program)
        for node in walk(statement):
            for at, index in enumerate(node.indexes) if isinstance(node, nodes.Decision) else ():
                if isinstance(node, nodes.Decision) and isinstance(index, nodes.Variable) and index.name in names:
                    used.setdefault((node.name, at), names[index.name])
    found, first = {}, 0
    for name, own in labels.items():
        if own:
            sets, slots = program.decisions[name].indexes, model.slots[first : first + len(own)]
            indexes = (
                each.name if isinstance(each, nodes.TypeSet) else used.get((name, at), "")
                for at, each in enumerate(sets)
            )
            values = slots[0].decoded.values() if slots[0].decoded else model.domains[first]
            is_board = len(sets) == 1 and len(values) == len(slots) and {*values} == {slot.indexes[0] for slot in slots}
            noun = domain.name if isinstance(domain := program.decisions[name].domain, nodes.TypeSet) else ""
            found[name], first = Shape(tuple(indexes), is_board, noun), first + len(own)
    return found


def nouns(statement: Tree, program: Program) -> dict[str, str]:
    """What each ?variable stands for: the type or the field that it ranges over, or else its name, if a word."""
    parts, found = list(walk(statement)), dict[str, str]()
    for node in parts:
        match node:
            case nodes.Member(nodes.Variable(name), nodes.TypeSet(noun)):
                found.setdefault(name, noun)
            case nodes.Pattern(relation, arguments) if program.relations[relation].declared:
                for field, argument in zip(program.relations[relation].fields, arguments, strict=True):
                    if isinstance(argument, nodes.Variable):
                        found.setdefault(argument.name, relation if field.name in ("id", "name") else field.name)
    words = (node.name for node in parts if isinstance(node, nodes.Variable) and len(node.name) > 3)
    return {name: name[1:] for name in words} | found


def described(values: Mapping[str, Value] | list[tuple[str, Value]]) -> str:
    """A name speaks for itself, and a number needs its noun: `chair, step 2`."""
    pairs = values.items() if isinstance(values, Mapping) else values
    return ", ".join(value if isinstance(value, str) else f"{noun} {text_of(value)}".strip() for noun, value in pairs)
