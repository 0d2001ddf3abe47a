"""Merges the facts that a program writes and those that it loads into one sequence, which has each fact once."""

from __future__ import annotations

from array import array
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, groupby
from operator import itemgetter

from prodsys.datafiles.load import Records
from prodsys.datafiles.repeats import Repeats, find_repeats
from prodsys.errors import Position
from prodsys.files import identity
from prodsys.language import nodes
from prodsys.language.fact_sequence import Block, Columns, Concatenation, Facts
from prodsys.language.program import Repeat
from prodsys.language.resolve.draft import Load
from prodsys.language.values import Fact, Row, Value

MOST_IN_TUPLE = 10_000  # facts: a tuple is quicker to go through, and an engine does that at each reset

PlacedFact = tuple[str, Row, Position]


class Merger:
    """Takes a draft's initial items, with the facts that each writes or the records that it loads."""

    def __init__(
        self, items: Sequence[nodes.Effect | Load], written: Sequence[list[PlacedFact]], loaded: Mapping[int, Records]
    ) -> None:
        self.blocks: list[Block] = []  # in written order, with every repeat
        numbers: dict[int, tuple[int, ...]] = {}  # of each loading item's blocks
        for is_loaded, indexes in groupby(range(len(items)), loaded.__contains__):
            if not is_loaded:
                self.blocks += blocks_of(chain.from_iterable(written[index] for index in indexes))
                continue
            for index in indexes:
                numbers[index] = tuple(range(len(self.blocks), len(self.blocks) + len(loaded[index].blocks)))
                self.blocks += loaded[index].blocks
        self._known = {numbers[index]: each.repeats for index, each in loaded.items() if each.repeats}
        files: dict[
            str, dict[tuple[str, str], int]
        ] = {}  # a file or a sheet that is loaded twice does not repeat itself
        for index in loaded:
            if isinstance(item := items[index], Load):
                files.setdefault(item.relation, {})[identity(item.path), loaded[index].sheet] = index
        self.repeats: dict[str, Repeat] = {}  # among the records of each relation's files
        for name, each in files.items():
            if found := self._first_repeat(tuple(chain.from_iterable(map(numbers.__getitem__, sorted(each.values()))))):
                self.repeats[name] = found

    def merged(self, blocks: Sequence[Block]) -> tuple[Sequence[Fact], Sequence[Position]]:
        """The facts and their positions, from `self.blocks` or from blocks with equal rows."""
        by_relation: dict[str, list[int]] = {}
        for number, block in enumerate(blocks):
            by_relation.setdefault(block.relation, []).append(number)
        kept = list(blocks)
        for numbers in by_relation.values():
            again, start = self._repeats(tuple(numbers)).again, 0
            for number in numbers:
                end = start + len(blocks[number].rows)
                if dropped := again[bisect_left(again, start) : bisect_left(again, end)]:
                    kept[number] = blocks[number].without([index - start for index in dropped])
                start = end
        facts = Concatenation(Facts(block.relation, block.rows) for block in kept)
        positions = Concatenation(block.positions for block in kept)
        return (facts, positions) if len(facts) > MOST_IN_TUPLE else (tuple(facts), tuple(positions))

    def _repeats(self, numbers: tuple[int, ...]) -> Repeats:
        if numbers not in self._known:
            self._known[numbers] = find_repeats(Concatenation(self.blocks[number].rows for number in numbers))
        return self._known[numbers]

    def _first_repeat(self, numbers: tuple[int, ...]) -> Repeat | None:
        again, first = self._repeats(numbers)
        if not again:
            return None
        rows = Concatenation(self.blocks[number].rows for number in numbers)
        positions = Concatenation(self.blocks[number].positions for number in numbers)
        return Repeat(rows[again[0]], positions[first[0]], positions[again[0]], len(again))


def blocks_of(facts: Iterable[PlacedFact]) -> Iterator[Block]:
    for name, run in groupby(facts, itemgetter(0)):
        _, rows, positions = zip(*run, strict=True)
        yield Block(name, rows, positions)


def batches_of_values(blocks: Sequence[Block]) -> Iterator[Sequence[Value]]:
    """All the values that may be strings, in batches that are neither tiny nor huge."""
    yield [value for block in blocks if not isinstance(block.rows, Columns) for row in block.rows for value in row]
    for block in blocks:
        if isinstance(block.rows, Columns):
            yield from (column for column in block.rows.columns if not isinstance(column, array))
