"""Chooses the fields of a program that are kept as numbers."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from prodsys.grounding.numeric.dependencies import Write, computed_columns, key_of, writes_by_relation
from prodsys.grounding.numeric.extraction import Column, Extraction, Misfit
from prodsys.grounding.numeric.families import PLACEHOLDER, Layout, family_of
from prodsys.grounding.numeric.numbers import is_exact
from prodsys.language.decimals import Decimal
from prodsys.language.program import Program
from prodsys.language.values import Fact, Row, Value
from prodsys.tuples import NamedTuple


class StateVariables(NamedTuple):
    """A program and its facts with the numbers taken out, and the first value of each, by its family and key."""

    program: Program
    facts: list[Fact]
    values: dict[tuple[str, Row], Value]
    layouts: dict[str, Layout]
    has_look_ups: bool  # a number is an argument of some other pattern, as a coordinate is

    @property
    def has_decimals(self) -> bool:
        relations = self.program.relations
        return any(relations[name].fields[n].is_decimal for name, each in self.layouts.items() for n in each.numbers)


def state_variables(program: Program, facts: Sequence[Fact], with_decimals: bool = True) -> StateVariables | None:
    """The fields that steps compute, and those that they copy such values to. None if no field can be a number."""
    writes = writes_by_relation(program)
    chosen = {(name, column) for name, each in writes.items() for column in _computed_columns(program, name, each)}
    if not chosen:
        return None
    rows: dict[str, list[Row]] = {name: [] for name in writes}
    for name, row in facts:
        if name in rows:
            rows[name].append(row)
    keys: dict[str, tuple[int, ...] | None] = {}
    refused: set[Column] = set()

    def may_be_number(name: str, column: int) -> bool:
        if name not in keys:
            keys[name] = key_of(len(program.relations[name].fields), writes.get(name, ()), rows.get(name, ()))
        key = keys[name]
        is_determined = key is not None and column not in key and (name, column) not in refused
        field = program.relations[name].fields[column]
        if not is_determined or (field.is_decimal and (field.has_members or not with_decimals)):
            return False
        return all(is_exact(row[column]) or (field.is_decimal and type(row[column]) is Decimal) for row in rows[name])

    while chosen := {column for column in chosen if may_be_number(*column)}:
        layouts = {
            name: Layout(keys[name] or (), tuple(sorted(column for other, column in chosen if other == name)))
            for name, _ in sorted(chosen)
        }
        extraction = Extraction(program, layouts)
        try:
            rewritten = extraction.program()
        except Misfit as misfit:
            if misfit.target and misfit.target not in chosen and may_be_number(*misfit.target):
                chosen.add(misfit.target)
            else:
                refused |= misfit.sources & chosen or chosen
            continue
        return StateVariables(rewritten, *_separated(facts, layouts), layouts, extraction.has_look_ups)
    return None


def _computed_columns(program: Program, relation: str, writes: list[Write]) -> Iterable[int]:
    if program.from_pddl:
        fields = program.relations[relation].fields
        return [len(fields) - 1] if fields and fields[-1].type == "float" else []
    return computed_columns(writes)


def _separated(facts: Sequence[Fact], layouts: dict[str, Layout]) -> tuple[list[Fact], dict[tuple[str, Row], Value]]:
    left, values = [], {}
    for name, row in facts:
        if layout := layouts.get(name):
            key = tuple([row[column] for column in layout.key])
            for column in layout.numbers:
                values[family_of(name, column), key] = row[column]
            row = tuple([PLACEHOLDER if column in layout.numbers else value for column, value in enumerate(row)])
        left.append((name, row))
    return left, values
