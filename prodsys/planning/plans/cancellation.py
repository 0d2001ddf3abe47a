"""Shortens a numeric plan by taking out runs of steps that cancel, such as four of 1.5 north and three of 2 south."""

from __future__ import annotations

from array import array
from fractions import Fraction
from itertools import groupby

from prodsys.planning.ground_space import GroundSpace
from prodsys.planning.plans.improvement import PlanImprover

_LEAST_RUN = 3
_MOST_TIMES = 12  # that a step is taken to cancel some of another
_PARTNERS = 4  # later runs that are tried against each


def cancel_opposite_runs(space: GroundSpace, improver: PlanImprover) -> None:
    runs = [(move, len(list(same))) for move, same in groupby(improver.moves)]
    moves, counts = [move for move, _ in runs], [count for _, count in runs]
    ratios = _opposites(_changes(space, runs))
    for one, move in enumerate(moves):
        if counts[one] < _LEAST_RUN or move not in ratios:
            continue
        for other in [later for later in range(one + 1, len(moves)) if moves[later] in ratios[move]][:_PARTNERS]:
            mine, theirs = ratios[move][moves[other]].as_integer_ratio()
            times = min(counts[one] // mine, counts[other] // theirs)
            while times:
                fewer = counts[:]
                fewer[one] -= times * mine
                fewer[other] -= times * theirs
                if improver.take_if_valid(_unrolled(moves, fewer)):
                    counts = fewer
                times = min(times // 2, counts[one] // mine, counts[other] // theirs)


def _unrolled(moves: list[int], counts: list[int]) -> array[int]:
    steps = array("i")
    for move, count in zip(moves, counts, strict=True):
        steps += array("i", [move]) * count
    return steps


def _changes(space: GroundSpace, runs: list[tuple[int, int]]) -> dict[int, dict[int, float]]:
    """What each step that has a run adds to each variable, at the start of its first."""
    changes: dict[int, dict[int, float]] = {}
    space.restart()
    state = 0
    for move, count in runs if any(count >= _LEAST_RUN for _, count in runs) else ():
        if count >= _LEAST_RUN and move not in changes:
            pairs = zip(space.numbers(state), space.numbers(space.successor(state, move)), strict=True)
            changes[move] = {variable: new - old for variable, (old, new) in enumerate(pairs) if abs(new - old) > 0}
        for _ in range(count):
            state = space.successor(state, move)
    return changes


def _opposites(changes: dict[int, dict[int, float]]) -> dict[int, dict[int, Fraction]]:
    """For each step, those that undo it, and how many of it one of them undoes. It is a guess, for a walk to check."""
    alike: dict[tuple[int, ...], list[int]] = {}
    for move, change in changes.items():
        alike.setdefault(tuple(change), []).append(move)
    ratios: dict[int, dict[int, Fraction]] = {}
    for move, change in changes.items():
        for other in alike[tuple(change)] if change else ():
            shares = [-changes[other][variable] / amount for variable, amount in change.items()]
            if 1 / _MOST_TIMES <= min(shares) <= max(shares) <= min(min(shares) * 1.001, _MOST_TIMES):
                ratios.setdefault(move, {})[other] = Fraction(shares[0]).limit_denominator(_MOST_TIMES)
    return ratios
