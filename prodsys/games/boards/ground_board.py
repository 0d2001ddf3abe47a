"""A ground game's position: one input of a propnet for each fact. No Python object is made for a move.

Whatever the propnet cannot say is asked of the matcher. That includes every fault, so that it words them.
"""

from __future__ import annotations

from array import array
from collections.abc import Hashable
from typing import TYPE_CHECKING, Any

from prodsys.containers import ints
from prodsys.games.boards import board, grounding
from prodsys.games.boards.board import Board

if TYPE_CHECKING:
    from prodsys.games.boards.grounding import GroundGame

_TURN_BASE = grounding.TURN_BASE
_OVER = board.OVER
_CHANCE = board.CHANCE


class GroundBoard(Board):
    is_ground = True

    def __init__(self, game: Any, ground: GroundGame) -> None:
        Board.__init__(self, game)
        self._propnet = ground.propnet
        self._evaluator = ground.evaluator
        self._facts = ground.facts
        self._moves = ground.moves
        self._atoms = {fact: atom for atom, fact in enumerate(ground.facts)}
        codes = [game.code([fact]) for fact in ground.facts]
        self._atom_keys = array("Q", [code >> 32 for code in codes])
        self._atom_checks = array("I", [code & 0xFFFF_FFFF for code in codes])
        self._candidates = ground.candidates
        self._results = ground.results
        self._effects = ground.effects
        self._endings = ground.endings
        self._when = ground.when
        self._steps = ground.steps
        self._weights = ground.weights
        self._irreversible = ground.irreversible
        self._turn = ground.turn
        self._over = ground.over
        self._evaluation = ground.evaluation
        self._unsettled = ground.unsettled
        self._first_switch = len(ground.facts)
        self._switches = ground.switches
        self._most_flips = 2 * len(ground.facts) + 1
        self._fired = ints(len(ground.when) + 1)
        self._trail = ints(self._most_flips)  # for each move, the atoms that it flipped and then how many
        self._trail_size = 0

    def turn(self) -> int:
        if self._holds(self._over):
            if self._find_utility():
                return _OVER
            utility = self.game.utility(self.state())
            if utility is not None:
                self.utility = utility
                return _OVER
        turn = self._propnet.slack[self._turn] - _TURN_BASE
        if not 0 <= turn <= _CHANCE:
            raise AssertionError(self.game.turn(self.state()))
        return turn

    def _find_utility(self) -> bool:
        """Each statement has pairs of a literal and the code of its value."""
        found = False
        for statement in range(self._endings.count):
            place = self._endings.start[statement]
            while place < self._endings.start[statement + 1]:
                if self._holds(self._endings.items[place]):
                    value = self._evaluator.value(self._endings.items[place + 1])
                    if value != value or (found and value != self.utility):
                        return False
                    self.utility = value
                    found = True
                place += 2
            if found:
                break
        return found

    def estimate(self) -> float:
        value = self._evaluator.value(self._evaluation)
        if value != value:
            value = self.game.evaluate(self.state())
        return value

    def is_unsettled(self) -> bool:
        if self._unsettled < 0:
            return bool(self.game.unsettled(self.state()))
        return self._holds(self._unsettled)

    def list_moves(self, turn: int) -> int:
        """Each turn has pairs of a literal and an operator. Those of one step stand together."""
        last = -1
        place = self._candidates.start[turn]
        end = self._candidates.start[turn + 1]
        while place < end:
            if self._holds(self._candidates.items[place]):
                operator = self._candidates.items[place + 1]
                if last < 0 or self._steps[last] != self._steps[operator]:
                    self.moves.push(operator)
                    last = operator
                elif not self._are_alike(last, operator, turn):
                    raise AssertionError(self.game.moves(self.state()))
            place += 2
        if last < 0:
            raise AssertionError(self.game.moves(self.state()))
        return 0

    def _are_alike(self, one: int, other: int, turn: int) -> bool:
        self._make(one)
        key = self.key
        check = self.check
        self._unmake()
        self._make(other)
        is_same = key == self.key and check == self.check
        self._unmake()
        return is_same and self._weights[one] == self._weights[other]

    def weight(self, move: int) -> float:
        return self._weights[move]

    def state(self) -> Hashable:
        return frozenset([self._facts[atom] for atom in range(1, self._first_switch) if self._propnet.on[atom]])

    def move(self, number: int) -> Hashable:
        return self._moves[number]

    def code_of(self, state: Hashable) -> int:
        code: int = self.game.code(state)
        return code

    def _place(self, state: Any) -> None:
        self._propnet.reset()
        self._trail_size = 0
        for fact in state:
            self._propnet.flip(self._atoms[fact])
        self._propnet.settle()
        self._toggle_recursion()

    def _make(self, move: int) -> bool:
        if self._trail_size + self._most_flips > len(self._trail):
            self._trail = array("i", bytes(self._trail)) * 2
        count = 0
        for place in range(self._effects.start[move], self._effects.start[move + 1]):
            if self._holds(self._when[self._effects.items[place]]):
                self._fired[count] = self._effects.items[place]
                count += 1
        first = self._trail_size
        self._toggle_recursion()
        if count == 0:
            self._apply(move, -1)  # a rule's own deletes stand first
        else:
            self._fired[count] = move
            for negated in range(2):
                for number in range(count + 1):
                    self._apply(self._fired[number], negated)
        self._propnet.settle()
        self._toggle_recursion()
        self._trail[self._trail_size] = self._trail_size - first
        self._trail_size += 1
        return self._irreversible[move] != 0

    def _unmake(self) -> int:
        last = self._trail_size - 1
        self._trail_size = last - self._trail[last]
        self._toggle_recursion()
        for place in range(self._trail_size, last):
            self._flip(self._trail[place])
        self._propnet.settle()
        self._toggle_recursion()
        return 0

    def _apply(self, rule: int, skipped: int) -> None:
        """Make a rule's results true, but for its adds if `skipped` is 0, or its deletes if that is 1."""
        for place in range(self._results.start[rule], self._results.start[rule + 1]):
            literal = self._results.items[place]
            if literal & 1 != skipped and not self._holds(literal):
                self._flip(literal >> 1)
                self._trail[self._trail_size] = literal >> 1
                self._trail_size += 1

    def _holds(self, literal: int) -> bool:
        """As the propnet's own, which C cannot inline from another module."""
        return self._propnet.on[literal >> 1] != literal & 1

    def _flip(self, atom: int) -> None:
        self._propnet.flip(atom)
        self.key ^= self._atom_keys[atom]
        self.check ^= self._atom_checks[atom]

    def _toggle_recursion(self) -> None:
        """Facts in a circle would keep each other true. So each recursive stratum has a switch, which is off
        while a move is made: off from the last stratum to the first, and on again from the first."""
        if self._switches > 0:
            is_on = self._propnet.on[self._first_switch]
            for number in range(self._switches):
                self._propnet.flip(self._first_switch + (self._switches - 1 - number if is_on else number))
                self._propnet.settle()
