"""Generated ground tasks, and their whole state space as plain sets."""

from array import array

import networkx as nx

from prodsys.containers import JaggedArrayBuilder
from prodsys.grounding.task import Task
from prodsys.limits import Budget
from prodsys.planning.ground_space import GroundSpace
from prodsys.planning.portfolio.analyses import TaskAnalyses
from prodsys.planning.statistics import SearchStatistics


def _lists(rows):
    builder = JaggedArrayBuilder()
    for row in rows:
        builder.add_row(row)
    return builder.finish()


class Ground:
    """Most operators move a token within a group of atoms, so that there are mutexes; some do anything."""

    def __init__(self, rng, conditional=False):
        # Unused atoms in front put the others across the borders of words.
        atoms, groups = rng.choice([0, 0, 27, 58]), []
        for _ in range(rng.randint(2, 5)):
            groups.append(range(atoms, atoms + rng.randint(1, 4)))
            atoms = groups[-1].stop
        self.literals = range(2 * groups[0].start, 2 * atoms)
        self.start = frozenset(rng.choice(group) for group in groups if rng.random() < 0.9)
        self.operators = [self._operator(rng, groups) for _ in range(rng.randint(6, 30))]
        self.effects = [
            (owner, rng.sample(self.literals, 1), rng.sample(self.literals, 2))
            for owner in range(len(self.operators))
            if conditional and rng.random() < 0.2
        ]
        self.costs = [rng.choice([1] if atoms % 2 else [0, 1, 1, 2, 5, 0.5]) for _ in self.operators]
        self.graph = self._explore()
        far = list(self.graph)[rng.randint(len(self.graph) // 2, len(self.graph) - 1)]
        self.goal = [2 * atom + (atom not in far) for atom in range(groups[0].start, atoms) if rng.random() < 0.6]
        if rng.random() < 0.2:
            self.goal = list({literal >> 1: literal for literal in rng.sample(self.literals, 3)}.values())
        goals = [state for state in self.graph if self.holds(self.goal, state)]
        self.remaining = nx.multi_source_dijkstra_path_length(self.graph.reverse(), goals) if goals else {}
        self.optimum = self.remaining.get(self.start)
        rules = self.operators + [rule[1:] for rule in self.effects]
        self.task = Task(
            atoms,
            atoms,
            array("i", sorted(self.start)),
            array("i", self.goal),
            _lists(rule[0] for rule in rules),
            _lists(rule[1] for rule in rules),
            array("i", [*range(len(self.operators)), *(rule[0] for rule in self.effects)]),
            len(self.operators),
            len(rules),
            array("d", self.costs),
            array("i", range(len(self.operators))),
        )

    def _operator(self, rng, groups):
        conditions, results = set(), set()
        for place, group in enumerate(rng.sample(groups, rng.choice([1, 2, 2]))):
            old, new = rng.choice(group), rng.choice(group)
            if rng.random() < 0.9:
                conditions.add(2 * old)
            if place == 0 or rng.random() < 0.4:
                results |= {2 * old + 1, 2 * new}
        for some in (conditions, results):
            if rng.random() < 0.12:
                some.add(rng.choice(self.literals))
        return sorted(conditions), sorted(results)

    @staticmethod
    def holds(literals, state):
        return all((literal >> 1 in state) != literal & 1 for literal in literals)

    def after(self, state, operator):
        conditions, results = self.operators[operator]
        if not self.holds(conditions, state):
            return None
        for owner, when, more in self.effects:
            results = results + more * (owner == operator and self.holds(when, state))
        return state - {each >> 1 for each in results if each & 1} | {each >> 1 for each in results if not each & 1}

    def _explore(self):
        graph, states = nx.MultiDiGraph(), [self.start]
        graph.add_node(self.start)
        for state in states:
            for operator, cost in enumerate(self.costs):
                if (successor := self.after(state, operator)) is not None:
                    states += [successor] * (successor not in graph)
                    graph.add_edge(state, successor, operator, weight=cost)
        return graph

    def cost_of(self, moves):
        """Fails unless the moves are a plan."""
        state = self.start
        for move in moves:
            state = self.after(state, move)
            assert state is not None
        assert self.holds(self.goal, state)
        return sum(self.costs[move] for move in moves)

    def analyses(self):
        statistics = SearchStatistics(Budget())
        return TaskAnalyses(GroundSpace(self.task, statistics.meter), statistics)


def numbered_states(space):
    """Each state that the space reaches, as its number and its atoms."""
    state, count = 0, 1
    while state < count:
        yield state, frozenset(space.atoms(state))
        space.expand(state)
        count = max([count] + [space.successor(state, move) + 1 for move in space.moves.to_array()])
        state += 1
