"""Reading and writing users' files, and finding the files that ship with the package."""

from __future__ import annotations

import io
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import TYPE_CHECKING, Protocol

from prodsys.errors import InputError, Position, Source
from prodsys.text import visible

if TYPE_CHECKING:
    from prodsys.overwriting import Guard

NOT_UTF8 = "this file is not UTF-8 text"
SAVE_AS_UTF8 = "save it with the UTF-8 encoding"
MAX_FILE_SIZE = 500_000_000
_CHUNK = 1 << 22


class StandIn(Protocol):
    """Takes the place of the disk, for a job that runs away from its files."""

    def read(self, path: str, asked_at: Position | None) -> bytes: ...
    def identity(self, path: str) -> str: ...
    def write(self, path: str, content: bytes) -> None: ...


_stand_in: ContextVar[StandIn | None] = ContextVar("stand_in", default=None)
_guard: ContextVar[Guard | None] = ContextVar("guard", default=None)


@contextmanager
def instead_of_disk(stand_in: StandIn) -> Iterator[None]:
    token = _stand_in.set(stand_in)
    try:
        yield
    finally:
        _stand_in.reset(token)


def is_on_disk() -> bool:
    return _stand_in.get() is None


@contextmanager
def guarded_by(guard: Guard | None) -> Iterator[None]:
    """The guard is told of every file that is read from the disk or written to it, and may refuse."""
    token = _guard.set(guard)
    try:
        yield
    finally:
        _guard.reset(token)


def require_replaceable(path: str) -> None:
    if guard := _guard.get():
        guard.writing(path)


def read_source(path: str | os.PathLike[str], asked_at: Position | None = None) -> Source:
    """The text of a file that people write, in NFC: editors differ in how they spell an accented letter."""
    source = read_verbatim(path, asked_at)
    return source._replace(text=composed(source.text))


def composed(text: str) -> str:
    if text.isascii():  # saves loading the Unicode tables at start-up
        return text
    from unicodedata import normalize

    return normalize("NFC", text)


def read_verbatim(path: str | os.PathLike[str], asked_at: Position | None = None) -> Source:
    path = os.fspath(path)
    return Source(path, decoded(read_bytes(path, asked_at)))


def decoded(content: bytes) -> str:
    """Bytes that are not UTF-8 become surrogates, for readers to refuse outside comments."""
    return io.TextIOWrapper(io.BytesIO(content), encoding="utf-8-sig", errors="surrogateescape").read()


def read_bytes(path: str, asked_at: Position | None = None) -> bytes:
    if stand_in := _stand_in.get():
        return stand_in.read(path, asked_at)
    if guard := _guard.get():
        guard.reading(path, asked_at)
    try:
        return _content(path)
    except (OSError, ValueError) as error:
        if os.path.isdir(path):
            raise unreadable(path, asked_at, "it is a folder", _instead_of_folder(path)) from None
        raise unreadable(path, asked_at, str(getattr(error, "strerror", None) or error)) from None


def unreadable(path: str, asked_at: Position | None, cause: str, hint: str = "") -> InputError:
    return InputError(f"cannot read {path}: {cause}", asked_at or Position(Source(path, ""), 0), hint)


def _content(path: str) -> bytes:
    with open(path, "rb") as file:
        chunks, size = [], os.fstat(file.fileno()).st_size
        while size <= MAX_FILE_SIZE and (chunk := file.read(_CHUNK)):  # a pipe has no size, and may have no end
            chunks.append(chunk)
            size = max(size, (len(chunks) - 1) * _CHUNK + len(chunk))
    if size > MAX_FILE_SIZE:
        raise ValueError(f"a file may have at most {MAX_FILE_SIZE // 1_000_000:,} MB")
    return b"".join(chunks)


def _instead_of_folder(path: str) -> str:
    with suppress(OSError):
        if programs := [name for name in os.listdir(path) if name.lower().endswith((".pddl", ".pddl-lite"))]:
            return f"name the files in it, such as {os.path.join(path, min(programs))}"
    return "name a file in it"


def identity(path: str) -> str:
    """The same text for every way to spell the path of one file."""
    if stand_in := _stand_in.get():
        return stand_in.identity(path)
    try:
        return os.path.realpath(path)
    except (OSError, ValueError):  # no file can have this name
        return path


def write_atomically(path: str | os.PathLike[str], content: str | bytes, make_folder: bool = False) -> None:
    """Write the file whole, or leave what was there."""
    path = os.fspath(path)
    if isinstance(content, str):
        content = content.replace("\n", os.linesep).encode(errors="backslashreplace")
    if stand_in := _stand_in.get():
        return stand_in.write(path, content)
    require_replaceable(path)
    try:
        if make_folder:
            os.makedirs(os.path.dirname(path) or os.curdir, exist_ok=True)
        if os.path.exists(path) and not os.path.isfile(path):  # a pipe or a device must not be replaced
            with open(path, "wb") as file:
                file.write(visible(content.decode(errors="replace")).encode() if file.isatty() else content)
        else:
            _replace(os.path.realpath(path), content)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot write {path}: {getattr(error, 'strerror', None) or error}") from None


def _replace(path: str, content: bytes) -> None:
    draft = os.path.join(os.path.dirname(path), f".prodsys-{os.urandom(6).hex()}.tmp")
    try:
        with open(draft, "xb") as file:
            if os.path.exists(path):
                open(path, "ab").close()  # a rename would get past a file's write protection
                _copy_access(os.stat(path), draft)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())  # some file systems report a full disk only now
        os.replace(draft, path)
    finally:
        with suppress(OSError):
            os.remove(draft)


def _copy_access(status: os.stat_result, path: str) -> None:
    """Only root may give a file away, but its owner may give it any of their groups."""
    for owner, group in ((-1, status.st_gid), (status.st_uid, -1)) if hasattr(os, "chown") else ():
        with suppress(OSError):
            os.chown(path, owner, group)
    os.chmod(path, stat.S_IMODE(status.st_mode))


def shipped_folder(name: str) -> str:
    """`grammars`, `domains` or `examples`: inside the package once installed, beside it in a checkout."""
    package = os.path.dirname(os.path.abspath(__file__))
    inside = os.path.join(package, name)
    return inside if os.path.isdir(inside) else os.path.join(os.path.dirname(package), name)
