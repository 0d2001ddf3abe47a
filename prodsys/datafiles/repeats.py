"""Finds the rows that repeat an earlier one. A kernel."""

from __future__ import annotations

from array import array
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from prodsys.language.values import Row

_ROWS_REMEMBERED = 1 << 14


class Repeats(NamedTuple):
    again: Sequence[int]  # the indexes of the rows that repeat an earlier one, in order
    first: Sequence[int]  # for each of them, the index of the earliest


def find_repeats(rows: Sequence[Row]) -> Repeats:
    """By an open-addressing table of row numbers, as a set would keep a tuple and its numbers for every row."""
    mask = (1 << (2 * len(rows)).bit_length()) - 1
    slots = array("I", [0]) * (mask + 1)  # row numbers count from 1 here, so that 0 is an empty slot
    hashes = array("I", [0]) * (len(rows) + 1)  # not their lowest bits, which choose the slot
    again, firsts = array("I"), array("I")
    row_at = lru_cache(_ROWS_REMEMBERED)(rows.__getitem__)
    for number, row in enumerate(rows, 1):
        code = hash(row)
        hashes[number] = check = (code >> 16) & 0xFFFFFFFF
        slot = code & mask
        first = slots[slot]
        while first and not (hashes[first] == check and row_at(first - 1) == row):
            slot = (slot + 1) & mask
            first = slots[slot]
        if first:
            again.append(number - 1)
            firsts.append(first - 1)
        else:
            slots[slot] = number
    return Repeats(again, firsts)
