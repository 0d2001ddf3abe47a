"""Which of a goal's facts a task could give, each as a bit."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from prodsys.language.values import Fact, Value
from prodsys.planning.hierarchical.reach import Reach, Terms

Values = frozenset[Value] | None  # None for any


class Hopes:
    """If it `is_narrow`, a task is taken to give only what it gives most specifically: `paint(?x)` is not counted on
    for the colour of anything else, even if one of its methods paints whatever it likes. That proves nothing."""

    def __init__(self, reach: Reach, goals: Iterable[tuple[Fact, bool]], is_narrow: bool) -> None:
        self._reach, self._is_narrow = reach, is_narrow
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
                gifts = self._reach.gifts(task, relation, holds)
                for terms in _narrowest(gifts) if self._is_narrow else gifts:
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


def _narrowest(gifts: Iterable[Terms]) -> list[Terms]:
    loose = {terms: sum(not isinstance(term, int) and len(term or ()) != 1 for term in terms) for terms in gifts}
    return [terms for terms, columns in loose.items() if columns == min(loose.values())]
