"""Retrograde analysis: the true value of every position that can be reached, worked back from the game's ends."""

from __future__ import annotations

from array import array
from collections.abc import Container, Iterator
from heapq import heapify, heappop, heappush

from prodsys.games.boards.board import CHANCE, FIRST, OVER, SECOND, Board
from prodsys.games.search.alpha_beta import later, tempo_of
from prodsys.limits import Budget, Meter

Values = dict[int, tuple[float, int]]  # by a position's code, its value and its tempo

_WORK = 50  # of one move


class TooManyPositions(Exception):
    pass


class GameGraph:
    """The positions, numbered as they are found. The `drawn` ones end the game at 0. The board is left anywhere."""

    def __init__(self, board: Board, meter: Meter, most: float, drawn: Container[int]) -> None:
        self.numbers: dict[int, int] = {}
        self.turns = bytearray()
        self.utilities: dict[int, float] = {}
        self.children: list[array[int]] = []
        self.weights: dict[int, list[float]] = {}
        self._board, self._drawn = board, drawn
        stack = [(0, self._add(board.code()))]
        while stack:
            parent, moves = stack[-1]
            for move in moves:
                meter.spend(_WORK)
                board.push(move)
                code = board.code()
                child = self.numbers.get(code, len(self.turns))
                self.children[parent].append(child)
                if child == len(self.turns):
                    if child >= most:
                        raise TooManyPositions
                    stack.append((child, self._add(code)))
                    break
                board.pop()
            else:
                stack.pop()
                if stack:
                    board.pop()

    def _add(self, code: int) -> Iterator[int]:
        number = self.numbers[code] = len(self.turns)
        is_drawn = code in self._drawn
        turn = OVER if is_drawn else self._board.turn()
        self.turns.append(turn)
        self.children.append(array("i"))
        if turn == OVER:
            self.utilities[number] = 0.0 if is_drawn else self._board.utility
            return iter(())
        options = self._board.options(turn)
        if turn == CHANCE:
            self.weights[number] = [weight for _, weight in options]
        return (move for move, _ in options)


def solved(board: Board, budget: Budget, most: float, drawn: Container[int] = ()) -> Values:
    """Where a repetition is no draw, a position from which play can go on for ever is left out."""
    meter = Meter(budget)
    board.watching = False
    graph = GameGraph(board, meter, most, drawn)
    parents = [array("i") for _ in graph.children]
    for parent, children in enumerate(graph.children):
        meter.spend(len(children))
        for child in children:
            parents[child].append(parent)
    if board.repeats_draw:
        values = dict.fromkeys(range(len(parents)), (0.0, 0))
        values |= _forced(graph, parents, FIRST, meter) | _forced(graph, parents, SECOND, meter)
    else:
        values = _backed_up(graph, parents, meter)
    return {code: values[number] for code, number in graph.numbers.items() if number in values}


def _forced(graph: GameGraph, parents: list[array[int]], player: int, meter: Meter) -> Values:
    """The positions from which the player can force more than a draw, found best first as in Dijkstra's method.

    So the player's own position takes the first of its children to be found, and the opponent's takes the last.
    """
    sign = 1 if player == FIRST else -1
    ends = graph.utilities.items()
    queue = [(-sign * value, -sign * tempo_of(value), number) for number, value in ends if sign * value > 0]
    heapify(queue)
    missing = [1 if turn == player else len(each) for turn, each in zip(graph.turns, graph.children, strict=True)]
    values = {}
    while queue:
        value, tempo, number = heappop(queue)
        values[number] = -sign * value, -sign * tempo
        meter.spend(_WORK + len(parents[number]))
        for parent in parents[number]:
            missing[parent] -= 1
            if missing[parent] == 0:
                heappush(queue, (value, later(tempo), parent))
    return values


def _backed_up(graph: GameGraph, parents: list[array[int]], meter: Meter) -> Values:
    values = {number: (value, tempo_of(value)) for number, value in graph.utilities.items()}
    missing = list(map(len, graph.children))
    ready = list(values)
    while ready:
        for parent in parents[ready.pop()]:
            meter.spend(_WORK)
            missing[parent] -= 1
            if missing[parent] == 0:
                results = [(values[child][0], later(values[child][1])) for child in graph.children[parent]]
                turn = graph.turns[parent]
                if turn == CHANCE:
                    values[parent] = _expected(results, graph.weights[parent])
                else:
                    values[parent] = max(results) if turn == FIRST else min(results)
                ready.append(parent)
    return values


def _expected(results: list[tuple[float, int]], weights: list[float]) -> tuple[float, int]:
    """Added up in the order that search has, so that both round alike."""
    total = tempos = weight_sum = 0.0
    for (value, tempo), weight in zip(results, weights, strict=True):
        total += weight * value
        tempos += weight * tempo
        weight_sum += weight
    return max(min(results)[0], min(max(results)[0], total / weight_sum)), int(tempos / weight_sum)
