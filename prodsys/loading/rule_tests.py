"""Reads `test` statements. They are read against the finished program, so nothing in one can change what it means."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import chain, islice
from typing import NamedTuple

from prodsys.errors import Diagnostic, InputError, Position, Source
from prodsys.language.askables import refusals_in_effects
from prodsys.language.node_base import Node, Span, frozen
from prodsys.language.nodes import Conditions, Effects, Literal, Not
from prodsys.language.program import Program
from prodsys.language.syntax.hints import MOST_SUGGESTIONS
from prodsys.language.syntax.parser import parse_file
from prodsys.language.syntax.tree import ParseNode
from prodsys.language.transform import Tree, walk
from prodsys.limits import collector_paused
from prodsys.loading.fragments import read_sections
from prodsys.text import suggest

_MOST_ERRORS = 100
_MOST_COMPARED = 5_000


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


def misspelt_values(program: Program, tests: Sequence[RuleTest]) -> Iterator[Diagnostic]:
    """Warns of a bare name under `not` that nothing has and that resembles another, as such a test cannot fail."""
    doubtful: dict[str, Span] = {}
    for negation in (node for test in tests for node in walk(test.expected) if isinstance(node, Not)):
        for node in walk(negation):
            if isinstance(node, Literal) and node.span and node.span.text == node.value:
                doubtful.setdefault(node.value, node.span)
    if not doubtful:
        return
    texts: Tree = program.statements(), tuple(node for _, node in program.definitions), tuple(t.given for t in tests)
    written = (node.value for node in walk(texts) if isinstance(node, Literal))
    stored = (value for _, row in program.facts for value in row)
    values = chain(written, program.constants.values(), *program.types.values(), stored)
    known = {value: None for value in values if isinstance(value, str)}
    for name in islice((name for name in doubtful if name not in known), MOST_SUGGESTIONS):
        if hint := suggest(name, islice(known, _MOST_COMPARED)):
            position = Position(doubtful[name].source, doubtful[name].start)
            yield Diagnostic(f"nothing produces the value {name}", position, hint, "warning")
