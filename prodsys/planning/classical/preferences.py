"""Says why goal-stack planning took one goal or one achiever before the others."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from math import inf
from typing import Any, NamedTuple

from prodsys.planning.classical.achievers import Achievers
from prodsys.planning.classical.goal_ordering import GoalOrder
from prodsys.planning.spaces.problems import GroundProblem


class Rank(NamedTuple):
    """Achievers are tried in this order."""

    distance: float  # the estimated steps to its preconditions
    outlook: float  # if it applies now, the estimated steps to the goal after it
    action: int


class Preferences:
    """Each method gives details of an event."""

    def __init__(self, problem: GroundProblem, achievers: Achievers, order: GoalOrder) -> None:
        self._literal = problem.literal
        self._holds = problem.space.holds
        self._achievers = achievers
        self._order = order

    def unmet(self, goals: Sequence[int]) -> dict[str, Any]:
        return {"unmet": list(map(self._literal, goals))}

    def of_goal(self, state: int, ordered: Sequence[int], first: int) -> dict[str, Any]:
        if len(ordered) == 1:
            return {}
        others, distances = ordered[1:], self._achievers.additive.distances(state, ())
        rival = max(others, key=distances.__getitem__)
        if first != ordered[0]:
            reason = f"starting with {self._all(ordered[: ordered.index(first)], 'or')} failed"
        elif blocking := [other for other in others if self._order.precedes(first, other)]:
            reason = f"achieving it later would undo {self._all(blocking)}"
        elif distances[first] > distances[rival]:
            reason = f"it looks hardest, with an estimate of {distances[first]:g} against {distances[rival]:g}"
        else:
            reason = "no other that can go first looks harder"
        return {"because": f"{self._literal(first)} goes first: {reason}"}

    def of_achiever(self, state: int, pursued: tuple[int, ...], ranked: Sequence[Rank], place: int) -> dict[str, Any]:
        """The goal is the first of those `pursued`. The achiever at `place` is taken, and those before it failed."""
        achievers = self._achievers
        verdicts = {
            rank.action: "failed" if at < place else self._prospect(state, rank) for at, rank in enumerate(ranked)
        }
        distances = achievers.additive.distances(state, pursued)
        for action in achievers.of(pursued[0]):
            if action not in verdicts:
                beyond = [need for need in achievers.needs(action) if distances[need] == inf]
                need = min(beyond, key=lambda each: each not in pursued)
                cause = "is itself being worked on" if need in pursued else "cannot be achieved before this goal"
                verdicts[action] = f"ruled out, as it needs {self._literal(need)}, which {cause}"
        names = achievers.names(list(verdicts))
        considered = [f"{name}: {verdict}" for name, verdict in zip(names, verdicts.values(), strict=True)]
        reason = (
            _preference(ranked[place:], len(names)) if ranked else f"nothing can achieve {self._literal(pursued[0])}"
        )
        return {"options": considered, "because": reason}

    def _prospect(self, state: int, rank: Rank) -> str:
        if lacking := [need for need in self._achievers.needs(rank.action) if not self._holds(state, need)]:
            return f"lacks {self._all(lacking)} (estimate {rank.distance:g})"
        if self._achievers.operator(rank.action) < 0:
            return "holds"
        after = "out of reach" if rank.outlook == inf else f"at an estimate of {rank.outlook:g}"
        return f"applies now, and leaves the whole goal {after}"

    def _all(self, literals: Iterable[int], joint: str = "and") -> str:
        return f" {joint} ".join(map(self._literal, literals))


def _preference(left: Sequence[Rank], total: int) -> str:
    if len(left) == 1:
        return "it is the only achiever" + (" left" if total > 1 else "")
    taken, rival = left[:2]
    if taken.distance < rival.distance:
        return "its preconditions look nearest" if taken.distance else "it alone applies now"
    if taken.outlook < rival.outlook:
        return "of those that apply now, it leaves the whole goal nearest"
    return "it ties with the next, and is listed first"
