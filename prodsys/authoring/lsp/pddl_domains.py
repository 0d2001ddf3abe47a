"""Finds the domain of a PDDL or HDDL problem."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable
from contextlib import suppress

from prodsys.authoring.lsp.documents import PDDL_SUFFIXES
from prodsys.errors import InputError, Source

_MOST_READ = 50
_GAP = r"(?:\s|;.*)*+"


def _name_after(text: str, *words: str) -> str | None:
    found = re.search(rf"(?im)^[^;\n]*?{_GAP.join(words)}(?![^\s;]){_GAP}([^\s();]+)", text)
    return found[1].lower() if found else None


def domain_defined(text: str) -> str | None:
    return _name_after(text, r"\(", "define", r"\(", "domain")


def domain_of(problem: Source, unsaved: Iterable[str], read: Callable[[str], Source]) -> Source | None:
    """The file, beside it or a folder up, that defines the domain that it names; or else one called `domain`.

    Where each problem has a domain of its own, as in p01.pddl and p01-domain.pddl, their files' names decide.
    """
    wanted = _name_after(problem.text, r"\(", ":domain")
    here = os.path.dirname(problem.path)
    folders = [here, os.path.dirname(here)] if os.path.isabs(here) else []
    paths = {path for path in unsaved if os.path.dirname(path) in folders}
    for folder in folders:
        with suppress(OSError):
            paths.update(os.path.join(folder, name) for name in os.listdir(folder))
    own = _words(problem.path)

    def distance(path: str) -> tuple[object, ...]:
        words = _words(path)
        others = words - {"domain", "dom"}
        return others == words, os.path.dirname(path) != here, len(others - own), -len(others & own), path

    fallback = None
    candidates = [path for path in paths if path.lower().endswith(PDDL_SUFFIXES) and path != problem.path]
    for path in sorted(candidates, key=distance)[:_MOST_READ]:
        with suppress(InputError):
            source = read(path)
            defined = domain_defined(source.text)
            if defined and wanted in (defined, None):
                return source
            if defined and "domain" in _words(path) and os.path.dirname(path) == here:
                fallback = fallback or source
    return fallback


def _words(path: str) -> set[str]:
    return set(re.findall(r"[^\W\d_]+|\d+", os.path.splitext(os.path.basename(path))[0].lower()))
