"""Definitions, references and outlines."""

from __future__ import annotations

from prodsys.authoring.lsp import kinds
from prodsys.authoring.lsp.documents import Document, Json, Place
from prodsys.authoring.lsp.index import Statement, named_by
from prodsys.authoring.lsp.names import Names, Site, site_at
from prodsys.authoring.lsp.occurrences import DECLARES, Occurrence
from prodsys.authoring.lsp.workspace import Workspace, included_path
from prodsys.files import composed

_MOST_SYMBOLS = 1000
_LONGEST_HEADING = 40
_UNLISTED = ("", "facts", "include", "load", "strategy")
# The protocol's SymbolKind, by a statement's keyword or a name's kind. Any other is a Method.
_SYMBOL_KINDS = {"relation": 23, "derive": 11, "askable": 11, "function": 12, "const": 14, "type": 10, "var": 13}
_SYMBOL_KINDS |= {"rule": 24, kinds.FIELD: 8}
_METHOD, _READ, _WRITE = 6, 2, 3


def definitions(workspace: Workspace, document: Document, place: Place) -> list[Json]:
    site = site_at(document, place)
    if site and site.occurrence.role == kinds.FILE:
        target = workspace.document(included_path(document, composed(site.occurrence.name)))
        return [{"uri": target.uri, "range": target.range((0, 0), (0, 0))}] if target else []
    return [each.location for each in Names.around(workspace, document).definitions(site)] if site else []


def everywhere(workspace: Workspace, site: Site) -> tuple[list[Site], list[Names]]:
    """The occurrences of what a name stands for, and the programs that have them.

    Programs that share a file share the names in it, so the search goes on through each file in which it finds one.
    """
    names = Names.around(workspace, site.document)
    if site.occurrence.role == kinds.VARIABLE:
        return names.same_as(site), [names]
    symbol = names.symbol(site.occurrence)
    found: dict[Site, None] = {}
    programs = {}
    documents = [site.document]
    for document in documents:  # which grows
        for roots in workspace.programs(document):
            if roots not in programs:
                programs[roots] = Names(workspace.files(roots) or [document])
                sites = programs[roots].sites(symbol)
                found.update(dict.fromkeys(sites))
                documents += {each.document: None for each in sites}.keys() - set(documents)
    return list(found), list(programs.values())


def references(workspace: Workspace, document: Document, place: Place, with_declarations: bool) -> list[Json]:
    site = site_at(document, place)
    if not site or site.occurrence.role in (kinds.KEYWORD, kinds.FILE):
        return []
    sites, _ = everywhere(workspace, site)
    return [each.location for each in sites if with_declarations or each.occurrence.weight != DECLARES]


def highlights(workspace: Workspace, document: Document, place: Place) -> list[Json]:
    site = site_at(document, place)
    if not site or site.occurrence.role in (kinds.KEYWORD, kinds.FILE):
        return []
    sites = [each for each in Names.around(workspace, document).same_as(site) if each.document is document]
    return [{"range": each.range, "kind": _WRITE if each.occurrence.weight else _READ} for each in sites]


def outline(document: Document) -> list[Json]:
    found = []
    for number, passage in enumerate(document.passages):
        for statement in passage.statements:
            for name in named_by(statement) or _heading(statement, passage.text):
                entry = {
                    "name": name.name,
                    "detail": statement.description or statement.keyword,
                    "kind": _SYMBOL_KINDS.get(statement.keyword, _METHOD),
                    "range": document.range_in(number, statement.start, statement.end),
                    "selectionRange": document.range_in(number, name.start, name.end),
                }
                if statement.keyword == "relation":
                    fields = [each for each in statement.occurrences if each.role == kinds.FIELD and each.weight]
                    entry["children"] = [_field(Site(document, number, each)) for each in fields]
                elif statement.keyword == "method":
                    entry["children"] = [_task(Site(document, number, each)) for each in _tasks_of(statement)]
                found.append(entry)
    return found


def _heading(statement: Statement, text: str) -> list[Occurrence]:
    """One that has no name is listed by its first words."""
    if statement.keyword in _UNLISTED:
        return []
    words = " ".join(text[statement.start : min(statement.end, statement.start + _LONGEST_HEADING)].split())
    words += "..." * (statement.end - statement.start > _LONGEST_HEADING)
    return [Occurrence(words, kinds.KEYWORD, statement.start, statement.start + len(statement.keyword))]


def _tasks_of(statement: Statement) -> list[Occurrence]:
    """The one that a method is for."""
    heads = statement.occurrences if statement.keyword == "method" else ()
    return [each for each in heads if each.role == kinds.STEP and each.weight == DECLARES]


def _task(site: Site) -> Json:
    where = site.range
    return {"name": site.occurrence.name, "detail": "task", "kind": _METHOD, "range": where, "selectionRange": where}


def _field(site: Site) -> Json:
    field, where = site.occurrence, site.range
    detail = field.detail.partition(":")[2].strip()
    kind = _SYMBOL_KINDS[kinds.FIELD]
    return {"name": field.name, "detail": detail, "kind": kind, "range": where, "selectionRange": where}


def symbols(document: Document, query: str = "") -> list[Json]:
    """The outline as a flat list, of the names that have the query's letters in order."""
    wanted = composed(query).casefold()
    found = []
    for number, passage in enumerate(document.passages):
        for statement in passage.statements:
            for name in (*named_by(statement), *_tasks_of(statement)):
                letters = iter(name.name.casefold())
                if all(letter in letters for letter in wanted):
                    kind, location = (
                        _SYMBOL_KINDS.get(statement.keyword, _METHOD),
                        Site(document, number, name).location,
                    )
                    found.append({"name": name.name, "kind": kind, "location": location})
    return found


def workspace_symbols(workspace: Workspace, query: str) -> list[Json]:
    current = filter(None, (workspace.document(each.path) for each in workspace.documents().values()))
    found = [each for document in current for each in symbols(document, query)]
    wanted = composed(query).casefold()
    return sorted(found, key=lambda each: (wanted not in each["name"].casefold(), len(each["name"])))[:_MOST_SYMBOLS]
