"""Game playing, for programs and for any Python object with the `Game` protocol."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from prodsys.games.books import Book
    from prodsys.games.contests import Match, PlayedGame, Score
    from prodsys.games.display import Term
    from prodsys.games.endgames import EndgameTable
    from prodsys.games.options import MoveResult, Settings
    from prodsys.games.protocol import Game
    from prodsys.games.referee import IllegalMove, Referee, best_move
    from prodsys.games.tracing import TreeNode

__all__ = [
    "Book",
    "EndgameTable",
    "Game",
    "IllegalMove",
    "Match",
    "MoveResult",
    "PlayedGame",
    "Referee",
    "Score",
    "Settings",
    "Term",
    "TreeNode",
    "best_move",
]

_HOMES = {
    "Book": "books",
    "EndgameTable": "endgames",
    "Game": "protocol",
    "Term": "display",
    "TreeNode": "tracing",
    **dict.fromkeys(("Match", "PlayedGame", "Score"), "contests"),
    **dict.fromkeys(("MoveResult", "Settings"), "options"),
    **dict.fromkeys(("IllegalMove", "Referee", "best_move"), "referee"),
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module 'prodsys.games' has no attribute {name!r}")
        return getattr(import_module(f"prodsys.games.{_HOMES[name]}"), name)
