"""Join ordering: tests go as early as they can, and then the cheapest way to bind more variables.

The cost of an order is about how many rows it visits, from the sizes of the tables and their distinct values.
"""

from __future__ import annotations

from heapq import heappop, heappush
from math import inf

from prodsys.language.analysis import needs
from prodsys.language.nodes import ListOf, Pattern, Range, TypeSet, Variable
from prodsys.matching.compiler import scopes
from prodsys.matching.compiler.scopes import Conjunct, Scope, Slot, Statement

_UNKNOWN_FANOUT = 20.0
_HUGE = 1e18


def is_repeated(conjunct: Conjunct) -> bool:
    """Whether several facts may match a pattern with the same bindings."""
    if conjunct.kind == scopes.PATTERN and conjunct.condition.alias is None:
        for term in conjunct.terms:
            if term is None:
                return True
    return False


class JoinOrder:
    """Of the conjuncts but the `seed`, from the slots that are bound. One that never has its inputs is left out."""

    def open(self, statement: Statement, scope: Scope, seed: Conjunct | None, every_fact: bool) -> None:
        self.conjuncts: list[Conjunct] = []
        self.loops: list[Conjunct] = []
        self.cost, self.matches = 0.0, 1.0
        self._statement, self._scope, self._every_fact = statement, scope, every_fact
        self._affected: list[int] = []
        for slot in scope.slots.values():
            slot.is_known = slot.is_bound
        for conjunct in scope.conjuncts:
            conjunct.is_placed, conjunct.lacking = conjunct is seed, 0
            for slot in conjunct.slots:
                conjunct.lacking += not slot.is_known
            self._affected.append(conjunct.place)

    def cheapest(self, by_sizes: bool) -> None:
        """Without `by_sizes`, it goes by the shapes of the conditions alone."""
        options: list[tuple[float, int]] = []
        while True:
            for conjunct in self._with_news():
                if self._is_test(conjunct):
                    self._place(conjunct)
                elif not self._is_premature(conjunct):
                    conjunct.cost = self._fanout(conjunct, by_sizes)
                    if conjunct.cost != inf:
                        heappush(options, (conjunct.cost, conjunct.place))
            while True:
                if not options:
                    return
                cost, place = heappop(options)
                conjunct = self._scope.conjuncts[place]
                if not conjunct.is_placed and conjunct.cost == cost:
                    break
            self._place(conjunct)

    def written(self) -> bool:
        """Loops that nest as their conditions are written. Returns whether that is possible."""
        for loop in self._scope.conjuncts:
            self._place_singles()
            if loop.is_placed:
                continue
            if loop.kind == scopes.PATTERN:
                self._place(loop)
            elif loop.kind == scopes.MEMBER and type(loop.condition.element) is Variable:
                element = self._scope.slots[loop.condition.element.name]
                if not element.is_known:
                    if self._is_premature(loop) or self._fanout(loop, True) == inf:
                        return False
                    self._place(loop)
        self._place_singles()
        for conjunct in self._scope.conjuncts:
            if not conjunct.is_placed:
                return False
        return True

    def _place_singles(self) -> None:
        """Those that are ready, and can hold in at most one way."""
        while self._affected:
            for conjunct in self._with_news():
                if conjunct.kind == scopes.PATTERN:
                    is_single = len(self._key_columns(conjunct, False)) == len(conjunct.terms)
                elif conjunct.kind == scopes.BIND and conjunct.lacking:
                    is_single = not self._is_premature(conjunct) and self._fanout(conjunct, True) == 0
                else:
                    is_single = not conjunct.lacking
                if is_single:
                    self._place(conjunct)

    def _with_news(self) -> list[Conjunct]:
        """Those without a place that have gained a variable since the last call."""
        found = []
        self._affected.sort()
        last = -1
        for place in self._affected:
            conjunct = self._scope.conjuncts[place]
            if place != last and not conjunct.is_placed:
                found.append(conjunct)
            last = place
        self._affected = []
        return found

    def _is_test(self, conjunct: Conjunct) -> bool:
        return not conjunct.lacking and not (self._every_fact and is_repeated(conjunct))

    def _place(self, conjunct: Conjunct) -> None:
        if not self._is_test(conjunct) and conjunct.kind != scopes.BIND:
            self.matches = min(self.matches * self._fanout(conjunct, True), 1e200)
            self.cost += self.matches
            self.loops.append(conjunct)
        elif conjunct.kind == scopes.PATTERN and conjunct.slots:
            self.matches *= min(self._fanout(conjunct, True), 1.0)
        conjunct.is_placed = True
        self.conjuncts.append(conjunct)
        for slot in conjunct.slots if conjunct.lacking else ():
            if not slot.is_known:
                slot.is_known = True
                for user in slot.users:
                    user.lacking -= 1
                    self._affected.append(user.place)

    def _is_premature(self, conjunct: Conjunct) -> bool:
        """Whether it would bind a computed variable ahead of that one's definition."""
        for slot in conjunct.slots:
            if not slot.is_known and slot.definition is not None and slot.definition is not conjunct:
                return True
        return False

    def _key_columns(self, conjunct: Conjunct, by_equality: bool) -> list[int]:
        columns = []
        for column in range(len(conjunct.terms)):
            term = conjunct.terms[column]
            if type(term) is Slot:
                slot = term
                if slot.is_known or (by_equality and _is_equated(slot)):
                    columns.append(column)
            elif term is not None:
                columns.append(column)
        return columns

    def _fanout(self, conjunct: Conjunct, by_sizes: bool) -> float:
        """About how many ways there are to go on from one binding; infinite if the inputs are not ready."""
        condition = conjunct.condition
        if conjunct.kind == scopes.PATTERN:
            return self._pattern_fanout(conjunct, by_sizes)
        if conjunct.kind == scopes.OR:
            return self._branches_fanout(conjunct, by_sizes)
        if conjunct.kind == scopes.BIND and type(condition.value) is Variable:  # it can bind either way
            return 0 if conjunct.lacking < len(conjunct.slots) else inf
        if not conjunct.targets:
            return inf
        target = conjunct.targets[0]
        if conjunct.lacking > 1 or target.is_known or needs(condition, self._known(conjunct)):
            return inf
        return 0 if conjunct.kind == scopes.BIND else self._size(condition.collection)

    def _known(self, conjunct: Conjunct) -> set[str]:
        names = set()
        for slot in conjunct.slots:
            if slot.is_known:
                names.add(slot.name)
        return names

    def _pattern_fanout(self, conjunct: Conjunct, by_sizes: bool) -> float:
        alias = conjunct.condition.alias
        if alias is not None:
            slot = self._scope.slots[alias.name]
            if slot.is_known:
                return 0.5
        columns = self._key_columns(conjunct, True)
        if by_sizes:
            return conjunct.table.fanout(columns)
        if len(columns) == len(conjunct.terms):
            return 0.5
        is_joined = False
        for column in columns:
            is_joined = is_joined or type(conjunct.terms[column]) is Slot
        fanout = _UNKNOWN_FANOUT / (1 + len(columns) + 8 * is_joined)
        return fanout + 0.01 * (conjunct.table.name in self._statement.context.recursive)  # it outgrows its edges

    def _branches_fanout(self, conjunct: Conjunct, by_sizes: bool) -> float:
        known = self._known(conjunct)
        if needs(conjunct.condition, known):
            return inf
        total = 0.0
        for branch in conjunct.condition.branches:
            product, bound = 1.0, set(known)
            for inner in branch:
                if type(inner) is Pattern:
                    product *= max(self._inner_fanout(inner, bound, by_sizes), 0.5)
                elif hasattr(inner, "collection") and needs(inner, bound) == [] and type(inner.element) is Variable:
                    product *= 1.0 if inner.element.name in bound else self._size(inner.collection)
            total += min(product, 1e30)
        return total

    def _inner_fanout(self, pattern: Pattern, bound: set[str], by_sizes: bool) -> float:
        """Of a pattern in a branch, whose variables are then `bound`."""
        columns, fresh = [], []
        for column, term in enumerate(pattern.arguments):
            if type(term) is Variable and term.name not in bound:
                fresh.append(term.name)
            elif term is not None:
                columns.append(column)
        bound.update(fresh)
        if not fresh:
            return 1.0
        if by_sizes:
            return self._statement.table(pattern.relation, len(pattern.arguments)).fanout(columns)
        return _UNKNOWN_FANOUT / (1 + 9 * len(columns))

    def _size(self, collection: object) -> float:
        if type(collection) is TypeSet:
            return len(self._statement.program.types[collection.name])
        if type(collection) is ListOf:
            return len(collection.items)
        if type(collection) is not Range:  # an engine's function gives the few members
            return 1.0
        first, last = map(self._statement.program.known_value, (collection.low, collection.high))
        if isinstance(first, int) and isinstance(last, int):
            return max(min(last - first + 1, 1 << 60), 0)
        return _HUGE  # an unknown range may be so, and a pattern is no larger than its table: let patterns go first


def _is_equated(slot: Slot) -> bool:
    """Whether an `==` lacks only this variable, which is one of its sides."""
    for user in slot.users:
        if user.lacking == 1:
            for side, _ in user.sides:
                if side is slot:
                    return True
    return False


def order_of(statement: Statement, scope: Scope, seed: Conjunct | None, every_fact: bool) -> JoinOrder:
    order = JoinOrder.__new__(JoinOrder)
    order.open(statement, scope, seed, every_fact)
    return order
