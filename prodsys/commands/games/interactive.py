"""A game against the user, at the terminal or over a pipe."""

from __future__ import annotations

import io
import sys
from contextlib import suppress
from random import Random
from typing import Any

from prodsys.commands.context import Context
from prodsys.errors import InputError, LimitReached
from prodsys.files import composed
from prodsys.games.match import chosen_move, for_play
from prodsys.games.notation import listed
from prodsys.games.options import MAX_DEPTH
from prodsys.games.protocol import CHANCE
from prodsys.games.referee import IllegalMove, Referee
from prodsys.language.values import text_of, written
from prodsys.report.games import basis, move_data, number, plain_number
from prodsys.report.report import ANSWER, INTERRUPTED, Report
from prodsys.text import suggest

_HELP = "Type a move, or its arguments alone; or hint, undo, moves or quit."
_GROUNDING_SECONDS = 5  # once, for all the moves of a game


class InteractiveGame:
    def __init__(self, referee: Referee, settings: dict[str, Any], context: Context) -> None:
        options = context.options
        self._referee = referee
        self._settings = for_play(settings)
        self._line = context.line
        self._rng = Random(options.seed)
        self._out = sys.stderr if context.as_json else sys.stdout
        self._players = referee.game.players
        sides = {"both": self._players, "none": ()} | {text_of(player): (player,) for player in self._players}
        side = text_of(self._players[0]) if options.side is None else options.side
        if side not in sides:
            raise InputError(f"there is no side {side}", hint=suggest(side, sides, f"choose from: {', '.join(sides)}"))
        self._own = sides[side]
        self._choices: list[int] = []  # how many moves had been made at each of the user's
        if isinstance(sys.stdin, io.TextIOWrapper):
            with suppress(io.UnsupportedOperation):  # once it has been read from
                sys.stdin.reconfigure(encoding=None if sys.stdin.isatty() else "utf-8", errors="replace", newline=None)

    def run(self) -> Report:
        referee, exit_code = self._referee, ANSWER
        if self._own:
            self._say(f"You play {' and '.join(map(written, self._own))}. {_HELP}")
        try:
            referee.board(_GROUNDING_SECONDS)
            while referee.turn is not None and self._move():
                if len(referee.history) >= MAX_DEPTH and not self._own:
                    raise LimitReached(f"the game has gone on for {MAX_DEPTH:,} moves")
        except KeyboardInterrupt:
            exit_code = INTERRUPTED
            self._say("")
        if referee.utility is not None:
            self._show()
        moves = list(map(move_data, referee.history))
        status = "unfinished" if referee.utility is None else "played"
        data = {"status": status, "moves": moves, "value": plain_number(referee.utility)}
        return Report(exit_code, {**data, "stats": {}}, self._verdict())

    def _move(self) -> bool:
        """Whether to go on."""
        referee = self._referee
        turn = referee.turn
        if turn in self._own:
            return self._ask()
        if turn == CHANCE:
            self._say(f"Chance: {referee.play(referee.random_move(self._rng))}")
        else:
            self._say(f"{written(turn)} plays {referee.play(chosen_move(referee, self._settings))}")
        return True

    def _ask(self) -> bool:
        referee = self._referee
        self._show()
        self._say(f"Moves: {listed(referee.moves())}")
        while (text := self._read(f"{written(referee.turn)}> ")) is not None:
            made, word = len(referee.history), text.lower()
            try:
                referee.play(text)  # a move goes before a command of the same name
            except IllegalMove as error:
                if word in ("quit", "exit", "q"):
                    break
                if word == "undo" and self._choices:
                    referee.undo(made - self._choices.pop())
                    return True
                self._say(self._answer(word) or f"{error.message}; {error.diagnostics[0].hint}")
            else:
                self._choices.append(made)
                return True
        return False

    def _answer(self, word: str) -> str:
        if word == "hint":
            result = self._referee.best_move(**self._settings)
            return f"Try {result.move}: {number(result.value)} for {written(self._players[0])} ({basis(result)})"
        if word == "moves":
            return ", ".join(map(str, self._referee.moves()))
        return {"undo": "There is no move of yours to take back.", "help": _HELP, "?": _HELP, "": _HELP}.get(word, "")

    def _read(self, prompt: str) -> str | None:
        with self._line.paused():
            print(prompt, end="", file=self._out, flush=True)
            text = sys.stdin.readline() if sys.stdin else ""
        entered = composed(text.removeprefix("\ufeff").strip())
        if not text or not sys.stdin.isatty():  # no terminal has echoed it
            self._say(entered)
        return entered if text else None

    def _show(self) -> None:
        if position := self._referee.show():
            self._say(f"\n{position}\n")

    def _say(self, text: str) -> None:
        self._line.erase()
        print(text, file=self._out, flush=True)

    def _verdict(self) -> str:
        referee, first = self._referee, written(self._players[0])
        utility = referee.utility
        if utility is None:
            import shlex

            resume = f" To go on: --after {shlex.quote(' '.join(map(str, referee.history)))}"
            return "The game is unfinished." + (resume if referee.history else "")
        if len(self._players) == 1:
            return f"The game is over, with {number(utility)} for {first}."
        if utility == 0:
            return (
                "The game is drawn, as this position has come before."
                if referee.is_repetition
                else "The game is drawn."
            )
        return f"{written(self._players[utility < 0])} wins, by {number(abs(utility))}."
