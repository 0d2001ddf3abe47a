"""Uniform-cost search, over any space that has a `start`, `steps(state)` and `is_goal(state)`."""

from heapq import heappop, heappush
from itertools import count

from prodsys.database.rows import plain_row
from tests.twins.matcher import World


class Ambiguous(Exception):
    """A step has two outcomes or costs."""


class ProgramSpace:
    """The states of a program without rules. A state is the set of its facts, derived ones included."""

    def __init__(self, program):
        self.program = program
        world = World(program)
        self.start = frozenset(world.facts)
        self._derived = world.derived
        self._worlds = {}

    def _world(self, facts):
        asserted = tuple(sorted((fact for fact in facts if fact[0] not in self._derived), key=repr))
        if asserted not in self._worlds:
            self._worlds[asserted] = World(self.program, asserted)
        return self._worlds[asserted]

    def is_goal(self, state):
        world = self._world(state)
        return all(world.matches(goal.conditions) for goal in self.program.goals)

    def steps(self, state):
        """From each applicable (name, arguments) to its cost and the state after it."""
        world, outcomes = self._world(state), {}
        for operator in self.program.operators:
            for bindings, *_ in world.matches(operator.conditions):
                step = operator.name, tuple(bindings[name] for name in operator.parameters)
                gone, added = world.changes(operator.effects, bindings)
                outcome = world.value(operator.cost, bindings), (state - gone).union(added)
                if outcomes.setdefault(step, outcome) != outcome:
                    raise Ambiguous(step)
        return {step: (cost, frozenset(self._world(facts).facts)) for step, (cost, facts) in outcomes.items()}


def cheapest_first(space):
    """Each reachable state with its least cost, and the length of a plan that costs that."""
    order, seen = count(), set()
    frontier = [(0, 0, next(order), space.start)]
    while frontier:
        cost, length, _, state = heappop(frontier)
        if state not in seen:
            seen.add(state)
            yield state, cost, length
            for price, successor in space.steps(state).values():
                heappush(frontier, (cost + price, length + 1, next(order), successor))


def optimum(space, reached):
    """The cost and length of the best plan to a state that `cheapest_first` reached; None if there is none."""
    return next(((cost, length) for state, cost, length in reached if space.is_goal(state)), None)


def replay(space, plan):
    """The cost of a plan, which must apply and reach the goal."""
    state, total = space.start, 0
    for step in plan:
        cost, state = space.steps(state)[step.name, plain_row(tuple(step.arguments))]
        total += cost
    assert space.is_goal(state)
    return total
