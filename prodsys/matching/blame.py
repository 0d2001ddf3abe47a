"""Finds the condition that is to blame when a list of conditions has no match."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import NamedTuple

from prodsys.language import nodes
from prodsys.language.analysis import counterexample, settle, shared, variables
from prodsys.language.nodes import Condition, Conditions
from prodsys.language.values import Value
from prodsys.matching.queries import Matcher, Origin, named

Bindings = Mapping[str, Value]


class Failure(NamedTuple):
    """A condition that fails, under bindings that satisfy those before it."""

    condition: Condition
    bindings: Bindings


def first_match(matcher: Matcher, origin: Origin, conditions: Conditions, given: Bindings) -> Bindings | None:
    names = list(dict.fromkeys(given) | variables(conditions))
    query = matcher.query(origin, named(given), conditions, named(names))
    row = next(query((tuple(given.values()),)), None)
    return None if row is None else dict(zip(names, row, strict=True))


def first_failure(
    matcher: Matcher,
    origin: Origin,
    conditions: Conditions,
    given: Bindings,
    weakened: Callable[[Conditions], Conditions] = lambda conditions: conditions,
) -> Failure | None:
    """The first condition, in written order, that cannot hold along with those before it; None if all can.

    A `forall` is narrowed to one case that fails. `weakened` rewrites conditions before they are matched.
    """
    ordered = _inputs_first(conditions, given)
    if first_match(matcher, origin, weakened(ordered), given) is not None:
        return None
    holding, failing, bindings = 0, len(ordered), given
    while failing - holding > 1:
        middle = (holding + failing) // 2
        match = first_match(matcher, origin, weakened(ordered[:middle]), given)
        if match is None:
            failing = middle
        else:
            holding, bindings = middle, match
    condition = ordered[holding]
    if isinstance(condition, nodes.Forall):
        *left, refuted = counterexample(condition)
        assert isinstance(refuted, nodes.Not)
        search = (*left, refuted._replace(conditions=weakened(refuted.conditions)))
        if case := first_match(matcher, origin, search, {name: bindings[name] for name in condition.outer}):
            inner = {name: case[name] for name in refuted.outer}
            return first_failure(matcher, origin, condition.consequences, inner, weakened) or Failure(
                condition, bindings
            )
    return Failure(condition, bindings)


def _inputs_first(conditions: Conditions, given: Bindings) -> Conditions:
    """Written order, but a condition waits for those that bind its inputs."""
    bound = set(given)
    ordered: list[Condition] = []
    waiting = list(conditions)
    while waiting:
        index = next((i for i, condition in enumerate(waiting) if not settle((condition,), bound)[1]), None)
        if index is None:  # patterns whose arguments need each other's variables hold or fail together
            return (*ordered, nodes.Exists(tuple(waiting), shared(tuple(waiting), bound), waiting[0].position))
        ordered.append(waiting.pop(index))
        bound.update(variables(ordered[-1]))
    return tuple(ordered)
