"""The names of actions that share one."""

from __future__ import annotations


class Namesake(str):
    """It prints as the shared name, and equals that. It differs from the name of each other action that has it.

    So a step that a planner found says which action it is, while a step with the plain name may be any of them.
    """

    number: int

    @classmethod
    def of(cls, name: str, number: int) -> Namesake:
        namesake = cls(name)
        namesake.number = number
        return namesake

    def __eq__(self, other: object) -> bool:
        is_another = isinstance(other, Namesake) and other.number != self.number
        return not is_another and str(self) == str(other) if isinstance(other, str) else NotImplemented

    def __ne__(self, other: object) -> bool:
        return not self == other

    __hash__ = str.__hash__
