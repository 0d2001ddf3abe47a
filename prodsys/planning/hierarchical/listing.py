"""Lists the subtasks that a method has in a state, with each `forall` written out."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

from prodsys.language.analysis import binds
from prodsys.language.program import ForEachSubtask, Subtask, Subtasks
from prodsys.language.values import Row
from prodsys.matching.context import Origin, named
from prodsys.matching.queries import Matcher

Lister = Callable[[Row], Iterator[tuple[str, Row]]]


def lister(matcher: Matcher, origin: Origin, names: Sequence[str], subtasks: Subtasks) -> Lister:
    """It takes a value for each of the names."""

    def plain(subtask: Subtask) -> Lister:
        arguments = matcher.query(origin, named(names), (), subtask.arguments)
        return lambda values: ((subtask.name, row) for row in arguments((values,)))

    def quantified(forall: ForEachSubtask) -> Lister:
        inner = list(dict.fromkeys(names) | binds(forall.conditions))
        matches = matcher.query(origin, named(names), forall.conditions, named(inner), in_order=True)
        each = lister(matcher, origin, inner, forall.subtasks)
        return lambda values: (subtask for match in matches((values,)) for subtask in each(match))

    parts = [plain(each) if isinstance(each, Subtask) else quantified(each) for each in subtasks]
    return lambda values: (subtask for part in parts for subtask in part(values))
