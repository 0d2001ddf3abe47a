"""Calibration of ProbCut (Buro, 1995) and of quiescence search, from random play at the position.

The draws are the same on every run. `unsettled` is the language's word for a non-quiescent position.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from math import inf, sqrt
from random import Random

from prodsys.games.boards.board import CHANCE, FIRST, OVER, SECOND, Board
from prodsys.games.search.alpha_beta import PROBCUT_DEPTH, AlphaBeta
from prodsys.games.search.clock import Clock, TimeUp

Fit = tuple[float, float, float]  # slope, offset and margin

_LINES, _LENGTH = 8, 8
_UNUSUAL = 4  # times the median
_FIT_LINES = 24
_SWING_SHARE, _FIT_SHARE = 0.1, 0.25  # of the time that is left
_FEWEST_SAMPLES = 10
_CAUTION = 1.5  # standard deviations


def _random_playouts(board: Board, clock: Clock, lines: int) -> Iterator[tuple[int, int]]:
    """Stands at one position after another where play goes on, and gives its turn and the moves made to it."""
    rng, root = Random(0), board.ply
    for _ in range(lines):
        while (turn := board.turn()) != OVER:
            clock.check()
            yield turn, board.ply - root
            if board.ply - root == _LENGTH:
                break
            board.push(rng.choice(board.options(turn))[0])
        while board.ply > root:
            board.pop()


def unusual_swing(board: Board, clock: Clock) -> float:
    """How far a move must change the evaluation, as a capture does, to leave the position unsettled.

    Infinity if its share of the time gave too few moves to tell. The board is left anywhere.
    """
    swings, before, mover = [], 0.0, CHANCE
    try:
        with clock.within(_SWING_SHARE * clock.seconds_left):
            for turn, made in _random_playouts(board, clock, _LINES):
                value = board.estimate()
                if made and mover != CHANCE:
                    swings.append(abs(value - before))
                before, mover = value, turn
    except TimeUp:
        if len(swings) < _FEWEST_SAMPLES:
            return inf
    return _UNUSUAL * sorted(swings)[(len(swings) - 1) // 2] if swings else inf


def fit_probcut(board: Board, search: AlphaBeta, clock: Clock) -> tuple[Fit | None, ...]:
    """For each player, a line that predicts a deep search from a shallow one. The board is left anywhere."""
    samples: list[list[tuple[float, float]]] = [[], []]
    with suppress(TimeUp), clock.within(_FIT_SHARE * clock.seconds_left):
        for turn, _ in _random_playouts(board, clock, _FIT_LINES):
            shallow = search.value(2, -inf, 0, inf, 0)
            deep = search.value(PROBCUT_DEPTH, -inf, 0, inf, 0)
            if not search.proof:  # a win is no point on the line
                samples[turn].append((shallow, deep) if turn == FIRST else (-shallow, -deep))
    return _fitted(samples[FIRST]), _fitted(samples[SECOND])


def _fitted(samples: list[tuple[float, float]]) -> Fit | None:
    from statistics import linear_regression

    if len(samples) < _FEWEST_SAMPLES or len({shallow for shallow, _ in samples}) < 2:
        return None
    slope, offset = linear_regression([shallow for shallow, _ in samples], [deep for _, deep in samples])
    spread = sqrt(sum((deep - slope * shallow - offset) ** 2 for shallow, deep in samples) / (len(samples) - 2))
    return (slope, offset, _CAUTION * spread + 1e-9 * abs(samples[0][1]) + 1e-12) if slope > 0 else None
