"""Chooses which mismatches of types are errors, and words them. It is imported only if there is one."""

from __future__ import annotations

import re
from collections import Counter, deque
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property

from prodsys.errors import Diagnostic, Position
from prodsys.language import nodes
from prodsys.language.analysis import variables
from prodsys.language.printing import Printer
from prodsys.language.program import Program
from prodsys.language.syntax.hints import suggest_early
from prodsys.language.typecheck.inference import Findings, Mismatch, Origin, Side
from prodsys.language.typecheck.types import STRING, Part, Signatures, Type, kinds, type_of
from prodsys.language.values import Value, constructed_types, is_name, quoted, text_of, written

_MEMBERS_SHOWN = 8
_LONGEST_TEXT = 60
_NUMERAL = r"[-+]?\d[\w.+-]*"
_CONVERSIONS = {
    **{("string", entry.kind): name for name, entry in constructed_types().items()},
    ("string", "number"): "int",
    ("bool", "number"): "int",
    ("datetime", "date"): "date",
}


def respelling(value: Value, wanted: Type) -> str:
    """How to write a literal so that it has the wanted type; empty if it has no such form."""
    given, others, text = kinds(type_of(value)), kinds(wanted), text_of(value)
    if given == {"string"}:
        for entry in constructed_types().values():
            with suppress(ValueError):
                if entry.kind in others - {"number"} and text_of(entry.parse(text)).startswith(text[:10]):
                    return f"{entry.name}({quoted(text)})"
        if "number" in others and re.fullmatch(r"-?\d+(\.\d+)?", text):
            return text
        if ("bool" in others and text.lower() in ("true", "false")) or ("none" in others and text.lower() == "none"):
            return text.lower()
    elif given == {"number"} and "bool" in others and value in (0, 1):
        return "true" if value else "false"
    elif given == {"bool"} and "number" in others:
        return "1" if text == "true" else "0"
    return ""


class MismatchReport:
    def __init__(self, program: Program, signatures: Signatures) -> None:
        self._program = program
        self._signatures = signatures
        self._printer = Printer(program.replace(constants={name: name for name in signatures.constants}))
        self._found: list[Diagnostic] = []

    def diagnostics(self, statements: Findings, bodies: list[Findings] | None) -> list[Diagnostic]:
        """`bodies` has the findings of each function for any arguments; it is None if not every call is known."""
        always = {site: mismatch for body in bodies or () for site, mismatch in body.mismatches.items()}
        for mismatch in (*statements.mismatches.values(), *always.values()):
            self._add(mismatch, mismatch.position)
        calls = _calls([statements])
        counts = Counter(call.function for call in calls)
        failures = Counter(site for call in calls for site in call.mismatches)
        reported = set()
        for call, position in (_calls(bodies or []) | calls).items():
            for site, mismatch in call.mismatches.items():
                at_every_call = bodies is not None and call in calls and failures[site] == counts[call.function]
                if site not in always and (site, position) not in reported:
                    if not self._is_generic(call, mismatch, at_every_call):
                        reported.add((site, position))
                        self._add(mismatch, position, f"in this call of {call.function} ({_line(mismatch.position)}), ")
        order = {path: place for place, path in enumerate(self._program.files)}
        return sorted(
            dict.fromkeys(self._found),
            key=lambda found: (order.get(found.position.file, -1), found.position.offset) if found.position else (0, 0),
        )

    def _is_generic(self, call: Findings, mismatch: Mismatch, at_every_call: bool) -> bool:
        """Whether the function seems written for arguments of several types, so that a test may well fail."""
        left, right = mismatch.left, mismatch.right
        if {"none"} in (kinds(left.type), kinds(right.type)):
            return True
        if mismatch.is_alternative and not at_every_call:
            return True
        if kinds(left.type) & kinds(right.type) and not mismatch.is_ordering:  # it may be written for a larger type
            literals = [side.subject.value for side in (left, right) if isinstance(side.subject, nodes.Literal)]
            return not literals or any(map(self._is_some_member, literals))
        if not mismatch.is_alternative:
            return False
        compared = variables((left.subject, right.subject))
        tested = [value for name in compared for value in call.switches.get(name, ())]
        if any(value is None or (isinstance(value, str) and is_name(value)) for value in tested):
            return True
        return len({kind for value in tested for kind in kinds(type_of(value))}) > 1

    def _is_some_member(self, value: Value) -> bool:
        return not isinstance(value, str) or value in self._listed

    @cached_property
    def _listed(self) -> set[Value]:
        return {value for type_ in self._signatures.types.values() for part in type_ for value in part.values or ()}

    @cached_property
    def _derived_at(self) -> dict[str, Position]:
        return {each.relation: each.position for stratum in self._program.strata for each in stratum.derivations[::-1]}

    def _add(self, mismatch: Mismatch, position: Position, context: str = "") -> None:
        left, right = mismatch.left, mismatch.right
        verdict = "they have no order" if mismatch.is_ordering else "they can never be equal"
        if isinstance(left.subject, nodes.Literal) and not isinstance(right.subject, nodes.Literal):
            left, right = right, left
        is_about_members = bool(kinds(left.type) & kinds(right.type)) and not mismatch.is_ordering
        first, second = (self._described(side, is_about_members) for side in (left, right))
        if is_about_members:
            match right:
                case Side(nodes.Literal(value)):
                    second = f"{_cut(written(value))} is not a member"
                case Side(None, _, nodes.Member(collection=nodes.TypeSet(name))):
                    second = f"type {name} has none of its values"
        message = f"{context}{first}, and {second}, so {verdict}"
        hint = next(self._hints(left, right), "compare values of one type, or change a field's type")
        self._found.append(Diagnostic(message, position, hint))

    def _described(self, side: Side, shows_values: bool) -> str:
        literals = sorted(written(value) for part in side.type if part.is_literal for value in part.values or ())
        named = _cut(" or ".join(literals)) if shows_values and literals else type_words(side.type)
        if side.subject is not None:
            origin = f" (from {self._origin(side.origin)})" if side.origin else ""
            constant = "the constant " if isinstance(side.subject, nodes.Constant) else ""
            if side.subject == nodes.Literal(None):
                return "the other side is none"
            return f"{constant}{self._text(side.subject)} is {named}{origin}"
        if isinstance(side.origin, nodes.Member):
            collection = side.origin.collection
            name = collection.name if isinstance(collection, nodes.TypeSet) else "the list or range"
            parts = frozenset(Part(part.kind, part.kind) for part in side.type)
            return f"each member of {name} is {type_words(parts) if name in _names(side.type) else named}"
        if isinstance(side.origin, str):
            return f"{side.origin} give {named}"
        return f"{self._origin(side.origin)} is {named}"

    def _origin(self, origin: Origin) -> str:
        if isinstance(origin, str):
            return origin
        if isinstance(origin, nodes.Bind | nodes.Member):
            return f"`{_cut(self._printer.condition(origin))}`"
        name, column = origin
        field = self._program.relations[name].fields[column]
        text = f"field {field.name or column + 1} of {name}"
        is_inferred = field.type == "any" and name in self._derived_at
        return f"{text} as derived at {_line(self._derived_at[name])}" if is_inferred else text

    def _text(self, node: nodes.Expression) -> str:
        return _cut(self._printer.expression(node))

    def _hints(self, left: Side, right: Side) -> Iterator[str]:
        """The best comes first."""
        pairs = (right, left), (left, right)
        for one, other in pairs:
            if isinstance(one.subject, nodes.Literal) and (spelling := respelling(one.subject.value, other.type)):
                yield f"write {spelling}"
        for one, other in pairs:
            if kinds(one.type) == {"none"}:
                yield "a field takes none only if its default is none"
            for part in sorted(other.type, key=lambda part: (part.name, part.kind)):
                if part.values is not None and not part.is_literal and part.kind in kinds(one.type):
                    listing = f"{part.name} has: {_listing(other.type, part.name)}"
                    if isinstance(one.subject, nodes.Literal) and part.kind == "string":
                        yield suggest_early(self._found, one.subject.value, sorted(part.values), listing)
                    elif not any(each.values and not each.is_literal for each in one.type) or one is left:
                        yield listing
        for one, other in pairs:
            if isinstance(one.subject, nodes.Literal) and kinds(one.type) == {"number"} and other.type >= STRING:
                digits = one.subject.span.text if one.subject.span else ""  # as written: 007 is not "7"
                yield f"write {quoted(digits if re.fullmatch(_NUMERAL, digits) else text_of(one.subject.value))}"
        for one, other in pairs:
            for (given, wanted), function in _CONVERSIONS.items():
                if given in kinds(one.type) and wanted in kinds(other.type):
                    if isinstance(one.subject, nodes.Literal):
                        made = constructed_types().get(function)
                        yield f'write a {function} as {function}("{made.example}")' if made else "give a number"
                    elif one.subject is not None:
                        conversion = next((n for n in ("decimal", "float") if n in _names(other.type)), function)
                        yield f"convert it with {conversion}({self._text(one.subject)}), or give both one type"
                    elif given == "string" and not isinstance(other.subject, nodes.Literal | None):
                        yield f"convert it with str({self._text(other.subject)}), or give both one type"


def _calls(roots: list[Findings]) -> dict[Findings, Position]:
    """Each call that the roots lead to, with the place in a root where it starts."""
    found: dict[Findings, Position] = {}
    pending = deque(entry for root in roots for entry in root.calls.items())
    while pending:
        call, position = pending.popleft()
        if call not in found:
            found[call] = position
            pending += ((callee, position) for callee in call.calls)
    return found


def _names(type_: Type) -> set[str]:
    return {part.name for part in type_}


def type_words(type_: Type) -> str:
    """`an int or none`, `of type colour`."""
    words = set()
    for part in type_:
        if part.values is not None and not part.is_literal:
            words.add(f"of type {part.name}")
        else:
            words.add("none" if part.kind == "none" else f"{'an' if part.name == 'int' else 'a'} {part.name}")
    return " or ".join(sorted(words))


def _listing(type_: Type, name: str) -> str:
    parts = sorted((part for part in type_ if part.name == name), key=lambda part: part.kind)
    members = [f"{span.start}..{span.stop - 1}" for part in parts for span in part.ranges]
    members += (written(value) for part in parts for value in sorted(part.values or ())[: _MEMBERS_SHOWN + 1])
    return ", ".join(members[:_MEMBERS_SHOWN]) + (", ..." if len(members) > _MEMBERS_SHOWN else "")


def _line(position: Position) -> str:
    return f"{position.file}:{position.line}"


def _cut(text: str) -> str:
    return text if len(text) <= _LONGEST_TEXT else f"{text[: _LONGEST_TEXT - 3]}..."
