"""Cuts typed or piped text into entries: a command, with the indented lines that continue it."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator

_STRING_OR_COMMENT = re.compile(r"""("(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*')|#.*""")
_DANGLING = re.compile(r"(?:,|\b(?:if|then|and|or|not))\s*\Z", re.IGNORECASE)
_RULE = re.compile(r"\s*(?:rule|(derive))\s", re.IGNORECASE)
_RULE_PART = re.compile(r"\s*(?:if|then)\b", re.IGNORECASE)
_IF = re.compile(r"\bif\b", re.IGNORECASE)
_THEN = re.compile(r"\bthen\b", re.IGNORECASE)


def without_comments(text: str) -> str:
    return _STRING_OR_COMMENT.sub(lambda found: found[1] or "", text)


def _masked(text: str) -> str:
    """As long as the text, with nothing in its strings and comments that could be taken for a sign or a word."""
    return _STRING_OR_COMMENT.sub(lambda found: ('"' if found[1] else " ") * len(found[0]), text)


def split(text: str, separator: str) -> list[str]:
    """The parts between the matches of a regular expression that stand outside brackets and strings."""
    parts, start, depth = [], 0, 0
    for found in re.finditer(rf"([(\[])|([)\]])|{separator}", _masked(text), re.IGNORECASE):
        depth += bool(found[1]) - bool(found[2])
        if not (depth or found[1] or found[2]):
            parts.append(text[start : found.start()].strip())
            start = found.end()
    return [*parts, text[start:].strip()]


def _is_unfinished(text: str) -> bool:
    masked = _masked(text)
    if masked.count("(") + masked.count("[") > masked.count(")") + masked.count("]"):
        return True
    if statement := _RULE.match(masked):
        return bool(_DANGLING.search(masked)) or not (_IF if statement[1] else _THEN).search(masked)
    return masked.rstrip().endswith(",")


def is_ready(text: str) -> bool:
    """Whether Enter sends what has been typed. An empty line always does, and a rule of several lines needs one."""
    if not text.rpartition("\n")[2].strip():
        return True
    *_, entry = "", *entries_in(text)
    return not (_is_unfinished(entry) or ("\n" in entry and _RULE.match(entry)))


def entries_in(text: str) -> Iterator[str]:
    lines = iter(text.split("\n"))
    return iter(EntryReader(lambda: next((line + "\n" for line in lines), "")).entry, None)


class EntryReader:
    """`read_line` returns an empty string at the end. Only a rule or an unfinished command makes it look ahead."""

    def __init__(self, read_line: Callable[[], str]) -> None:
        self._read_line = read_line
        self._ahead: str | None = None

    def entry(self) -> str | None:
        """None at the end of the input."""
        first = self._line()
        while first and not without_comments(first).strip():
            first = self._line()
        if not first:
            return None
        margin, lines = _indent(first), [first.strip()]
        # A rule's effects may go on after any line; other commands show that they are unfinished.
        is_rule = bool(_RULE.match(first))
        while is_rule or _is_unfinished("\n".join(lines)):
            line = self._line()
            if not line:
                break
            if not without_comments(line).strip():
                continue
            if _indent(line) <= margin and not (is_rule and _RULE_PART.match(line)) and line.lstrip()[0] not in ")]":
                self._ahead = line
                break
            lines.append(line[margin:].rstrip() if _indent(line) > margin else f"  {line.strip()}")
        return "\n".join(lines)

    def _line(self) -> str:
        line, self._ahead = self._ahead, None
        return self._read_line() if line is None else line


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
