"""Facts as the embedding program sees them: tuples with named fields."""

from __future__ import annotations

from functools import lru_cache
from operator import itemgetter
from typing import TYPE_CHECKING, Any, ClassVar

from prodsys.database.rows import plain_row
from prodsys.errors import InputError
from prodsys.language.program import Relation
from prodsys.language.values import Row, Value, same_values, written_fact
from prodsys.text import suggest


class Fact(tuple[Value, ...]):
    """A row of a relation. It equals a plain tuple of the same values, but no fact of another relation.

    Its own attributes start with `_`, so that they leave every other name to the fields.
    The fields of a relation that is not declared are `_0`, `_1` and so on.
    """

    __slots__ = ()
    _relation: ClassVar[str]
    _fields: ClassVar[tuple[str, ...]]

    def _asdict(self) -> dict[str, Value]:
        return dict(zip(self._fields, self, strict=False))

    def _replace(self, /, **fields: Value) -> Fact:
        """A copy with other values, which no engine knows of: see `Engine.modify`."""
        for name in fields:
            if name not in self._fields:
                raise InputError(f"{self._relation} has no field {name}", hint=suggest(name, self._fields))
        return type(self)((self._asdict() | fields).values())

    def __eq__(self, other: object) -> bool:
        if isinstance(other, Fact):
            return self._relation == other._relation and same_values(self, other)
        return tuple.__eq__(self, other)

    def __ne__(self, other: object) -> bool:
        return not self == other

    __hash__ = tuple.__hash__

    def __str__(self) -> str:
        return written_fact(self._relation, self)

    def __repr__(self) -> str:
        values = map(repr, self) if is_nameless(self) else (f"{n}={value!r}" for n, value in self._asdict().items())
        return f"{self._relation}({', '.join(values)})"

    def __reduce__(self) -> tuple[object, ...]:
        return _restored, (self._relation, self._fields, tuple(self))

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Value: ...


def stored_fact(fact: Fact) -> tuple[str, Row]:
    """The relation, and the row with the language's own values."""
    return fact._relation, plain_row(tuple(fact))


def is_nameless(record: Any) -> bool:
    return bool(record._fields[:1] == ("_0",))


def fact_class(relation: Relation) -> type[Fact]:
    return _class(relation.name, tuple(field.name or f"_{column}" for column, field in enumerate(relation.fields)))


@lru_cache(maxsize=4096)
def _class(relation: str, fields: tuple[str, ...]) -> type[Fact]:
    getters = {
        name: property(itemgetter(column))
        for column, name in enumerate(fields)
        if not name.startswith("__") and name not in ("_relation", "_fields", "_asdict", "_replace")
    }
    own = {"__slots__": (), "__match_args__": fields, "_relation": relation, "_fields": fields}
    return type(relation, (Fact,), own | getters)


def _restored(relation: str, fields: tuple[str, ...], row: Row) -> Fact:
    return _class(relation, fields)(row)
