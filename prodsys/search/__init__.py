"""Search over state spaces. It knows nothing of the language."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from prodsys.search.python_spaces import GraphSpace, SearchResult, StateSpace, Summit, audit, find, maximize

__all__ = ["GraphSpace", "SearchResult", "StateSpace", "Summit", "audit", "find", "maximize"]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in __all__:
            raise AttributeError(f"module 'prodsys.search' has no attribute {name!r}")
        return getattr(import_module("prodsys.search.python_spaces"), name)
