"""Finds a program's faults, as the protocol's diagnostics with their fixes. It evaluates nothing and loads no data."""

from __future__ import annotations

import os
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from contextvars import Context
from typing import NamedTuple

from prodsys.authoring.lsp.documents import Document, Json, Place
from prodsys.authoring.lsp.extents import Extents, pddl_extent
from prodsys.authoring.lsp.fixes import repairs, replacements, silencing
from prodsys.authoring.lsp.pddl_domains import domain_defined, domain_of
from prodsys.errors import Diagnostic, InputError, Position, Source
from prodsys.files import composed, identity, instead_of_disk, read_bytes, read_source, read_verbatim, unreadable
from prodsys.language.nodes import Format
from prodsys.language.pddl.reader import read_forms
from prodsys.language.pddl.translate import translate
from prodsys.language.resolve.draft import Draft, Load
from prodsys.language.transform import walk
from prodsys.loading.analysis import analyse
from prodsys.loading.clips_files import refusals
from prodsys.loading.dependencies import definitions_of
from prodsys.loading.rule_tests import RuleTest, misspelt_values

MOST_DIAGNOSTICS = 500  # of a program
_SEVERITIES = {"error": 1, "warning": 2, "note": 3}


class Job(NamedTuple):
    roots: tuple[str, ...]
    buffers: dict[str, str]  # the text of each open document, by the identity of its path
    encoding: str
    is_pddl: bool = False
    is_strict: bool = False


class Finding(NamedTuple):
    diagnostic: Json
    fixes: list[tuple[str, Json]]  # each a title and an edit


Findings = dict[str, list[Finding]]  # by path
_Ends = dict[Diagnostic, int]  # of those whose ends are known


class _Buffers:
    def __init__(self, texts: dict[str, str]) -> None:
        self._texts = texts

    def read(self, path: str, asked_at: Position | None) -> bytes:
        if (text := self._texts.get(self.identity(path))) is not None:
            return text.encode(errors="replace")
        if os.path.exists(path) and not (os.path.isfile(path) or os.path.isdir(path)):
            raise unreadable(path, asked_at, "it is no ordinary file")
        return Context().run(read_bytes, path, asked_at)  # where nothing stands in for the disk

    def identity(self, path: str) -> str:
        return Context().run(identity, path)

    def write(self, path: str, content: bytes) -> None:
        raise InputError(f"the language server does not write {path}")


def check(job: Job) -> Findings:
    with instead_of_disk(_Buffers(job.buffers)):
        ends: _Ends = {}
        try:
            sources = [read_source(path) for path in job.roots]
            found: Sequence[Diagnostic] = refusals(sources)
            found = found or (_pddl(sources[0], job, ends) if job.is_pddl else _pddl_lite(sources, job, ends))
        except InputError as error:
            found = error.diagnostics
        kept = sorted(dict.fromkeys(found), key=lambda each: each.severity != "error")
        if len(kept) > MOST_DIAGNOSTICS:
            more = f"{len(kept) - MOST_DIAGNOSTICS:,} more messages are not shown"
            kept[MOST_DIAGNOSTICS:] = [Diagnostic(more, severity="note")]
        files: dict[str, _File] = {}
        findings: Findings = {}
        seen = set()
        for each in kept:
            path = each.position.file if each.position and each.position.source.text else job.roots[0]
            if path not in files:
                files[path] = _File(path, job)
            finding = files[path].finding(each, ends.get(each))
            place = path, str(finding.diagnostic["range"]), each.hint or each.message
            if place not in seen:  # two checks may find one fault
                seen.add(place)
                findings.setdefault(path, []).append(finding)
        return findings


def _pddl_lite(sources: Sequence[Source], job: Job, ends: _Ends) -> Sequence[Diagnostic]:
    draft = analyse(sources)
    if job.is_strict:
        from prodsys.authoring.lint.checker import findings_in_draft

        ends.update((each.diagnostic(), each.span.end) for each in findings_in_draft(draft))
    return [*draft.diagnostics, *_misspelt_in_tests(draft), *ends]


def _misspelt_in_tests(draft: Draft) -> Iterator[Diagnostic]:
    """Not if a data file or an f-string may give the value."""
    definitions = definitions_of(draft, draft.initial) if draft.tests and not draft.failed else None
    if definitions is not None and not any(isinstance(each, Load | Format) for each in walk(tuple(draft.initial))):
        tests = [each for each in draft.tests if isinstance(each, RuleTest)]
        yield from misspelt_values(draft.program.replace(definitions=definitions), tests)


def _pddl(source: Source, job: Job, ends: _Ends) -> Sequence[Diagnostic]:
    """The faults of a problem's domain are left to that file."""
    if not read_forms(source):
        return ()
    start = Position(source, source.text.find("("))
    sources = [source]
    if not domain_defined(source.text):
        domain = domain_of(source, job.buffers, read_source)
        sources = [domain, source] if domain else sources
    try:
        program = translate(sources)
        if job.is_strict:
            from prodsys.authoring.lint.checker import findings

            ends.update((each.diagnostic(), each.span.end) for each in findings(program))
        found = (*program.warnings, *ends)
    except InputError as error:
        found = error.diagnostics
    if [each.message for each in found] == ["a PDDL problem needs its domain"]:
        message = "no domain was found for this problem, so only its brackets are checked"
        return [Diagnostic(message, found[0].position, "put the domain's file in this folder or the one above", "note")]
    own = [each for each in found if not each.position or each.position.file == source.path]
    for other in [each for each in found if each not in own and each.severity == "error"][:1]:
        own.append(Diagnostic(f"its domain has an error at {other.position}: {other.message}", start))
    return own


class _File:
    """Diagnostics count in the text's NFC, and a client in what is written."""

    def __init__(self, path: str, job: Job) -> None:
        try:
            written = job.buffers.get(identity(path)) or read_verbatim(path).text
        except InputError:
            written = ""
        self._written = Document("", path, written, job.encoding)
        self._composed = Document("", path, composed(self._written.text), job.encoding)
        self._extents = None if job.is_pddl else Extents(self._composed.text)

    def finding(self, found: Diagnostic, known_end: int | None) -> Finding:
        text = self._composed.text
        start = end = 0
        fixes = []
        if found.position and found.position.source.text == text != "":
            offset = max(0, min(found.position.offset, len(text)))
            extents = self._extents
            start, end = extents.of(offset, found) if extents else pddl_extent(text, offset, found)
            if known_end is not None and known_end > offset:
                start, end = offset, known_end
            fixes = list(replacements(found, text, start, end))
            if extents:
                base, passage = extents.passage(offset)
                more = [*repairs(found, passage, offset - base), *silencing(found, passage, offset - base)]
                fixes += [fix._replace(start=base + fix.start, end=base + fix.end) for fix in more]
        diagnostic = {
            "range": self._range(start, end),
            "severity": _SEVERITIES[found.severity],
            "source": "prodsys",
            **({"code": found.code} if found.code else {}),
            "message": f"{found.message}\n{found.hint}" if found.hint else found.message,
        }
        ending = self._written.line_end
        edits = [{"range": self._range(fix.start, fix.end), "newText": fix.text.replace("\n", ending)} for fix in fixes]
        return Finding(diagnostic, [(fix.title, edit) for fix, edit in zip(fixes, edits, strict=True)])

    def _range(self, start: int, end: int) -> Json:
        return self._written.range(self._place(start), self._place(end))

    def _place(self, offset: int) -> Place:
        line = bisect_right(self._composed.starts, offset) - 1
        column, written = offset - self._composed.starts[line], self._written.lines[line]
        if written != self._composed.lines[line]:
            column = bisect_right(range(len(written) + 1), column, key=lambda at: len(composed(written[:at]))) - 1
        return line, column
