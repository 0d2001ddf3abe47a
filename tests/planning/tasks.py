"""Tasks for the tests of the planning methods, and checks by the twin."""

import os

import prodsys
from prodsys.files import shipped_folder
from tests.twins.planner import ProgramSpace, replay

RIVER = """
type thing = wolf, goat, cabbage
type bank = left, right
facts farmer(left), forall (?t in thing: at(?t, left)), eats(wolf, goat), eats(goat, cabbage)
derive danger if eats(?a, ?b), at(?a, ?s), at(?b, ?s), not farmer(?s)
operator cross(?to: bank) if farmer(?from), ?from != ?to, not danger then farmer(?to), not farmer(?from)
operator ferry(?t: thing, ?to: bank) if farmer(?from), at(?t, ?from), ?from != ?to, not danger
  then farmer(?to), not farmer(?from), at(?t, ?to), not at(?t, ?from)
goal forall (?t in thing: at(?t, right))
"""


def path_of(name):
    return os.path.join(shipped_folder("domains"), f"{name}.pddl-lite")


def example(name, **constants):
    return prodsys.load(path_of(name), constants=constants)


class Remembering:
    """A twin's space that works out each state's steps once."""

    def __init__(self, space):
        self.start, self.is_goal, self._space, self._steps = space.start, space.is_goal, space, {}

    def steps(self, state):
        if state not in self._steps:
            self._steps[state] = self._space.steps(state)
        return self._steps[state]


def switches(rng):
    """A small program over facts without arguments, with negative and disjunctive conditions; and its space."""
    names = "abcdef"

    def literals(least, most):
        return [rng.choice(["", "", "not "]) + name for name in rng.sample(names, rng.randint(least, most))]

    def conditions(least, most):
        either = " or ".join(f"({', '.join(literals(1, 2))})" for _ in range(2))
        extras = [each for each in (f"({either})", rng.choice(["z", "not z"])) if rng.random() < 0.25]
        return ", ".join(literals(least, most) + extras)

    lines = [f"relation {name}" for name in names] + [f"derive z if {', '.join(literals(2, 2))}"]
    lines += (f"facts {name}" for name in names if rng.random() < 0.4)
    lines += (f"operator o{n} if {conditions(1, 2)} then {', '.join(literals(1, 3))}" for n in range(10))
    text = "\n".join([*lines, f"goal {conditions(2, 4)}"])
    return text, Remembering(ProgramSpace(prodsys.parse(text)))


def walk(rng, space, length):
    """Random steps, and the state after them."""
    state, steps = space.start, []
    while len(steps) < length and (choices := space.steps(state)):
        steps.append(prodsys.Step(*rng.choice(sorted(choices, key=repr))))
        state = choices[steps[-1]][1]
    return steps, state


def linearisation(rng, order):
    """Random priorities, and not random choices, so that a step is often as early or as late as it can be."""
    waiting, taken = rng.sample(range(len(order.steps)), len(order.steps)), []
    while waiting:
        blocked = {second for first, second in order.orderings if first in waiting}
        taken.append(next(index for index in waiting if index not in blocked))
        waiting.remove(taken[-1])
    return [order.steps[index] for index in taken]


def check_order(rng, space, order, times=20):
    """Every order that is tried is a plan, at the same cost."""
    staged = [order.steps[index] for stage in order.stages for index in stage]
    plans = [order.steps, staged, *(linearisation(rng, order) for _ in range(times))]
    assert len({round(replay(space, plan), 9) for plan in plans}) == 1
