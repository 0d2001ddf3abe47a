"""Game playing, for programs and for any Python object with the `Game` protocol."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from prodsys.games.books.opening_book import Book
    from prodsys.games.books.tablebase import EndgameTable
    from prodsys.games.display import Term
    from prodsys.games.match import Match, PlayedGame, Score
    from prodsys.games.options import MoveResult, Settings
    from prodsys.games.protocol import Game
    from prodsys.games.referee import IllegalMove, Referee, best_move
    from prodsys.games.search.tracing import TreeNode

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

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        """Each part is imported on first use."""
        match name:
            case "Book":
                from prodsys.games.books import opening_book as home
            case "EndgameTable":
                from prodsys.games.books import tablebase as home
            case "Game":
                from prodsys.games import protocol as home
            case "Term":
                from prodsys.games import display as home
            case "TreeNode":
                from prodsys.games.search import tracing as home
            case "Match" | "PlayedGame" | "Score":
                from prodsys.games import match as home
            case "MoveResult" | "Settings":
                from prodsys.games import options as home
            case "IllegalMove" | "Referee" | "best_move":
                from prodsys.games import referee as home
            case _:
                raise AttributeError(f"module 'prodsys.games' has no attribute {name!r}")
        return getattr(home, name)
