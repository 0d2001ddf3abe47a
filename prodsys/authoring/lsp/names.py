"""The names of one program: what each stands for, and where it occurs."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from prodsys.authoring.lsp import kinds
from prodsys.authoring.lsp.documents import Document, Json, Place
from prodsys.authoring.lsp.index import Passage, Statement
from prodsys.authoring.lsp.occurrences import DECLARES, Occurrence
from prodsys.authoring.lsp.scanning import LETTER
from prodsys.authoring.lsp.workspace import Workspace
from prodsys.files import composed

_TYPE = re.compile(rf"[^:=]*:\s*({LETTER}+)")


class Site(NamedTuple):
    document: Document
    number: int  # of the passage
    occurrence: Occurrence

    @property
    def passage(self) -> Passage:
        return self.document.passages[self.number]

    @property
    def statement(self) -> Statement:
        statement = self.passage.statement_at(self.occurrence.start)
        assert statement
        return statement

    @property
    def range(self) -> Json:
        return self.document.range_in(self.number, self.occurrence.start, self.occurrence.end)

    @property
    def location(self) -> Json:
        return {"uri": self.document.uri, "range": self.range}


class Symbol(NamedTuple):
    kind: str
    name: str
    owner: str = ""  # of a field


def site_at(document: Document, place: Place) -> Site | None:
    if not document.passages:
        return None
    number, offset = document.passage_at(place)
    occurrence = document.passages[number].occurrence_at(offset)
    return Site(document, number, occurrence) if occurrence else None


def type_of(declaration: Occurrence) -> str:
    """The name that follows the colon of a field or a parameter."""
    found = _TYPE.match(declaration.detail)
    return composed(found[1]) if found else ""


class Names:
    def __init__(self, documents: Sequence[Document]) -> None:
        self.documents = documents
        self.declared = dict(documents[0].declared)
        for document in documents[1:]:
            for name, more in document.declared.items():
                self.declared[name] = self.declared.get(name, kinds.NONE) | more

    @classmethod
    def around(cls, workspace: Workspace, document: Document) -> Names:
        """Of the first program that a document is part of."""
        return cls(list(dict.fromkeys([document, *workspace.files(workspace.programs(document)[0])])))

    def kind(self, occurrence: Occurrence) -> str:
        return kinds.kind_of(occurrence.role, occurrence.name, self.declared.get(occurrence.name, kinds.NONE))

    def symbol(self, occurrence: Occurrence) -> Symbol:
        kind = self.kind(occurrence)
        return Symbol(kind, occurrence.name, occurrence.owner if kind == kinds.FIELD else "")

    def spelt(self, name: str) -> Iterator[Site]:
        """Every occurrence of a name, whatever it stands for."""
        for document in self.documents:
            for number, passage in enumerate(document.passages):
                if name in passage.names:
                    yield from [Site(document, number, each) for each in passage.names[name]]

    def sites(self, symbol: Symbol) -> list[Site]:
        return [site for site in self.spelt(symbol.name) if self.symbol(site.occurrence) == symbol]

    def same_as(self, site: Site) -> list[Site]:
        """The occurrences of what one stands for. A variable is taken to be one throughout its statement."""
        if site.occurrence.role != kinds.VARIABLE:
            return self.sites(self.symbol(site.occurrence))
        name = site.occurrence.name
        return [site._replace(occurrence=each) for each in site.statement.occurrences if each.name == name]

    def definitions(self, site: Site) -> list[Site]:
        """The declarations; or without one, the statements that derive it, or else the first place that makes it."""
        if site.occurrence.role == kinds.VARIABLE:
            return [max(self.same_as(site), key=lambda each: each.occurrence.weight)]
        sites = self.same_as(site)
        made = [each for each in sites if each.occurrence.weight]
        if self.kind(site.occurrence) == kinds.TYPE:  # in another type's list, it is only used
            made = [each for each in made if each.occurrence.role == kinds.TYPE]
        declared = [each for each in made if each.occurrence.weight == DECLARES]
        return declared or [each for each in made if each.statement.keyword in ("derive", "askable")] or made[:1]

    def made(self) -> dict[tuple[str, str], Site]:
        """By kind and name, one site that declares or asserts each."""
        found: dict[tuple[str, str], Site] = {}
        for document in self.documents:
            for key, (number, each) in document.made.items():
                if key not in found or found[key].occurrence.weight < each.weight:
                    found[key] = Site(document, number, each)
        return found

    def first(self, kind: str, name: str) -> Site | None:
        sites = [Site(each, *each.made[kind, name]) for each in self.documents if (kind, name) in each.made]
        return max(sites, key=lambda site: site.occurrence.weight, default=None)

    def fields(self, relation: str) -> list[Occurrence]:
        """Its declared fields, in order."""
        site = self.first(kinds.RELATION, relation)
        found = site.statement.occurrences if site and site.occurrence.weight == DECLARES else ()
        return [each for each in found if each.role == kinds.FIELD and each.weight]

    def field(self, relation: str, slot: int | str) -> Occurrence | None:
        return next((each for each in self.fields(relation) if slot in (each.slot, each.name)), None)

    def members(self, type_name: str) -> list[str]:
        """Those that are names, and are written in its statements or in those of the types that it lists."""
        found: dict[str, None] = {}
        types = [type_name]
        for name in types:  # which grows
            for site in self.spelt(name):
                for each in site.statement.occurrences if site.occurrence.role == kinds.TYPE else ():
                    if each.owner == name and self.kind(each) == kinds.VALUE:
                        found[each.name] = None
                    elif each.owner == name and self.kind(each) == kinds.TYPE and each.name not in types:
                        types.append(each.name)
        return list(found)

    def source_of(self, variable: str, statement: Statement) -> Occurrence | None:
        """The parameter, the `as` or the declared field that says most about a variable."""
        for each in sorted((each for each in statement.occurrences if each.name == variable), key=lambda e: -e.weight):
            if each.owner == "as" or ":" in each.detail:
                return each
            if field := self.field(each.owner, each.slot):
                return field
        return None
