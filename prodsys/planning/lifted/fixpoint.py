"""Weighted Datalog: the cheapest way to each fact, where a rule costs its weight and the sum of what its body costs.

It is Dijkstra's algorithm as Knuth generalised it, on the matcher's joins (Corrêa and others, 2021). A fact is a
*node*, and is staged in its table until its cost is final. It stops as soon as every goal has been derived in some way.
"""

from __future__ import annotations

from sys import getsizeof
from typing import TYPE_CHECKING

from prodsys.containers import Heap, IntVector
from prodsys.database.tables import Table
from prodsys.database.words import Words
from prodsys.errors import RunError
from prodsys.language.nodes import Pattern
from prodsys.matching.joins import Join
from prodsys.native import Memory

if TYPE_CHECKING:
    from prodsys.language.values import Row
    from prodsys.matching.queries import Matcher
    from prodsys.planning.lifted.relaxed_rules import RelaxedRules, Rule

_MOST_COST = 1 << 30
_MOST_BYTES = 200  # of a computed value, as one that doubles would soon fill the memory
_OFFER_WORK = 3
_PLANNING_WORK = 400  # for each condition


class View:
    """A table of the rules. It may begin as some `columns` of a `source` table."""

    def __init__(self, table: Table, number: int) -> None:
        self.table, self.number = table, number
        self.source: Table | None = None
        self.columns = Words()
        self.nodes = IntVector()  # by row
        self.triggers: list[Trigger] = []
        self.is_goal = False


class Trigger:
    """A rule, run from a new fact for the atom of its body at `seed`. Results are the head's row, then the `others`."""

    def __init__(self, rule: Rule, number: int, seed: int, head: View, others: list[View]) -> None:
        self.rule, self.number, self.seed, self.head, self.others = rule, number, seed, head, others
        self.weight = 0 if rule.operator is None else 1
        self.computes = rule.computes()
        self.join: Join | None = None


def _join_of(matcher: Matcher, rule: Rule, seed: int) -> Join:
    conditions, results = [], list(rule.head.arguments)
    for place, atom in enumerate(rule.body):
        if place != seed:
            conditions.append(Pattern(atom.table, atom.arguments, rule.origin.position))
            results += atom.arguments
    matcher.database.spend(_PLANNING_WORK * (len(rule.body) + len(rule.tests)))
    return Join(
        matcher, rule.origin, rule.body[seed].arguments if rule.body else (), (*conditions, *rule.tests), results
    )


class Fixpoint:
    def __init__(self, matcher: Matcher, rules: RelaxedRules) -> None:
        self._matcher, self._database = matcher, matcher.database
        self._views: list[View] = []
        self._by_name: dict[str, View] = {}
        self._unseeded: list[Trigger] = []
        for number, rule in enumerate(rules.rules):
            head = self._view(rule.head.table, len(rule.head.arguments))
            head.is_goal = rule.head.table in rules.goals
            body = []
            for atom in rule.body:
                body.append(self._view(atom.table, len(atom.arguments)))
            for seed, atom in enumerate(rule.body):
                trigger = Trigger(rule, number, seed, head, body[:seed] + body[seed + 1 :])
                self._view(atom.table, len(atom.arguments)).triggers.append(trigger)
            if not body:
                self._unseeded.append(Trigger(rule, number, -1, head, []))
        for name, (relation, columns) in rules.sources.items():
            view = self._view(name, len(columns))
            view.source = self._database.table(relation)
            for column in columns:
                view.columns.push(column)
        # By node. Its support is the place in `_parents` of a node for each atom of its rule's body.
        self._homes, self._rows, self._costs = IntVector(), IntVector(), IntVector()
        self._rules, self._supports, self._parents = IntVector(), IntVector(), IntVector()
        self.goals = IntVector()
        self._heap, self._ready = Heap(), IntVector()  # those that cost no more than `_level` skip the heap
        self._scratch = Words()

    def _view(self, name: str, width: int) -> View:
        if name not in self._by_name:
            self._database.table(name).fit(width)
            self._by_name[name] = View(self._database.table(name), len(self._views))
            self._views.append(self._by_name[name])
        return self._by_name[name]

    def begin(self, wanted: int, most: int) -> None:
        """Start from the database's state, to find so many goals within so many nodes."""
        self._wanted, self._most, self._level = wanted, most, 0
        self._homes.size = self._rows.size = self._costs.size = self._rules.size = self._supports.size = 0
        self._parents.size = self.goals.size = self._ready.size = 0
        self._heap.clear()
        for view in self._views:
            view.table.clear()
            view.nodes.size = 0
            self._copy(view)
        self._database.spend(2 * len(self._views))
        for trigger in self._unseeded:
            self._fire(trigger, -1)

    def run(self, work: int) -> bool:
        """Go on for about this much work. Returns whether it has ended."""
        work += self._database.work
        while self.goals.size < self._wanted and self._homes.size < self._most:
            if self._database.work > work:
                return False
            if self._ready.size:
                node = self._ready.pop()
            elif self._heap.values.size:
                node = self._heap.pop()
            else:
                break
            view, self._level = self._home(node), max(self._level, self._costs.data[node])
            if not view.table.age(self._rows.data[node]):
                view.table.publish(self._rows.data[node], self._database.tick())
                self._database.spend(_OFFER_WORK + len(view.triggers))
                for trigger in view.triggers:
                    self._fire(trigger, node)
        return True

    def size(self) -> int:
        return self._homes.size

    def cost(self, node: int) -> int:
        return self._costs.data[node]

    def rule(self, node: int) -> int:
        """The number of the rule that gives it; -1 if the state has it."""
        return self._rules.data[node]

    def parent(self, node: int, place: int) -> int:
        return self._parents.data[self._supports.data[node] + place]

    def values(self, node: int) -> Row:
        return self._home(node).table.values(self._rows.data[node])

    def _home(self, node: int) -> View:
        return self._views[self._homes.data[node]]

    def _copy(self, view: View) -> None:
        source = view.source
        if source is None:
            return
        self._scratch.pad(view.columns.size)
        row = source.oldest()
        while row >= 0:
            for place in range(view.columns.size):
                self._scratch.data[place] = source.cells.data[source.start(row) + view.columns.data[place]]
            self._offer(view, self._scratch.data, 0, 0)
            row = source.newer(row)

    def _fire(self, trigger: Trigger, node: int) -> None:
        for other in trigger.others:
            if not other.table.size:
                return
        if trigger.join is None:
            trigger.join = _join_of(self._matcher, trigger.rule, trigger.seed)
        try:
            if node < 0:
                is_found = trigger.join.first(self._scratch.data, 0)
            else:
                table = self._home(node).table
                is_found = trigger.join.first(table.cells.data, table.start(self._rows.data[node]))
            while is_found and self._homes.size < self._most:
                if not (trigger.computes and self._is_too_long(trigger)):
                    self._derive(trigger, node)
                is_found = trigger.join.next()
        except RunError:  # no state may have these values together
            self._database.spend(_PLANNING_WORK)

    def _is_too_long(self, trigger: Trigger) -> bool:
        join = trigger.join
        assert join is not None
        for at in range(join.results, join.results + trigger.head.table.width):
            if join.frame.data[at] & 4:
                self._database.spend(4 * _OFFER_WORK)
                if getsizeof(self._database.symbols.value(join.frame.data[at])) > _MOST_BYTES:
                    return True
        return False

    def _derive(self, trigger: Trigger, node: int) -> None:
        join, parents, support = trigger.join, self._parents, self._parents.size
        assert join is not None
        cost, at = trigger.weight, join.results + trigger.head.table.width
        for place in range(len(trigger.others) + (node >= 0)):
            parent = node
            if place != trigger.seed:
                other = trigger.others[place - (place > trigger.seed)]
                parent = other.nodes.data[other.table.find(join.frame.data, at)]
                at += other.table.width
            parents.push(parent)
            cost += self._costs.data[parent]
        self._database.spend(len(trigger.others))
        if self._offer(trigger.head, join.frame.data, join.results, min(cost, _MOST_COST)):
            self._rules.data[self._offered], self._supports.data[self._offered] = trigger.number, support
        else:
            parents.size = support

    def _offer(self, view: View, source: Memory, start: int, cost: int) -> bool:
        """Whether this is the cheapest way so far to the fact, whose node is then `_offered`."""
        self._database.spend(_OFFER_WORK)
        row = view.table.stage(source, start)
        view.table.staged.size = 0
        if row == view.nodes.size:
            node = self._homes.size
            view.nodes.push(node)
            self._homes.push(view.number)
            self._rows.push(row)
            self._costs.push(cost)
            self._rules.push(-1)
            self._supports.push(0)
            if view.is_goal:
                self.goals.push(node)
        else:
            node = view.nodes.data[row]
            if cost >= self._costs.data[node]:
                return False
            self._costs.data[node] = cost
        if cost <= self._level:
            self._ready.push(node)
        else:
            self._heap.push(cost, node, node)
        self._offered = node
        return True
