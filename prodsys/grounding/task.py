"""The ground task: numbered atoms, and one table of rules over them."""

from __future__ import annotations

from array import array
from typing import TYPE_CHECKING

from prodsys.containers import JaggedArray
from prodsys.tuples import NamedTuple

if TYPE_CHECKING:
    from prodsys.grounding.numeric.numbers import Needs, Numbers

# A literal is twice its atom, plus one if it is negated; `literal ^ 1` is its negation.
# Until a task is pruned, atom 0 is true in every state.
TRUE = 0
FALSE = 1


class Task(NamedTuple):
    """Atoms below `basic_count` make up a state; the others are derived, and false unless an axiom holds.

    Rule r gives the literals `results[r]` where the literals `conditions[r]` hold. The rules are, in order:

    - operators, up to `operator_count`: each is its own `owner`;
    - conditional effects, up to `axiom_start`: each applies only along with its `owner`;
    - axioms, with the owner -1: one that negates a derived atom follows all that could derive that atom.

    Deletes apply before adds.
    """

    atom_count: int
    basic_count: int
    initial: array[int]  # the basic atoms that are true
    goal: array[int]
    conditions: JaggedArray
    results: JaggedArray
    owner: array[int]
    operator_count: int
    axiom_start: int
    costs: array[float]
    steps: array[int]  # for each operator, the number of the step that it is; hidden variables make several alike
    numbers: Numbers | None = None
    needs: Needs | None = None  # until it is pruned


class Ungroundable(Exception):
    """The program has no ground task of a workable size. The message says why."""
