"""The kinds of file that a picture can be saved as."""

from __future__ import annotations

import os
import shutil
from collections.abc import Mapping

from prodsys.errors import InputError

PAGES = {".html": "html", ".htm": "html"}
GRAPHS = {".dot": "dot", ".gv": "dot", ".svg": "svg", ".png": "png", ".pdf": "pdf"}


def format_of(path: str, formats: Mapping[str, str] = PAGES | GRAPHS) -> str:
    """By the name's ending; a name with none, such as /dev/stdout, has the first format."""
    ending = os.path.splitext(path)[1].lower()
    if ending and ending not in formats:
        *others, last = formats
        raise InputError(f"cannot write a picture to {path}", hint=f"end the name in {', '.join(others)} or {last}")
    kind = formats[ending or next(iter(formats))]
    if kind not in ("html", "dot"):
        graphviz(kind)
    return kind


def graphviz(kind: str) -> str:
    program = shutil.which("dot")
    if program is None:
        hint = "install Graphviz, or end the name in .dot; a report's page needs neither"
        raise InputError(
            f"a graph as {kind.upper()} needs Graphviz, and its program `dot` is not on the PATH", hint=hint
        )
    return program
