"""Best-first width search, BFWS (Lipovetzky and Geffner, 2017): by novelty, then by fewest goals left.

A state's class is its count of unmet goals, and of the atoms of the last relaxed plan that its path has achieved.
That plan is made only where a goal is gained, so a state costs little, even in a huge task. States with no new
pair of atoms are dropped, which keeps memory small, and makes the search incomplete.
"""

from __future__ import annotations

from math import inf

from prodsys.containers import BatchedMeter, IntVector, ints
from prodsys.planning.ground_space import GroundSpace
from prodsys.planning.heuristics.delete_relaxation import FFHeuristic
from prodsys.planning.heuristics.novelty import Novelty
from prodsys.search.algorithm import Search
from prodsys.search.open_lists import OpenList


class BFWS(Search):
    """`_wanted` holds chains of lists, which states share: a relaxed plan's literals, then those that steps achieved.

    A list has the place of the one before it or -1, the place of its own end, and its literals.
    """

    def __init__(self, space: GroundSpace, plan: FFHeuristic, meter: BatchedMeter) -> None:
        super().__init__(space, plan, meter)
        self._ground = space
        self._plan = plan
        self._novelty = Novelty(space, meter)
        self._open = OpenList()
        self._unmet, self._achieved, self._list, self._depths = IntVector(), IntVector(), IntVector(), IntVector()
        self._wanted = IntVector()
        self._is_wanted = ints(2 * space.task.basic_count)  # by literal
        self._marked = -1
        self._basic_literals = 2 * space.task.basic_count
        in_goal = ints(2 * space.task.atom_count)
        for literal in space.task.goal:
            in_goal[literal] = True
        self._in_goal = in_goal
        self._has_derived_goal = max(space.task.goal, default=0) >= self._basic_literals
        self._changed = IntVector()  # the literals that a move makes true
        self._keep(0, -1, -1, self._ground.unmet_goals(0), 0, 1)

    def step(self) -> None:
        if self._open.size == 0:
            self.give_up("no state with a new pair of atoms is left")
            return
        state = self.current = self._open.remove_min()
        if self._unmet.data[state] == 0:
            self.succeed(self.path_to(state))
        elif self._list_wanted(state):
            moves = self.expand(state)
            for place in range(moves.size):
                self._try(state, moves.data[place])
            self.count_lists(self._open.size, self.expanded)

    def _keep(self, state: int, parent: int, move: int, unmet: int, achieved: int, novelty: int) -> None:
        self.enter(state, parent, move)
        self._unmet.push(unmet)
        self._achieved.push(achieved)
        self._list.push(-1)
        self._depths.push(self._depths.data[parent] + 1 if parent >= 0 else 0)
        self.frontier = min(self.frontier, unmet)
        self._open.insert_ranked(novelty if unmet else 0, unmet, self._depths.data[state], state)
        self.meter.spend(100)

    def _list_wanted(self, state: int) -> bool:
        """Give the state its list, and mark the atoms that are left of it. Returns False for a dead end."""
        parent, wanted = self.parents.data[state], self._wanted
        first = wanted.size
        if parent < 0 or self._unmet.data[state] < self._unmet.data[parent]:
            if self.estimate(state) == inf:
                return False
            wanted.push(-1)
            wanted.push(0)
            for place in range(self._plan.achieved.size):
                literal = self._plan.achieved.data[place]
                if literal < self._basic_literals and not literal & 1:
                    wanted.push(literal)
            wanted.data[first + 1] = wanted.size
        elif self._achieved.data[state] > self._achieved.data[parent]:
            self._switch_to(self._list.data[parent])
            self._ground.unpack(state)
            wanted.push(self._marked)
            wanted.push(0)
            for place in range(self._ground.true_atoms.size):
                literal = 2 * self._ground.true_atoms.data[place]
                if literal < self._basic_literals and self._is_wanted[literal]:
                    wanted.push(literal)
            wanted.data[first + 1] = wanted.size
        else:
            first = self._list.data[parent]
        self._list.data[state] = first
        self._switch_to(first)
        return True

    def _switch_to(self, first: int) -> None:
        if self._marked >= 0 and self._wanted.data[first] == self._marked:
            self._flip(first)
        elif first != self._marked:
            self._flip_chain(self._marked)
            self._flip_chain(first)
        self._marked = first

    def _flip_chain(self, first: int) -> None:
        while first >= 0:
            self._flip(first)
            first = self._wanted.data[first]

    def _flip(self, first: int) -> None:
        self.meter.spend(self._wanted.data[first + 1] - first - 2)
        for place in range(first + 2, self._wanted.data[first + 1]):
            self._is_wanted[self._wanted.data[place]] ^= 1

    def _try(self, parent: int, move: int) -> None:
        self.generated += 1
        self._ground.scratch_successor(parent, move)
        self._ground.list_scratch_changes(parent, self._changed)
        unmet, achieved = self._unmet.data[parent], self._achieved.data[parent]
        for place in range(self._changed.size):
            literal = self._changed.data[place]
            unmet += self._in_goal[literal ^ 1] - self._in_goal[literal]
            achieved += self._is_wanted[literal]
        if self._has_derived_goal:
            self._ground.unpack_scratch()
            unmet = self._ground.unmet_goals_here()
        if unmet < self._unmet.data[parent]:
            achieved = 0
        is_alike = unmet == self._unmet.data[parent] and achieved == self._achieved.data[parent]
        self.meter.spend(110 + 3 * self._ground.state_size)
        novelty = self._novelty.of_scratch(unmet * len(self._in_goal) + achieved, parent if is_alike else -1)
        if novelty < 3 or unmet == 0:
            state = self._ground.register_scratch()
            if state == self.parents.size:
                self._keep(state, parent, move, unmet, achieved, novelty)
