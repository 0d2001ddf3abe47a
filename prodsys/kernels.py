"""The modules that Cython compiles at install, and whether the compiled ones are in use.

Each is plain Python that also runs as it is. A `.pxd` file beside a module makes it a kernel, and gives the
C types of its fields and methods; Cython infers those of local variables.
"""

from __future__ import annotations

import os
import sys
import zlib
from functools import cache
from importlib.machinery import ModuleSpec
from importlib.util import find_spec, spec_from_file_location

from prodsys.errors import InputError

DIGEST_FILE = "kernels.digest"
_PACKAGE = os.path.dirname(os.path.abspath(__file__))


@cache
def modules() -> list[str]:
    found = []
    for folder, inner, files in os.walk(_PACKAGE):
        inner[:] = [name for name in inner if name not in ("__pycache__", "domains")]
        package = "prodsys" + folder.removeprefix(_PACKAGE).replace(os.sep, ".")
        found += [f"{package}.{name.removesuffix('.pxd')}" for name in files if name.endswith(".pxd")]
    return sorted(found)


def _path(module: str, suffix: str) -> str:
    return os.path.join(_PACKAGE, *module.split(".")[1:]) + suffix


def digest() -> str:
    checksum = 0
    for module in modules():
        for suffix in (".py", ".pxd"):
            with open(_path(module, suffix), "rb") as file:
                checksum = zlib.crc32(file.read(), checksum)
    return f"{checksum:08x}"


def compiled() -> bool:
    spec = find_spec("prodsys.containers")
    return spec is not None and not str(spec.origin).endswith(".py")


@cache
def require_fresh() -> None:
    """Refuse extensions that were built from other sources than those beside them."""
    if not compiled():
        return
    try:
        with open(os.path.join(_PACKAGE, DIGEST_FILE), encoding="ascii") as file:
            built_from = file.read()
    except FileNotFoundError:
        built_from = ""
    if built_from != digest():
        hint = "run `pip install -e .` again, or set PRODSYS_UNCOMPILED=1 to run the sources"
        raise InputError("the compiled kernels do not match their sources", hint=hint)


class _SourcesOnly:
    @staticmethod
    def find_spec(name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        return spec_from_file_location(name, _path(name, ".py")) if name in modules() else None


def ignore_extensions() -> None:
    sys.meta_path.insert(0, _SourcesOnly())
