"""Quick fixes: the hints that say just what to write, as edits."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

from prodsys.authoring.lsp.extents import MEANT, is_mentioned, line_end_of
from prodsys.authoring.lsp.scanning import scan
from prodsys.errors import Diagnostic, Source
from prodsys.language.syntax.parser import parse_file

_MOST_TRIES = 20
# Each gives a word to write in the place of the one that the message names.
_REPLACEMENTS = [
    MEANT.pattern,
    r"^write (\??\w+)(?:$|, or )",
    r"^write \?\w+, or (\?_\w+) if ",
    r"^write (date\(\"[-0-9]+\"\)),",
    r"(?:^|, or )write (\"\w+\") (?:for a string|if )",
    r"^write `(\w+)`(?:$|,| for negation)",
    r"^write (\*\*|\\\\|\}\}) for ",
    r"^use (?:a plain minus|straight quotes): (.)$",
    r"no question mark: write (\w+)$",
]


class Fix(NamedTuple):
    title: str
    start: int
    end: int
    text: str


def replacements(found: Diagnostic, text: str, start: int, end: int) -> Iterator[Fix]:
    """For either language. The diagnostic is about `text[start:end]`."""
    written = text[start:end]
    word = written.strip("\"'")
    for new in [match[1] for pattern in _REPLACEMENTS if (match := re.search(pattern, found.hint))]:
        title = f"Write {new}"
        if new == "\\\\":
            yield Fix(title, start, start + 1, new)
        elif new == written or not is_mentioned(word.lower(), found.message.lower()):
            continue
        elif written in ("!", "&", "|"):
            after = end + text.startswith(written, end)  # as in &&
            spaced = " " * (text[start - 1] not in " (") + new + " " * (not text.startswith(" ", after))
            yield Fix(title, start, after, spaced)
        else:
            is_within_quotes = word != written and new[0] != '"'
            yield Fix(title, start + is_within_quotes, end - is_within_quotes, new)


def repairs(found: Diagnostic, passage: str, start: int) -> Iterator[Fix]:
    """For pddl-lite, with offsets in the passage."""
    hint, line = found.hint, passage.rfind("\n", 0, start) + 1
    line_end = line_end_of(passage, start)
    if hint == "remove the indentation":
        yield Fix("Remove the indentation", line, start, "")
    elif match := re.match(r"remove the indentation before `(\w+)`", hint):
        *_, indent = re.finditer(rf"(?m)^[^\S\n]+(?={match[1]})", passage[:line_end])
        yield Fix("Remove the indentation", *indent.span(), "")
    elif hint.startswith("indent this line") and start == line:
        yield from _indentation(passage, line)
    elif hint.startswith("is a comma missing"):
        end = len(passage[:start].rstrip())
        yield from _first_that_parses(passage, [Fix("Add a comma", end, end, ",")])
    elif match := re.match(r"add ([)\]\"'])", hint):
        yield from _first_that_parses(passage, _closers(passage, start, line_end, match[1]))
    elif hint == "a comment starts with #" and passage.startswith("//", start):
        yield Fix("Write #", start, start + 2, "#")
    elif hint.startswith("separate items with commas"):
        is_last = not passage[start + 1 : line_end].partition("#")[0].strip()
        choices = [("Remove it", "")] if is_last else [("Write a comma", ","), ("Write #", "#")]
        yield from _first_that_parses(passage, [Fix(title, start, start + 1, new) for title, new in choices])
    elif (match := re.search(r"declare it with `relation (\w+)\(\.\.\.\)`", hint)) and "function" not in hint:
        yield _declaration(match[1], passage, start)


def silencing(found: Diagnostic, passage: str, start: int) -> Iterator[Fix]:
    """For a strict check's warning, a comment above its statement."""
    if found.code not in ("", "unknown-code") and found.severity == "warning":
        tops = [token.start for token in scan(passage) if token.kind == "statement" and token.start <= start]
        yield from (Fix(f"Allow {found.code} here", top, top, f"# strict: allow {found.code}\n") for top in tops[-1:])


def _indentation(passage: str, line: int) -> Iterator[Fix]:
    """Only if the line then goes on with a statement. The lines below may need it too."""
    end = line_end_of(passage, line)
    above = Source("", f"{passage[:line]}  {passage[line:end]}")
    whole = Source("", above.text + re.sub(r"\n(?=\S)", "\n  ", passage[end:]))
    for source in (above, Source("", above.text + passage[end:]), whole):
        parsed = parse_file(source)
        if any(each.offset < line < each.end for each in parsed.statements):
            yield Fix("Indent this line", line, line, "  ")
            return


def _closers(passage: str, start: int, line_end: int, closer: str) -> list[Fix]:
    """A quote may go before a sign on its line. A bracket may go after any token that leaves only it open."""
    if closer in "\"'":
        ends = [start + match.start() for match in re.finditer(r"[),]", passage[start:line_end])]
        ends = [len(passage[:line_end].rstrip()), *reversed(ends)]
    else:
        tokens = [token for token in scan(passage, start) if token.kind != "comment"]
        ends = [token.end for token in reversed(tokens) if token.depth == 1][::-1]
        stop = next((each.start for each in tokens if each.text in ("if", "then") and each.depth == 1), len(passage))
        # The end of its line is the likeliest, and then the end of its clause.
        ends.sort(key=lambda end: (end > stop, end > line_end, -end))
    return [Fix(f"Add {closer}", end, end, closer) for end in ends[:_MOST_TRIES]]


def _first_that_parses(passage: str, fixes: list[Fix]) -> Iterator[Fix]:
    for fix in fixes:
        if not parse_file(Source("", passage[: fix.start] + fix.text + passage[fix.end :])).errors:
            yield fix
            return


def _declaration(name: str, passage: str, start: int) -> Fix:
    """With a field for each argument, named after its label or its variable. It goes below the statement."""
    _, *tokens = scan(passage, start)
    within = list(takewhile(lambda token: token.depth, tokens)) if tokens and tokens[0].callee == name else []
    fields: list[str] = []
    for opener, first, after in zip(within, within[1:], [*within[2:], None], strict=False):
        if opener.depth == 1 and opener.text in ("(", ","):
            is_label = after is not None and after.text == "="
            word = first.text.removeprefix("?") if first.kind == "variable" or is_label else ""
            is_fit = [token.kind for token in scan(f" {word}")] == ["name"] and word not in fields
            fields.append(word if is_fit else f"field_{len(fields) + 1}")
    last = [token for token in scan(passage) if token.kind != "comment"][-1]
    end = line_end_of(passage, last.end)
    declaration = f"relation {name}({', '.join(fields)})" if fields else f"relation {name}"
    return Fix(f"Declare {declaration}", end, end, f"\n\n{declaration}")
