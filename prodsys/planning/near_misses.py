"""Near misses: when every state of a numeric task has been searched, the steps that only a number ever held back."""

from __future__ import annotations

from collections.abc import Iterator

from prodsys.grounding.printing import GroundPrinter
from prodsys.grounding.task import Ungroundable
from prodsys.language.printing import Printer
from prodsys.planning.ground_space import AmbiguousStep
from prodsys.planning.spaces.problems import GroundProblem

_MOST_LOOKS = 400_000  # at an operator in a state: the verdict is known, and should not wait for its explanation
_SHOWN = 3
_GOAL = -1


def near_misses(problem: GroundProblem) -> list[str]:
    """A line for the goal, or else for the first few steps that would give a fact which no state has."""
    influence, task, renamed = problem.grounding.influence, problem.task, problem.pruner.renamed
    assert influence
    thresholds = {renamed[each]: threshold for each, threshold in influence.thresholds.items() if renamed[each] >= 0}
    blocked = {rule: task.conditions.row(rule) for rule in range(task.operator_count)} | {_GOAL: list(task.goal)}
    blocked = {rule: needs for rule, needs in blocked.items() if not thresholds.keys().isdisjoint(needs)}
    nearest: dict[tuple[int, int], float] = {}  # by rule and literal
    reached: set[int] = set()
    looks = 0
    try:
        for atoms, numbers in _states(problem):
            reached |= atoms
            if (looks := looks + 10 + len(blocked)) > _MOST_LOOKS:
                return []
            for rule, needs in list(blocked.items()):
                failing = [literal for literal in needs if (literal >> 1 in atoms) == literal & 1]
                if not failing:
                    del blocked[rule]
                elif len(failing) == 1 and failing[0] in thresholds:
                    variable, _, is_least = thresholds[failing[0]]
                    before = nearest.get((rule, failing[0]), numbers[variable])
                    nearest[rule, failing[0]] = (max if is_least else min)(before, numbers[variable])
    except (Ungroundable, AmbiguousStep):  # beyond a dead end, where the search did not go
        return []

    def is_news(rule: int) -> bool:
        assert task.numbers
        added = [literal >> 1 for literal in task.results.row(rule) if not literal & 1]
        return any(task.numbers.terms[atom] < 0 and atom not in reached for atom in added)

    misses = [miss for miss in nearest if miss[0] == _GOAL]
    misses = misses or [miss for miss in nearest if miss[0] in blocked and is_news(miss[0])]
    terms, lines = GroundPrinter(problem.grounding).terms, []
    for rule, literal in misses[:_SHOWN]:
        variable, _, is_least = thresholds[literal]
        who = "the goal" if rule == _GOAL else Printer(problem.program).fact(*problem.step(rule))
        bound = f"at {'most' if is_least else 'least'} {terms.number(variable, nearest[rule, literal])}"
        value = f"`{terms.variable(variable)}` is {bound} wherever its other conditions hold"
        lines.append(f"{who} needs `{problem.literal(literal)}`, but {value}")
    return lines


def _states(problem: GroundProblem) -> Iterator[tuple[set[int], list[float]]]:
    space, state, last = problem.space, 0, 0
    space.restart()
    while state <= last:
        yield set(space.atoms(state)), space.numbers(state)
        space.expand(state)
        for move in space.moves.to_array():
            last = max(last, space.successor(state, move))
        state += 1
