"""Follows the includes of pddl-lite files, and takes them through to a `Program`."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence

from prodsys.database.types import plain_value
from prodsys.errors import Diagnostic, InputError, Position, Source
from prodsys.files import identity, read_source
from prodsys.language.nodes import Literal
from prodsys.language.program import Compiled, Program
from prodsys.language.resolve.draft import Draft, Load
from prodsys.language.resolve.statements import resolve
from prodsys.language.resolve.typos import misspelt_variables
from prodsys.language.syntax.parser import ParsedFile, parse_file
from prodsys.language.syntax.tree import ParseNode
from prodsys.language.typecheck.checks import check_types
from prodsys.language.values import Date, Value
from prodsys.limits import Budget
from prodsys.loading.initialization import Setup
from prodsys.text import suggest

MAX_INCLUDE_DEPTH = 100


def assemble(
    sources: Sequence[Source],
    constants: Mapping[str, Value],
    data: Sequence[tuple[str, str]],
    budget: Budget,
    is_generated: bool = False,
) -> Program:
    """Text that a translator wrote has no slips of the hand, though it may have what looks like them."""
    files: dict[str, ParsedFile] = {}
    order = [entry for source in sources for entry in _statements(source, files, 0)]
    draft = resolve(list(files.values()), order)
    _override(draft, constants)
    for relation, path in data:
        _add_data(draft, relation, path)
    program = Setup(draft, budget).program()
    if draft.failed:
        raise InputError.of(draft.diagnostics)
    program = program.replace(compiled=Compiled())
    if is_generated:
        return program
    draft.open_types = {node.children[0].text for _, node in order if node.kind == "type" and len(node.children) == 1}
    signatures, mismatches = check_types(draft)
    if slips := [*misspelt_variables(((file.source, node) for file, node in order), program), *mismatches]:
        raise InputError.of(slips)
    return program.replace(signatures=signatures)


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
            value = plain_value(given)
            if isinstance(value, str) and isinstance(written, Literal) and isinstance(written.value, Date):
                value = Date.fromisoformat(value)
        except ValueError as error:
            draft.diagnostics.append(Diagnostic(f"cannot set {name}: {error}", position))
        else:
            draft.constants[name] = draft.constants[name].replace(value=Literal(value))


def _add_data(draft: Draft, name: str, path: str) -> None:
    derived = {relation for stratum in draft.program.strata for relation in stratum.relations}
    loadable = [r.name for r in draft.program.relations.values() if r.declared and r.name not in derived]
    if name in loadable:
        draft.initial.append(Load(name, path, None))
    else:
        hint = suggest(name, loadable, "only a relation that is declared, and not derived, can be loaded")
        draft.diagnostics.append(Diagnostic(f"cannot load {path} into {name}", hint=hint))
