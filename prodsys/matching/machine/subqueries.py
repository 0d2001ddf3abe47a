"""Expressions that run a plan: quantifiers and aggregates. One that is often expensive comes to be kept up to date."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from prodsys.database import words
from prodsys.database.indexes import Index
from prodsys.database.tables import Database, Table
from prodsys.database.words import Words
from prodsys.language.decimals import Decimal, decimal_sum
from prodsys.language.values import Value
from prodsys.matching import runtime
from prodsys.matching.machine.expressions import Expression, Frame, Key, values_of
from prodsys.matching.machine.steps import Plan, excess_after

_WORTH_REMEMBERING = 8  # rows visited
UNKNOWN = object()  # from a summary that does not follow a group


class Subquery(Expression):
    def __init__(self, database: Database, plan: Plan) -> None:
        Expression.__init__(self, database)
        self._plan = plan
        self._make: Callable[[], object] | None = None
        self._summary: Any = None
        self._expensive = self._due = 1 << 40
        self._excess = 0

    def summarise_by(self, make: Callable[[], object], outer: list[Expression], expensive: int, due: int) -> None:
        """Once its `excess_after` its evaluations comes to `due`, `make` may give a `Summary`."""
        self._make, self._outer, self._expensive, self._due = make, outer, expensive, due

    def _summarised(self, frame: Frame) -> int:
        value = self._summary.value(values_of(self._outer, frame))
        return words.ABSENT if value is UNKNOWN else self.symbols.word(value)

    def _charge(self, frame: Frame, work: int) -> None:
        """A summary answers every evaluation, so it is the mean that must be expensive."""
        self._excess = excess_after(self._excess, work, self._expensive, self._due)
        if work <= self._expensive or self._excess < self._due:
            return
        if self._make is not None:
            self._summary, self._make = self._make(), None
        if self._summary is not None:
            self._summary.charge(values_of(self._outer, frame), work)


class Exists(Subquery):
    def evaluate(self, frame: Frame) -> int:
        return words.TRUE if self.holds(frame) else words.FALSE

    def holds(self, frame: Frame) -> bool:
        if self._summary is not None:
            word = self._summarised(frame)
            if word != words.ABSENT:
                return word == words.TRUE
        before = self.database.work
        is_found = self._plan.first(frame)
        self._charge(frame, self.database.work - before)
        return is_found


class Aggregate(Subquery):
    def __init__(
        self, database: Database, plan: Plan, function: str, element: Expression, separator: Expression | None
    ) -> None:
        Subquery.__init__(self, database, plan)
        self._function, self._element, self._separator = runtime.AGGREGATES[function], element, separator
        self._is_count, self._is_sum = function == "count", function == "sum"
        self._find_inputs: Callable[[], list[Table] | None] | None = None
        self._inputs: list[Table] | None = None
        self._situation = Words()
        self._last: Value = None

    def remember_by(self, find_inputs: Callable[[], list[Table] | None]) -> None:
        """A test in a loop asks for the same aggregate over and over. It stays the same while these tables do."""
        self._find_inputs = find_inputs

    def evaluate(self, frame: Frame) -> int:
        if self._inputs is None:
            before = self.database.work
            word = self._computed(frame)
            if self._find_inputs is not None and self.database.work - before > _WORTH_REMEMBERING:
                value = self.symbols.value(word)
                self._inputs, self._find_inputs = self._find_inputs(), None
                return self.symbols.word(value)
            return word
        if not self._is_as_before(frame, self._inputs):
            self._last = self.symbols.value(self._computed(frame))
            self._situation.data[0] = self.symbols.epoch
        return self.symbols.word(self._last)

    def _is_as_before(self, frame: Frame, inputs: list[Table]) -> bool:
        """The situation is the symbols' epoch, once the value is known; the tables' versions; and the outer words."""
        self._situation.pad(2 + len(self._outer))
        known, versions, at = self._situation.data, 1, 2
        for table in inputs:
            versions += table.version
        is_same = known[0] == self.symbols.epoch and known[1] == versions
        known[0], known[1] = -1, versions
        for expression in self._outer:
            word = expression.evaluate(frame)
            is_same, known[at] = is_same and known[at] == word and word != words.LOOSE, word
            at += 1
        if is_same:
            known[0] = self.symbols.epoch
        return is_same

    def _computed(self, frame: Frame) -> int:
        if self._summary is not None:
            word = self._summarised(frame)
            if word != words.ABSENT:
                return word
        extra = () if self._separator is None else (self._separator.value(frame),)
        before, total = self.database.work, 0
        found: list[Value] = []
        is_found = self._plan.first(frame)
        while is_found:
            word = self._element.evaluate(frame)
            if self._is_count:
                total += 1
            elif self._is_sum and words.is_integer(word) and abs(total + words.integer_of(word)) <= words.MOST:
                total += words.integer_of(word)
            else:
                found.append(self.symbols.value(word))
            is_found = self._plan.next(frame)
        self._charge(frame, self.database.work - before)
        if self._is_count or self._is_sum:
            if not found:
                return words.of_integer(total)
            found.append(total)
            exact = decimal_sum(found) if type(found[0]) is Decimal else None
            if exact is not None:
                return self.symbols.word(exact)
        result = self._function(found, *extra)
        return self.symbols.word(runtime.checked(result, self.database.meter) if extra else result)


class Count(Expression):
    """How many rows have a key, which an index knows."""

    def __init__(self, database: Database, index: Index, keys: Key, key_at: int) -> None:
        Expression.__init__(self, database)
        self._index, self._keys, self._key_at = index, keys, key_at

    def evaluate(self, frame: Frame) -> int:
        self._keys.write(frame, self._key_at)
        slot = self._index.find(frame.data, self._key_at)
        return words.of_integer(self._index.count(slot) if slot >= 0 else 0)
