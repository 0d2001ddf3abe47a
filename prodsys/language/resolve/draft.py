"""A program whose names are resolved, but whose constants, types and initial facts are not yet evaluated."""

from __future__ import annotations

from prodsys.errors import Diagnostic, Position
from prodsys.language.node_base import Node, frozen
from prodsys.language.nodes import Aggregate, Coercion, Effect, Expression, ValueSet
from prodsys.language.program import Program


@frozen
class ConstantDefinition(Node):
    value: Expression
    position: Position


@frozen
class TypePart(Node):
    """Members that one item of a `type` statement adds. An aggregate stands for `expr for conditions`."""

    members: ValueSet | Aggregate
    position: Position


@frozen
class Load(Node):
    relation: str
    path: str
    position: Position | None
    sheet: str = ""  # of a workbook; by default the first


class Draft:
    """What the resolver makes of a program's text, with the diagnostics so far."""

    def __init__(self) -> None:
        self.program = Program()
        self.constants: dict[str, ConstantDefinition] = {}
        self.types: dict[str, list[TypePart]] = {}
        self.open_types: set[str] = set()  # those that a statement declares with no members, for another to fill
        self.initial: list[Effect | Load] = []
        self.tests: list[Node] = []  # as `loading.rule_tests` reads them; the program has only their positions
        self.diagnostics: list[Diagnostic] = []
        self.static_errors: list[Diagnostic] = []  # those of the diagnostics that are typos or errors of type
        # Literals and constants that stand in declared fields, to check once the types are known.
        self.typed_values: list[tuple[Coercion, Position]] = []
        # Bare strings that conditions test, and the strings that something else could put in a fact.
        self.tested_strings: dict[str, Position] = {}
        self.produced_strings: set[str] = set()
        self.has_decimals = self.has_times = False
        self.written_floats: set[float] = set()
        self.poisoned: set[str] = set()  # names in statements that did not parse, of which no more is reported

    @property
    def failed(self) -> bool:
        return any(found.severity == "error" for found in self.diagnostics)
