"""Comments that silence codes at one statement: `# strict: allow unused-constant, never-holds`."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator

from prodsys.authoring.lint.findings import CODES, Finding
from prodsys.errors import Source
from prodsys.language.node_base import Span
from prodsys.language.program import Program
from prodsys.language.syntax.lexer import STATEMENTS
from prodsys.text import suggest

_DIRECTIVE = re.compile(r"[#;]\s*strict:\s*allow\b", re.IGNORECASE)
_CODE_LIST = re.compile(r"\s*([\w-]+(?:\s*,\s*[\w-]+)*)")
_STATEMENT = re.compile(rf"^((?:{'|'.join(STATEMENTS)})\b)", re.IGNORECASE | re.MULTILINE)
_SECTION = re.compile(r";.*|(\(\s*:)")


class Silences:
    """A comment on a line of its own belongs to a statement that follows at once, and any other to the one it is in."""

    def __init__(self, program: Program) -> None:
        self._is_pddl = program.from_pddl
        self._starts: dict[str, list[int]] = {}
        self._allowed: set[tuple[str, int, str]] = set()
        self.faults = [fault for comment in program.comments for fault in self._read(comment)]

    def applied(self, findings: Iterable[Finding]) -> list[Finding]:
        return [each for each in findings if not self._allowed or self._key(each) not in self._allowed]

    def _key(self, finding: Finding) -> tuple[str, int, str]:
        source = finding.span.source
        return source.path, self._statement(source, finding.span.start), finding.code

    def _read(self, comment: Span) -> Iterator[Finding]:
        source, text = comment.source, comment.text
        if not (directive := _DIRECTIVE.search(text)):
            return
        if not (codes := _CODE_LIST.match(text, directive.end())):
            yield Finding("unknown-code", "this comment names no code", comment, "write: strict: allow never-holds")
            return
        statement = self._statement(source, self._subject(comment))
        for word in re.finditer(r"[\w-]+", codes[1]):
            if word[0].lower() in CODES:
                self._allowed.add((source.path, statement, word[0].lower()))
            else:
                start = comment.start + codes.start(1) + word.start()
                hint = suggest(word[0], CODES, f"the codes are: {', '.join(CODES)}")
                span = Span(source, start, start + len(word[0]))
                yield Finding("unknown-code", f"there is no code {word[0]}", span, hint)

    def _subject(self, comment: Span) -> int:
        """A place in the statement that it is about."""
        text = comment.source.text
        before = text[text.rfind("\n", 0, comment.start) + 1 : comment.start]
        if before.strip() or (before and not self._is_pddl):
            return comment.start
        following = re.compile(rf"(?:\s*+{comment.text[0]}.*)*+\s*").match(text, comment.start)
        return following.end() if following else comment.start

    def _statement(self, source: Source, offset: int) -> int:
        if source.path not in self._starts:
            found = (_SECTION if self._is_pddl else _STATEMENT).finditer(source.text)
            self._starts[source.path] = [each.start() for each in found if each[1]]
        return bisect_right(self._starts[source.path], offset)
