"""Opening books: a move for each early position, from searches or from recorded games."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

from prodsys.errors import Diagnostic, InputError, LimitReached, Position
from prodsys.files import NOT_UTF8, SAVE_AS_UTF8, read_source
from prodsys.games.books.file_format import Stored, fingerprint
from prodsys.games.options import GamePosition, MoveLookup, MoveResult, require_depth
from prodsys.games.protocol import CHANCE, is_value

if TYPE_CHECKING:
    from prodsys.games.referee import Referee

Record = tuple[str | Iterable[object], float]  # a game's moves, and its result for the first player

_RESULTS = {"1-0": 1.0, "0-1": -1.0, "1/2-1/2": 0.0, "draw": 0.0}
_LINE = re.compile(r'(?:"(?:[^"\\\n]|\\.)*"|[^#\n])*')
_WHOLE_FLOAT = re.compile(r"(?<=\d)\.0(?=[,)])")  # version 1 could keep 2.0 where a field without a type now has 2
_PRIOR_GAMES = 2  # a move's mean starts from this many games at its position's mean, so one lucky game is no proof
_MOST_ERRORS = 20


class Book(Stored, MoveLookup):
    """An entry is a move as text, its value, and the number of games behind it (0 for a search)."""

    KIND = "opening book"
    SHAPE = lambda move: isinstance(move, str), is_value, lambda games: type(games) is int and 0 <= games < 1 << 53

    @classmethod
    def from_searches(cls, referee: Referee, plies: int, **settings: Any) -> Book:
        """Search every position that is fewer than `plies` moves from the referee's, with `best_move`'s settings."""
        require_depth(plies)
        rules, entries, seen, lines = fingerprint(referee.game), {}, set(), list[tuple[object, ...]]([()])
        for line in lines if plies else ():
            referee.clock.check()
            referee.play_all(line)
            try:
                if referee.turn is None or (code := referee.code()) in seen:
                    continue
                seen.add(code)
                if referee.turn != CHANCE:
                    result = referee.best_move(**settings)
                    if referee.clock.outer.reached:
                        raise LimitReached(result.reason)
                    if result.depth or result.stats.get("book"):  # or else there was no time to choose
                        entries[code] = str(result.move), result.value, 0
                lines += ((*line, move) for move in referee.moves() if len(line) + 1 < plies)
            finally:
                referee.undo(len(line))
        return cls(rules, entries)

    @classmethod
    def from_games(cls, referee: Referee, games: Iterable[Record] | str | os.PathLike[str], plies: int) -> Book:
        """The moves that did best in the first `plies` of games from the referee's position, or of a file of them."""
        require_depth(plies)
        rules, errors = fingerprint(referee.game), list[Diagnostic]()
        tallies: dict[tuple[int, int], dict[str, list[float]]] = {}  # by the position's code and its player's sign
        records = _records(games, errors) if isinstance(games, str | os.PathLike) else map(_unplaced, games)
        for number, (moves, result, position) in enumerate(records, 1):
            referee.clock.check()
            try:
                for code, sign, move in _choices(referee, moves, result, plies):
                    tallies.setdefault((code, sign), {}).setdefault(move, []).append(result)
            except InputError as error:
                message = error.message if position else f"game {number}: {error.message}"
                errors.append(Diagnostic(message, position, error.diagnostics[0].hint))
            if len(errors) >= _MOST_ERRORS:
                break
        if errors:
            raise InputError.of(errors[:_MOST_ERRORS])
        entries = {}
        for (code, sign), by_move in tallies.items():
            mean = sum(map(sum, by_move.values())) / sum(map(len, by_move.values()))
            scores = {m: sign * (sum(r) + _PRIOR_GAMES * mean) / (len(r) + _PRIOR_GAMES) for m, r in by_move.items()}
            move = max(sorted(scores), key=lambda move: (scores[move], len(by_move[move])))
            results = by_move[move]
            # Search will do better than a move that has only ever lost.
            if len(referee.game.players) == 1 or any(sign * result >= 0 for result in results):
                entries[code] = move, sum(results) / len(results), len(results)
        return cls(rules, entries)

    def look_up(self, referee: GamePosition) -> MoveResult | None:
        self.require_rules(referee.game)
        text, value, games = self.entries.get(referee.code(self.version), ("", 0, 0))
        for move in referee.moves() if text else ():
            if str(move) == text or (self.version == 1 and str(move) == _WHOLE_FLOAT.sub("", text)):
                return MoveResult(move, value + 0.0, False, (move,), 0, stats={"book": True, "games": games})
        return None


def _choices(referee: Referee, moves: str | Iterable[object], result: float, plies: int) -> list[tuple[int, int, str]]:
    """Each early choice of a player: the position's code, 1 or -1 for the player, and the move."""
    if not is_value(result):
        raise InputError(f"the result {result!r} is not a number")
    before = len(referee.history)
    referee.play_all(moves)
    played, utility, choices = referee.history[before:], referee.utility, []
    for ply, move in reversed(list(enumerate(played))):
        referee.undo()
        if ply < plies and referee.turn != CHANCE:
            choices.append((referee.code(), 1 if referee.turn == referee.game.players[0] else -1, str(move)))
    if utility is not None and utility != result:
        hint = "a result is the utility for the first player"
        raise InputError(f"this game ends with {utility:g}, and its result is given as {result:g}", hint=hint)
    return choices


def _unplaced(record: Record) -> tuple[str | Iterable[object], float, None]:
    match record:
        case moves, result:
            return moves, result, None
    raise InputError(f"{record!r} is no recorded game", hint="give a pair of its moves and its result")


def _records(path: str | os.PathLike[str], errors: list[Diagnostic]) -> Iterator[tuple[str, float, Position]]:
    source, count = read_source(path), 0
    if bad := re.search("[\x00\udc80-\udcff]", re.sub(r"#.*", lambda comment: " " * len(comment[0]), source.text)):
        raise InputError(NOT_UTF8, Position(source, bad.start()), SAVE_AS_UTF8)
    if (version := re.search(r"^# prodsys games, format (\d{1,9})", source.text, re.M)) and int(version[1]) > 1:
        message = f"these games are in format {version[1]}, and this prodsys reads format 1"
        raise InputError(message, Position(source, version.start()), "upgrade prodsys")
    for line in re.finditer(r"\S.*", source.text):
        text = _LINE.findall(line[0])[0].strip()
        if not text:
            continue
        count += 1
        moves, sign, result = text.rpartition("=")
        result, position = result.strip().lower(), Position(source, line.start())
        if sign and (result in _RESULTS or re.fullmatch(r"[-+]?\d+(\.\d+)?(e[-+]?\d+)?", result)):
            yield moves, _RESULTS[result] if result in _RESULTS else float(result), position
        else:
            hint = "write the moves, = and the result for the first player, as in: mark(5) mark(1) = 0"
            errors.append(Diagnostic("this game has no result", position, hint))
    if not count:
        raise InputError("there is no game in this file", Position(source, 0))
