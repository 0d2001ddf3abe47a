"""Packs the files that a job reads, so that it can run on a machine that does not have them."""

from __future__ import annotations

import os
import re
import zlib
from collections.abc import Iterator
from typing import NamedTuple

from prodsys.errors import InputError, Position, Source
from prodsys.files import decoded, identity, read_bytes, unreadable
from prodsys.language.syntax.parser import parse_file
from prodsys.loading.analysis import MAX_INCLUDE_DEPTH

# A statement that may name a file, with its further lines. Parsing only these leaves the real work to the workers.
_NAMES_A_FILE = re.compile(r"^(?:include|load)\b.*+(?:\n(?!\w).*+)*+", re.MULTILINE | re.IGNORECASE)


class PackedFile(NamedTuple):
    identity: str
    content: bytes | None  # compressed; None if the file could not be read
    cause: str = ""
    hint: str = ""


class FileBundle:
    """Files, by the paths under which the loader will ask for them. On the worker it stands in for the disk."""

    def __init__(self, shared: FileBundle | None = None) -> None:
        self.files: dict[str, PackedFile] = dict(shared.files) if shared else {}
        self.written: dict[str, bytes] = {}
        self._followed: set[str] = set(shared._followed) if shared else set()
        self._is_shared = shared is None

    def add(self, path: str) -> None:
        """Pack one file. A fault is packed too, to be reported where the file is asked for."""
        if path not in self.files:
            self.files[path] = self._packed(path)

    def add_data(self, path: str) -> None:
        """Pack a file that names no others."""
        self.add(path)

    def add_program(self, path: str, depth: int = 0) -> None:
        """Pack a file with all that it includes and loads, in the loader's order."""
        self.add(path)
        if self.identity(path) in self._followed or depth > MAX_INCLUDE_DEPTH:
            return
        self._followed.add(self.identity(path))
        for kind, name in _named_files(decoded(_unpacked(self.files[path].content))):
            beside = os.path.join(os.path.dirname(path), name)
            if kind == "include":
                self.add_program(beside, depth + 1)
            else:
                self.add_data(beside)

    def _packed(self, path: str) -> PackedFile:
        if not self._is_shared and os.path.exists(path) and not (os.path.isfile(path) or os.path.isdir(path)):
            return PackedFile(
                path, None, "it is a pipe or a device, which could hold up the batch", "save it as a file"
            )
        try:
            content = read_bytes(path)
        except InputError as error:
            return PackedFile(
                path, None, error.message.removeprefix(f"cannot read {path}: "), error.diagnostics[0].hint
            )
        return PackedFile(identity(path), zlib.compress(content, 1))

    def read(self, path: str, asked_at: Position | None) -> bytes:
        packed = self.files.get(path) or PackedFile(path, None, "it was not sent with the job")
        if packed.content is None:
            raise unreadable(path, asked_at, packed.cause, packed.hint)
        return _unpacked(packed.content)

    def identity(self, path: str) -> str:
        return self.files[path].identity if path in self.files else path

    def write(self, path: str, content: bytes) -> None:
        self.written[path] = content


class Inventory(FileBundle):
    """Only finds which files a job reads, and so opens none but its programs."""

    def add_data(self, path: str) -> None:
        self.files.setdefault(path, PackedFile(path, None))


def _unpacked(content: bytes | None) -> bytes:
    return zlib.decompress(content) if content else b""


def _named_files(text: str) -> Iterator[tuple[str, str]]:
    for found in _NAMES_A_FILE.findall(text):
        for statement in parse_file(Source("", found)).statements:
            if statement.kind in ("include", "load"):
                yield statement.kind, next(part.text for part in statement.children if part.kind == "STRING")
