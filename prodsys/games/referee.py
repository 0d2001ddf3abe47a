"""A game in progress: it knows the position, refuses illegal moves, and finds good ones."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from math import inf
from typing import TYPE_CHECKING, Any

from prodsys import kernels
from prodsys.containers import BatchedMeter
from prodsys.errors import InputError, RunError
from prodsys.games import protocol
from prodsys.games.boards.board import CHANCE, OVER, Board, ObjectBoard
from prodsys.games.boards.checks import require_rules
from prodsys.games.boards.program_game import ProgramGame
from prodsys.games.notation import listed, read_move, words_of
from prodsys.games.options import DEFAULT_SECONDS, MoveResult, Settings, require_depth, settings_of
from prodsys.games.search.clock import Clock, TimeUp, deep_recursion
from prodsys.games.search.iterative_deepening import IterativeDeepening
from prodsys.games.search.perft import perft
from prodsys.instance import FactSource, Functions, instance_from, program_of
from prodsys.language.program import Program
from prodsys.language.values import to_python
from prodsys.limits import Budget, Meter
from prodsys.steps import Step

if TYPE_CHECKING:
    from random import Random

    from prodsys.games.display import Term
    from prodsys.games.search.tracing import TreeNode
    from prodsys.rules.cycle.actions import Asker
    from prodsys.rules.engine import Engine


class IllegalMove(InputError):
    pass


class Referee:
    """`source` is a program, an engine with its present facts, or a `Game`. `lifted` searches without grounding."""

    def __init__(
        self,
        source: Program | Engine | protocol.Game,
        *,
        lifted: bool = False,
        functions: Functions | None = None,
        ask: Asker | None = None,
        budget: Budget | None = None,
        on_print: Callable[[str], None] | None = None,
        seed: int = 0,
    ) -> None:
        kernels.require_fresh()
        self.clock = Clock(budget or Budget())
        self.game: Any = source
        self.output: Sequence[str] = ()  # what the program's rules printed
        self._why_lifted = "it was asked for" if lifted else ""
        self._grounding_seconds = 0.0  # that have been too few
        if isinstance(source, Program | FactSource):
            require_rules(program_of(source))
            start = instance_from(source, functions, self.clock, ask, on_print, seed)
            self.game, self.output = ProgramGame(start), start.output
        else:
            protocol.require_game(source)
        self.is_program = isinstance(self.game, ProgramGame)
        self._rules = ObjectBoard(self.game)
        self._board: Board = ObjectBoard(self.game, self.game.code if self.is_program else None)
        self._states = [self.game.start]
        self._visits = Counter(self._states)
        self._played: list[Hashable] = []
        self._analysis: IterativeDeepening | None = None

    @property
    def state(self) -> Any:
        return self._states[-1]

    @property
    def history(self) -> tuple[Any, ...]:
        """The moves so far."""
        return tuple(self._played)

    @property
    def turn(self) -> Any:
        """A player, "chance", or None once the game is over."""
        turn = self._turn()
        return None if turn == OVER else protocol.CHANCE if turn == CHANCE else to_python(self.game.players[turn])

    @property
    def utility(self) -> float | None:
        """None while the game goes on."""
        return None if self._turn() != OVER else 0.0 if self.is_repetition else self._rules.utility + 0.0

    @property
    def is_repetition(self) -> bool:
        """Whether the game has ended in a draw, because this position has come before."""
        return self._rules.repeats_draw and self._visits[self.state] > 1

    def moves(self) -> list[Any]:
        return [move for move, _ in self._options()]

    def play(self, move: Any) -> Any:
        """Make one move, given as it is listed or as text, and return it as it is listed."""
        moves = self.moves()
        if self.is_program and isinstance(move, tuple | list) and move and move not in moves:
            move = Step(move[0], tuple(move[1:])) if not isinstance(move, Step) else move
        if move in moves:
            move = moves[moves.index(move)]
        elif isinstance(move, str):
            words = words_of(move)
            found, length = read_move(words, moves)
            move = self._only(found if length == len(words) else [], move.strip(), moves)
        else:
            self._only([], str(move), moves)
        state = self.game.result(self.state, move)
        protocol.require_hashable(state, "state")
        self._states.append(state)
        self._visits[state] += 1
        self._played.append(move)
        return move

    def play_all(self, moves: str | Iterable[object]) -> None:
        """Make several moves, which may be one text. If one is illegal, none is made."""
        if not isinstance(moves, Iterable):
            raise InputError(f"{moves!r} is no list of moves", hint="give a list, or one text with all the moves")
        made = len(self._played)
        try:
            if isinstance(moves, str):
                self._play_words(words_of(moves))
            else:
                for move in moves:
                    self.play(move)
        except IllegalMove as error:
            message = f"move {len(self._played) - made + 1}: {error.message}"
            self.undo(len(self._played) - made)
            raise IllegalMove(message, hint=error.diagnostics[0].hint) from None

    def random_move(self, rng: Random) -> Any:
        """For chance by the weights, and for a player evenly. It is not made."""
        options = self._options()
        if not options:
            raise IllegalMove("the game is over")
        return rng.choices([move for move, _ in options], [weight for _, weight in options])[0]

    def undo(self, count: int = 1) -> None:
        if not isinstance(count, int) or not 0 <= count <= len(self._played):
            raise InputError(f"cannot take back {count!r} of {len(self._played)} moves")
        self._visits.subtract(self._states[len(self._states) - count :])
        del self._states[len(self._states) - count :], self._played[len(self._played) - count :]

    def show(self) -> str:
        return str(getattr(self.game, "show", str)(self.state))

    def terms(self) -> list[Term]:
        """The terms that the program's evaluation adds up here."""
        return self.game.terms(self.state) if self.is_program else []

    def best_move(self, **settings: Any) -> MoveResult:
        """Analyse the position, and make no move. The settings are the fields of `Settings`."""
        chosen, started = settings_of(settings), time.monotonic()
        if chosen.method == "auto" and chosen.depth is None and chosen.time_limit is None:
            if not (chosen.exact or chosen.trace):
                chosen = chosen._replace(time_limit=DEFAULT_SECONDS)
        for stored in (chosen.book, chosen.table):
            if stored:
                stored.require_rules(self.game)
        self._analysis = None
        if chosen.book and not (chosen.exact or chosen.trace) and (entry := chosen.book.look_up(self)):
            return self._with_stats(entry, chosen, started)
        seconds = inf if chosen.time_limit is None else chosen.time_limit
        left = self.clock.outer.time_limit - self.clock.outer.elapsed
        self._use_codes_of(chosen.table.version if chosen.table else protocol.STORED_VERSION)
        board = self.board(min(seconds, left) / 2, lasting=bool(chosen.table))
        self._analysis = IterativeDeepening(board, self._states, chosen, self.clock)
        with self.clock.within(started + seconds - time.monotonic()), deep_recursion():
            return self._with_stats(self._analysis.run(), chosen, started)

    def so_far(self) -> MoveResult | None:
        """What `best_move` had found when it was interrupted."""
        return self._analysis.result("interrupted") if self._analysis else None

    def searched_root(self) -> TreeNode | None:
        """The position that `best_move` searched last, with what it found each move to be worth."""
        return self._analysis.root() if self._analysis else None

    def perft(self, depth: int) -> int:
        """The number of lines of play of exactly so many moves. A repetition does not end one."""
        require_depth(depth)
        with self.standing("counting lines") as board:
            board.watching = False
            work = 10 if board.is_ground else 1000
            return int(perft(board, depth, BatchedMeter(Meter(self.clock)), work, {}))

    @contextmanager
    def standing(self, activity: str, lasting: bool = False) -> Iterator[Board]:
        """The fastest board, at this position with no past."""
        self._use_codes_of(protocol.STORED_VERSION)
        board = self.board(inf, lasting)
        board.load(self.state)
        self.clock.activity = lambda: activity
        with deep_recursion():
            yield board

    def board(self, seconds: float = inf, lasting: bool = False) -> Board:
        """Ground, if that can be done in the time. With `lasting`, its codes are the same on every run."""
        if not self.is_program:
            assert isinstance(self._board, ObjectBoard)
            self._board.coder = protocol.lasting_code if lasting else None
            return self._board
        if not self._board.is_ground and not self._why_lifted and seconds > 2 * self._grounding_seconds:
            self._ground(seconds)
        if isinstance(self._board, ObjectBoard):
            from prodsys.games.boards.lifted_board import LiftedBoard

            self._board = LiftedBoard(self.game)
        return self._board

    def code(self, version: int = protocol.STORED_VERSION) -> int:
        """What a book or a table of that format knows this position by."""
        return int(self.game.code(self.state, version) if self.is_program else protocol.lasting_code(self.state))

    @property
    def space(self) -> dict[str, str]:
        """How the game is searched, for statistics."""
        if not self.is_program or self._board.is_ground:
            return {"space": "ground" if self.is_program else "python"}
        return {"space": "lifted", "lifted_because": self._why_lifted or "there was no time to ground it"}

    def _use_codes_of(self, version: int) -> None:
        if self.is_program and self.game.code_version != version:
            self.game.code_version = version
            self._board = ObjectBoard(self.game, self.game.code)

    def _ground(self, seconds: float) -> None:
        from prodsys.games.boards.ground_board import GroundBoard
        from prodsys.games.boards.grounding import GroundGame
        from prodsys.grounding.task import Ungroundable

        self.clock.activity = lambda: "grounding"
        try:
            with self.clock.within(seconds):
                self._board = GroundBoard(self.game, GroundGame(self.game))
        except TimeUp:
            self._grounding_seconds = seconds
        except Ungroundable as cause:
            self._why_lifted = str(cause)
        except RunError as error:  # it counts only in a state that is really reached
            self._why_lifted = f"in some state that might be reached: {error.message}"

    def _with_stats(self, result: MoveResult, settings: Settings, started: float) -> MoveResult:
        how = {} if "book" in result.stats else self.space
        seconds = round(time.monotonic() - started, 3)
        return result._replace(stats={"method": settings.method, **how, **result.stats, "seconds": seconds})

    def _turn(self) -> int:
        self._rules.load(self.state)
        return OVER if self.is_repetition else self._rules.turn()

    def _options(self) -> list[tuple[Hashable, float]]:
        turn = self._turn()
        return [] if turn == OVER else [(self._rules.move(move), weight) for move, weight in self._rules.options(turn)]

    def _play_words(self, words: list[str]) -> None:
        while words:
            moves = self.moves()
            found, length = read_move(words, moves)
            if not found:  # quote as many words as a move of that name has
                length = max((len(w) for w in map(words_of, map(str, moves)) if w[:1] == words[:1]), default=1)
            self.play(self._only(found, " ".join(words[:length]), moves))
            del words[:length]

    def _only(self, found: list[Hashable], text: str, moves: list[Hashable]) -> Hashable:
        if len(found) > 1:
            raise IllegalMove(f"{text} could be {listed(found)}", hint="write the move in full")
        if not moves:
            raise IllegalMove(f"{text} comes after the end of the game")
        if not found:
            shown = text if text.isprintable() else repr(text)  # an arrow key would otherwise move the cursor
            raise IllegalMove(f"{shown} is not a legal move", hint=f"the moves are: {listed(moves)}")
        return found[0]


def best_move(
    source: Program | Engine | protocol.Game,
    *,
    after: str | Iterable[object] = (),
    lifted: bool = False,
    functions: Functions | None = None,
    ask: Asker | None = None,
    budget: Budget | None = None,
    **settings: Any,
) -> MoveResult:
    """Analyse a game's position, `after` some moves. The settings are the fields of `games.Settings`.

    With no `depth`, `exact` or `time_limit`, the default method thinks for a second.
    """
    settings_of(settings)
    referee = Referee(source, lifted=lifted, functions=functions, ask=ask, budget=budget)
    referee.play_all(after)
    return referee.best_move(**settings)
