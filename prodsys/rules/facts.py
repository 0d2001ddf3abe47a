"""Facts as the embedding program sees them: tuples with named fields."""

from __future__ import annotations

from functools import lru_cache
from operator import itemgetter
from typing import TYPE_CHECKING, Any, ClassVar

from prodsys.language.program import Relation
from prodsys.language.values import Row, Value, written_fact


class Fact(tuple[Value, ...]):
    """A row of a relation. Like a named tuple, it equals any tuple of the same values.

    Its own attributes start with `_`, so that they leave every other name to the fields.
    """

    __slots__ = ()
    _relation: ClassVar[str]
    _fields: ClassVar[tuple[str, ...]]

    def _asdict(self) -> dict[str, Value]:
        return dict(zip(self._fields, self, strict=False))

    def __str__(self) -> str:
        return written_fact(self._relation, self)

    def __repr__(self) -> str:
        values = [f"{name}={value!r}" for name, value in self._asdict().items()] or map(repr, self)
        return f"{self._relation}({', '.join(values)})"

    def __reduce__(self) -> tuple[Any, ...]:
        return _restored, (self._relation, self._fields, tuple(self))

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Value: ...


def fact_class(relation: Relation) -> type[Fact]:
    return _class(relation.name, tuple(field.name for field in relation.fields if field.name))


@lru_cache(maxsize=4096)
def _class(relation: str, fields: tuple[str, ...]) -> type[Fact]:
    getters = {
        name: property(itemgetter(column))
        for column, name in enumerate(fields)
        if not name.startswith("__") and name not in ("_relation", "_fields", "_asdict")
    }
    return type(relation, (Fact,), {"__slots__": (), "_relation": relation, "_fields": fields, **getters})


def _restored(relation: str, fields: tuple[str, ...], row: Row) -> Fact:
    return _class(relation, fields)(row)
