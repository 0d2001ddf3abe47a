"""The modules that Cython compiles at install, and whether the compiled ones are in use.

Each is plain Python that also runs as it is. A `.pxd` file beside a module makes it a kernel, and gives the
C types of its fields and methods; Cython infers those of local variables.
"""

from __future__ import annotations

import os
import sys
import time
import zlib
from contextlib import suppress
from functools import cache
from importlib.machinery import ModuleSpec
from importlib.util import find_spec, spec_from_file_location

from prodsys.errors import InputError

_NATIVE = "prodsys.native"  # its .pxd has its own code, in line
DIGEST_FILE = "kernels.digest"
_PACKAGE = os.path.dirname(os.path.abspath(__file__))


@cache
def modules() -> list[str]:
    found = []
    for folder, inner, files in os.walk(_PACKAGE):
        inner[:] = [name for name in inner if name not in ("__pycache__", "domains")]
        package = "prodsys" + folder.removeprefix(_PACKAGE).replace(os.sep, ".")
        found += [f"{package}.{name.removesuffix('.pxd')}" for name in files if name.endswith(".pxd")]
    return sorted(set(found) - {_NATIVE})


def _path(module: str, suffix: str) -> str:
    return os.path.join(_PACKAGE, *module.split(".")[1:]) + suffix


def _checksum(source: str) -> str:
    with open(os.path.join(_PACKAGE, source), "rb") as file:
        return f"{zlib.crc32(file.read()):08x}"


def digest() -> str:
    """A line for each source: its checksum, and its path within the package."""
    sources = [_path(module, suffix) for module in modules() for suffix in (".py", ".pxd")] + [_path(_NATIVE, ".pxd")]
    names = [os.path.relpath(source, _PACKAGE) for source in sources if os.path.exists(source)]
    return "".join(f"{_checksum(name)} {name}\n" for name in names)


def _is_fresh() -> bool:
    """The digest is dated from when its sources were read, so only those touched since need reading again.

    To install or copy the package touches them, so it is dated anew once they have been read.
    """
    path, began, has_read = os.path.join(_PACKAGE, DIGEST_FILE), time.time() - 2, False  # file systems round times
    with open(path, encoding="utf-8") as file:
        read_at, lines = os.fstat(file.fileno()).st_mtime, file.read().splitlines()
    for line in lines:
        checksum, _, name = line.partition(" ")
        status = os.stat(f"{_PACKAGE}{os.sep}{name}")
        if max(status.st_mtime, status.st_ctime) >= read_at:
            has_read = True
            if _checksum(name) != checksum:
                return False
    if has_read:
        with suppress(OSError):
            os.utime(path, (began, began))
    return True


def compiled() -> bool:
    spec = find_spec("prodsys.containers")
    return spec is not None and not str(spec.origin).endswith(".py")


@cache
def require_fresh() -> None:
    """Refuse extensions that were built from other sources than those beside them."""
    if not compiled():
        return
    try:
        is_fresh = _is_fresh()
    except OSError:
        is_fresh = False
    if not is_fresh:
        hint = "run `pip install -e .` again, or set PRODSYS_UNCOMPILED=1 to run the sources"
        raise InputError("the compiled kernels do not match their sources", hint=hint)


class _SourcesOnly:
    @staticmethod
    def find_spec(name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        return spec_from_file_location(name, _path(name, ".py")) if name in modules() else None


def ignore_extensions() -> None:
    sys.meta_path.insert(0, _SourcesOnly())
