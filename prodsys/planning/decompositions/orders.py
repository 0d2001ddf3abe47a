"""Finds which of a partly ordered method's subtasks each subtask of a decomposition is."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise

from prodsys.database.rows import plain_row
from prodsys.language.nodes import Expression, Literal, Variable
from prodsys.language.program import Method, Orderings, Subtask
from prodsys.language.values import Row, Value
from prodsys.limits import Budget
from prodsys.planning.decompositions.tree import Decomposition


def unified(terms: Sequence[Expression], row: Row, bindings: dict[str, Value]) -> list[str] | None:
    """Binds the variables, and returns the new ones; or None, with nothing bound. A computed term fits anything."""
    new: dict[str, Value] = {}
    if len(terms) != len(row):
        return None
    for term, value in zip(terms, row, strict=True):
        if type(term) is Variable:
            if (bindings[term.name] if term.name in bindings else new.setdefault(term.name, value)) != value:
                return None
        elif type(term) is Literal and term.value != value:
            return None
    bindings.update(new)
    return list(new)


def orderings_of(method: Method, width: int) -> Orderings:
    return tuple(pairwise(range(width))) if method.orderings is None else method.orderings


def assignments(
    method: Method, node: Decomposition, precedes: Callable[[int, int], bool] | None, budget: Budget
) -> Iterator[list[int]]:
    """For each of the node's subtasks, the index of the method's, such that they unify and stand in an allowed order.

    `precedes` is a further test of two that the method orders. The method has no `forall`.
    """
    subtasks = [each for each in method.subtasks if isinstance(each, Subtask)]
    bindings: dict[str, Value] = {}
    if len(subtasks) != len(node.subtasks) or unified(method.arguments, plain_row(node.task[1]), bindings) is None:
        return
    before: list[list[int]] = [[] for _ in subtasks]
    after: list[list[int]] = [[] for _ in subtasks]
    for first, second in orderings_of(method, len(subtasks)):
        before[second].append(first)
        after[first].append(second)
    # Subtasks that nothing tells apart are taken in order, or a failure would try every permutation of them.
    twins: dict[object, list[int]] = {}
    for index, each in enumerate(subtasks):
        twins.setdefault((each.name, each.arguments, tuple(before[index]), tuple(after[index])), []).append(index)
    candidates: dict[object, list[list[int]]] = {}
    for alike in twins.values():
        each = subtasks[alike[0]]
        values = tuple([term.value for term in each.arguments if type(term) is Literal])
        alike.reverse()
        candidates.setdefault((each.name, values) if len(values) == len(each.arguments) else each.name, []).append(
            alike
        )
    places: dict[int, int] = {}  # of the method's subtasks that are taken, in order

    def choices(place: int) -> Iterator[None]:
        name, row = node.subtasks[place].task.name, plain_row(node.subtasks[place].task.arguments)
        for alike in (*candidates.get((name, row), ()), *candidates.get(name, ())):
            if not alike or not all(
                i in places and (not precedes or precedes(places[i], place)) for i in before[alike[-1]]
            ):
                continue
            if (new := unified(subtasks[alike[-1]].arguments, row, bindings)) is not None:
                places[alike.pop()] = place
                yield None
                alike.append(places.popitem()[0])
                for variable in new:
                    del bindings[variable]

    if not subtasks:
        yield []
    stack = [choices(0)] if subtasks else []
    while stack:
        budget.check()
        if next(stack[-1], True):
            stack.pop()
        elif len(stack) == len(subtasks):
            yield list(places)
        else:
            stack.append(choices(len(stack)))
