"""Look-ups in the facts by decisions, such as `the(?d for distance(site[?a], site[?b], ?d))`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from prodsys.constraints import semantics
from prodsys.constraints.flatten.algebra import Algebra
from prodsys.constraints.flatten.reification import Table
from prodsys.constraints.flatten.terms import EnumTerm, Linear, Term
from prodsys.language.values import Row, Value

_LARGEST = 100_000
_SPARSEST = 2  # rows of a large table, for each fact


class FactTable:
    """The aggregate `function` of the values that the facts give each row of keys. Like keys share one table."""

    def __init__(self, algebra: Algebra, function: str, rows: Mapping[Row, Sequence[Value]]) -> None:
        self._algebra, self._function, self._rows = algebra, function, rows
        self._tables: dict[tuple[object, ...], list[Table]] = {}

    def at(self, keys: Sequence[Term]) -> Term:
        algebra, function, rows = self._algebra, self._function, self._rows
        code = algebra.black_box(lambda *row: semantics.aggregate(function, rows.get(row, ())), *keys)
        shapes = tuple(map(self._shape, keys))
        is_plain = None not in shapes and len(code.inputs) == len(keys)
        most = min(_SPARSEST * len(rows), _LARGEST)
        return algebra.tabulated(code, most, self._tables.setdefault(shapes, []) if is_plain else None)

    def _shape(self, key: Term) -> object:
        """How it follows from its one variable, and that variable's values. None if it is no such key."""
        if not isinstance(key, Linear | EnumTerm) or len(inputs := list(key.inputs)) != 1:
            return None
        domain = self._algebra.model.domains[inputs[0]]
        values = domain if isinstance(domain, range) else tuple(domain)
        return (values, *key.weights.values(), key.constant, key.is_bool) if isinstance(key, Linear) else (values,)
