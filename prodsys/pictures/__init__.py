"""Results as pages, as graphs, and for notebooks."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from prodsys.pictures.page import Picture
    from prodsys.pictures.registry import picture
    from prodsys.pictures.runs import Recording

__all__ = ["Picture", "Recording", "picture"]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        """Each part is imported on first use, as each kind of picture needs an engine of its own."""
        match name:
            case "Picture":
                from prodsys.pictures import page as home
            case "Recording":
                from prodsys.pictures import runs as home
            case "picture":
                from prodsys.pictures import registry as home
            case _:
                raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(home, name)
