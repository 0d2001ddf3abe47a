"""The base classes of the syntax tree: frozen, slotted data classes, and source spans.

Importing `dataclasses` would slow every command, so `frozen` does the little of its work that is needed here.
"""

from __future__ import annotations

from collections.abc import Callable
from operator import attrgetter
from typing import Any, ClassVar, NoReturn, Self, TypeVar, cast, dataclass_transform

from prodsys.errors import Source

# A field of one of these types holds no node, so traversals skip it.
_SCALARS = frozenset({"str", "bool", "int", "int | None", "Position", "Value", "tuple[str, ...]", "NumberForm | str"})


class Span:
    """The part of a source from `start` up to `end`, counted in characters."""

    __slots__ = ("end", "source", "start")

    def __init__(self, source: Source, start: int, end: int) -> None:
        self.source = source
        self.start = start
        self.end = end

    @property
    def text(self) -> str:
        return self.source.text[self.start : self.end]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Span) and (self.start, self.end, self.source) == (other.start, other.end, other.source)

    def __hash__(self) -> int:
        return hash((self.start, self.end))

    def __reduce__(self) -> tuple[object, ...]:
        return Span, (self.source, self.start, self.end)

    def __repr__(self) -> str:
        return f"Span({self.source.path!r}, {self.start}, {self.end})"


def _keyword(*, default: None, kw_only: bool = True) -> Any:
    """Tells type checkers that a field is given by name only."""
    return default


class Frozen:
    """An immutable record, equal only to one of its own class. Each subclass is decorated with `frozen`."""

    __slots__ = ()
    field_names: ClassVar[tuple[str, ...]]  # in order, without `span`
    child_fields: ClassVar[tuple[str, ...]]  # those that may hold nodes
    _slots: ClassVar[tuple[str, ...]]  # with `span`
    _key: ClassVar[Callable[[Any], object]]

    def replace(self, **changes: object) -> Self:
        """A copy with other values in some fields. A node keeps its span, unless that is one of them."""
        for name in self._slots:
            if name not in changes:
                changes[name] = getattr(self, name)
        return type(self)(**changes)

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
        return [getattr(self, name) for name in self._slots]

    def __setstate__(self, state: list[object]) -> None:
        for name, value in zip(self._slots, state, strict=True):
            object.__setattr__(self, name, value)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(f'{name}={getattr(self, name)!r}' for name in self.field_names)})"


_Class = TypeVar("_Class", bound=Frozen)


@dataclass_transform(frozen_default=True, field_specifiers=(_keyword,))
def frozen(declared: type[_Class]) -> type[_Class]:
    """The class again, with a slot for each annotated field, and a constructor. Only `span` is inherited."""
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
        "_slots": names + keywords,
        "_key": attrgetter(*names or ["__class__"]),
    }
    made = type(declared.__name__, declared.__bases__, body)

    def first_init(self: Frozen, *fields: object, **named: object) -> None:
        """A program uses few of the classes, and generating every constructor would slow each command's start."""
        constructor = _constructor(made, names, keywords, defaults)
        type.__setattr__(made, "__init__", constructor)
        constructor(self, *fields, **named)

    type.__setattr__(made, "__init__", first_init)
    return cast("type[_Class]", made)


def _constructor(
    kind: type, names: tuple[str, ...], keywords: tuple[str, ...], defaults: dict[str, object]
) -> Callable[..., None]:
    """Generated, as a loop over the fields is much slower. It writes to the slots past `__setattr__`."""
    scope = {f"set_{name}": getattr(kind, name).__set__ for name in names + keywords} | {"defaults": defaults}
    parameters = [f"{name}=defaults[{name!r}]" if name in defaults else name for name in names]
    parameters += (f"*, {name}=None" for name in keywords)
    assignments = "; ".join(f"set_{name}(self, {name})" for name in names + keywords)
    exec(f"def __init__(self, {', '.join(parameters)}): {assignments}", scope)
    return cast("Callable[..., None]", scope["__init__"])


@frozen
class Node(Frozen):
    """A node of the syntax tree. Its `span` is the text that it was read from, and takes no part in equality.

    The `position` of a condition, an effect or a statement is a field like any other, so two that are written alike
    in two places are unequal. A node that nobody wrote, such as an operator's default cost or what an engine makes
    up, has no span.
    """

    span: Span | None = _keyword(default=None, kw_only=True)
