"""The edits between two plans, by their longest common subsequence, found with a bit for each old step."""

from __future__ import annotations

from collections.abc import Sequence

from prodsys.planning.repair.results import Edit
from prodsys.steps import Step


def edits_between(old: Sequence[Step], new: Sequence[Step], before: int = 0) -> list[Edit]:
    """The old steps are numbered as if there were this many `before` them."""
    places: dict[Step, int] = {}
    for index, step in enumerate(old):
        places[step] = places.get(step, 0) | 1 << index
    # Bit i of row j is clear if old step i lengthens the subsequence that is common with the first j new steps.
    rows = [(1 << len(old)) - 1]
    for step in new:
        matches = rows[-1] & places.get(step, 0)
        rows.append(((rows[-1] + matches) | (rows[-1] - matches)) & rows[0])
    edits, number, count = list[Edit](), len(old), len(new)
    while number or count:
        if number and count and old[number - 1] == new[count - 1]:
            edits.append(Edit("kept", new[count - 1], before + number))
            number, count = number - 1, count - 1
        elif number and rows[count] >> (number - 1) & 1:
            edits.append(
                Edit("dropped", old[number - 1], before + number, "the steps that were planned afresh do without it")
            )
            number -= 1
        else:
            edits.append(Edit("added", new[count - 1]))
            count -= 1
    return edits[::-1]
