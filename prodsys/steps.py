"""A step of a plan."""

from __future__ import annotations

from typing import NamedTuple

from prodsys.language.values import Row, same_values, written_fact


class Step(NamedTuple):
    """An operator's name, and a value for each of its parameters, in Python's standard types."""

    name: str
    arguments: Row = ()

    def __eq__(self, other: object) -> bool:
        is_equal = tuple.__eq__(self, other)
        return (
            same_values(self.arguments, other.arguments) if is_equal is True and isinstance(other, Step) else is_equal
        )

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return tuple.__hash__(self)

    def __str__(self) -> str:
        return written_fact(self.name, self.arguments)


class RespeltStep(Step):
    """A step from a file that is not in NFC. Text from Python need not be, so `spelt` may be the step that is meant."""

    spelt: Step
