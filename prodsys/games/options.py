"""How a position is to be analysed, and what comes of it. It imports no engine."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Hashable, Sequence
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Protocol, get_args

from prodsys import display
from prodsys.errors import InputError
from prodsys.text import suggest

if TYPE_CHECKING:
    from prodsys.games.boards.board import Board
    from prodsys.games.protocol import Game
    from prodsys.games.search.tracing import TreeNode

Method = Literal["auto", "minimax", "alpha-beta", "greedy"]
METHODS: tuple[Method, ...] = get_args(Method)
MAX_DEPTH = 10_000
DEFAULT_SECONDS = 1.0


class GamePosition(Protocol):
    """What a book asks of a referee."""

    @property
    def game(self) -> Game: ...

    def code(self, version: int) -> int: ...

    def moves(self) -> Sequence[object]: ...


class MoveLookup(ABC):
    """What an analysis asks of an opening book."""

    @abstractmethod
    def require_rules(self, game: Game) -> None: ...

    @abstractmethod
    def look_up(self, referee: GamePosition) -> MoveResult | None: ...


class ValueLookup(ABC):
    """What an analysis asks of a tablebase."""

    version: int

    @abstractmethod
    def require_rules(self, game: Game) -> None: ...

    @abstractmethod
    def usable_after(self, board: Board, earlier: Sequence[Hashable]) -> dict[int, tuple[float, int]]: ...


class Settings(NamedTuple):
    method: Method = "auto"
    depth: int | None = None
    exact: bool = False  # search to the end of the game
    time_limit: float | None = None
    plain: bool = False  # neither order the moves nor keep a transposition table
    extend: bool = True  # auto: search unsettled positions past the depth
    probcut: bool = False
    trace: bool = False
    book: MoveLookup | None = None
    table: ValueLookup | None = None


def settings_of(given: dict[str, Any]) -> Settings:
    for name in given:
        if name not in Settings._fields:
            known = f"the settings are: {', '.join(Settings._fields)}"
            raise InputError(f"there is no setting {name}", hint=suggest(name, Settings._fields, known))
    settings = Settings(**given)
    method, depth, exact, seconds = settings[:4]
    if method not in METHODS:
        hint = suggest(str(method), METHODS, f"choose from: {', '.join(METHODS)}")
        raise InputError(f"there is no method {method}", hint=hint)
    if depth is not None:
        require_depth(depth)
    if seconds is not None and not (isinstance(seconds, int | float) and seconds >= 0):
        raise InputError(f"the time limit must be a number of seconds, not {seconds!r}")
    if exact and depth is not None:
        raise InputError("an exact search has no depth", hint="ask for one or the other")
    if method == "greedy" and (exact or depth not in (None, 1)):
        raise InputError("greedy looks one move ahead", hint="choose another method to look further")
    if settings.probcut and (method != "auto" or exact or settings.trace):
        raise InputError("ProbCut belongs to the method auto, and is neither exact nor traced", hint="leave one out")
    for name, base, kind in (("book", MoveLookup, "Book"), ("table", ValueLookup, "EndgameTable")):
        if not isinstance(given.get(name), base | None):
            raise InputError(f"{name} must be a prodsys.games.{kind}", hint=f"read a file with {kind}.read(path)")
    return settings


def require_depth(depth: int) -> None:
    if type(depth) is not int or not 0 <= depth <= MAX_DEPTH:
        raise InputError(f"a number of moves must be a whole number from 0 to {MAX_DEPTH:,}, not {depth!r}")


class MoveResult(NamedTuple):
    """`value` is for the first player, and `exact` only if it is proved to be the game's own.

    There is no `move` once the game is over, nor where it is the turn of chance.
    """

    move: Any
    value: float
    exact: bool
    line: tuple[Any, ...]  # the expected play; where chance moves, its likeliest outcome
    depth: int  # of the last search that was finished
    reason: str = ""  # why the search stopped short of what was asked
    stats: dict[str, Any] = {}  # noqa: RUF012 (never changed in place)
    tree: TreeNode | None = None

    @property
    def graph(self) -> Any:
        """A networkx DiGraph of the traced tree, or else of the expected line."""
        return display.renderer.graph(self)

    def to_dict(self) -> dict[str, Any]:
        return display.renderer.data(self)

    def _repr_html_(self) -> str:
        return display.renderer.html(self)
