"""The base classes of the syntax tree: frozen, slotted data classes, and source spans.

Importing `dataclasses` would slow every command, so `frozen` does the little of its work that is needed here.
"""

from __future__ import annotations

from collections.abc import Callable
from operator import attrgetter
from typing import Any, ClassVar, NoReturn, TypeVar, cast, dataclass_transform

from prodsys.language.records import Layout, Record
from prodsys.language.records import Span as Span

# A field of one of these types holds no node, so traversals skip it.
_SCALARS = frozenset(
    {"str", "bool", "int", "int | None", "Position", "Value", "tuple[str, ...]", "tuple[int, ...]", "Form"}
)


def _keyword(*, default: None, kw_only: bool = True) -> Any:
    """Tells type checkers that a field is given by name only."""
    return default


class Frozen(Record):
    """An immutable record, equal only to one of its own class. Each subclass is decorated with `frozen`."""

    __slots__ = ()
    field_names: ClassVar[tuple[str, ...]]  # in order, without `span`
    child_fields: ClassVar[tuple[str, ...]]  # those that may hold nodes
    slot_layout: ClassVar[Layout]  # with `span`
    _key: ClassVar[Callable[[Any], object]]

    def __eq__(self, other: object) -> bool:
        kind = type(self)
        return self is other or (type(other) is kind and kind._key(self) == kind._key(other))

    def __hash__(self) -> int:
        return hash(type(self)._key(self))

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError(f"a {type(self).__name__} cannot be changed; `replace` makes a changed copy")

    def __delattr__(self, name: str) -> NoReturn:
        self.__setattr__(name, None)

    def __getstate__(self) -> list[object]:
        return [getattr(self, name) for name in self.slot_layout.slots]

    def __setstate__(self, state: list[object]) -> None:
        for name, value in zip(self.slot_layout.slots, state, strict=True):
            object.__setattr__(self, name, value)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(f'{name}={getattr(self, name)!r}' for name in self.field_names)})"


_Class = TypeVar("_Class", bound=Frozen)


@dataclass_transform(frozen_default=True, field_specifiers=(_keyword,))
def frozen(declared: type[_Class]) -> type[_Class]:
    """The class again, with a slot for each annotated field. Only `span` is inherited, and is given by name."""
    annotations = declared.__annotations__
    names = tuple(name for name in annotations if name != "span")
    keywords = ("span",) if hasattr(declared, "span") else ()
    body = {name: value for name, value in vars(declared).items() if name not in ("__dict__", "__weakref__")}
    defaults = {name: body.pop(name) for name in annotations if name in body}
    body |= {
        "__slots__": tuple(annotations),
        "__match_args__": names,
        "field_names": names,
        "child_fields": tuple(name for name in names if annotations[name] not in _SCALARS),
        "_key": attrgetter(*names or ["__class__"]),
    }
    made = cast("type[_Class]", type(declared.__name__, declared.__bases__, body))
    made.slot_layout = Layout(names + keywords, len(names), defaults | dict.fromkeys(keywords))
    return made


@frozen
class Node(Frozen):
    """A node of the syntax tree. Its `span` is the text that it was read from, and takes no part in equality.

    The `position` of a condition, an effect or a statement is a field like any other, so two that are written alike
    in two places are unequal. A node that nobody wrote, such as an operator's default cost or what an engine makes
    up, has no span.
    """

    span: Span | None = _keyword(default=None, kw_only=True)
