"""Keeps a command's outputs off the files that it reads, and off each other."""

from __future__ import annotations

import os

from prodsys.errors import InputError, Position
from prodsys.tuples import NamedTuple


class Output(NamedTuple):
    path: str
    option: str  # that names it, as the user writes it
    header: str = ""  # if given, only a file that starts with this is replaced


class Guard:
    """Is told of inputs and outputs in any order, and raises an `InputError` as soon as two clash."""

    def __init__(self) -> None:
        self._inputs = _Files()
        self._targets = _Files()
        self._outputs: dict[str, Output] = {}  # by their paths

    def add_input(self, path: str) -> None:
        """For a file that is protected from now on, whatever was to be written."""
        if os.path.isfile(path):
            self._inputs.add(path)

    def reading(self, path: str, asked_at: Position | None = None) -> None:
        self.add_input(path)
        if (target := self._targets.find(path)) is not None and os.path.isfile(path):
            raise _overwrites(self._outputs[target], path, asked_at)

    def add_output(self, output: Output) -> None:
        self._require_replaceable(output)
        if (target := self._targets.find(output.path)) is not None:
            message = f"{self._outputs[target].option} and {output.option} both name {output.path}"
            raise InputError(message, hint=f"the second would overwrite {target}; give each a file of its own")
        self._targets.add(output.path)
        self._outputs[output.path] = output

    def writing(self, path: str) -> None:
        self._require_replaceable(self._outputs.get(path) or Output(path, "this"))

    def _require_replaceable(self, output: Output) -> None:
        if (read := self._inputs.find(output.path)) is not None:
            raise _overwrites(output, read, None)
        if output.header and not _is_absent_or_starts_with(output.path, output.header):
            message = f"{output.path} exists, and is not an earlier output of {output.option}"
            raise InputError(message, hint="move it, or write elsewhere")


def _overwrites(output: Output, read: str, asked_at: Position | None) -> InputError:
    alias = "" if output.path == read else f"{output.path} is that file; "
    message = f"{output.option} would overwrite {read}, which is also read by this command"
    return InputError(message, asked_at, f"{alias}it was left as it is, so write to another")


def _is_absent_or_starts_with(path: str, header: str) -> bool:
    if not os.path.isfile(real := _real(path)):
        return True
    try:
        with open(real, encoding="utf-8-sig", errors="replace") as file:
            return file.read(len(header)) == header
    except OSError:
        return False


class _Files:
    """A set of files, which need not exist, each found by any path to it. Pipes and devices are left out."""

    def __init__(self) -> None:
        self._by_path: dict[str, str] = {}  # from the real path to the one given
        self._by_inode: dict[tuple[int, int], str] = {}  # to the real path

    def add(self, path: str) -> None:
        real = _real(path)
        if os.path.isfile(path) or not os.path.exists(path):
            self._by_path.setdefault(real, path)
            if inode := _inode(real):
                self._by_inode[inode] = real

    def find(self, path: str) -> str | None:
        """The path by which the file was added."""
        if not self._by_path:
            return None
        real = _real(path)
        if real not in self._by_path and (inode := _inode(real)) and inode in self._by_inode:
            if _inode(self._by_inode[inode]) == inode:  # the number of a deleted file is used again
                real = self._by_inode[inode]
        return self._by_path.get(real)


def _real(path: str) -> str:
    try:
        return os.path.normcase(os.path.realpath(path))
    except (OSError, ValueError):  # no file can have this name
        return path


def _inode(path: str) -> tuple[int, int] | None:
    """What tells hard links, and names in another letter case. Some file systems number every file 0."""
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return None
    return (status.st_dev, status.st_ino) if status.st_ino else None
