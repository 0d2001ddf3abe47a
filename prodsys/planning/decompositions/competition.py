"""The plan format of the competition's hierarchical track, from `==>` to `<==`."""

from __future__ import annotations

import re
from collections.abc import Sequence

from prodsys.errors import InputError, Position, Source
from prodsys.language.program import Program
from prodsys.language.values import text_of
from prodsys.planning.decompositions.tree import DecomposedPlan, Decomposition, assembled, places_for, with_parents
from prodsys.steps import Step

_OPENING = re.compile(r"^[ \t]*==>[ \t\r]*$", re.MULTILINE)
_WORD = re.compile(r"[^\s()\[\],]+")  # some planners write name[a,b]
_TOP = "__top"  # a task that some planners put above the problem's


def competition_text(
    program: Program, trees: Sequence[Decomposition], steps: Sequence[Step], places: Sequence[int] | None
) -> str:
    """Its verifier tells capitals from small letters, so names are spelt as they are declared."""
    nodes = list(with_parents(trees))
    places = places_for(steps, trees, places)
    if places is None:
        raise InputError("the steps are not those of the decomposition")
    numbers = iter(places), iter(range(len(steps), len(nodes)))
    ids = [str(next(numbers[node.method is not None])) for node, _ in nodes]
    subtasks: list[list[str]] = [[] for _ in range(len(nodes) + 1)]  # the last are the roots
    for own, (_, parent) in zip(ids, nodes, strict=True):
        subtasks[parent].append(own)

    def spelt(kind: str, name: str) -> str:
        return program.spellings.get((kind, name), name)

    primitive, compound = [""] * len(steps), []
    for own, (node, _), below in zip(ids, nodes, subtasks, strict=False):
        name, arguments = node.task
        words = [own, spelt("task", str(name)), *[spelt("object", text_of(each)) for each in arguments]]
        if node.method is None:
            primitive[int(own)] = " ".join(words)
        else:
            compound.append(" ".join([*words, "->", spelt("method", node.method), *below]))
    return "\n".join(["==>", *primitive, " ".join(["root", *subtasks[-1]]), *compound, "<==", ""])


def read_competition(source: Source) -> list[Step] | None:
    """None if the text is not in this format. What stands around the two marks, such as a planner's log, is skipped."""
    opening = _OPENING.search(source.text)
    return opening and _Reader(source).plan(opening.end())


class _Reader:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._nodes: dict[str, tuple[Step, str | None, list[str], int]] = {}  # with its subtasks, and its offset
        self._roots: tuple[list[str], int] | None = None

    def plan(self, start: int) -> list[Step]:
        for line in re.compile(r".+").finditer(self._source.text, start):
            words = _WORD.findall(line[0].partition(";")[0].lower())
            if words == ["<=="]:
                break
            if words:
                self._line(words, line.start())
        steps = {own: task for own, (task, method, *_) in self._nodes.items() if method is None}
        if self._roots is None:
            return list(steps.values())
        plan, places = DecomposedPlan(steps.values()), {own: place for place, own in enumerate(steps)}
        order = self._preorder(*self._roots)
        trees = assembled(
            [(task, method, len(below)) for task, method, below, _ in map(self._nodes.__getitem__, order)]
        )
        plan.decomposition = trees[0].subtasks if [each.task.name for each in trees] == [_TOP] else trees
        plan.places = [places[own] for own in order if own in places]
        return plan

    def _line(self, words: list[str], offset: int) -> None:
        own, *rest = words
        if own == "root" and self._roots is None:
            self._roots = rest, offset
            return
        arrow = rest.index("->") if "->" in rest else len(rest)
        if self._roots is None and (not own.isdecimal() or not rest or arrow < len(rest)):
            raise self._error("expected a step, or root", offset, "write it as in: 0 drive a b")
        if self._roots is not None and (not own.isdecimal() or not 0 < arrow < len(rest) - 1):
            raise self._error("expected a task and its method, or <==", offset, "write it as in: 5 go b -> by-road 0 1")
        if own in self._nodes:
            raise self._error(f"two tasks have the number {own}", offset, "give each its own")
        method = rest[arrow + 1] if self._roots else None
        self._nodes[own] = Step(rest[0], tuple(rest[1:arrow])), method, rest[arrow + 2 :], offset

    def _preorder(self, roots: list[str], offset: int) -> list[str]:
        found: dict[str, None] = {}
        pending = [(own, offset) for own in reversed(roots)]
        while pending:
            own, offset = pending.pop()
            if own not in self._nodes:
                raise self._error(f"no task has the number {own}", offset, "is the file cut short?")
            if own in found:
                raise self._error(f"task {own} is a subtask twice", offset, "each stands under one method, or root")
            found[own] = None
            *_, below, offset = self._nodes[own]
            pending += [(each, offset) for each in reversed(below)]
        for own in [own for own in self._nodes if own not in found][:1]:
            hint = "each stands under one method, or root"
            raise self._error(f"task {own} is no part of the decomposition", self._nodes[own][3], hint)
        return list(found)

    def _error(self, message: str, offset: int, hint: str) -> InputError:
        return InputError(message, Position(self._source, offset), hint)
