"""The ways in which an engine may be told to ask, and in which a question may go unanswered."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from enum import Enum
from typing import Any, Final, Literal, TypeAlias

from prodsys.errors import InputError


class Marker(Enum):
    PAUSE = "return with the question, to be answered later"
    UNKNOWN = "the answer of one who does not know"

    def __repr__(self) -> str:
        return self.name

    __str__ = __repr__


PAUSE: Final = Marker.PAUSE
UNKNOWN: Final = Marker.UNKNOWN
# A function of a `Question`, or a mapping from prompts.
Asker: TypeAlias = Callable[[Any], object] | Mapping[str, object] | Literal[Marker.PAUSE]


class Unanswered(InputError):
    """A question got no answer, or an unfit one."""


class Paused(Exception):
    """A question is pending. It leaves the engine only as the status `asking`."""
