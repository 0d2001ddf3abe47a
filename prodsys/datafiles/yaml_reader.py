"""Reads YAML records from the parser's events.

Nothing is constructed, so a scalar keeps its spelling (`no`, `007`, `1:30`), no tag runs code, and an
alias is never expanded.
"""

from __future__ import annotations

import re
from collections.abc import Hashable, Iterator
from typing import Any, NamedTuple

import yaml

from prodsys.datafiles.json_reader import LIST_OF_RECORDS, NOT_A_RECORD, Record, sheet_of
from prodsys.datafiles.sheet import Bare, Cell, Faults, Nested, Sheet, shown
from prodsys.files import composed
from prodsys.language.program import Relation

_MAX_DEPTH = 50
_FREE_COPIES = 1_000_000
_NULLS = frozenset(("", "~", "null", "Null", "NULL"))
_STANDARD = "tag:yaml.org,2002:"
_TEXT_TAGS = ("!", _STANDARD + "str")
_TAGS = (None, *_TEXT_TAGS, *(_STANDARD + name for name in "int float bool null timestamp seq map merge".split()))
_CONTROL = re.compile("[\0-\x08\x0b-\x1f\x7f-\x84\x86-\x9f\ufffe\uffff]")
# A byte-order mark where a file was joined on, even to one whose last line had no end.
_JOIN = re.compile(r"(?<![^\n\ufeff])\ufeff|\ufeff(?=---\s|- +(?:\{|[\w\"' ]{1,100}:))")
_YAML_HINT = "indent with plain spaces, put one after each key's colon, and quote text that has punctuation"


class _Node(NamedTuple):
    offset: int
    cell: Cell
    items: list[_Node] | None = None
    record: Record | None = None
    spelling: str = ""


def yaml_sheet(relation: Relation, faults: Faults) -> Sheet:
    records = list(_records(faults))
    return sheet_of(iter(records), lambda row, _: records[row], relation, faults)


def _records(faults: Faults) -> Iterator[Record]:
    """Each document is a list of records, or one record."""
    text = faults.source.text
    if control := _CONTROL.search(text):
        raise faults.fatal(f"YAML does not allow the character {shown(control[0])}", control.start(), "remove it")
    reader = _Reader(faults)
    try:
        for document in reader.documents():
            for node in [document] if document.items is None else document.items:
                if node.record:
                    yield node.record._replace(offset=node.offset)
                elif node.cell is not None:
                    raise faults.fatal(NOT_A_RECORD, node.offset, LIST_OF_RECORDS)
    except (yaml.YAMLError, ValueError, OverflowError) as error:  # the last two from an escape that is no character
        mark = getattr(error, "problem_mark", None)
        message = f"this is not YAML: {getattr(error, 'problem', None) or error}"
        offset = min(reader.start + (mark.index if mark else 0), len(text))
        if (space := text.rfind(":\u00a0", 0, offset + 2)) >= 0 and text.count("\n", space, offset) <= 2:
            raise faults.fatal("a no-break space follows this colon", space, "replace it with a plain space") from None
        raise faults.fatal(message, offset, _YAML_HINT) from None


class _Reader:
    def __init__(self, faults: Faults) -> None:
        self._faults = faults
        self.start = 0  # of the file that is being read, if several were joined
        self._events: Iterator[Any] = iter(())
        self._anchors: dict[str, _Node] = {}
        self._numbers: dict[Hashable, int] = {}
        self._copies_left = _FREE_COPIES + len(faults.source.text)

    def documents(self) -> Iterator[_Node]:
        loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
        for part in _JOIN.split(self._faults.source.text):
            self._events = yaml.parse(part, loader)
            for event in self._events:
                if isinstance(event, yaml.NodeEvent):
                    yield self._node(event, 0)
            self.start += len(part) + 1

    def _node(self, event: Any, depth: int) -> _Node:
        offset = self.start + event.start_mark.index
        if isinstance(event, yaml.AliasEvent):
            return self._alias(str(event.anchor), offset)
        if event.tag not in _TAGS:
            raise self._faults.fatal(f"the tag {shown(event.tag)} is not supported", offset, "write a plain value")
        if isinstance(event, yaml.ScalarEvent):
            text = composed(event.value)
            is_text = event.tag in _TEXT_TAGS if event.tag else bool(event.style)
            node = _Node(offset, text if is_text else None if text in _NULLS else Bare(text), spelling=text)
        elif depth == _MAX_DEPTH:
            raise self._faults.fatal("this is nested too deeply", offset, LIST_OF_RECORDS)
        else:
            items = []
            while not isinstance(inner := next(self._events), yaml.CollectionEndEvent):
                items.append(self._node(inner, depth + 1))
            if isinstance(event, yaml.SequenceStartEvent):
                node = _Node(offset, self._nested("list", tuple(item.cell for item in items)), items)
            else:
                record = self._record(offset, items)
                node = _Node(offset, self._nested("mapping", frozenset(record.cells.items())), record=record)
        if event.anchor:
            self._anchors[event.anchor] = node
        return node

    def _nested(self, kind: str, content: Hashable) -> Nested:
        """Equal contents get one number, so comparing them never walks through aliases."""
        return Nested(kind, self._numbers.setdefault(content, len(self._numbers)))

    def _alias(self, anchor: str, offset: int) -> _Node:
        if anchor not in self._anchors:
            message = f"alias *{anchor} has no finished anchor before it"
            raise self._faults.fatal(message, offset, "put quotes around text that starts with *")
        node = self._anchors[anchor]
        self._copies_left -= sum(1 + len(each.record.cells if each.record else ()) for each in node.items or [node])
        if self._copies_left < 0:
            raise self._faults.fatal("aliases repeat too much of this file", offset, "write the values out")
        return node._replace(offset=offset)

    def _record(self, offset: int, items: list[_Node]) -> Record:
        cells: dict[str, Cell] = {}
        places: dict[str, int] = {}
        merged = []
        for key, value in zip(items[::2], items[1::2], strict=True):
            name = key.spelling
            if isinstance(key.cell, Nested):
                raise self._faults.fatal(f"a key cannot be a {key.cell.kind}", key.offset, "put quotes around it")
            if key.cell == Bare("<<"):
                merged += [value] if value.items is None else value.items
            elif name in cells:
                hint = "remove one of them, or start a new record with -"
                raise self._faults.fatal(f"this record has key {shown(name)} twice", key.offset, hint)
            else:
                cells[name], places[name] = value.cell, value.offset
        for node in merged:
            if not node.record:
                raise self._faults.fatal("only a mapping can be merged with <<", node.offset, "give an alias of one")
            for name, cell in node.record.cells.items():
                if name not in cells:
                    cells[name], places[name] = cell, node.offset
        return Record(offset, cells, places)
