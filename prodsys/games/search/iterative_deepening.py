"""Iterative deepening: searches one position ever deeper, and keeps the last answer that was whole."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from functools import partial
from math import inf, isclose, nan
from operator import sub
from typing import TYPE_CHECKING

from prodsys.errors import LimitReached, RunError
from prodsys.games.boards.board import CHANCE, FIRST, OVER, Board
from prodsys.games.boards.program_game import ProgramGame
from prodsys.games.options import MAX_DEPTH, MoveResult, Settings
from prodsys.games.protocol import bounds_of
from prodsys.games.search.alpha_beta import AT_LEAST, AT_MOST, PROVED, STEP, WIN, AlphaBeta
from prodsys.games.search.clock import Clock, TimeUp
from prodsys.games.search.deep_recursion import PLIES_PER_STACK
from prodsys.games.search.transpositions import ENTRY_BYTES

if TYPE_CHECKING:
    from prodsys.games.search.tracing import Rating, TreeNode

COUNTERS = ("nodes", "cutoffs", "hits", "extensions", "lookups", "probcuts")
_MAX_TABLE = 1 << 22
_MAX_EXTENSION = 6
_FEW_POSITIONS = 5_000  # a game with repetitions is first tried whole if it has no more
_NODES_PER_POSITION = 20  # and again once the search has taken as long as that would


class _Repeats(Exception):
    """Lines that repeat make each further move costly, so a search must not leap ahead."""


def new_search(board: Board, clock: Clock, checkpoint: Callable[[], int] | None = None) -> AlphaBeta:
    size = int(min(_MAX_TABLE, clock.memory_limit / 8 / ENTRY_BYTES))
    return AlphaBeta(board, checkpoint or partial(clock.checkpoint, nodes_between_checks(board)), size)


def nodes_between_checks(board: Board) -> int:
    return 2048 if board.is_ground else 32


class IterativeDeepening:
    """`line` has the states so far, the one to analyse last. `result` is always usable, also after Ctrl-C."""

    def __init__(self, board: Board, line: Sequence[Hashable], settings: Settings, clock: Clock) -> None:
        self._board = board
        self._line = list(line)
        self._settings = settings
        self._clock = clock
        self._is_auto = settings.method == "auto" and not settings.trace
        self._is_plain = settings.plain or settings.trace
        self._target = 1 if settings.method == "greedy" else MAX_DEPTH if settings.depth is None else settings.depth
        self._is_endless = settings.depth is None and settings.method != "greedy"
        self._is_to_the_end = self._is_endless and (settings.exact or settings.time_limit is None)
        self._is_timed = settings.time_limit is not None or clock.outer.time_limit < inf
        self._extends = self._is_auto and settings.extend and not settings.exact
        # A depth that was asked for is kept, unless the game itself says where to go past it.
        self._guesses_unsettled = (
            self._extends and self._is_endless and not board.says_unsettled and len(board.game.players) == 2
        )
        bounds: tuple[float, float] = bounds_of(board.game)
        self._lowest, self._highest = bounds
        if board.repeats_draw:
            self._lowest, self._highest = min(self._lowest, 0), max(self._highest, 0)
        self._is_leaping = False
        self._next_whole = 0
        self._last_counts: list[int] = []  # if plain: of the one search that gave the answer
        self._ratings: list[Rating] = []  # by the search that gave the answer
        board.load(line[-1])
        self._load()
        self.search = search = new_search(board, clock, self._checkpoint)
        search.prunes = settings.method in ("auto", "alpha-beta")
        search.remembers = not self._is_plain
        search.orders = search.prunes and not self._is_plain
        search.is_strict = self._is_plain or not (self._is_endless or settings.table)
        search.lowest, search.highest = self._lowest, self._highest
        self._turn = turn = board.turn()
        self._moves = [] if turn == OVER else [move for move, _ in board.options(turn)]
        if turn == OVER or board.repeated() >= 0:
            self._moves = []
            self._known = MoveResult(None, board.utility if turn == OVER else 0.0, True, (), 0)
        else:
            first = () if turn == CHANCE else (board.move(self._moves[0]),)
            self._known = MoveResult(first[0] if first else None, self._first_guess(), False, first, 0)

    def result(self, reason: str = "") -> MoveResult:
        stats = dict(zip(COUNTERS, self._last_counts or self._counts(), strict=True))
        return self._known._replace(value=self._known.value + 0.0, reason=reason or self._known.reason, stats=stats)

    def root(self) -> TreeNode | None:
        """None unless a search has been finished."""
        if not self._known.depth:
            return None
        from prodsys.games.search.tracing import root_tree

        self._load()
        return root_tree(self._board, self._known.value + 0.0, self._ratings, self.search.prunes)

    def run(self) -> MoveResult:
        self._clock.activity = lambda: f"searching past depth {self._known.depth}, {self.search.nodes:,} nodes"
        try:
            if self._moves and self._target:
                self._prepare()
                calibrates = self._guesses_unsettled or self._settings.probcut
                may_overrun = self._is_timed and (calibrates or (self._extends and self._board.says_unsettled))
                if may_overrun and self._glance() and self._is_endless:
                    return self.result()
                if calibrates:
                    self._calibrate()
                self._deepen()
        except TimeUp as limit:  # which is how a search with no other end is meant to stop, once it has a move
            is_meant = self._is_endless and not self._settings.exact and self._known.line
            return self.result("" if is_meant else limit.message)
        except LimitReached as limit:
            return self.result(limit.message)
        return self.result()

    def _counts(self) -> list[int]:
        return [getattr(self.search, counter) for counter in COUNTERS]

    def _first_guess(self) -> float:
        try:
            return self._board.estimate()
        except RunError:  # it need have no value here, unless it is this that was asked for
            if not self._target:
                raise
            return 0.0

    def _load(self) -> None:
        self._board.watching = self._board.repeats_draw or self._is_endless
        self._board.return_to(self._line[-1], self._line[:-1])

    def _checkpoint(self) -> int:
        if self._is_leaping and self.search.repeats:
            raise _Repeats
        return self._clock.checkpoint(nodes_between_checks(self._board))

    def _prepare(self) -> None:
        settings, board, search = self._settings, self._board, self.search
        if settings.table:
            search.known = settings.table.usable_after(board, self._line[:-1])
        if settings.trace:
            from prodsys.games.search.tracing import TreeTracer

            search.tracer = TreeTracer(board, search.prunes, search.known)

    def _calibrate(self) -> None:
        from prodsys.games.search import calibration

        board, search = self._board, self.search
        if self._guesses_unsettled:
            with suppress(RunError):  # the search will meet it too, if it matters
                search.swing = calibration.unusual_swing(board, self._clock)
            self._load()
        if self._settings.probcut and not board.has_chance:
            search.probcut = calibration.fit_probcut(board, new_search(board, self._clock), self._clock)
            self._load()

    def _glance(self) -> bool:
        """Search one move, to have an answer before any time goes to calibration or extension. True if it is final."""
        try:
            return self._search_to(1, extends=False)
        except RunError:  # the search proper decides whether it matters
            self._load()
            return False
        finally:
            self.search.age += 1

    def _deepen(self) -> None:
        search, depth, stride, nodes = self.search, 0, 1, 0
        is_direct = not self._is_timed and (self._is_plain or not (search.prunes or self._is_endless))
        while depth < self._target:
            if is_direct or self._settings.trace:
                stride = self._target
            elif not self._is_timed and not self._is_endless:
                stride = 2 - (self._target - depth) % 2 if depth < 16 else depth
            stride = min(stride, self._target - depth)
            self._is_leaping = stride > 2 and self._board.repeats_draw and not search.is_strict
            before, earlier, entries = search.nodes, self._known, search.table.count
            try:
                is_final = self._search_to(depth + stride)
            except _Repeats:
                self._load()
                stride = 1
                continue
            except RunError:
                # Perhaps from the evaluation, at a depth that was only meant to prepare for the one asked for.
                if self._is_to_the_end and search.evaluates:
                    search.evaluates = False
                elif not self._is_endless and depth + stride < self._target:
                    is_direct = True
                else:
                    raise
                self._load()
                continue
            depth += stride
            if is_final and self._is_plain and not self._is_endless:
                is_direct = True  # its counts are to be those of the depth that was asked for
                continue
            if is_final or self._solved_whole():
                return
            has_loops = bool(search.repeats) and self._is_endless
            if has_loops and not self._board.repeats_draw and stride > 16 and search.table.count == entries:
                if isclose(earlier.value, self._known.value, rel_tol=1e-9, abs_tol=1e-12):
                    self._known = self._known._replace(reason="play can go on for ever, and the value has settled")
                    return
            nodes, nodes_before = search.nodes - before, nodes
            if has_loops and self._board.repeats_draw:
                stride = 1 + depth // 16
                search.age += 2 * MAX_DEPTH  # or an estimate could go round a cycle of entries for ever
            elif not self._is_timed:
                stride = depth
            else:  # go faster where a further move costs little
                stride = 2 * stride if depth >= 8 and nodes < 1.3**stride * nodes_before else max(1, stride // 2)
                stride = min(stride, depth // 2 + 1)
        if self._is_endless:
            self._known = self._known._replace(reason=f"some lines are longer than {MAX_DEPTH:,} moves")

    def _search_to(self, depth: int, extends: bool = True) -> bool:
        """Whether a deeper search could change nothing."""
        board, search = self._board, self.search
        if extends and self._extends:
            search.extend_until = board.ply + depth + _MAX_EXTENSION
            if search.is_strict and board.says_unsettled:
                search.age += 1  # the searches before this one stopped extending sooner
        earlier = self._counts()
        move, value, tempo, proof = self._root(depth)
        if self._is_plain:
            self._last_counts = list(map(sub, self._counts(), earlier))
        # Nothing beats the best utility. Whether it comes soonest is known once the depth has reached it.
        is_decided = bool((proof & AT_LEAST and value >= self._highest) or (proof & AT_MOST and value <= self._lowest))
        is_soonest = not tempo or (WIN - abs(tempo)) / STEP <= depth
        is_final = proof == PROVED or (is_decided and is_soonest and not self._can_be_outbid(value))
        exact = (proof == PROVED or is_decided) and not self._settings.probcut
        first = board.move(move)
        tree = search.tracer.finish(value) if search.tracer else None
        self._known = MoveResult(None if self._turn == CHANCE else first, value, exact, (first,), depth, tree=tree)
        if is_final or depth == self._target or self._is_timed or self._is_endless:
            self._follow(move, depth, proof == PROVED and not search.is_strict)
        return is_final

    def _can_be_outbid(self, value: float) -> bool:
        """At a depth that was asked for, an estimate counts in full, and so may beat a win that is nearer."""
        if self._is_endless or not self._is_auto:
            return not self._is_endless
        game = self._board.game
        evaluation = game.program.evaluation if isinstance(game, ProgramGame) else getattr(game, "evaluate", None)
        return evaluation is not None or not (value >= self._highest > 0 or value <= self._lowest < 0)

    def _root(self, depth: int) -> tuple[int, float, int, int]:
        """The best move, its value for the first player, its tempo and its proof. Of equals, the first listed wins."""
        search, turn = self.search, self._turn
        if turn == CHANCE:
            known, search.known = search.known, None if search.known is None else dict(search.known)
            if search.known:  # an entry for the root would leave it without a line
                search.known.pop(self._board.code(), None)
            value = search.value(depth, -inf, 0, inf, 0)
            search.known = known
            return search.best, value, search.tempo, search.proof
        search.nodes += 1
        places = list(range(len(self._moves)))
        if search.orders:
            places.sort(key=lambda place: self._board.move(self._moves[place]) != self._known.move)
        before = self._board.estimate() if depth == 1 and search.swing < inf else nan
        best, chosen, at_least, at_most = (-inf, 0), -1, 0, AT_MOST
        ratings = []
        for place in places:
            bar = best[0], best[1] - (place < chosen)
            search.before = before
            window = bar if search.prunes else (-inf, 0)
            value = search.after(self._moves[place], turn, depth - 1, *window, inf, 0, chosen >= 0)
            at_most &= search.proof
            if (value, search.tempo) > bar:
                best, chosen, at_least = (value, search.tempo), place, search.proof & AT_LEAST
            is_exact = chosen == place or not search.prunes or search.proof == PROVED
            ratings.append((self._moves[place], value, is_exact, window[0]))
        self._ratings = ratings
        if turn == FIRST:
            return self._moves[chosen], *best, at_least | at_most
        return self._moves[chosen], -best[0], -best[1], at_least * AT_MOST | at_most // AT_MOST

    def _follow(self, move: int, reach: int, is_proved: bool) -> None:
        """Lengthen the expected line. Each search here mostly finds its answer in the table, and is not counted."""
        board, search = self._board, self.search
        counts = self._counts()
        tracer, search.tracer, self._is_leaping = search.tracer, None, False
        root, line, turn, depth = board.ply, [board.move(move)], self._turn, reach
        try:
            while True:
                search.before = board.estimate() if depth <= 1 and search.swing < inf and turn != CHANCE else nan
                board.push(move)
                search.stack_end = board.ply + PLIES_PER_STACK
                depth = reach if is_proved and depth == 1 else depth - 1  # the table can lengthen a proof
                search.value(depth, -inf, 0, inf, 0)
                move, turn = search.best, board.turn()
                if move < 0 and search.known and turn != OVER and board.code() in search.known:
                    move = self._looked_up(turn)
                if move < 0 or len(line) >= MAX_DEPTH or (self._is_endless and not is_proved and board.repeated() >= 0):
                    break
                line.append(board.move(move))
        finally:
            self._known = self._known._replace(line=tuple(line))
            search.tracer, search.stack_end = tracer, root + PLIES_PER_STACK
            for counter, count in zip(COUNTERS, counts, strict=True):
                setattr(search, counter, count)
        while board.ply > root:
            board.pop()

    def _looked_up(self, turn: int) -> int:
        """The best move where the endgame table has every answer, or -1 if a repetition has ended the game."""
        if self._board.repeats_draw and self._board.repeated() >= 0:
            return -1
        options = self._board.options(turn)
        if turn == CHANCE:
            return max(options, key=lambda option: option[1])[0]

        def rank(option: tuple[int, float]) -> tuple[int, float, int]:
            value = self.search.after(option[0], turn, 0, -inf, 0, inf, 0, False)
            return self.search.proof, value, self.search.tempo

        return max(options, key=rank)[0]

    def _solved_whole(self) -> bool:
        """Proving a draw by repetition takes every line. Working back from the ends takes each position once."""
        search = self.search
        most = _FEW_POSITIONS + search.nodes // _NODES_PER_POSITION
        if not (search.repeats and self._board.repeats_draw and self._is_endless) or self._is_plain:
            return False
        if most < self._next_whole or self._settings.probcut:
            return False
        from prodsys.games.search.retrograde import TooManyPositions, solved

        self._next_whole = 2 * most
        try:
            drawn = {self._board.code_of(state) for state in self._line[:-1]}
            search.known = solved(self._board, self._clock, most, drawn)
        except TooManyPositions:
            return False
        finally:
            self._load()
        depth = self._known.depth
        self._search_to(1)
        self._known = self._known._replace(depth=depth)
        return True
