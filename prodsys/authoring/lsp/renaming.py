"""Renames a name wherever it stands for the same thing, or refuses if that could change what a program means."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from prodsys.authoring.layout.words import CLAUSES
from prodsys.authoring.lsp import kinds
from prodsys.authoring.lsp.documents import Document, Json, Place
from prodsys.authoring.lsp.index import Passage
from prodsys.authoring.lsp.names import Names, Site, Symbol, site_at, type_of
from prodsys.authoring.lsp.navigation import everywhere
from prodsys.authoring.lsp.scanning import RESERVED
from prodsys.authoring.lsp.workspace import Workspace
from prodsys.errors import InputError
from prodsys.files import composed
from prodsys.language.decimals import ROUNDING_MODES
from prodsys.language.program import BUILTIN_TYPES
from prodsys.language.resolve.symbols import COMMANDS
from prodsys.language.syntax.lexer import STATEMENTS
from prodsys.language.syntax.resource_lists import OPERATOR_OPTIONS

_FIXED = (kinds.KEYWORD, kinds.FILE, kinds.BUILTIN, kinds.BUILTIN_TYPE)
# Kinds that may not share a spelling.
_NAMESPACES = [
    {kinds.RELATION, kinds.FUNCTION},
    {kinds.CONSTANT, kinds.TYPE},
    {kinds.CONSTANT, kinds.DECISION, kinds.VALUE},
    {kinds.OPERATOR, kinds.TASK},
]
_OF_GAMES = (Symbol(kinds.RELATION, "turn"), Symbol(kinds.VALUE, "chance"))
_SOMETIMES_KEYWORDS = frozenset({*STATEMENTS, *OPERATOR_OPTIONS, *CLAUSES, "f"})


def prepared(workspace: Workspace, document: Document, place: Place) -> Json | None:
    site = site_at(document, place)
    if site is None:
        return None
    names = Names.around(workspace, document)
    _require_free(names.symbol(site.occurrence), names)
    return {"range": site.range, "placeholder": site.occurrence.name}


def renamed(workspace: Workspace, document: Document, place: Place, given: str) -> dict[Document, list[Json]]:
    site = site_at(document, place)
    if site is None:
        raise InputError("there is no name here")
    sites, programs = everywhere(workspace, site)
    old = programs[0].symbol(site.occurrence)
    name = composed(given.strip())
    if old.kind == kinds.VARIABLE:
        name = f"?{name.removeprefix('?')}"
    for names in programs:
        _require_free(old, names)
    if name == old.name:
        return {}
    _require_name(name, old.kind)
    if old.kind != kinds.VARIABLE:
        for names in programs:
            if any(each.document in names.documents for each in sites):
                _require_no_clash(old, old._replace(name=name), names)
    elif any(each.name == name for each in site.statement.occurrences):
        raise InputError(f"this statement already has a variable {name}")
    if name.lower() in _SOMETIMES_KEYWORDS:
        _require_same_syntax(sites, name)
    edits: dict[Document, list[Json]] = {}
    for each in sites:
        edits.setdefault(each.document, []).append({"range": each.range, "newText": name})
    return edits


def _require_name(name: str, kind: str) -> None:
    if not (f"_{name[1:]}" if kind == kinds.VARIABLE else name).isidentifier() or name == "?":
        raise InputError(f"`{name}` is not a name: it has letters, digits and _, and no hyphens or spaces")
    if name.lower() in RESERVED:
        raise InputError(f"`{name}` is a reserved word")
    if (kind == kinds.TYPE and name in BUILTIN_TYPES) or (kind == kinds.RELATION and name.lower() in COMMANDS):
        raise InputError(f"{name} is built in")


def _require_free(symbol: Symbol, names: Names) -> None:
    """Some names are not the program's alone to choose."""
    if symbol.kind in _FIXED:
        raise InputError(f"{symbol.name} is a {symbol.kind}, and cannot be renamed here")
    if symbol == Symbol(kinds.GROUP, "main"):
        raise InputError("main is the group of every rule that names none")
    if symbol in _OF_GAMES and _statements(names, "players"):
        raise InputError(f"{symbol.name} has a fixed meaning in a game")
    if symbol.kind == kinds.VALUE and symbol.name in ROUNDING_MODES and any(names.spelt("round")):
        raise InputError(f"{symbol.name} has a fixed meaning to round")
    if symbol.kind not in (kinds.FIELD, kinds.VALUE, kinds.GROUP):
        return
    if symbol.kind != kinds.FIELD:
        _require_no_focus(symbol, names)
    if symbol.kind == kinds.FIELD and not names.field(symbol.owner, symbol.name):
        raise InputError(f"no relation is known to have this field {symbol.name}")
    for relation in _statements(names, "load"):
        if relation == symbol.owner:
            raise InputError(f"{relation} is loaded from a file, whose column {symbol.name} would no longer match")
        if symbol.kind == kinds.VALUE and _may_hold(relation, symbol.name, names):
            raise InputError(f"{symbol.name} may also be in the data of {relation}, which would no longer match")


def _require_no_focus(symbol: Symbol, names: Names) -> None:
    """Where a `focus` is computed, a value may stand for the group of its spelling."""
    name = symbol.name
    if symbol.kind == kinds.VALUE:
        is_shared = name == "main" or bool(names.first(kinds.GROUP, name))
    else:
        is_loaded = any(_may_hold(relation, name, names) for relation in _statements(names, "load"))
        is_shared = is_loaded or bool(names.sites(Symbol(kinds.VALUE, name)))
    if is_shared and (site := next(_computed_focuses(names), None)):
        raise InputError(f"the focus at {_place(site)} may take the value {name} for the group of that name")


def _computed_focuses(names: Names) -> Iterator[Site]:
    spellings = {name for document in names.documents for passage in document.passages for name in passage.names}
    for site in (site for name in sorted(spellings) if name.lower() == "focus" for site in names.spelt(name)):
        after = next((each for each in site.statement.occurrences if each.start > site.occurrence.start), None)
        if names.kind(site.occurrence) == kinds.BUILTIN and not (after and names.kind(after) == kinds.GROUP):
            yield site


def _may_hold(relation: str, value: str, names: Names) -> bool:
    for name in map(type_of, names.fields(relation)):
        if name in ("", "any", "string") or (name not in BUILTIN_TYPES and value in (names.members(name) or [value])):
            return True
    return False


def _statements(names: Names, keyword: str) -> list[str]:
    """The first name in each that has this keyword."""
    passages = (passage for document in names.documents for passage in document.passages)
    found = (each for passage in passages for each in passage.statements if each.keyword == keyword)
    return [each.occurrences[0].name if each.occurrences else "" for each in found]


def _require_no_clash(old: Symbol, new: Symbol, names: Names) -> None:
    """Each occurrence of either spelling must stand for the same kind of thing afterwards."""
    if new.kind != kinds.FIELD:
        _require_free(new, names)
    for other, declared in names.declared.items() if new.kind == kinds.RELATION else ():
        if kinds.RELATION in declared and other not in (old.name, new.name) and other.casefold() == new.name.casefold():
            raise InputError(f"the relations {new.name} and {other} would differ only in letter case")
    moved = names.declared.get(old.name, kinds.NONE) & {old.kind}
    after = {
        old.name: names.declared.get(old.name, kinds.NONE) - moved,
        new.name: names.declared.get(new.name, kinds.NONE) | moved,
    }
    for site in (*names.spelt(new.name), *names.spelt(old.name)):
        each = site.occurrence
        symbol = names.symbol(each)
        name = new.name if symbol == old else each.name
        is_shared = each.name == new.name and any({symbol.kind, new.kind} <= space for space in _NAMESPACES)
        if symbol == new or (is_shared and symbol.kind != kinds.FIELD):
            raise InputError(f"{new.name} is already the name of a {symbol.kind}, at {_place(site)}")
        if (kind := kinds.kind_of(each.role, name, after[name])) != symbol.kind:
            raise InputError(f"at {_place(site)}, {name} would stand for a {kind}, and not for a {symbol.kind}")


def _place(site: Site) -> str:
    return f"{site.document.path}:{site.range['start']['line'] + 1}"


def _require_same_syntax(sites: Sequence[Site], name: str) -> None:
    by_passage: dict[tuple[Document, int], list[Site]] = {}
    for site in sites:
        by_passage.setdefault((site.document, site.number), []).append(site)
    for found in by_passage.values():
        before = found[0].passage
        text = before.text
        for each in sorted((site.occurrence for site in found), key=lambda each: -each.start):
            text = text[: each.start] + name + text[each.end :]
        if _roles(Passage(text)) != _roles(before):
            raise InputError(f"at {_place(found[0])}, {name} would be read as a keyword")


def _roles(passage: Passage) -> object:
    return passage.is_broken, [[each.role for each in statement.occurrences] for statement in passage.statements]
