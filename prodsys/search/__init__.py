"""Search over state spaces. It knows nothing of the language."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from prodsys.search.api import GraphSpace, SearchResult, StateSpace, Summit, audit, find, maximize

__all__ = ["GraphSpace", "SearchResult", "StateSpace", "Summit", "audit", "find", "maximize"]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module 'prodsys.search' has no attribute {name!r}")
        from prodsys.search import api

        return getattr(api, name)
