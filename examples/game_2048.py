"""2048 on the `Game` protocol, played greedily and by expected value, with a choice of value functions.

A board is four rows of four ranks: rank r is the tile 2 ** r, and 0 is an empty cell. A state is a board, and
whether a new tile is due.
"""

import sys
from functools import cache
from itertools import pairwise
from random import Random

from prodsys.games import Referee

WON, LOST = 1e6, -1e6


@cache
def slid_left(row):
    tiles, merged = [rank for rank in row if rank], []
    while tiles:
        rank = tiles.pop(0)
        if tiles and tiles[0] == rank:
            rank = tiles.pop(0) + 1
        merged.append(rank)
    return (*merged, 0, 0, 0, 0)[:4]


@cache
def slid_right(row):
    return slid_left(row[::-1])[::-1]


def slid(board, direction):
    slide = slid_left if direction in ("left", "up") else slid_right
    if direction in ("left", "right"):
        return tuple(map(slide, board))
    return tuple(zip(*map(slide, zip(*board, strict=True)), strict=True))


# A value function judges one row or column, and a board is worth the sum over all eight.
def points(line):
    """What the merges that made these tiles scored. Each tile is in two lines."""
    return sum((rank - 1) * 2**rank for rank in line if rank) / 2


def empty_cells(line):
    return line.count(0) / 2


def like_neighbours(line):
    """Tiles that could merge count for it, and a tile between two smaller or two larger ones against."""
    tiles = [rank for rank in line if rank]
    steps = [b**4 - a**4 for a, b in pairwise(line)]
    disorder = min(sum(step for step in steps if step > 0), -sum(step for step in steps if step < 0))
    return sum(a == b for a, b in pairwise(tiles)) - disorder / 30


def blend(line):
    return 0.4 * empty_cells(line) + like_neighbours(line) - sum(rank**3.5 for rank in line) / 120


class Game2048:
    players = ("player",)
    bounds = (LOST, WON)

    def __init__(self, value=blend, goal=2048):
        self.start = (((0, 0, 0, 0),) * 3 + ((1, 0, 0, 0),), True)
        self._value = cache(value)
        self._has_goal = cache(lambda row: 2 ** max(row) >= goal)

    def turn(self, state):
        return "chance" if state[1] else "player"

    def moves(self, state):
        board, tile_is_due = state
        if tile_is_due:
            return [(r, c, rank) for r in range(4) for c in range(4) if not board[r][c] for rank in (1, 2)]
        return [direction for direction in ("left", "right", "up", "down") if slid(board, direction) != board]

    def weight(self, state, move):
        return 9 if move[2] == 1 else 1

    def result(self, state, move):
        board, tile_is_due = state
        if not tile_is_due:
            return slid(board, move), True
        r, c, rank = move
        return (*board[:r], (*board[r][:c], rank, *board[r][c + 1 :]), *board[r + 1 :]), False

    def utility(self, state):
        board, tile_is_due = state
        if tile_is_due:
            return WON if any(map(self._has_goal, board)) else None
        a, b, c, d = board
        return None if 0 in a or 0 in b or 0 in c or 0 in d or self.moves(state) else LOST

    def evaluate(self, state):
        board = state[0]
        return sum(map(self._value, (*board, *zip(*board, strict=True))))

    def show(self, state):
        return "\n".join("".join(f"{2**rank if rank else '.':>5}" for rank in row) for row in state[0])


def greedy(referee):
    return referee.best_move(method="greedy").move


def expected_value(referee):
    """Its own move, the new tile and the next move; and a round more once the board is crowded."""
    empty = sum(row.count(0) for row in referee.state[0])
    return referee.best_move(method="minimax", depth=5 if empty <= 4 else 3).move


def play(game, player, seed):
    """The referee at the end of one game."""
    referee, rng = Referee(game), Random(seed)
    while referee.turn:
        referee.play(referee.random_move(rng) if referee.turn == "chance" else player(referee))
    return referee


def best_tile(referee):
    return 2 ** max(map(max, referee.state[0]))


def main(goal=256):
    for value in (points, empty_cells, like_neighbours, blend):
        tiles = [best_tile(play(Game2048(value, goal), player, seed=0)) for player in (greedy, expected_value)]
        print(f"{value.__name__}: greedy reaches {tiles[0]}, expected value {tiles[1]}")


if __name__ == "__main__":
    main(*map(int, filter(str.isdecimal, sys.argv[1:2])))
