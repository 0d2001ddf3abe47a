"""Checks the keys of the facts that a program writes and loads."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import islice

from prodsys.datafiles.repeats import find_repeats
from prodsys.errors import Diagnostic
from prodsys.language.fact_sequence import Block, Columns, Concatenation
from prodsys.language.keys import keyed
from prodsys.language.program import Program
from prodsys.matching.keys import Claim, two_facts

_MOST_SHOWN = 20


def key_errors(program: Program, blocks: Sequence[Block]) -> Iterator[Diagnostic]:
    for relation in keyed(program):
        own = [block for block in blocks if block.relation == relation.name]
        columns = (list(block.columns()) for block in own)
        again, first = find_repeats(Concatenation(Columns(map(each.__getitem__, relation.key)) for each in columns))
        rows, positions = Concatenation(each.rows for each in own), Concatenation(each.positions for each in own)
        pairs = (pair for pair in zip(first, again, strict=True) if rows[pair[0]] != rows[pair[1]])
        for pair in islice(pairs, _MOST_SHOWN):
            earlier, later = (Claim(rows[index], "given", positions[index]) for index in pair)
            yield two_facts(relation, earlier, later, "remove one, or add a field to the key that tells them apart")
        if next(pairs, None):
            message = f"more than these {_MOST_SHOWN} facts of {relation.name} have the key of an earlier one"
            yield Diagnostic(message, severity="note")
