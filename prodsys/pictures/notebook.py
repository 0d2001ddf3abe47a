"""What the results' `graph` and `_repr_html_` call."""

from __future__ import annotations

from typing import Any

from prodsys.pictures.subjects import picture


def html_of(result: object) -> str:
    return picture(result)._fragment()


def graph_of(result: object) -> Any:
    return picture(result).graph
