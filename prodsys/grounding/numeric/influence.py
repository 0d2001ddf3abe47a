"""Influence: which rules may make a comparison hold or fail, as in the subgoaling relaxation (Scala and others, 2016).

A rule that moves a quantity the right way is said to give the comparison's literal. So every way to make it hold has
such a rule, which is all that reachability, relevance, landmarks and admissible estimates ask of a rule's results.
"""

from __future__ import annotations

from array import array
from collections.abc import Iterator
from math import inf, nan

from prodsys.containers import JaggedArray, ints
from prodsys.grounding.numeric.arithmetic import Arithmetic
from prodsys.grounding.numeric.evaluator import Evaluator
from prodsys.grounding.numeric.numbers import ADD, IF, SUBTRACT, VARIABLE, Needs, Numbers
from prodsys.grounding.numeric.terms import ANY, FALLING, RISING, Interval
from prodsys.grounding.task import FALSE, TRUE, Task, Ungroundable

_SLACK = 1e-9  # of a bound that comes from solving a comparison, for its rounding


class Influence:
    """`bounds` has the least and the greatest value of each variable that is compared with a constant."""

    def __init__(self, arithmetic: Arithmetic, task: Task, is_strict: bool) -> None:
        self._arithmetic, self._terms, self._task, self._is_strict = arithmetic, arithmetic.terms, task, is_strict
        self._assigned = {literal: name for name, literal in arithmetic.assignments.items()}
        self._initial = array("d", arithmetic.initial())
        if is_strict:
            self._refuse_clashes()
        self._relevant, self._feeding = self._relevance()
        # An amount that is not fixed helps only where it has the right sign, which is then a comparison too.
        self._signs = {pair: self._sign_tests(*pair) for pair in self._assigned.values() if pair[0] in self._relevant}
        self._readers: dict[int, list[tuple[int, int]]] = {}  # by quantity: each comparison's literal and slope
        self.thresholds: dict[int, tuple[int, float, bool]] = {}  # by literal: variable, value, and if it is a least
        for term, literal in arithmetic.comparisons.items():
            for quantity, slope in self._terms.slopes(term).items():
                self._readers.setdefault(quantity, []).append((literal, slope))
            self._note_threshold(term, literal)
        self._read = self._read_literals()
        self.bounds = self._bounds()
        self._impossible = set(self._out_of_bounds())
        self._unread: set[int] = set()
        self._given: dict[int, tuple[list[int], list[tuple[int, list[int]]]]] = {}

    def task(self, atom_count: int) -> Task:
        """With a conditional effect for each sign of an amount, which does nothing but say what it may give."""
        task = self._task
        moving = {each for each, (variable, _) in self._assigned.items() if variable in self._relevant}
        moving.update(2 * ~quantity + negated for quantity in self._readers if quantity < 0 for negated in (0, 1))
        old, starts = _listed(task.results.items), _listed(task.results.start)
        items, ends = array("i"), array("i", [0])
        signed: list[tuple[int, int, list[int]]] = []
        for rule in range(task.axiom_start):
            row = old[starts[rule] : starts[rule + 1]]
            items.fromlist(row)
            for literal in filter(moving.__contains__, row):
                always, by_sign = self._given.get(literal) or self._gives(literal)
                items.fromlist(always)
                signed += [(rule, *each) for each in by_sign]
            ends.append(len(items))
        conditions, owner = _prefix(task.conditions, task.axiom_start), task.owner[: task.axiom_start]
        results = items, ends
        for rule, test, literals in signed:
            _append(conditions, [*(task.conditions.row(rule) if rule >= task.operator_count else ()), test])
            _append(results, literals)
            owner.append(task.owner[rule])
        for axiom in range(task.axiom_start, task.conditions.count):
            _append(conditions, task.conditions.row(axiom))
            _append(results, task.results.row(axiom))
        task = task._replace(
            atom_count=atom_count,
            conditions=JaggedArray(conditions[1], conditions[0]),
            results=JaggedArray(results[1], results[0]),
            owner=owner + task.owner[task.axiom_start :],
            axiom_start=len(owner),
        )
        return self._with_numbers(task)._replace(needs=self._needs())

    def _with_numbers(self, task: Task) -> Task:
        terms, targets = ints(task.atom_count, -1), ints(task.atom_count, -1)
        amounts = array("d", [nan]) * task.atom_count
        for term, literal in self._arithmetic.comparisons.items():
            terms[literal >> 1], form = term, self._terms.linear(term)
            if form is not None and min(form[0], default=0) >= 0:
                amounts[literal >> 1] = 0
        for literal, (variable, term) in self._assigned.items():
            terms[literal >> 1], targets[literal >> 1] = term, variable
            if (change := self._change(variable, term)) is not None:
                amounts[literal >> 1] = change
        floors = array("d", [self.bounds.get(variable, ANY)[0] for variable in range(len(self._initial))])
        numbers = Numbers(self._initial, *self._terms.packed(), terms, targets, amounts, floors, self._is_strict)
        evaluator = Evaluator(numbers, task.basic_count // 32 + 1)
        holding = evaluator.holding_at_first(task.initial, list(self._arithmetic.comparisons))
        literals = self._arithmetic.comparisons
        return task._replace(numbers=numbers, initial=task.initial + array("i", [literals[t] >> 1 for t in holding]))

    def _needs(self) -> Needs:
        atoms = [2 * ~each + negated for each in self._relevant if each < 0 for negated in (0, 1)]
        # A value that is set may reach no comparison by itself, and still be what later steps add to.
        needed = [
            literal
            for literal, (variable, term) in self._assigned.items()
            if variable in self._feeding or (variable in self._relevant and self._change(variable, term) is None)
        ]
        carried = [literal for literal, (variable, _) in self._assigned.items() if variable in self._relevant]
        return Needs(sorted(self._unread), atoms + needed, carried)

    def _refuse_clashes(self) -> None:
        """Two values for one key would be two facts, or an error. The relaxation, too, rests on there being one."""
        task = self._task
        writes: dict[tuple[int, int], list[set[int]]] = {}  # by operator and variable, the conditions of each
        for rule in range(task.axiom_start):
            for variable in [self._assigned[each][0] for each in task.results.row(rule) if each in self._assigned]:
                earlier = writes.setdefault((task.owner[rule], variable), [])
                own = {*task.conditions.row(rule), *task.conditions.row(task.owner[rule])}
                if FALSE not in own:
                    if any(other.isdisjoint([literal ^ 1 for literal in own]) for other in earlier):
                        raise Ungroundable("one step may give a number two values")
                    earlier.append(own)

    def _relevance(self) -> tuple[set[int], set[int]]:
        """The quantities that comparisons depend on; and the variables that the assignments to those read."""
        slopes, sources = self._terms.slopes, dict[int, set[int]]()
        for variable, term in set(self._assigned.values()):
            others = slopes(term).keys() - ({variable} if slopes(term).get(variable) == RISING else set())
            sources.setdefault(variable, set()).update(others)
        relevant = {quantity for term in self._arithmetic.comparisons for quantity in slopes(term)}
        feeding: set[int] = set()
        pending = list(relevant)
        while pending:
            found = sources.get(pending.pop(), set())
            pending += found - relevant
            relevant |= found
            feeding |= found
        return relevant, feeding

    def _change(self, variable: int, term: int) -> float | None:
        """What an assignment adds, if that is fixed."""
        form = self._terms.linear(term)
        return form[1] if form and form[0] == {variable: 1} and (form[1] or term == self._own(variable)) else None

    def _own(self, variable: int) -> int:
        return self._terms.term(VARIABLE, variable)

    def _sign_tests(self, variable: int, term: int) -> dict[int, int]:
        """For each way in which an assignment may move its variable, the literal that it needs for that."""
        terms, change = self._terms, self._change(variable, term)
        if change is not None:
            return {RISING if change > 0 else FALLING: TRUE} if change else {}
        while terms.kinds[term] == IF and terms.linear(term):  # a field's check
            term = terms.operands[term][1]
        kind, operands = terms.kinds[term], terms.operands[term]
        if kind not in (ADD, SUBTRACT) or operands[0] != self._own(variable) or not terms.linear(operands[1]):
            return {RISING: TRUE, FALLING: TRUE}
        zero, at_least = terms.constant(0), self._arithmetic.at_least
        tests = at_least(zero, operands[1]) ^ 1, at_least(operands[1], zero) ^ 1
        return dict(zip((RISING, FALLING) if kind == ADD else (FALLING, RISING), tests, strict=True))

    def _note_threshold(self, term: int, literal: int) -> None:
        form = self._terms.linear(term)
        if form and len(form[0]) == 1:
            ((variable, weight),) = form[0].items()
            if variable >= 0 and weight and abs(value := -form[1] / weight) < inf:
                self.thresholds[literal] = variable, value, weight > 0
                self.thresholds[literal ^ 1] = variable, value, weight < 0

    def _read_literals(self) -> set[int]:
        """A plan may have to bring a conditional effect or an axiom about, or to avoid it."""
        task = self._task
        split, items = task.conditions.start[task.operator_count], _listed(task.conditions.items)
        either = {*items[split:], *(test for tests in self._signs.values() for test in tests.values())}
        return {*items[:split], *task.goal, *either, *(literal ^ 1 for literal in either)}

    def _bounds(self) -> dict[int, Interval]:
        """Each assignment is judged under the thresholds among its own rule's conditions."""
        task, found = self._task, {each: [self._initial[each]] * 2 for each, _, _ in self.thresholds.values()}
        writers = task.results.inverted(2 * task.atom_count)
        for literal, (variable, term) in self._assigned.items():
            ends, ways = found.get(variable), self._signs.get((variable, term), {})
            for way, side, further in ((FALLING, 0, min), (RISING, 1, max)):
                if ends and ways.get(way, FALSE) != FALSE and abs(ends[side]) < inf:
                    for guards in {self._guards(rule) for rule in writers.row(literal)}:
                        ends[side] = further(ends[side], self._interval(term, guards)[side])
        return {variable: (low, high) for variable, (low, high) in found.items()}

    def _out_of_bounds(self) -> Iterator[int]:
        """The literals of the other comparisons that the bounds of their variables rule out."""
        for term, literal in self._arithmetic.comparisons.items():
            if literal not in self.thresholds and self._terms.operands[term]:
                left, right = (self._terms.interval(side, self._loose_bounds) for side in self._terms.operands[term])
                if left[1] < right[0] or left[0] >= right[1]:
                    yield literal ^ (left[0] >= right[1])

    def _loose_bounds(self, variable: int) -> Interval:
        low, high = self.bounds.get(variable, ANY)
        return low - _SLACK * (1 + abs(low)), high + _SLACK * (1 + abs(high))

    def _guards(self, rule: int) -> tuple[int, ...]:
        task = self._task
        rows = map(task.conditions.row, {rule, task.owner[rule]})
        return tuple([literal for row in rows for literal in row if literal in self.thresholds])

    def _interval(self, term: int, guards: tuple[int, ...]) -> Interval:
        known: dict[int, Interval] = {}
        for variable, value, is_least in map(self.thresholds.__getitem__, guards):
            low, high = known.get(variable, ANY)
            known[variable] = (max(low, value), high) if is_least else (low, min(high, value))
        return self._terms.interval(term, lambda variable: known.get(variable, ANY))

    def _gives(self, literal: int) -> tuple[list[int], list[tuple[int, list[int]]]]:
        """What a result may give: anyway, and under each test."""
        if literal not in self._assigned:
            ways = {TRUE: list(self._moved(~(literal >> 1), FALLING if literal & 1 else RISING, ANY))}
        else:
            variable, term = self._assigned[literal]
            (low, high), (least, most) = self._interval(term, ()), self.bounds.get(variable, ANY)
            ways = {}
            for way, test in self._signs[variable, term].items():
                if test != FALSE:
                    ways.setdefault(test, []).extend(self._moved(variable, way, (max(low, least), min(high, most))))
        given = self._given[literal] = ways.pop(TRUE, []), [pair for pair in ways.items() if pair[1]]
        return given

    def _moved(self, quantity: int, way: int, within: Interval) -> Iterator[int]:
        for comparison, slope in self._readers.get(quantity, ()):
            for literal in (comparison, comparison ^ 1):
                if slope & (way if literal == comparison else way ^ 3) and self._is_within(literal, within):
                    if literal in self._read:
                        yield literal
                    else:
                        self._unread.add(literal)

    def _is_within(self, literal: int, interval: Interval) -> bool:
        if literal not in self.thresholds:
            return literal not in self._impossible
        _, value, is_least = self.thresholds[literal]
        slack = _SLACK * (1 + abs(value))
        return interval[1] >= value - slack if is_least else interval[0] <= value + slack


def _prefix(rows: JaggedArray, count: int) -> tuple[array[int], array[int]]:
    return array("i", bytes(rows.items))[: rows.start[count]], array("i", bytes(rows.start))[: count + 1]


def _append(rows: tuple[array[int], array[int]], row: list[int]) -> None:
    rows[0].fromlist(row)
    rows[1].append(len(rows[0]))


def _listed(numbers: array[int]) -> list[int]:
    """Compiled, a jagged array has views, which are slow to go through."""
    return memoryview(numbers).tolist()
