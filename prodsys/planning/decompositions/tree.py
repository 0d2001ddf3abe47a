"""The decomposition of a task. A tree may be as deep as its plan is long, so nothing here recurses."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import starmap
from operator import eq
from typing import Any, TypeAlias

from prodsys.database.rows import plain_row
from prodsys.language.values import Row
from prodsys.steps import Step

Task: TypeAlias = tuple[str, Row]
_Entry = tuple[Step, str | None, int]  # a node's task, its method, and the number of its subtasks


class Decomposition:
    """A task, and the method and the subtasks by which it is done. A step has no method. It is never changed."""

    __slots__ = __match_args__ = ("task", "method", "subtasks")

    def __init__(self, task: Step, method: str | None = None, subtasks: tuple[Decomposition, ...] = ()) -> None:
        self.task = task
        self.method = method
        self.subtasks = subtasks

    def walk(self) -> Iterator[Decomposition]:
        """This node and all below it, each before its subtasks."""
        return preorder((self,))

    @property
    def steps(self) -> list[Step]:
        return leaves((self,))

    def _entries(self) -> Iterator[_Entry]:
        return ((node.task, node.method, len(node.subtasks)) for node in self.walk())

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Decomposition):
            return NotImplemented
        return self is other or all(starmap(eq, zip(self._entries(), other._entries(), strict=False)))

    def __hash__(self) -> int:
        return hash((self.task, self.method, len(self.subtasks)))

    def __reduce__(self) -> tuple[Any, ...]:
        return _rebuilt, (list(self._entries()),)

    def __repr__(self) -> str:
        parts: list[str] = []
        pending: list[Decomposition | str] = [self]
        while pending:
            node = pending.pop()
            if isinstance(node, str):
                parts.append(node)
            elif not node.subtasks:
                parts.append(f"Decomposition({node.task!r}{'' if node.method is None else f', {node.method!r}'})")
            else:
                parts.append(f"Decomposition({node.task!r}, {node.method!r}, (")
                pending.append("))" if node.subtasks[1:] else ",))")
                pending += [part for each in reversed(node.subtasks) for part in (each, ", ")][:-1]
        return "".join(parts)


def _rebuilt(entries: Sequence[_Entry]) -> Decomposition:
    return assembled(entries)[0]


def assembled(entries: Sequence[_Entry]) -> tuple[Decomposition, ...]:
    """The trees whose nodes these are, in preorder."""
    made: list[Decomposition] = []
    for task, method, width in reversed(entries):
        subtasks = tuple(made[: -width - 1 : -1]) if width else ()
        made[len(made) - width :] = (Decomposition(task, method, subtasks),)
    return tuple(reversed(made))


def preorder(trees: Sequence[Decomposition]) -> Iterator[Decomposition]:
    pending = list(reversed(trees))
    while pending:
        node = pending.pop()
        yield node
        pending += node.subtasks[::-1]


def leaves(trees: Sequence[Decomposition]) -> list[Step]:
    return [node.task for node in preorder(trees) if node.method is None]


def with_parents(trees: Sequence[Decomposition]) -> Iterator[tuple[Decomposition, int]]:
    """Each node in preorder, with its parent's place in that order; -1 at the top."""
    pending = [(node, -1) for node in reversed(trees)]
    place = 0
    while pending:
        node, parent = pending.pop()
        yield node, parent
        pending += [(each, place) for each in reversed(node.subtasks)]
        place += 1


def plain_task(step: Step) -> Task:
    """With the language's values, among which a decimal equals the float of its spelling."""
    return step.name, plain_row(step.arguments)


def places_for(
    plan: Iterable[Step], trees: Sequence[Decomposition], stated: Sequence[int] | None = None
) -> Sequence[int] | None:
    """Where each leaf stands in the plan, which may interleave tasks; None unless they are the same steps.

    What a file has `stated` counts as long as it is still true.
    """
    steps, own = list(plan), leaves(trees)
    if stated is not None and len(stated) == len(steps) and [steps[place] for place in stated] == own:
        return stated
    if steps == own:
        return range(len(steps))
    places: dict[Task, deque[int]] = {}
    for place, step in enumerate(steps):
        places.setdefault(plain_task(step), deque()).append(place)
    found = [places[task].popleft() for task in map(plain_task, own) if places.get(task)]
    return found if len(found) == len(own) == len(steps) else None


class DecomposedPlan(list[Step]):
    """The steps of a plan file that has a decomposition. `places` is as from `places_for`, where the file says it."""

    decomposition: tuple[Decomposition, ...]
    places: Sequence[int] | None = None
