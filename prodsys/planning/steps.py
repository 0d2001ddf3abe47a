"""A step of a plan."""

from __future__ import annotations

from typing import NamedTuple

from prodsys.language.values import Row, written_fact


class Step(NamedTuple):
    """An operator's name, and a value for each of its parameters."""

    name: str
    arguments: Row = ()

    def __str__(self) -> str:
        return written_fact(self.name, self.arguments)


class RespeltStep(Step):
    """A step from a file that is not in NFC. Text from Python need not be, so `spelt` may be the step that is meant."""

    spelt: Step
