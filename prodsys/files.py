"""Reading and writing users' files, and finding the files that ship with the package."""

from __future__ import annotations

import os
from contextlib import suppress

from prodsys.errors import InputError, Position, Source

NOT_UTF8 = "this file is not UTF-8 text"
SAVE_AS_UTF8 = "save it with the UTF-8 encoding"


def read_source(path: str | os.PathLike[str], asked_at: Position | None = None) -> Source:
    """The file's text. Bytes that are not UTF-8 become surrogates, for readers to refuse outside comments."""
    path = os.fspath(path)
    try:
        with open(path, encoding="utf-8-sig", errors="surrogateescape") as file:
            return Source(path, file.read())
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"cannot read {path}: {cause}", asked_at or Position(Source(path, ""), 0)) from None


def write_atomically(path: str | os.PathLike[str], text: str) -> None:
    """Write the file whole, or leave what was there."""
    try:
        if os.path.exists(path) and not os.path.isfile(path):  # a pipe or a device must not be replaced
            with open(path, "w", encoding="utf-8") as file:
                file.write(text)
        else:
            _replace(os.path.realpath(path), text)
    except OSError as error:
        raise InputError(f"cannot write {os.fspath(path)}: {error.strerror}") from None


def _replace(path: str, text: str) -> None:
    draft = f"{path}.{os.urandom(4).hex()}.tmp"
    try:
        with open(draft, "x", encoding="utf-8") as file:
            file.write(text)
        os.replace(draft, path)
    finally:
        with suppress(OSError):
            os.remove(draft)


def shipped_folder(name: str) -> str:
    """`grammars` or `domains`: inside the package once installed, beside it in a checkout."""
    package = os.path.dirname(os.path.abspath(__file__))
    inside = os.path.join(package, name)
    return inside if os.path.isdir(inside) else os.path.join(os.path.dirname(package), name)
