"""Tablebases (endgame tables): the true value of every position that can follow a given one."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import TYPE_CHECKING

from prodsys.errors import LimitReached
from prodsys.games.boards.board import Board
from prodsys.games.books.file_format import Stored, fingerprint
from prodsys.games.options import ValueLookup
from prodsys.games.protocol import is_value
from prodsys.games.search.alpha_beta import WIN
from prodsys.games.search.retrograde import TooManyPositions, Values, solved

if TYPE_CHECKING:
    from prodsys.games.referee import Referee

MAX_POSITIONS = 5_000_000


class EndgameTable(Stored, ValueLookup):
    """An entry is a value and its tempo."""

    KIND = "endgame table"
    SHAPE = is_value, lambda tempo: type(tempo) is int and abs(tempo) <= WIN

    @classmethod
    def build(cls, referee: Referee) -> EndgameTable:
        """For all that can follow the referee's position."""
        rules = fingerprint(referee.game)
        try:
            with referee.standing("building the endgame table", lasting=True) as board:
                return cls(rules, solved(board, referee.clock, MAX_POSITIONS))
        except TooManyPositions:
            raise LimitReached(f"there are more than {MAX_POSITIONS:,} positions; start from a later one") from None

    def value(self, referee: Referee) -> float | None:
        """Of the referee's position, as if play began there; None if it is not in the table."""
        self.require_rules(referee.game)
        entry = self.entries.get(referee.code(self.version))
        return entry and entry[0] + 0.0

    def usable_after(self, board: Board, earlier: Sequence[Hashable]) -> Values:
        """A win may lead through an earlier position, where it would now be a draw. It leads only through
        positions that are better for the winner, so those that no earlier one beats are still true."""
        codes = map(board.code_of, earlier if board.repeats_draw else ())
        past = [self.entries[code] for code in codes if code in self.entries]
        best, worst = max([(0, 0), *past]), min([(0, 0), *past])
        if best == worst:
            return self.entries
        return {code: entry for code, entry in self.entries.items() if not (entry[0] and worst < entry < best)}
