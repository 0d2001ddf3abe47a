"""Suggestions for misspelt names, in files that may have thousands of them."""

from __future__ import annotations

from collections.abc import Iterable, Sized

from prodsys.errors import suggest

MOST_SUGGESTIONS = 20


def suggest_early(reported: Sized, name: str, candidates: Iterable[str], otherwise: str) -> str:
    """Only the first errors get a search through the names, or the time would be quadratic."""
    return suggest(name, candidates, otherwise) if len(reported) < MOST_SUGGESTIONS else otherwise
