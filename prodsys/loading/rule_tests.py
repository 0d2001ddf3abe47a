"""Reads `test` statements. They are read against the finished program, so nothing in one can change what it means."""

from __future__ import annotations

from functools import cache
from typing import NamedTuple

from prodsys.errors import Diagnostic, InputError, Position, Source
from prodsys.language.askables import refusals_in_effects
from prodsys.language.node_base import Node, Span, frozen
from prodsys.language.nodes import Conditions, Effects
from prodsys.language.program import Program
from prodsys.language.syntax.parser import parse_file
from prodsys.language.syntax.tree import ParseNode
from prodsys.limits import collector_paused
from prodsys.loading.fragments import read_sections

_MOST_ERRORS = 100


@frozen
class RuleTest(Node):
    name: str
    given: Effects
    expected: Conditions
    position: Position
    description: str = ""


class WrittenTest(NamedTuple):
    source: Source
    statement: ParseNode

    @property
    def name(self) -> str:
        return self.statement.children[0].text

    @property
    def position(self) -> Position:
        return Position(self.source, self.statement.offset)

    def read(self, program: Program) -> RuleTest:
        parts = {part.kind: part.children[0] for part in self.statement.children[1:]}
        given, expected = read_sections(program, self.source, parts.get("given"), parts["expect"])
        if program.askables and (
            refused := refusals_in_effects(given, program, "`given`", "give the facts themselves")
        ):
            raise InputError.of(refused)
        description = parts["description"].text if "description" in parts else ""
        span = Span(self.source, self.statement.offset, self.statement.end)
        return RuleTest(self.name, given, expected, self.position, description, span=span)


def written_tests(program: Program) -> list[WrittenTest]:
    @cache
    def statements(source: Source) -> dict[int, ParseNode]:
        return {each.offset: each for each in parse_file(source).statements}

    with collector_paused():
        return [WrittenTest(at.source, statements(at.source)[at.offset]) for at in program.tests]


def checked_tests(program: Program, written: list[WrittenTest]) -> tuple[list[RuleTest], list[Diagnostic]]:
    """Those that could be read, and the errors."""
    tests, errors, names = [], list[Diagnostic](), dict[str, Position]()
    with collector_paused():
        for each in written:
            position = Position(each.source, each.statement.children[0].offset)
            if (first := names.setdefault(each.name, position)) is not position:
                message = f"{each.name} is already the name of the test at {first}"
                errors.append(Diagnostic(message, position, "rename one of them, or remove one"))
            try:
                tests.append(each.read(program))
            except InputError as error:
                errors += error.diagnostics
            if len(errors) >= _MOST_ERRORS:
                errors.append(Diagnostic("the later tests are not checked", severity="note"))
                break
    return tests, errors


def read_tests(program: Program, written: list[WrittenTest] | None = None) -> list[RuleTest]:
    """Raises an `InputError` that has every fault."""
    tests, errors = checked_tests(program, written_tests(program) if written is None else written)
    if errors:
        raise InputError.of(errors)
    return tests
