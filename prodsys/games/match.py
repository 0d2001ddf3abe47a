"""Matches between engines."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import combinations
from random import Random
from typing import TYPE_CHECKING, Any, NamedTuple

from prodsys import display
from prodsys.errors import InputError, LimitReached
from prodsys.games.options import DEFAULT_SECONDS, MAX_DEPTH, settings_of
from prodsys.games.protocol import CHANCE

if TYPE_CHECKING:
    from prodsys.games.referee import Referee


class PlayedGame(NamedTuple):
    engines: tuple[str, ...]  # in the order of the players
    moves: tuple[Any, ...]  # from the very start of the game
    utility: float | None  # None if it was stopped for its length

    def to_dict(self) -> dict[str, Any]:
        return display.renderer.data(self)


class Score(NamedTuple):
    """A game is won if its utility, for the engine's side, is above 0. `points` is the sum of those utilities."""

    engine: str
    games: int
    won: int
    drawn: int
    lost: int
    unfinished: int
    points: float

    def to_dict(self) -> dict[str, Any]:
        return display.renderer.data(self)


class Match:
    """Each pair of engines plays `games` games from the referee's position, changing sides; or each engine alone.

    An engine is `best_move`'s settings, or the method "random". Each game starts with `opening` random moves,
    which the next game repeats with the sides changed.
    """

    def __init__(
        self,
        referee: Referee,
        engines: Mapping[str, Mapping[str, Any]],
        games: int = 2,
        seed: int = 0,
        opening: int = 0,
    ) -> None:
        self._sides = len(referee.game.players)
        if not (isinstance(engines, Mapping) and all(isinstance(given, Mapping) for given in engines.values())):
            hint = 'as in {"deep": {"depth": 6}, "dice": {"method": "random"}}'
            raise InputError("the engines of a match are a map from names to settings", hint=hint)
        if len(engines) < self._sides:
            raise InputError(f"a match of this game needs at least {self._sides} engines")
        if not all(type(number) is int and number >= 0 for number in (games, opening)):
            raise InputError("the numbers of games and of opening moves must be whole numbers, 0 or more")
        self._referee, self._games, self._seed, self._opening = referee, games, seed, opening
        self._engines = {
            name: None if given == {"method": "random"} else for_play(given) for name, given in engines.items()
        }
        self.played: list[PlayedGame] = []

    def run(self) -> list[Score]:
        self.played = []
        for pair in combinations(self._engines, self._sides):
            for number in range(self._games):
                seated = pair[::-1] if number % 2 else pair
                self.played.append(self._play(seated, number))
        return self.scores()

    def scores(self) -> list[Score]:
        """Of the games so far, the most points first."""
        scores = []
        for name in self._engines:
            own = [game for game in self.played if name in game.engines]
            results = [g.utility * (1 if g.engines[0] == name else -1) for g in own if g.utility is not None]
            won, lost = sum(result > 0 for result in results), sum(result < 0 for result in results)
            drawn = len(results) - won - lost
            scores.append(Score(name, len(own), won, drawn, lost, len(own) - len(results), sum(results) + 0.0))
        return sorted(scores, key=lambda score: -score.points)

    def _play(self, seated: tuple[str, ...], number: int) -> PlayedGame:
        referee, moves, chosen = self._referee, list[Any](), 0
        chance_random, player_random = (
            Random(f"{self._seed} {number // self._sides}"),
            Random(f"{self._seed} {number} player"),
        )
        try:
            while (turn := referee.turn) is not None and len(moves) < MAX_DEPTH:
                referee.clock.check()
                chosen += turn != CHANCE
                if turn == CHANCE or chosen <= self._opening:
                    move = referee.random_move(chance_random)
                elif (settings := self._engines[seated[referee.game.players.index(turn)]]) is None:
                    move = referee.random_move(player_random)
                else:
                    move = chosen_move(referee, settings)
                moves.append(referee.play(move))
            return PlayedGame(seated, referee.history, referee.utility)
        finally:
            referee.undo(len(moves))


def chosen_move(referee: Referee, settings: Mapping[str, Any]) -> Any:
    """A move that is forced needs no thought."""
    moves = referee.moves()
    if len(moves) == 1:
        return moves[0]
    result = referee.best_move(**settings)
    if referee.clock.outer.reached:
        raise LimitReached(result.reason)
    return result.move


def for_play(given: Mapping[str, Any]) -> dict[str, Any]:
    """In play, no method searches to the end unless it is asked to."""
    settings = settings_of(dict(given))
    is_bounded = settings.exact or settings.method == "greedy" or (settings.depth, settings.time_limit) != (None, None)
    return dict(given) if is_bounded else {**given, "time_limit": DEFAULT_SECONDS}
