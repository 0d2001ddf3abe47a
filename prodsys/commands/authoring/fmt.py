"""The `fmt` command."""

from __future__ import annotations

import os
import sys
from argparse import ArgumentParser
from collections.abc import Iterator, Sequence

from prodsys.authoring.folders import SUFFIX, programs_below
from prodsys.authoring.layout.formatter import LINE_END, format_text
from prodsys.commands.context import Context
from prodsys.errors import Diagnostic, Error, InputError
from prodsys.files import guarded_by, identity, read_bytes, unreadable, write_atomically
from prodsys.report.report import ANSWER, BAD_INPUT, NONE_EXISTS, RAISED, JsonObject, Report, diagnostics_data
from prodsys.text import counted

_STANDARD_INPUT = "-"


def fmt_options(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("files", nargs="+", metavar="FILE", help=f"a file, a folder of {SUFFIX} files, or - for standard input")
    add("--check", action="store_true", help="change nothing, and exit 1 if a file would change")
    add("--diff", action="store_true", help="as --check, and print the changes")


def fmt(context: Context) -> Report:
    options = context.options
    is_dry, is_filter = options.check or options.diff, _STANDARD_INPUT in options.files
    if is_filter and options.files != [_STANDARD_INPUT]:
        raise InputError("- stands for standard input, and goes with no other file")
    errors: list[Diagnostic] = []
    changed: list[str] = []
    diffs: list[str] = []
    unchanged, refused, exit_code = 0, 0, ANSWER
    more: JsonObject = {}
    for path in options.files if is_filter else _programs(options.files, errors):
        name = "<stdin>" if is_filter else path
        try:
            before = _read(path).decode(errors="surrogateescape")  # a comment may have any bytes
            after = format_text(before, name=name)
            if is_filter and not is_dry and context.as_json:
                more["text"] = after
            elif is_filter and not is_dry and sys.stdout.isatty():
                print(after, end="")
            elif is_filter and not is_dry:
                sys.stdout.buffer.write(after.encode(errors="surrogateescape"))
            elif after != before and not is_dry:
                with guarded_by(None):  # to replace what it has read is this command's job
                    write_atomically(path, after.encode(errors="surrogateescape"))
        except Error as error:
            errors += error.diagnostics
            refused += 1
            exit_code = max(exit_code, BAD_INPUT if isinstance(error, InputError) else RAISED)
            continue
        if after == before:
            unchanged += 1
        else:
            changed.append(name)
            diffs += _diff(name, before, after) if options.diff else ()
    exit_code = max(exit_code, BAD_INPUT if errors else NONE_EXISTS if is_dry and changed else ANSWER)
    status = "error" if errors else "unformatted" if exit_code else "ok"
    stats = {"changed": len(changed), "unchanged": unchanged, "refused": refused}
    data = {"status": status, "changed": changed, "errors": diagnostics_data(errors, "error"), **more, "stats": stats}
    if options.diff:
        return Report(exit_code, {**data, "diff": "".join(diffs)}, "".join(diffs).removesuffix("\n"), tuple(errors))
    verb = "would change" if is_dry else "changed"
    summary = f"{counted(len(changed), 'file')} {verb}, {unchanged:,} already in the layout"
    lines = [*(f"{verb}: {name}" for name in changed), summary + (f", {refused:,} left alone." if refused else ".")]
    return Report(exit_code, data, "" if is_filter and not is_dry else "\n".join(lines), tuple(errors))


def _read(path: str) -> bytes:
    if path == _STANDARD_INPUT:
        return sys.stdin.buffer.read() if sys.stdin else b""
    if os.path.exists(path) and not os.path.isfile(path):
        raise unreadable(path, None, "it is no ordinary file", "give - for standard input")
    return read_bytes(path)


def _programs(paths: Sequence[str], errors: list[Diagnostic]) -> list[str]:
    """Each file once, however many ways lead to it."""
    found: dict[str, str] = {}
    for path in paths:
        files = programs_below(path, lambda error: errors.extend(error.diagnostics)) if os.path.isdir(path) else [path]
        for file in files:
            found.setdefault(identity(file), file)
    return list(found.values())


def _diff(name: str, before: str, after: str) -> Iterator[str]:
    from difflib import unified_diff

    def lines(text: str) -> list[str]:
        ends = [match.end() for match in LINE_END.finditer(text)]
        return [text[start:end] for start, end in zip([0, *ends], [*ends, len(text)], strict=True) if start < end]

    for line in unified_diff(lines(before), lines(after), name, name):
        yield line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n"
