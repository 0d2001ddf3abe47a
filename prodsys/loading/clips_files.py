"""Points whoever gives a CLIPS file to the page on porting it."""

from __future__ import annotations

import re
from collections.abc import Iterable

from prodsys.errors import Diagnostic, Position, Source


def is_clips_name(path: str) -> bool:
    return path.lower().endswith(".clp")


def refusal(source: Source) -> Diagnostic:
    hint = "docs/from-clips.md shows how to port it to pddl-lite"
    return Diagnostic("this file is written for CLIPS, which prodsys does not read", Position(source, 0), hint)


def refusals(sources: Iterable[Source]) -> list[Diagnostic]:
    """One for each that is named as CLIPS's files are, and starts as neither pddl-lite nor PDDL does."""
    return [
        refusal(source)
        for source in dict.fromkeys(sources)
        if is_clips_name(source.path) and re.match(r"(?=\s*[(;])(?!(?:\s|;.*\n)*+\(\s*(?i:define)\b)", source.text)
    ]
