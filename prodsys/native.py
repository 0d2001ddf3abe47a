"""What C has and Python lacks, for the kernels: raw memory, the bits of a float, and wrapping multiplication.

This module is never compiled. `native.pxd` has the same functions in C, and compiled kernels use those in line. There,
`words` and `ints` give pointers, which are valid only while their storage is held; here, storage is a list.
"""

from __future__ import annotations

from struct import pack, unpack
from typing import Any, TypeAlias

Memory: TypeAlias = list[int]


def word_storage(count: int) -> Memory:
    """Room for 64-bit integers. In C it is not cleared."""
    return [0] * count


def int_storage(count: int) -> Memory:
    """Room for 32-bit integers, likewise."""
    return [0] * count


def words(storage: Memory) -> Memory:
    return storage


def copy_words(target: Memory, at: int, source: Memory, start: int, count: int) -> None:
    target[at : at + count] = source[start : start + count]


def clear_words(target: Memory, count: int) -> None:
    target[:count] = [0] * count


ints, copy_ints, clear_ints = words, copy_words, clear_words


def prefetch(source: Memory, at: int) -> None:
    """Start to bring an entry into the processor's cache."""


def clamped(number: int) -> int:
    """In C, an integer that does not fit in 64 bits becomes the greatest that does."""
    return number


def truncated(real: float) -> int:
    return int(real)


def bits_of(real: float) -> int:
    return int(unpack("q", pack("d", real))[0])


def real_of(bits: int) -> float:
    return float(unpack("d", pack("q", bits))[0])


def real_of_halves(low: int, high: int) -> float:
    return float(unpack("d", pack("Q", high << 32 | low))[0])


def mixed(hashed: int, number: int) -> int:
    """A 62-bit hash that has taken in one more number. Its high bits are the best."""
    product = (hashed + number) * 0x9E3779B97F4A7C15 & 0xFFFFFFFFFFFFFFFF
    return (product ^ product >> 32) >> 2


LONG_CHAIN = 1024


class Unlinker:
    """Takes a chain apart, link by link, as it goes. C would free a long one by as deep a recursion."""

    def __init__(self, first: Any) -> None:
        self._first = first

    def __del__(self) -> None:
        link = self._first
        while link is not None:
            link.following, link = None, link.following


def untrack(thing: object) -> None:
    """Hide from Python's cycle collector an object that is in no cycle and never will be."""
