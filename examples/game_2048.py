"""2048 on the `Game` protocol, played greedily and by expected value, with a choice of value functions.

A board is four rows of four ranks: rank r is the tile 2 ** r, and 0 is an empty cell. A state is a board, and
whether a new tile is due.
"""

# ruff: noqa: B905 (a strict zip is much slower)

import sys
from functools import cache, lru_cache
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


@lru_cache(16)  # search asks for the moves, and then for the result of each
def slides(board):
    """The board after each move that changes it."""
    a, b, c, d = board
    e, f, g, h = zip(a, b, c, d)
    results = {
        "left": (slid_left(a), slid_left(b), slid_left(c), slid_left(d)),
        "right": (slid_right(a), slid_right(b), slid_right(c), slid_right(d)),
        "up": tuple(zip(slid_left(e), slid_left(f), slid_left(g), slid_left(h))),
        "down": tuple(zip(slid_right(e), slid_right(f), slid_right(g), slid_right(h))),
    }
    return {direction: result for direction, result in results.items() if result != board}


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
        self._goal = goal.bit_length() - 1
        self._board_value = lru_cache(1 << 16)(self._total)

    def turn(self, state):
        return "chance" if state[1] else "player"

    def moves(self, state):
        board, tile_is_due = state
        if tile_is_due:
            return [(r, c, rank) for r in range(4) for c in range(4) if not board[r][c] for rank in (1, 2)]
        return slides(board)

    def weight(self, state, move):
        return 9 if move[2] == 1 else 1

    def result(self, state, move):
        board, tile_is_due = state
        if not tile_is_due:
            return slides(board)[move], True
        r, c, rank = move
        return (*board[:r], (*board[r][:c], rank, *board[r][c + 1 :]), *board[r + 1 :]), False

    def utility(self, state):
        (a, b, c, d), tile_is_due = state
        if tile_is_due:
            return WON if self._goal in a or self._goal in b or self._goal in c or self._goal in d else None
        return None if 0 in a or 0 in b or 0 in c or 0 in d or self.moves(state) else LOST

    def evaluate(self, state):
        return self._board_value(state[0])

    def _total(self, board):
        return sum(map(self._value, (*board, *zip(*board))))

    def show(self, state):
        return "\n".join("".join(f"{2**rank if rank else '.':>5}" for rank in row) for row in state[0])


def greedy(referee):
    return referee.best_move(method="greedy").move


def expected_value(referee):
    """Its own move, the new tile and the next move; and a round more once the board is crowded."""
    empty = sum(row.count(0) for row in referee.state[0])
    return referee.best_move(method="minimax", depth=5 if empty <= 5 else 3).move


def play(game, player, seed):
    """The referee at the end of one game."""
    referee, rng = Referee(game), Random(seed)
    while referee.turn:
        referee.play(referee.random_move(rng) if referee.turn == "chance" else player(referee))
    return referee


def best_tile(referee):
    return 2 ** max(map(max, referee.state[0]))


def main(goal=128):
    for value in (points, empty_cells, like_neighbours, blend):
        tiles = [best_tile(play(Game2048(value), greedy, seed)) for seed in range(3)]
        print(f"greedy by {value.__name__} reaches {', '.join(map(str, tiles))}")
    referee = play(Game2048(blend, goal), expected_value, seed=0)
    print(f"expected value by blend, playing for {goal}:\n{referee.show()}")


if __name__ == "__main__":  # give 2048 as an argument for a whole game
    main(*map(int, filter(str.isdecimal, sys.argv[1:2])))
