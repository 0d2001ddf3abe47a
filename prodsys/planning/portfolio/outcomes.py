"""What the portfolio reports as it goes."""

from __future__ import annotations

from collections.abc import Generator, Sequence

from prodsys.tuples import NamedTuple


class SearchOutcome(NamedTuple):
    """A plan, in the first task's operators. With no `moves` and `is_proved`, there is none (below the bound)."""

    moves: Sequence[int] | None
    is_proved: bool
    by: str
    states: int = 0
    pruned: int = 0
    is_reduced: bool = False  # whether the proof left out steps that no plan needs


Outcomes = Generator[SearchOutcome | None, None, None]  # None after each turn that brings no news
