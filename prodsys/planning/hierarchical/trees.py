"""Reads the decomposition off a search that has succeeded. Nothing here recurses, as a tree may be very deep."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple

from prodsys.database.rows import python_row
from prodsys.language.values import Row, Value
from prodsys.planning.decompositions.tree import Decomposition
from prodsys.planning.hierarchical.progression import Progression
from prodsys.planning.hierarchical.stage import CALL, STEP, Head
from prodsys.planning.hierarchical.trail_space import TrailSpace
from prodsys.steps import Step


class _Node(NamedTuple):
    task: Step
    method: str | None
    children: list[int]


def path_within_call(search: Progression, item: int) -> list[int]:
    """The items from the beginning of its call."""
    path, parents = [], search.parents.data
    while item >= 0:
        path.append(item)
        item = parents[item]
    return path[::-1]


def arguments_of(head: Head, given: Sequence[Value], free: Sequence[Value]) -> Row:
    sources = iter(free), iter(given)
    return tuple([next(sources[is_given]) for is_given in head.given])


def decomposition_of(
    search: Progression, space: TrailSpace, while_large: Callable[[], None] = lambda: None
) -> tuple[Decomposition, ...]:
    """A tree for each top task. As answers are shared, it may be exponentially larger than the search. Once it is out
    of proportion, `while_large` is called again and again."""
    large = 4 * search.states + 10_000
    names, arrivals = [each.name for each in space.program.operators], search.arrivals.data
    found = [_Node(Step(""), None, [])]
    pending = [(search.last, found[0].children, 0)]  # an answer, and the place that its tree is to take
    found[0].children.append(0)
    while pending:
        if len(found) > large:
            while_large()
        answer, siblings, place = pending.pop()
        path = path_within_call(search, answer)
        children: list[int] | None = None
        for item, following in pairwise(path):
            stage = search.stage_of(item)
            if stage.method is not None:
                free = () if all(stage.task.given) else search.arguments(answer)
                arguments = arguments_of(stage.task, search.values(item), free)
                if children is None:
                    siblings[place] = len(found)
                else:  # after a tail call
                    children.append(len(found))
                children = []
                found.append(_Node(Step(stage.task.name, python_row(arguments)), stage.method.name, children))
            elif children is not None and stage.kind == STEP:
                operator, arguments = space.step(arrivals[following])
                children.append(len(found))
                found.append(_Node(Step(names[operator], python_row(arguments)), None, []))
            elif children is not None and stage.kind == CALL:
                pending.append((arrivals[following], children, len(children)))
                children.append(-1)
    trees: dict[int, Decomposition] = {}
    for number in range(len(found) - 1, 0, -1):  # a child comes after its parent
        task, method, own = found[number]
        trees[number] = Decomposition(task, method, tuple([trees.pop(child) for child in own]))
    return trees[1].subtasks
