"""Detour elimination, which shortens a repair.

A lost step is often missed only much later, where it takes a detour to make up for it.
"""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from itertools import chain, takewhile

from prodsys.errors import RunError
from prodsys.instance import Instance
from prodsys.simulator import Simulator
from prodsys.steps import Step

_MOST_TRIES = 20_000  # steps taken in all


class DetourEliminator:
    def __init__(self, instance: Instance) -> None:
        self._instance = instance
        self._tries_left = _MOST_TRIES

    def stand_in(
        self, before: Sequence[Step], detour: Sequence[Step], after: Sequence[Step]
    ) -> tuple[int, Step] | None:
        """A place in `before`, and one step of the detour which there makes the plan work without the others."""
        simulator, rest = Simulator(self._instance), [*before, *after]
        with suppress(RunError):  # the plan has no need to go where that was raised
            for place in range(len(before) + 1):
                for step in dict.fromkeys(detour):
                    if self._tries_left <= 0:
                        return None
                    if self._works(simulator, step, rest, place):
                        return place, step
                if place == len(before) or not simulator.take(before[place]):
                    break
        return None

    def _works(self, simulator: Simulator, first: Step, steps: Sequence[Step], place: int) -> bool:
        """Leaves the simulator as it was."""
        self._instance.budget.check()
        outcomes = list(takewhile(bool, map(simulator.take, chain([first], steps[place:]))))
        self._tries_left -= len(outcomes) + 1
        works = len(outcomes) > len(steps) - place and simulator.goal_holds()
        for gone, added, _ in filter(None, reversed(outcomes)):
            simulator.change(added, gone)
        return works
