"""The files that a client has open, those on its disk, and the programs that their includes make of them."""

from __future__ import annotations

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from prodsys.authoring.folders import programs_below
from prodsys.authoring.lsp.documents import Document
from prodsys.errors import InputError
from prodsys.files import identity, read_verbatim

MOST_FOLDERS = 2000

Roots = tuple[str, ...]  # the paths of a program's files, as a command line would give them


class Workspace:
    """Documents are known by the identities of their paths, and an open one takes the place of its file.

    Through a link, a file may be open in several buffers with different texts. The last to be used takes its place.
    """

    def __init__(self, encoding: str = "utf-16") -> None:
        self.encoding = encoding
        self.folders: list[str] = []
        self.configured: list[Roots] = []  # the programs whose files are only named together
        self.buffers: dict[str, Document] = {}  # by URI
        self.open: dict[str, Document] = {}
        self._on_disk: dict[str, tuple[tuple[int, int], Document]] = {}  # each with its file's time and size
        self._included: dict[tuple[str, str], str] = {}  # the identities, by the includer's path and the written one

    def use(self, buffer: Document) -> None:
        """It comes last in `open`, and so is the first to be checked."""
        self.buffers.pop(buffer.uri, None)
        self.buffers[buffer.uri] = buffer
        self._list_open()

    def close(self, uri: str) -> None:
        self.buffers.pop(uri, None)
        self._list_open()

    def _list_open(self) -> None:
        self.open = {identity(each.path): each for each in self.buffers.values()}

    def document(self, path: str) -> Document | None:
        key = identity(path)
        if key in self.open:
            return self.open[key]
        old = self._on_disk.pop(key, None)
        with suppress(OSError, ValueError, InputError):
            status = os.stat(path)
            stamp = status.st_mtime_ns, status.st_size
            if old and old[0] == stamp:
                self._on_disk[key] = old
            elif os.path.isfile(path):  # to read a pipe might never end
                text, path = read_verbatim(path).text, os.path.abspath(path)
                new = old[1].replaced(text, None) if old else Document(Path(path).as_uri(), path, text, self.encoding)
                self._on_disk[key] = stamp, new
        return self._on_disk[key][1] if key in self._on_disk else None

    def scan(self) -> None:
        """Looks for programs in the workspace's folders, the nearest first, and beside the open files."""
        self._included.clear()
        beside = {os.path.dirname(each.path) for each in self.open.values() if os.path.isabs(each.path)}
        paths = {each.path for _, each in self._on_disk.values()}
        for folder, most in (dict.fromkeys(beside, 1) | dict.fromkeys(self.folders, MOST_FOLDERS)).items():
            paths.update(programs_below(folder, lambda _: None, most))
        for path in sorted(paths):
            self.document(path)

    def documents(self) -> dict[str, Document]:
        return {key: each for key, (_, each) in self._on_disk.items()} | self.open

    def programs(self, document: Document) -> list[Roots]:
        """Those that a document is part of: the configured ones, or else the files at the top of its includers."""
        documents = self.documents()
        includers: dict[str, list[str]] = {}
        for key, each in documents.items():
            for written in each.includes:
                if (each.path, written) not in self._included:
                    self._included[each.path, written] = identity(included_path(each, written))
                includers.setdefault(self._included[each.path, written], []).append(key)
        above = {identity(document.path): None}
        pending = list(above)
        for key in pending:  # which grows
            pending += [other for other in includers.get(key, ()) if other not in above]
            above.update(dict.fromkeys(includers.get(key, ())))
        found = [roots for roots in self.configured if not above.keys().isdisjoint(map(identity, roots))]
        covered = {identity(each.path) for roots in found for each in self.files(roots)}
        # The open ones first. Files in a cycle of includes have no top, and any of them will do.
        for key in sorted(above, key=lambda key: (key in includers, key not in self.open, key)):
            if key not in covered and key in documents:
                found.append((documents[key].path,))
                covered.update(identity(each.path) for each in self.files(found[-1]))
        return found or [(document.path,)]

    def files(self, roots: Sequence[str]) -> list[Document]:
        """A program's documents, with all that they include."""
        found: dict[Document, None] = {}
        paths = list(roots)
        for path in paths:  # which grows
            if (document := self.document(path)) and document not in found:
                found[document] = None
                paths += [included_path(document, written) for written in document.includes]
        return list(found)


def included_path(document: Document, written: str) -> str:
    return os.path.join(os.path.dirname(document.path), written)
