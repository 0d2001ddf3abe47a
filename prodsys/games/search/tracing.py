"""The tree that a search went through, as data."""

from __future__ import annotations

from collections.abc import Sequence
from math import inf
from typing import Any, NamedTuple

from prodsys import display
from prodsys.errors import InputError
from prodsys.games import protocol
from prodsys.games.boards.board import CHANCE, OVER, SECOND, Board

MAX_NODES = 2_000
MAX_LEVELS = 100
_KINDS = ("max", "min", "chance")

# A move, its worth to its player, whether that is exact or only an upper bound, and the worth that it had to beat.
Rating = tuple[int, float, bool, float]


class TreeNode(NamedTuple):
    """All numbers are for the first player.

    `kind` is "max", "min" or "chance" for a position that was searched; "end", "repetition", "lookup" or
    "estimate" for a leaf; and "pruned" for a move that was never tried. `alpha` and `beta` are the window on
    arriving, or None without pruning. `bound` is "=", or "<=" or ">=" if the value lies outside the window.
    """

    move: Any  # None at the root
    kind: str
    player: Any = None  # who moves here
    value: float | None = None
    bound: str = "="
    alpha: float | None = None
    beta: float | None = None
    probability: float | None = None  # of an outcome of chance
    children: tuple[TreeNode, ...] = ()

    def to_dict(self) -> dict[str, Any]:
        return display.renderer.data(self)


class TreeTracer:
    """The search calls `enter` after it makes a move, and `leave` before it takes that back."""

    def __init__(self, board: Board, prunes: bool, known: Any) -> None:
        self._board = board
        self._prunes = prunes
        self._known = known or ()
        self._count = 0
        self._open: list[tuple[int, float, float, dict[int, TreeNode]]] = [(-1, -inf, inf, {})]

    def enter(self, move: int, turn: int, alpha: float, beta: float) -> None:
        self._count += 1
        if self._count > MAX_NODES or len(self._open) > MAX_LEVELS:
            message = f"a traced tree may have at most {MAX_NODES:,} nodes and {MAX_LEVELS} levels"
            raise InputError(message, hint="give a smaller depth, such as 2, or start from a later position")
        self._open.append((move, -beta, -alpha, {}) if turn == SECOND else (move, alpha, beta, {}))

    def leave(self, value: float, turn: int) -> None:
        move = self._open[-1][0]
        node = self.finish(-value if turn == SECOND else value)
        self._open[-1][3][move] = node

    def finish(self, value: float) -> TreeNode:
        move, alpha, beta, searched = self._open.pop()
        board = self._board
        turn = board.turn()
        node = TreeNode(board.move(move) if move >= 0 else None, "end", value=value + 0.0)
        if self._prunes:
            node = node._replace(alpha=alpha + 0.0, beta=beta + 0.0)
        if turn == OVER:
            return node
        node = node._replace(player=_player(board, turn))
        if not searched:
            is_repeated = board.repeats_draw and board.repeated() >= 0
            kind = "repetition" if is_repeated else "lookup" if board.code() in self._known else "estimate"
            return node._replace(kind=kind)
        options = board.options(turn)
        children = [searched.get(option) or TreeNode(board.move(option), "pruned") for option, _ in options]
        if turn == CHANCE:
            total = sum(weight for _, weight in options)
            children = [child._replace(probability=w / total) for child, (_, w) in zip(children, options, strict=True)]
        elif self._prunes:
            node = node._replace(bound=_bound(value, alpha, beta, turn, children))
        return node._replace(kind=_KINDS[turn], children=tuple(children))


def root_tree(board: Board, value: float, ratings: Sequence[Rating], prunes: bool) -> TreeNode:
    """One level of a search that was not traced, in the order that it went. Outcomes of chance have no values."""
    turn, children = board.turn(), []
    if turn == CHANCE:
        options = board.options(turn)
        total = sum(weight for _, weight in options)
        children = [_after(board, move)._replace(probability=weight / total) for move, weight in options]
    sign, at_most = (-1, ">=") if turn == SECOND else (1, "<=")
    for move, worth, is_exact, bar in ratings:
        child = _after(board, move)._replace(value=sign * worth + 0.0, bound="=" if is_exact else at_most)
        alpha, beta = sorted([sign * bar + 0.0, sign * inf])
        children.append(child._replace(alpha=alpha, beta=beta) if prunes else child)
    return TreeNode(None, _KINDS[turn], _player(board, turn), value, children=tuple(children))


def _after(board: Board, move: int) -> TreeNode:
    board.push(move)
    turn, is_repeated = board.turn(), board.repeats_draw and board.repeated() >= 0
    board.pop()
    if turn == OVER:
        return TreeNode(board.move(move), "end")
    return TreeNode(board.move(move), "repetition" if is_repeated else _KINDS[turn], _player(board, turn))


def _player(board: Board, turn: int) -> Any:
    return protocol.CHANCE if turn == CHANCE else board.game.players[turn]


def _bound(value: float, alpha: float, beta: float, turn: int, children: list[TreeNode]) -> str:
    if all(child.kind != "pruned" and child.bound == "=" for child in children) or alpha < value < beta:
        return "="
    if alpha == beta == value:  # the window is only one of tempos
        return "<=" if turn == SECOND else ">="
    return "<=" if value <= alpha else ">="
