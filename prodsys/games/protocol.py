"""What a game must offer to be played."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from math import inf
from types import FunctionType, MethodType
from typing import Any, Protocol

from prodsys.errors import InputError, RunError

CHANCE = "chance"
LARGEST = 1e150  # of a value or a weight, so that their products stay finite
# Of books and endgame tables. Version 1 took `true` for 1 in a position, and told 2.0 from 2 in the rules' facts.
STORED_VERSION = 2
_METHODS = ("turn", "moves", "result", "utility")


class Game(Protocol):
    """States and moves are hashable, and values are for the first player. A game may also have:

    - `evaluate(state)`, for where search is cut off (otherwise 0);
    - `weight(state, move)`, which it must have if `turn` ever gives "chance";
    - `bounds`, the least and the greatest utility, which let a forced win be called exact;
    - `unsettled(state)`, for whether search should go on past its depth;
    - `irreversible(state, move)`, true only if no earlier position can come back after the move;
    - `show(state)`, the position as text;
    - `rules`, a text that changes whenever the rules do, for books and endgame tables.
    """

    @property
    def players(self) -> Sequence[Any]:
        """The maximiser, and then the minimiser if there is one."""

    @property
    def start(self) -> Any: ...

    def turn(self, state: Any) -> Any:
        """One of the players, or "chance"."""

    def moves(self, state: Any) -> Iterable[Any]: ...

    def result(self, state: Any, move: Any) -> Any: ...

    def utility(self, state: Any) -> float | None:
        """None while the game goes on."""


def require_game(game: Any) -> None:
    turn = getattr(game, "turn", None)
    if isinstance(game, type) and isinstance(turn, FunctionType) and turn.__code__.co_argcount == 2:  # it wants a self
        raise InputError(f"{game.__name__} is a class", hint=f"give an object of it, such as {game.__name__}()")
    for name in ("players", "start", *_METHODS):
        if not hasattr(game, name):
            hint = (
                "give a Program, an Engine, or a Game: an object with players, start, turn, moves, result and utility"
            )
            raise InputError(f"this {type(game).__name__} has no {name}", hint=hint)
    for name in (*_METHODS, "evaluate", "weight", "unsettled", "irreversible", "show"):
        if hasattr(game, name) and not callable(getattr(game, name)):
            raise InputError(f"a game's {name} must be a method", hint="if it means something else, rename it")
    if isinstance(game.start, MethodType):
        raise InputError("a game's start must be its first state, and not a method", hint="make it a property")
    players = game.players
    if (
        not isinstance(players, Sequence)
        or len(players) not in (1, 2)
        or CHANCE in players
        or players[0] in players[1:]
    ):
        raise InputError(f"{players!r} cannot be a game's players", hint="list one or two different players")
    match bounds_of(game):
        case [least, greatest] if all(is_value(x) or x in (-inf, inf) for x in (least, greatest)) and least <= greatest:
            pass
        case bounds:
            raise InputError(f"{bounds!r} cannot be a game's bounds", hint="give its least and its greatest utility")
    require_hashable(game.start, "state")


def bounds_of(game: Any) -> Any:
    return getattr(game, "bounds", (-inf, inf))


def require_hashable(thing: object, kind: str) -> None:
    try:
        hash(thing)
    except TypeError:
        raise RunError(f"the {kind} {thing!r} is not hashable", hint="use tuples and frozensets") from None


def is_value(value: Any) -> bool:
    """Whether a float holds it exactly enough to be searched on."""
    if isinstance(value, bool) or not hasattr(value, "__float__") or not -LARGEST <= value <= LARGEST:
        return False
    return not isinstance(value, int) or float(value) == value


def digest(text: str) -> int:
    """96 bits that are the same on every run."""
    from hashlib import blake2b

    return int.from_bytes(blake2b(text.encode("utf-8", "surrogatepass"), digest_size=12).digest())


def lasting_code(state: object) -> int:
    return digest(_spelt(state))


def _spelt(thing: Any) -> str:
    """Like `repr`, but a set's order does not vary from run to run."""
    if isinstance(thing, frozenset):
        return f"{{{', '.join(sorted(map(_spelt, thing)))}}}"
    if isinstance(thing, tuple):
        return f"({', '.join(map(_spelt, thing))})"
    if hasattr(thing, "__dataclass_fields__"):
        from dataclasses import fields  # only here, as it takes longer to import than all the rest of a game

        return _spelt(tuple(getattr(thing, field.name) for field in fields(thing) if field.compare))
    text = repr(thing)
    if not isinstance(thing, str | bytes) and re.search(r" at 0x[0-9a-fA-F]+>", text):
        raise InputError(
            f"the state {text} cannot be kept in a file", hint="give its class a __repr__ of all its fields"
        )
    return text
