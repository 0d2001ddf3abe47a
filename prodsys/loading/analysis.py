"""Static analysis of pddl-lite: includes, name resolution and every check that needs only the program's text."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from typing import TYPE_CHECKING

from prodsys.database.types import date_value, field_checker, plain_value
from prodsys.errors import Diagnostic, InputError, Position, Source
from prodsys.files import identity, read_source
from prodsys.language.decimals import Decimal
from prodsys.language.forms import assign_forms
from prodsys.language.nodes import Assert, Coercion, Constant, ListOf, Literal, as_decimal
from prodsys.language.resolve.draft import Draft, Load, TypePart
from prodsys.language.resolve.statements import resolve
from prodsys.language.resolve.typos import misspelt_variables
from prodsys.language.syntax.hints import MOST_SUGGESTIONS
from prodsys.language.syntax.parser import ParsedFile, parse_file
from prodsys.language.syntax.tree import ParseNode
from prodsys.language.times import DateTime
from prodsys.language.typecheck.checks import check_types
from prodsys.language.values import Date, Value, WrongType, value_type_of
from prodsys.limits import collector_paused
from prodsys.text import suggest

if TYPE_CHECKING:
    from prodsys.language.typecheck.decimal_forms import DecimalForms

MAX_INCLUDE_DEPTH = 100


def analyse(
    sources: Sequence[Source],
    constants: Mapping[str, Value] | None = None,
    data: Sequence[tuple[str, str]] = (),
    is_generated: bool = False,
    checks_tests: bool = True,
) -> Draft:
    """The draft of a program, with its errors and warnings in `diagnostics`. It raises none of them.

    It reads included files and no data file, and evaluates nothing, so it finds no fault that needs a computed value.
    Types, typos and tests are checked only if every name resolves, and not in text that a translator generated.
    """
    with collector_paused():
        draft = _analysed(sources, constants, data, is_generated)
        if checks_tests and draft.program.tests and draft.program.signatures:
            _check_tests(draft)
        return draft


def _check_tests(draft: Draft) -> None:
    from prodsys.loading.rule_tests import checked_tests, written_tests

    types = {name: _listed_members(parts) or {} for name, parts in draft.types.items()}
    program = draft.program.replace(types=types, constants=dict.fromkeys(draft.constants))
    tests, errors = checked_tests(program, written_tests(program))
    draft.tests += tests
    draft.diagnostics += errors


def _analysed(
    sources: Sequence[Source],
    constants: Mapping[str, Value] | None,
    data: Sequence[tuple[str, str]],
    is_generated: bool,
) -> Draft:
    files: dict[str, ParsedFile] = {}
    try:
        order = [entry for source in sources for entry in _statements(source, files, 0)]
    except InputError as error:
        draft = Draft()
        draft.diagnostics += error.diagnostics
        return draft
    draft = resolve(list(files.values()), order)
    _override(draft, constants or {})
    for relation, path in data:
        _add_data(draft, relation, path)
    if not draft.failed:
        _assign_forms(draft)
    if draft.failed or is_generated:
        return draft
    signatures, mismatches = check_types(draft)
    draft.program = draft.program.replace(signatures=signatures)
    # Its types and constants have no values yet, but their names are words of the program.
    named = draft.program.replace(types={name: {} for name in draft.types}, constants=dict.fromkeys(draft.constants))
    typos = misspelt_variables(((file.source, node) for file, node in order if node.kind != "test"), named)
    draft.static_errors = [*typos, *mismatches, *_refused_literals(draft)]
    draft.diagnostics += draft.static_errors
    if draft.has_decimals:
        from prodsys.language.typecheck.inexact_floats import inexact_floats

        draft.diagnostics += inexact_floats(draft)
    return draft


def _assign_forms(draft: Draft) -> None:
    if draft.has_times:
        relations = {
            name: relation.replace(fields=tuple(each.replace(has_times=each.type == "any") for each in relation.fields))
            for name, relation in draft.program.relations.items()
        }
        draft.program = draft.program.replace(relations=relations, has_times=True)
    if draft.has_decimals or any(function.body is None for function in draft.program.functions.values()):
        from prodsys.language.typecheck.decimal_flow import mark_decimals

        draft.program = draft.program.replace(has_decimals=draft.has_decimals)
        decimals = mark_decimals(draft)
        draft.typed_values = [each for each in draft.typed_values if not _is_any_decimal(draft, each[0], decimals)]
        assign_forms(draft, decimals)
    else:
        assign_forms(draft, None)


def _is_any_decimal(draft: Draft, typed: Coercion, decimals: DecimalForms) -> bool:
    """Any field without a type may be looked up by a constant that is a decimal."""
    is_untyped = draft.program.relations[typed.relation].fields[typed.column].type == "any"
    return is_untyped and isinstance(typed.value, Constant) and decimals.may_be_decimal(typed.value.name)


def _refused_literals(draft: Draft) -> list[Diagnostic]:
    """The literals that their fields do not take, where the field's type is built in or lists its members."""
    relations = draft.program.relations
    types = {name: members for name, parts in draft.types.items() if (members := _listed_members(parts)) is not None}

    @cache
    def checker(name: str, column: int) -> Callable[[Value], Value] | None:
        field = relations[name].fields[column]
        return field_checker(relations[name], column, types) if not field.has_members or field.type in types else None

    terms = [(each.relation, each.column, each.value, position) for each, position in draft.typed_values]
    for item in draft.initial:
        if type(item) is Assert and relations[item.relation].declared:
            terms += [(item.relation, column, term, item.position) for column, term in enumerate(item.arguments)]
    found: list[Diagnostic] = []
    for name, column, term, position in terms:
        if type(term) is Literal and (check := checker(name, column)):
            try:
                check(term.value)
            except (WrongType, OverflowError) as error:
                hint = error.hint if isinstance(error, WrongType) and len(found) < MOST_SUGGESTIONS else ""
                found.append(Diagnostic(str(error), position, hint))
    return found


def _listed_members(parts: Sequence[TypePart]) -> dict[Value, None] | None:
    """A type's members, if each is written as a literal."""
    members: dict[Value, None] = {}
    for part in parts:
        if not isinstance(part.members, ListOf):
            return None
        for item in part.members.items:
            if not isinstance(item, Literal):
                return None
            members[item.value] = None
    return members


def _statements(source: Source, files: dict[str, ParsedFile], depth: int) -> Iterator[tuple[ParsedFile, ParseNode]]:
    """A file's statements, with those of each included file in its place. A file is read once."""
    key = identity(source.path)
    if key in files:
        return
    file = files[key] = parse_file(source)
    for statement in file.statements:
        if statement.kind != "include":
            yield file, statement
            continue
        name = statement.children[0]
        position = Position(source, name.offset)
        if depth == MAX_INCLUDE_DEPTH:
            raise InputError(f"includes are nested more than {depth} deep", position, "include the files from one")
        try:
            included = read_source(os.path.join(os.path.dirname(source.path), name.text), position)
        except InputError as error:  # without the file, every name that it declares would be reported too
            unread = error.diagnostics[0]
            unread = unread._replace(hint=unread.hint or "a path is relative to the file that has the include")
            raise InputError.of([*(e for each in files.values() for e in each.errors), unread]) from None
        yield from _statements(included, files, depth + 1)


def _override(draft: Draft, constants: Mapping[str, Value]) -> None:
    for name, given in constants.items():
        if name not in draft.constants:
            known = f"it has: {', '.join(draft.constants)}" if draft.constants else "it has none"
            hint = suggest(name, draft.constants, known)
            draft.diagnostics.append(Diagnostic(f"the program has no constant {name} to set", hint=hint))
            continue
        written, position = draft.constants[name].value, draft.constants[name].position
        try:
            entry = value_type_of(written.value) if isinstance(written, Literal) else None
            read = date_value if (entry and entry.held_as is Date) or not draft.has_times else plain_value
            literal = given if isinstance(given, Literal) else Literal(read(given))  # the command line's has its digits
            value = as_decimal(literal).value if entry and entry.held_as is Decimal else literal.value
            if isinstance(value, str) and entry and entry.has_constructor:
                value = entry.parse(value)
        except ValueError as error:
            draft.diagnostics.append(Diagnostic(f"cannot set {name}: {error}", position))
        else:
            draft.has_decimals |= type(value) is Decimal
            draft.has_times |= type(value) is DateTime
            draft.constants[name] = draft.constants[name].replace(value=Literal(value))


def _add_data(draft: Draft, name: str, path: str) -> None:
    derived = {relation for stratum in draft.program.strata for relation in stratum.relations}
    loadable = [r.name for r in draft.program.relations.values() if r.declared and r.name not in derived]
    if name in loadable:
        draft.initial.append(Load(name, path, None))
    else:
        hint = suggest(name, loadable, "only a relation that is declared, and not derived, can be loaded")
        draft.diagnostics.append(Diagnostic(f"cannot load {path} into {name}", hint=hint))
