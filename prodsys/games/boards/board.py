"""A position that search changes in place, with the line of play that led to it.

Moves are numbers. A position is known by 96 bits, `key` and `check`.
"""

from __future__ import annotations

from array import array
from collections.abc import Callable, Hashable, Sequence
from typing import Any

from prodsys.containers import IntVector, ints
from prodsys.errors import RunError
from prodsys.games import protocol

# Whose turn it is. The private names are C integers once compiled.
FIRST, SECOND, CHANCE, OVER = range(4)
_FIRST = FIRST
_SECOND = SECOND
_CHANCE = CHANCE
_OVER = OVER
_BUCKETS = 1024
_LARGEST = protocol.LARGEST
_WORD = 0xFFFF_FFFF_FFFF_FFFF
_MIXER_A = 0xBF58_476D_1CE4_E5B9
_MIXER_B = 0x94D0_49BB_1331_11EB


class Board:
    """After an exception, it must be loaded again."""

    is_ground = False

    def __init__(self, game: Any) -> None:
        self.game = game
        self.moves = IntVector()  # a stack: each level of a search has its moves on it
        self.has_chance = hasattr(game, "weight")
        self.repeats_draw = len(game.players) == 2 and not self.has_chance
        self.says_unsettled = hasattr(game, "unsettled")
        self.watching = self.repeats_draw  # whether the line's positions are kept, for `repeated`
        self.key = self.check = self.ply = 0
        self.utility = 0.0  # once `turn` has said that the game is over
        self._keys = array("Q", [0])
        self._checks = array("I", [0])
        self._floors = array("i", [0])  # for each ply, the first whose position could still come back
        # The line as a hash table: each bucket's last ply, and for each ply the one before it in its bucket.
        self._last = ints(_BUCKETS, -1)
        self._previous = ints(1)

    def load(self, state: Hashable, earlier: Sequence[Hashable] = ()) -> None:
        """Stand at a state, to which the `earlier` ones have led. Keys from before may now mean other positions."""
        self._forget()
        self.return_to(state, earlier)

    def return_to(self, state: Hashable, earlier: Sequence[Hashable]) -> None:
        """The same, and keys keep their meaning."""
        self.moves.size = 0
        self._last = ints(_BUCKETS, -1)
        self._place(state)
        line = [*earlier, state] if self.repeats_draw else [state]
        for ply, each in enumerate(line):
            self.ply = ply
            code = self.code_of(each)
            self.key = code >> 32
            self.check = code & 0xFFFF_FFFF
            self._record(0)

    def _record(self, floor: int) -> int:
        if self.ply == len(self._floors):
            self._keys = array("Q", bytes(self._keys)) * 2
            self._checks = array("I", bytes(self._checks)) * 2
            self._floors = array("i", bytes(self._floors)) * 2
            self._previous = array("i", bytes(self._previous)) * 2
        self._keys[self.ply] = self.key
        self._checks[self.ply] = self.check
        self._floors[self.ply] = floor
        self._previous[self.ply] = self._last[self.key & (_BUCKETS - 1)]
        self._last[self.key & (_BUCKETS - 1)] = self.ply
        return 0

    def push(self, move: int) -> int:
        is_irreversible = self._make(move)
        self.ply += 1
        if self.watching:
            self.identify()
            self._record(self.ply if is_irreversible else self._floors[self.ply - 1])
        return 0

    def pop(self) -> int:
        if self.watching:
            self._last[self._keys[self.ply] & (_BUCKETS - 1)] = self._previous[self.ply]
        self.ply -= 1
        return self._unmake()

    def repeated(self) -> int:
        """The earlier ply that had this position, or -1."""
        if self.watching:
            ply = self._previous[self.ply]
            while ply >= 0:
                if self._keys[ply] == self._keys[self.ply] and self._checks[ply] == self._checks[self.ply]:
                    return ply
                ply = self._previous[ply]
        return -1

    def past(self) -> int:
        """A hash of the set of earlier positions that could come back as a draw."""
        total = 0
        if self.repeats_draw:
            for ply in range(self._floors[self.ply], self.ply):
                total = (total + self.mixed(self._keys[ply] ^ _MIXER_A)) & _WORD
        return total

    def mixed(self, word: int) -> int:
        """The finaliser of SplitMix64 (Steele, Lea and Flood): different words stay different."""
        word = ((word ^ (word >> 30)) * _MIXER_A) & _WORD
        word = ((word ^ (word >> 27)) * _MIXER_B) & _WORD
        return word ^ (word >> 31)

    def options(self, turn: int) -> list[tuple[int, float]]:
        """The moves, each with its weight. An outcome that weighs nothing never happens."""
        first = self.moves.size
        self.list_moves(turn)
        moves = [self.moves.data[place] for place in range(first, self.moves.size)]
        self.moves.size = first
        weighed = [(move, self.weight(move) if turn == _CHANCE else 1.0) for move in moves]
        possible = [option for option in weighed if option[1] > 0]
        if not possible:
            raise RunError("every outcome of chance weighs 0", hint="give one of them a weight above 0")
        return possible

    def code(self) -> int:
        self.identify()
        return int.from_bytes(int(self.key).to_bytes(8) + int(self.check).to_bytes(4))

    def turn(self) -> int:
        raise NotImplementedError

    def estimate(self) -> float:
        raise NotImplementedError

    def is_unsettled(self) -> bool:
        raise NotImplementedError

    def list_moves(self, turn: int) -> int:
        """Push at least one move on to `moves`, in the game's own order."""
        raise NotImplementedError

    def weight(self, move: int) -> float:
        raise NotImplementedError

    def identify(self) -> int:
        """Bring `key` and `check` up to date."""
        return 0

    def state(self) -> Hashable:
        raise NotImplementedError

    def move(self, number: int) -> Hashable:
        raise NotImplementedError

    def code_of(self, state: Hashable) -> int:
        raise NotImplementedError

    def _forget(self) -> None:
        pass

    def _place(self, state: Hashable) -> None:
        raise NotImplementedError

    def _make(self, move: int) -> bool:
        """Whether the move is known to be irreversible."""
        raise NotImplementedError

    def _unmake(self) -> int:
        raise NotImplementedError


class ObjectBoard(Board):
    """For any `Game`. States are numbered as they are met, unless a `coder` gives them lasting codes."""

    def __init__(self, game: Any, coder: Callable[[Hashable], int] | None = None) -> None:
        Board.__init__(self, game)
        self.coder = coder
        self._players = tuple(game.players)
        self._least, self._greatest = protocol.bounds_of(game)
        self._turn, self._list, self._result, self._utility = game.turn, game.moves, game.result, game.utility
        self._evaluate: Any = getattr(game, "evaluate", None)
        self._weight: Any = getattr(game, "weight", None)
        self._irreversible: Any = getattr(game, "irreversible", None)
        self._states: list[Hashable] = []
        self._moves: list[Hashable] = []
        self._move_numbers: dict[Hashable, int] = {}
        self._numbers: dict[Hashable, int] = {}

    def turn(self) -> int:
        state = self.state_now()
        utility = self._utility(state)
        if utility is not None:
            self.utility = self._checked(utility, "utility")
            if not self._least <= self.utility <= self._greatest:  # a proof may rest on them
                message = f"the utility in {state!r} is {utility!r}, which is outside the game's bounds"
                raise RunError(message, hint="make bounds the least and the greatest utility")
            return _OVER
        player = self._turn(state)
        if player == self._players[0]:
            return _FIRST
        if player == self._players[len(self._players) - 1]:
            return _SECOND
        if player != protocol.CHANCE:
            raise RunError(f"it is the turn of {player!r} in {state!r}, who is not a player")
        if not self.has_chance:
            raise RunError("it is the turn of chance, and the game has no weight", hint="add weight(state, move)")
        return _CHANCE

    def estimate(self) -> float:
        return 0.0 if self._evaluate is None else self._checked(self._evaluate(self.state_now()), "evaluation")

    def is_unsettled(self) -> bool:
        return bool(self.game.unsettled(self.state_now()))

    def list_moves(self, turn: int) -> int:
        first = self.moves.size
        for move in self._list(self.state_now()):
            try:
                number = self._move_numbers.get(move)
            except TypeError:
                protocol.require_hashable(move, "move")
                raise
            if number is None:
                number = self._move_numbers[move] = len(self._moves)
                self._moves.append(move)
            self.moves.push(number)
        if self.moves.size == first:
            hint = "give the state a utility, or add a move that passes"
            raise RunError(f"there is no move in {self.state_now()!r}, and the game is not over", hint=hint)
        return 0

    def weight(self, move: int) -> float:
        weight = self._checked(self._weight(self.state_now(), self._moves[move]), "weight of a move")
        if weight < 0:
            raise RunError(f"the weight of {self._moves[move]!r} is {weight}", hint="a weight is 0 or more")
        return weight

    def identify(self) -> int:
        state = self.state_now()
        if self.coder is None:
            number = self._number(state)
            self.key = self.mixed(number)
            self.check = 0
        else:
            code = self.coder(state)
            self.key = code >> 32
            self.check = code & 0xFFFF_FFFF
        return 0

    def state(self) -> Hashable:
        return self.state_now()

    def state_now(self) -> Hashable:
        return self._states[len(self._states) - 1]

    def move(self, number: int) -> Hashable:
        return self._moves[number]

    def code_of(self, state: Hashable) -> int:
        if self.coder is not None:
            return self.coder(state)
        return int.from_bytes(int(self.mixed(self._number(state))).to_bytes(8) + bytes(4))

    def _number(self, state: Hashable) -> int:
        try:
            return self._numbers.setdefault(state, len(self._numbers) + 1)
        except TypeError:
            protocol.require_hashable(state, "state")
            raise

    def _place(self, state: Hashable) -> None:
        self._states = [state]

    def _forget(self) -> None:
        self._numbers = {}

    def _make(self, move: int) -> bool:
        state, made = self.state_now(), self._moves[move]
        self._states.append(self._result(state, made))
        return self.watching and self._irreversible is not None and bool(self._irreversible(state, made))

    def _unmake(self) -> int:
        self._states.pop()
        return 0

    def _checked(self, value: Any, what: str) -> float:
        if type(value) is float:
            number = value
            if -_LARGEST <= number <= _LARGEST:
                return number
        elif (type(value) is int and -1_000_000_000 < value < 1_000_000_000) or protocol.is_value(value):
            return float(value)
        raise RunError(
            f"the {what} in {self.state_now()!r} is {value!r}", hint="give a finite number that a float holds"
        )
