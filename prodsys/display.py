"""The one hook by which a result reaches the layers above it, to be shown as text, JSON, HTML or a graph."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Protocol

if TYPE_CHECKING:
    from networkx import DiGraph


class Renderer(Protocol):
    def text(self, result: object) -> str: ...
    def data(self, result: object) -> dict[str, Any]: ...
    def html(self, result: object) -> str: ...
    def graph(self, result: object) -> DiGraph: ...


renderer: Renderer  # the package sets it as it is imported
