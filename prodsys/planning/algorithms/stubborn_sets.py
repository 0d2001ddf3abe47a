"""Strong stubborn sets, computed over literals (Röger, Helmert, Seipp and Sievers, 2020).

Where steps do not interfere, one order of them is enough. The set starts with the achievers of an unmet goal. An
operator that applies brings in all that interfere with it; one that does not, the achievers of a condition that
it lacks. Some cheapest plan starts with an operator of the set. For tasks without conditional effects and axioms.
"""

from __future__ import annotations

from array import array

from prodsys.containers import BatchedMeter, IntVector, JaggedArray, ints
from prodsys.planning.ground_space import GroundSpace

_TRIAL = 300  # states, after which it stops unless it has pruned a fifth of the moves


class StubbornSets:
    def __init__(self, space: GroundSpace, meter: BatchedMeter) -> None:
        task = space.task
        self._space = space
        self._meter = meter
        self._literals = 2 * task.atom_count
        self._goal = JaggedArray(array("i", [0, len(task.goal)]), task.goal)
        self._givers = task.results.inverted(self._literals)
        self._users = task.conditions.inverted(self._literals)
        # Stamps: the last state with an operator in the set, and with a literal's givers, then users, asked for.
        self._member = ints(task.operator_count)
        self._asked = ints(2 * self._literals)
        self._pending = IntVector()
        self._stamp = self._offered = self._kept = 0

    def prune(self, moves: IntVector) -> None:
        """Thin out the moves of the unpacked state, which is no goal."""
        if self._stamp >= _TRIAL and 5 * self._kept > 4 * self._offered:
            return
        self._stamp += 1
        self._ask_for_a_lack(self._goal, 0)
        while self._pending.size > 0:
            request = self._pending.pop()
            if request < self._literals:
                self._admit(self._givers, request)
            else:
                self._admit(self._users, request - self._literals)
        offered, moves.size = moves.size, 0
        for place in range(offered):
            if self._member[moves.data[place]] == self._stamp:
                moves.push(moves.data[place])
        self._offered += offered
        self._kept += moves.size

    def _admit(self, operators: JaggedArray, literal: int) -> None:
        conditions, results = self._space.conditions, self._space.results
        self._meter.spend(5 * operators.length(literal))
        for entry in range(operators.start[literal], operators.start[literal + 1]):
            operator = operators.items[entry]
            if self._member[operator] == self._stamp:
                continue
            self._member[operator] = self._stamp
            if not self._ask_for_a_lack(conditions, operator):
                for place in range(conditions.start[operator], conditions.start[operator + 1]):
                    self._ask(conditions.items[place] ^ 1)
                for place in range(results.start[operator], results.start[operator + 1]):
                    self._ask(results.items[place] ^ 1)
                    self._ask(self._literals + (results.items[place] ^ 1))

    def _ask_for_a_lack(self, lists: JaggedArray, row: int) -> bool:
        """Ask for the givers of one false literal, if there is any; of one that is already asked for, if possible."""
        chosen = -1
        for place in range(lists.start[row], lists.start[row + 1]):
            literal = lists.items[place]
            if not self._space.truth[literal]:
                if self._asked[literal] == self._stamp:
                    return True
                if chosen < 0 or self._givers.length(literal) < self._givers.length(chosen):
                    chosen = literal
        if chosen >= 0:
            self._ask(chosen)
        return chosen >= 0

    def _ask(self, request: int) -> None:
        if self._asked[request] != self._stamp:
            self._asked[request] = self._stamp
            self._pending.push(request)
