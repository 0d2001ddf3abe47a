"""Grounds program text, and reads the task in the program's own words, with no help from the planner."""

from itertools import combinations

import prodsys
from prodsys.containers import BatchedMeter
from prodsys.grounding.grounder import Grounding
from prodsys.grounding.relevance import Pruner
from prodsys.instance import instance_from
from prodsys.limits import Budget, Meter
from tests.twins.programs import fact


def holds(literals, atoms):
    return all((literal >> 1 in atoms) != literal & 1 for literal in literals)


def subsets(items):
    return [set(some) for size in range(len(items) + 1) for some in combinations(items, size)]


def with_derived(axioms, basic):
    """The true atoms. An axiom that negates an atom is tried only once those before it have nothing to add."""
    atoms = set(basic)
    while head := next((head for body, head in axioms if head >> 1 not in atoms and holds(body, atoms)), None):
        atoms.add(head >> 1)
    return atoms


class Grounded:
    """A state is a frozenset of basic atoms. `prune` is None, "unreachable" or "irrelevant"."""

    def __init__(self, text, prune=None):
        self.program = program = prodsys.parse(text) if isinstance(text, str) else text
        database = instance_from(program, None, Budget()).database()
        self.grounding = Grounding(program, database, program.heuristic)
        self.task = task = self.grounding.task
        derived = {relation for stratum in program.strata for relation in stratum.relations}
        self.facts = {
            literal >> 1: (relation, row)
            for relation, literals in self.grounding.literals.items()
            for row, literal in literals.items()
            if relation not in derived
        }
        if prune:
            self.pruner = Pruner(task, BatchedMeter(Meter(Budget())))
            self.task = task = self.pruner.pruned(keep_irrelevant=prune == "unreachable")
            renamed = self.pruner.renamed
            self.facts = {renamed[2 * atom] >> 1: each for atom, each in self.facts.items() if renamed[2 * atom] >= 0}
        self.atoms = {fact(*each): atom for atom, each in self.facts.items()}
        self.rules = [(task.conditions.row(rule), task.results.row(rule)) for rule in range(task.conditions.count)]
        self.axioms = [(body, head) for body, (head,) in self.rules[task.axiom_start :]]
        self.operators = [self.grounding.step(step) for step in task.steps]
        self.names = sorted(fact(*step) for step in self.operators)
        self.start = frozenset(task.initial)

    def state(self, *facts):
        return (self.start - self.facts.keys()) | {self.atoms[each] for each in facts}

    def shown(self, state):
        return {name for name, atom in self.atoms.items() if atom in state}

    def is_goal(self, state):
        return holds(self.task.goal, with_derived(self.axioms, state))

    def successors(self, state):
        """The step, the cost and the next state, for each operator that applies."""
        task, atoms = self.task, with_derived(self.axioms, state)
        results = {}
        for owner, (conditions, more) in zip(task.owner, self.rules[: task.axiom_start], strict=False):
            results.setdefault(owner, [] if holds(conditions, atoms) else None)
            if results[owner] is not None and holds(conditions, atoms):
                results[owner] += more
        for operator, literals in results.items():
            if literals is not None:
                deleted, added = ({each >> 1 for each in literals if each & 1 == sign} for sign in (1, 0))
                yield self.operators[operator], task.costs[operator], (state - deleted) | added

    def outcomes(self, *facts):
        """From each step that applies where just these facts hold, to the facts after it."""
        return {fact(*step): self.shown(after) for step, _, after in self.successors(self.state(*facts))}

    def estimate(self, *facts):
        atoms = with_derived(self.axioms, self.state(*facts))
        return sum(weight for weight, literal in self.grounding.terms if holds([literal], atoms))
