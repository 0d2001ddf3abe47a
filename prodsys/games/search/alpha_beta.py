"""Minimax, with alpha-beta pruning (Knuth and Moore, 1975), expectimax at chance, and ProbCut (Buro, 1995).

A result is a value with a `tempo`, which breaks ties: it is large for a win that comes soon, and as far below 0
for a loss that comes soon. Its `proof` says whether the game's true result is at least, or at most, this one,
whatever lies past the depth.

What a position is worth depends on the depth, and where a repetition is a draw, on the line that led to it. A
*strict* search takes an entry only if all three agree, and so gives just what plain minimax does. Any other goes
by the position alone, and keeps no value that rests on a repetition of a position above it. What it proves at the
root is then still true, since a player who can win at all can do so without repeating.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from math import inf, log1p, nan
from typing import Any

from prodsys.containers import IntVector, ints
from prodsys.games.boards import board as boards
from prodsys.games.boards.board import Board
from prodsys.games.search import deep_recursion
from prodsys.games.search.transpositions import TranspositionTable

# The private names are C numbers once compiled.
WIN = 1 << 29  # the tempo of a game that is over and won
STEP = 64  # what a move takes from it; chance needs the fractions
AT_LEAST, AT_MOST, PROVED = 1, 2, 3
PROBCUT_DEPTH = 4  # there, a search of 2 moves predicts the result
_WIN = WIN
_STEP = STEP
_AT_LEAST = AT_LEAST
_AT_MOST = AT_MOST
_PROVED = PROVED
_PROBCUT_DEPTH = PROBCUT_DEPTH
_FIRST = boards.FIRST
_SECOND = boards.SECOND
_CHANCE = boards.CHANCE
_OVER = boards.OVER
_NOWHERE = 1 << 30
_SORTED = 16  # moves of a position; if none of these cuts off, the order of the rest hardly matters
_NOTHING = nan


def _exceeds(value: float, tempo: int, other: float, other_tempo: int) -> bool:
    return value > other or (value == other and tempo > other_tempo)


def later(tempo: int) -> int:
    """The tempo of an ending that is one more move away."""
    return tempo - _STEP if tempo > _STEP else tempo + _STEP if tempo < -_STEP else 0


def _earlier(tempo: int) -> int:
    return tempo + _STEP if tempo > 0 else tempo - _STEP if tempo < 0 else 0


def tempo_of(utility: float) -> int:
    return _WIN if utility > 0 else -_WIN if utility < 0 else 0


def _excess(amount: float) -> int:
    return int(min(_WIN / 2, log1p(amount) * _WIN / 64))


def _swapped(flags: int) -> int:
    return (flags >> 1) | (flags & 1) << 1


class AlphaBeta:
    """From where the board stands. `checkpoint` may raise; it returns how many nodes may pass until its next call."""

    def __init__(self, board: Board, checkpoint: Callable[[], int], table_size: int) -> None:
        self.board = board
        self.table = TranspositionTable(table_size)
        self.prunes = self.orders = self.remembers = self.is_strict = self.evaluates = True
        self.age = 0  # added to depths in the table, so that raising it retires all that is not proved
        self.lowest, self.highest = -inf, inf  # of any utility, to prune by where it is not strict
        self.extend_until = 0  # the ply up to which unsettled positions are searched past the depth
        self.swing = inf  # a move that changes the evaluation by more leaves the position unsettled
        self.before = _NOTHING  # the evaluation before the last move, where that matters
        self.tracer: Any = None
        self.known: dict[int, tuple[float, int]] | None = None  # true values and tempos, by the positions' codes
        self.probcut: tuple[Any, ...] | None = None  # for each player: slope, offset and margin; or None
        self.nodes = self.cutoffs = self.hits = self.extensions = self.lookups = self.probcuts = self.repeats = 0
        self.tempo = self.proof = self.best = 0  # these go with the value that was returned last
        self._checkpoint = checkpoint
        self._countdown = 1
        self._root = board.ply
        self.stack_end = board.ply + deep_recursion.PLIES_PER_STACK  # the ply at which search needs a new stack
        self._reliance = _NOWHERE  # the first ply whose repetition the search below has met
        self._history = ints(4096)
        self._killers = ints(256, -1)
        self._ranks = IntVector()  # beside the board's moves

    def _count_node(self) -> int:
        self.nodes += 1
        self._countdown -= 1
        if self._countdown <= 0:
            self._countdown = self._checkpoint()
        return 0

    def value(self, depth: int, alpha: float, alpha_tempo: int, beta: float, beta_tempo: int) -> float:
        """For the first player. One that is not within the window is only a bound."""
        self._count_node()
        self.best = -1
        turn = self.board.turn()
        if turn == _OVER:
            return self._result(self.board.utility, tempo_of(self.board.utility), _PROVED)
        if self.board.watching:
            ply = self.board.repeated()
            if ply >= 0:
                self.repeats += ply >= self._root
                if self.board.repeats_draw:
                    if self._root <= ply < self._reliance:
                        self._reliance = ply
                    return self._result(0.0, 0, _PROVED)
        if self.known is not None:
            entry = self.known.get(self.board.code())
            if entry is not None:
                self.lookups += 1
                return self._result(entry[0], entry[1], _PROVED)
        if depth <= 0:
            value = self.board.estimate() if self.evaluates else 0.0
            if self.board.ply >= self.extend_until or not (
                self.board.is_unsettled() if self.board.says_unsettled else abs(value - self.before) > self.swing
            ):
                return self._guess(value)
            self.extensions += 1
            depth = 1
        if self.board.ply >= self.stack_end:
            return self._on_new_stack((turn, depth, alpha, alpha_tempo, beta, beta_tempo))
        return self._inner(turn, depth, alpha, alpha_tempo, beta, beta_tempo)

    def _inner(self, turn: int, depth: int, alpha: float, alpha_tempo: int, beta: float, beta_tempo: int) -> float:
        if turn != _SECOND:
            return self._recall(turn, depth, alpha, alpha_tempo, beta, beta_tempo)
        return self._negated(self._recall(turn, depth, -beta, -beta_tempo, -alpha, -alpha_tempo))

    def _on_new_stack(self, arguments: tuple[Any, ...]) -> float:
        end = self.stack_end
        self.stack_end = self.board.ply + deep_recursion.PLIES_PER_STACK
        try:
            return deep_recursion.on_new_stack(partial(self._inner, *arguments), self._abandon)
        finally:
            self.stack_end = end

    def _abandon(self) -> None:
        self._checkpoint = deep_recursion.abandoned

    def _result(self, value: float, tempo: int, proof: int) -> float:
        self.tempo = tempo
        self.proof = proof
        return value

    def _guess(self, value: float) -> float:
        """Unless search is strict, no estimate outbids a sure win. One that tries keeps its rank as a small tempo."""
        if not self.is_strict:
            if value > self.highest > 0:
                return self._result(self.highest, _excess(value - self.highest), 0)
            if value < self.lowest < 0:
                return self._result(self.lowest, -_excess(self.lowest - value), 0)
        return self._result(value, 0, 0)

    def _negated(self, value: float) -> float:
        return self._result(-value, -self.tempo, _swapped(self.proof))

    def _recall(self, turn: int, depth: int, alpha: float, alpha_tempo: int, beta: float, beta_tempo: int) -> float:
        """For the player to move: from the table, or else searched and put there."""
        if turn != _CHANCE and not self.is_strict:
            ceiling = self.highest if turn == _FIRST else -self.lowest
            if 0 < ceiling == alpha and alpha_tempo >= _WIN - _STEP:  # no win from here can come soon enough
                return self._result(ceiling, _WIN - _STEP, _AT_MOST)
            floor = self.lowest if turn == _FIRST else -self.highest
            if 0 > floor == beta and beta_tempo <= _STEP - _WIN:
                return self._result(floor, _STEP - _WIN, _AT_LEAST)
        hint = -1
        key = check = 0
        if self.remembers:
            self.board.identify()
            key = self.board.key
            check = self.board.check >> 1
            if self.is_strict:
                # By the ply, so that the search before this one has left its best move under the same key.
                key = self.board.mixed(key ^ self.board.past() ^ self.board.ply)
            if self.table.find(key, check):
                value = self.table.value
                usable = self.table.flags >> 2
                if self.is_strict and self.table.depth != depth + self.age:
                    usable = 0
                elif self.table.depth >= depth + self.age:
                    usable |= self.table.flags & _PROVED
                if (
                    usable == _PROVED
                    or (usable == _AT_LEAST and not _exceeds(beta, beta_tempo, value, self.table.tempo))
                    or (usable == _AT_MOST and not _exceeds(value, self.table.tempo, alpha, alpha_tempo))
                ):
                    self.hits += 1
                    self.best = self.table.move
                    return self._result(value, self.table.tempo, self.table.flags >> 2)
                hint = self.table.move
        outer = self._reliance
        self._reliance = _NOWHERE
        bound = _PROVED
        if turn == _CHANCE:
            value = self._expect(depth)
        else:
            value = _NOTHING if self.probcut is None or depth != _PROBCUT_DEPTH else self._probcut(turn, alpha, beta)
            if value != value:
                value = self._choose(turn, depth, alpha, alpha_tempo, beta, beta_tempo, hint)
            if not _exceeds(value, self.tempo, alpha, alpha_tempo):
                bound = _AT_MOST
            elif not _exceeds(beta, beta_tempo, value, self.tempo):
                bound = _AT_LEAST
        if self.remembers:
            bound |= self.proof << 2
            if self._reliance < self.board.ply and not self.is_strict:
                # A repetition is worth 0, so it has no part in showing that a player gets more than that.
                bound &= _AT_LEAST * 5 if value > 0 else _AT_MOST * 5 if value < 0 else 0
            self.table.store(key, check, value, self.tempo, self.best, depth + self.age, bound)
        if outer < self._reliance:
            self._reliance = outer
        return value

    def _choose(
        self, turn: int, depth: int, alpha: float, alpha_tempo: int, beta: float, beta_tempo: int, hint: int
    ) -> float:
        first = self.board.moves.size
        self.board.list_moves(turn)
        end = self.board.moves.size
        if self.orders:
            self._rank(first, turn, hint)
        before = self.board.estimate() if depth == 1 and self.swing < inf else _NOTHING
        best = -inf
        best_tempo = best_move = at_least = 0
        at_most = _AT_MOST
        for place in range(first, end):
            if self.orders and place < first + _SORTED:
                self._bring_forward(place, end)
            move = self.board.moves.data[place]
            self.before = before
            value = self.after(move, turn, depth - 1, alpha, alpha_tempo, beta, beta_tempo, place > first)
            at_most &= self.proof
            if _exceeds(value, self.tempo, best, best_tempo):
                best = value
                best_tempo = self.tempo
                best_move = move
                at_least = self.proof & _AT_LEAST
                if self.prunes and _exceeds(best, best_tempo, alpha, alpha_tempo):
                    if not _exceeds(beta, beta_tempo, best, best_tempo):
                        self._reward(move, turn, depth)
                        if place + 1 < end:
                            self.cutoffs += 1
                            at_most = 0
                        break
                    alpha = best
                    alpha_tempo = best_tempo
        self.board.moves.size = first
        self.best = best_move
        return self._result(best, best_tempo, at_least | at_most)

    def after(
        self,
        move: int,
        turn: int,
        depth: int,
        alpha: float,
        alpha_tempo: int,
        beta: float,
        beta_tempo: int,
        scout: bool,
    ) -> float:
        """What a move is worth to its player. A `scout` first asks only whether it beats alpha, which is cheaper."""
        if scout and depth > 1 and self.orders and not self.board.has_chance:
            if _exceeds(beta, beta_tempo, alpha, alpha_tempo + 1):
                value = self.after(move, turn, depth, alpha, alpha_tempo, alpha, alpha_tempo + 1, False)
                if not _exceeds(value, self.tempo, alpha, alpha_tempo):
                    return value
                if not _exceeds(beta, beta_tempo, value, self.tempo):
                    return value
        self.board.push(move)
        if self.tracer is not None:
            self.tracer.enter(move, turn, alpha, beta)
        if turn != _SECOND:
            value = self.value(depth, alpha, _earlier(alpha_tempo), beta, _earlier(beta_tempo))
        else:
            value = self._negated(self.value(depth, -beta, -_earlier(beta_tempo), -alpha, -_earlier(alpha_tempo)))
        if self.tracer is not None:
            self.tracer.leave(value, turn)
        self.board.pop()
        self.tempo = later(self.tempo)
        return value

    def _expect(self, depth: int) -> float:
        first = self.board.moves.size
        self.board.list_moves(_CHANCE)
        total = weights = tempos = heaviest = 0.0
        least = inf
        most = -inf
        proof = _PROVED
        likeliest = -1
        for place in range(first, self.board.moves.size):
            move = self.board.moves.data[place]
            weight = self.board.weight(move)
            if weight > 0:
                self.before = _NOTHING
                value = self.after(move, _CHANCE, depth - 1, -inf, 0, inf, 0, False)
                total += weight * value
                tempos += weight * self.tempo
                weights += weight
                least = min(least, value)
                most = max(most, value)
                proof &= self.proof
                if weight > heaviest:
                    heaviest = weight
                    likeliest = move
        self.board.moves.size = first
        if likeliest < 0:
            raise AssertionError(self.board.options(_CHANCE))
        self.best = likeliest
        # Rounding must not make a sure win worth more, or less, than a win.
        return self._result(max(least, min(most, total / weights)), int(tempos / weights), proof)

    def _rank(self, first: int, turn: int, hint: int) -> int:
        """First the move that was best here before, and then those that have caused the most cut-offs."""
        while self._ranks.size < self.board.moves.size:
            self._ranks.push(0)
        for place in range(first, self.board.moves.size):
            move = self.board.moves.data[place]
            rank = self._history[(2 * move + turn) & 4095]
            if move == hint:
                rank = _NOWHERE
            elif move == self._killers[self.board.ply & 255]:
                rank = _NOWHERE - 1
            self._ranks.data[place] = rank
        return 0

    def _bring_forward(self, place: int, end: int) -> None:
        top = place
        for other in range(place + 1, end):
            if self._ranks.data[other] > self._ranks.data[top]:
                top = other
        move = self.board.moves.data[top]
        self.board.moves.data[top] = self.board.moves.data[place]
        self.board.moves.data[place] = move
        self._ranks.data[top] = self._ranks.data[place]

    def _reward(self, move: int, turn: int, depth: int) -> None:
        self._killers[self.board.ply & 255] = move
        self._history[(2 * move + turn) & 4095] += min(depth, 32) * min(depth, 32)
        if self._history[(2 * move + turn) & 4095] > _NOWHERE >> 1:
            for number in range(4096):
                self._history[number] >>= 1

    def _probcut(self, turn: int, alpha: float, beta: float) -> float:
        """A bound that a shallow search makes very likely, or NaN."""
        assert self.probcut is not None
        if self.probcut[turn] is None:
            return _NOTHING
        slope, offset, margin = self.probcut[turn]
        if beta < inf:
            bar = (beta + margin - offset) / slope
            if self._recall(turn, 2, bar, 0, bar, 1) > bar:
                self.probcuts += 1
                return self._result(beta + margin, 0, 0)
        if alpha > -inf:
            bar = (alpha - margin - offset) / slope
            if self._recall(turn, 2, bar, -1, bar, 0) < bar:
                self.probcuts += 1
                return self._result(alpha - margin, 0, 0)
        return _NOTHING
