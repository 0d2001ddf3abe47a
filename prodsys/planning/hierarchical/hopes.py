"""Which of a goal's facts a task could give, each as a bit."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from prodsys.language.values import Fact, Value
from prodsys.planning.hierarchical.reach import Reach

Values = frozenset[Value] | None  # None for any


class Hopes:
    def __init__(self, reach: Reach, goals: Iterable[tuple[Fact, bool]]) -> None:
        self._reach = reach
        self._all: dict[tuple[str, bool], int] = {}
        self._by_value: dict[tuple[str, bool, int], dict[Value, int]] = {}
        self._known: dict[tuple[str, tuple[Values, ...]], int] = {}
        for place, ((relation, row), holds) in enumerate(goals):
            self._all[relation, holds] = self._all.get((relation, holds), 0) | 1 << place
            for column, value in enumerate(row):
                bits = self._by_value.setdefault((relation, holds, column), {})
                bits[value] = bits.get(value, 0) | 1 << place

    def __bool__(self) -> bool:
        return bool(self._all)

    def of(self, task: str, arguments: Sequence[Values]) -> int:
        key = task, tuple(arguments)
        if key not in self._known:
            hopes = 0
            for (relation, holds), every in self._all.items():
                for terms in self._reach.gifts(task, relation, holds):
                    fitting = every
                    for column, term in enumerate(terms):
                        if (values := arguments[term] if isinstance(term, int) else term) is not None:
                            fitting &= self._having(self._by_value[relation, holds, column], values)
                    hopes |= fitting
            self._known[key] = hopes
        return self._known[key]

    @staticmethod
    def _having(bits: dict[Value, int], values: frozenset[Value]) -> int:
        found = 0
        for value in values if len(values) < len(bits) else filter(values.__contains__, bits):
            found |= bits.get(value, 0)
        return found
