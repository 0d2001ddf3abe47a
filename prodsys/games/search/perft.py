"""Perft: counts the lines of play of a given length, the usual check that a game's moves are right."""

from __future__ import annotations

from collections.abc import Hashable

from prodsys.containers import BatchedMeter
from prodsys.games.boards import board as boards
from prodsys.games.boards.board import Board

_CHANCE = boards.CHANCE
_OVER = boards.OVER
_MOST_KEPT = 1_000_000


def perft(board: Board, depth: int, meter: BatchedMeter, work: int, counts: dict[Hashable, int]) -> int:
    """The lines of exactly `depth` moves. A position takes `work`, and `counts` keeps those of larger subtrees."""
    if depth == 0:
        return 1
    meter.spend(work)
    turn = board.turn()
    if turn == _OVER:
        return 0
    subtree = (board.code(), depth) if depth > 2 else None
    if subtree is not None and subtree in counts:
        return counts[subtree]
    first = board.moves.size
    if turn == _CHANCE:
        for option in board.options(turn):
            board.moves.push(option[0])
    else:
        board.list_moves(turn)
    count = 0
    if depth == 1:
        count = board.moves.size - first
    else:
        for place in range(first, board.moves.size):
            board.push(board.moves.data[place])
            count += perft(board, depth - 1, meter, work, counts)
            board.pop()
    board.moves.size = first
    if subtree is not None and len(counts) < _MOST_KEPT:
        counts[subtree] = count
    return count
