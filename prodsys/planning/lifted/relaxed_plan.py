"""A relaxed plan for a state of the lifted space, as h-FF makes one (Corrêa and others, 2022)."""

from __future__ import annotations

from collections.abc import Iterator

from prodsys.language.analysis import variables
from prodsys.language.nodes import Variable
from prodsys.language.values import Fact, Row, Value
from prodsys.planning.lifted.fixpoint import Fixpoint
from prodsys.planning.lifted.relaxed_rules import Projections, RelaxedRules, wanted_table
from prodsys.planning.lifted.space import LiftedSpace
from prodsys.tuples import NamedTuple

_MOST_NODES = 300_000
_SLICE = 5_000
_NODE_WORK = 60
_GOAL_WORK = 6


class Arguments(NamedTuple):
    """Values for some of an operator's parameters."""

    names: tuple[str, ...]
    values: Row


class RelaxedStep(NamedTuple):
    """`essential` are the arguments that decide what it achieves. That is `fact`, if the relaxation keeps it whole."""

    operator: int
    arguments: Arguments
    essential: Arguments
    fact: Fact | None


class RelaxedPlanner:
    """`prepare` and `solve` yield after each piece of their work. The space must stay as it is until they end."""

    def __init__(self, space: LiftedSpace, projections: Projections) -> None:
        self._space = space
        self._rules = RelaxedRules(space.matcher, projections)
        self._wanted = [fact for fact, holds in space.goal.facts.items() if holds]
        self._most = _MOST_NODES
        self._steps: dict[int, tuple[RelaxedStep | None, list[int]]] = {}
        self.unmet = self.unreached = 0  # goals

    @property
    def has_overflowed(self) -> bool:
        return self._fixpoint.size() >= self._most

    def prepare(self) -> Iterator[None]:
        yield from self._rules.build(self._space.goal)
        self._fixpoint = Fixpoint(self._space.matcher, self._rules)

    def solve(self, state: int) -> Iterator[None]:
        wanted = self._list_goals(state)
        self._fixpoint.begin(wanted, self._most)
        while not self._fixpoint.run(_SLICE):
            yield
        self.unreached = wanted - self._fixpoint.goals.size
        self._steps = {}
        if state == 0 and not self.has_overflowed:  # with numbers, a dead end's facts have no end
            self._most = min(_MOST_NODES, 8 * self._fixpoint.size() + 10_000)

    def plan(self, near_first: bool) -> list[RelaxedStep]:
        """Each step after those that it needs. It takes the nearest goal and a step's farthest need first, or else the
        other way round."""
        cost = self._fixpoint.cost
        goals = sorted(self._fixpoint.goals.to_array(), key=cost, reverse=near_first)
        found, seen, stack = [], set(), [(node, False) for node in goals]
        while stack:
            node, is_ready = stack.pop()
            if is_ready or node not in seen:
                seen.add(node)
                step, needs = self._steps.get(node) or self._steps.setdefault(node, self._step(node))
                if not is_ready:
                    stack.append((node, True))
                    stack += [(need, False) for need in sorted(needs, key=cost, reverse=not near_first)]
                elif step:
                    found.append(step)
        self._space.database.spend(_NODE_WORK * len(seen))
        return found

    def _list_goals(self, state: int) -> int:
        space, database = self._space, self._space.database
        space.visit(state)
        rows: dict[str | int, list[Row]] = {relation: [] for relation in self._rules.goals.values() if relation}
        for relation, row in self._wanted:
            if row not in database.table(relation):
                rows[relation].append(row)
        self.unmet = space.unmet_facts(state)
        for number, (_, instances) in enumerate(space.goal.unmet_parts()):
            rows[number] = list(dict.fromkeys(instances))
            self.unmet += len(instances)
        for goal, unmet in rows.items():
            database.table(wanted_table(goal)).clear()
            database.add(wanted_table(goal), unmet)
        database.spend(_NODE_WORK + _GOAL_WORK * len(self._wanted))
        return sum(map(len, rows.values()))

    def _step(self, node: int) -> tuple[RelaxedStep | None, list[int]]:
        """The step that gives a node, unless that is derived; and the nodes that it needs and the state lacks."""
        fixpoint, rules = self._fixpoint, self._rules
        values: dict[str, Value] = {}
        needs: list[int] = []
        pieces = [node]
        for piece in pieces:  # which grows
            rule = rules.rules[fixpoint.rule(piece)]
            parents = [fixpoint.parent(piece, place) for place in range(len(rule.body))]
            for atom, each in zip((rule.head, *rule.body), (piece, *parents), strict=True):
                for term, value in zip(atom.arguments, fixpoint.values(each), strict=True):
                    if isinstance(term, Variable):
                        values[term.name] = value
            for parent in parents:
                if fixpoint.rule(parent) >= 0:
                    (pieces if rules.rules[fixpoint.rule(parent)].is_inner else needs).append(parent)
        self._space.database.spend(3 * _NODE_WORK * (1 + len(pieces)))
        rule = rules.rules[fixpoint.rule(node)]
        if rule.operator is None:
            return None, needs
        program = self._space.program
        names = tuple(name for name in dict.fromkeys(program.operators[rule.operator].parameters) if name in values)
        essential = tuple(filter(variables(rule.head.arguments).__contains__, names))
        relation = rules.goals.get(rule.head.table) or rules.sources[rule.head.table][0]
        is_whole = len(rule.head.arguments) == len(program.relations[relation].fields)
        both = (Arguments(each, tuple(values[name] for name in each)) for each in (names, essential))
        return RelaxedStep(
            rule.operator, next(both), next(both), (relation, fixpoint.values(node)) if is_whole else None
        ), needs
