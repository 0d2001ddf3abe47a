# cython: boundscheck=True
"""What is made for every node of the syntax tree, and so is compiled: its span, and the filling of its slots."""

from __future__ import annotations

from collections.abc import Callable
from typing import Self, TypeVar

from prodsys.errors import Source

# It gets past a class's `__setattr__`. Compiled code has the same name for the C function, which is much faster.
_set_slot: Callable[[object, str, object], None]
globals()["_set_slot"] = object.__setattr__


class Span:
    """The part of a source from `start` up to `end`, counted in characters."""

    __slots__ = ("end", "source", "start")

    def __init__(self, source: Source, start: int, end: int) -> None:
        self.source = source
        self.start = start
        self.end = end

    @property
    def text(self) -> str:
        start, end = _bounds(self)
        return self.source.text[start:end]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Span) and (_bounds(self), self.source) == (_bounds(other), other.source)

    def __hash__(self) -> int:
        return hash(_bounds(self))

    def __reduce__(self) -> tuple[object, ...]:
        return Span, (self.source, self.start, self.end)

    def __repr__(self) -> str:
        return f"Span({self.source.path!r}, {_bounds(self)[0]}, {_bounds(self)[1]})"


def span_of(source: Source, start: int, end: int) -> Span:
    """As the constructor, for kernels: they call it with no Python objects for the numbers or the arguments."""
    span = Span.__new__(Span)
    span.source, span.start, span.end = source, start, end
    return span


class Layout:
    """The slots of a class of records. One loop fills them for all: generating constructors slows the start-up."""

    def __init__(self, slots: tuple[str, ...], positional: int, defaults: dict[str, object]) -> None:
        self.slots = slots
        self.positional = positional  # how many of them can be given without their names
        self._defaults = defaults

    def fill(self, record: object, values: tuple[object, ...], named: dict[str, object], original: object) -> None:
        """What is not given comes from the `original`, if there is one, or else from the defaults."""
        unused = len(named)
        for place in range(len(self.slots)):
            name = self.slots[place]
            if place < len(values):
                value = values[place]
            elif unused and name in named:
                value = named[name]
                unused -= 1
            elif original is not None:
                value = getattr(original, name)
            elif name in self._defaults:
                value = self._defaults[name]
            else:
                raise TypeError(f"a {type(record).__name__} needs a value for {name}")
            _set_slot(record, name, value)  # noqa: F821
        if unused or len(values) > self.positional:
            raise TypeError(f"a {type(record).__name__} takes each of these once, and no more: {', '.join(self.slots)}")


class Record:
    """An object whose class has a `slot_layout`."""

    __slots__ = ()

    def __init__(self, *values: object, **named: object) -> None:
        _layout_of(self).fill(self, values, named, None)

    def replace(self, **changes: object) -> Self:
        """A copy with other values in some fields. A node keeps its span, unless that is one of them."""
        made = type(self).__new__(type(self))
        _layout_of(self).fill(made, (), changes, self)
        return made


_Made = TypeVar("_Made", bound=Record)


def record_of(kind: type[_Made], values: tuple[object, ...]) -> _Made:
    """As the constructor, for the commonest nodes: it takes a value for each slot, so a node's span is the last."""
    record = kind.__new__(kind)
    slots = _layout_of(record).slots
    for place in range(len(slots)):
        _set_slot(record, slots[place], values[place])  # noqa: F821
    return record


def _bounds(span: Span) -> tuple[int, int]:
    """A subclass may compute them, and compiled methods would read the fields past it."""
    return span.start, span.end


def _layout_of(record: object) -> Layout:
    return record.slot_layout  # type: ignore[attr-defined, no-any-return]
