"""Results as pages, as graphs, and for notebooks."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from prodsys.pictures.base import Picture
    from prodsys.pictures.runs import Recording
    from prodsys.pictures.subjects import picture

__all__ = ["Picture", "Recording", "picture"]

# Imported on first use: each kind of picture needs an engine of its own.
_HOMES = {"Picture": "base", "Recording": "runs", "picture": "subjects"}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
