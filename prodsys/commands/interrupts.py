"""Holds Ctrl-C and the limits' timer back until the engine next checks its budget.

An exception from a signal may land in the middle of a change, and leave facts that are unfit to report on.
"""

from __future__ import annotations

import signal
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, TypeVar

from prodsys.limits import Budget

Result = TypeVar("Result")


class Checkpoints(Budget):
    """The budget to run with inside `holding`."""

    def __init__(self, budget: Budget) -> None:
        super().__init__()
        self._budget = budget
        self._is_interrupted = False
        self._usual: Mapping[int, Any] = {}

    def follow(self, budget: Budget) -> None:
        """Go by the budget of another job. A Ctrl-C that came too late for the last one is dropped."""
        self._budget, self._is_interrupted = budget, False

    def check(self) -> None:
        if self._is_interrupted:
            self._is_interrupted = False
            raise KeyboardInterrupt
        self._budget.activity = self.activity
        self._budget.check()

    @contextmanager
    def holding(self) -> Iterator[None]:
        held: dict[int, Any] = {}
        if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
            held[signal.SIGINT] = self._note_interrupt
        if hasattr(signal, "SIGALRM"):
            held[signal.SIGALRM] = lambda *_: None
        with _handled_by(held) as self._usual:
            yield

    def released(self, wait: Callable[[Any], Result]) -> Callable[[Any], Result]:
        """For a function that is safe to interrupt anywhere, such as one that waits for the user."""

        def waiting(argument: Any) -> Result:
            with _handled_by(self._usual):
                self.check()
                return wait(argument)

        return waiting

    def _note_interrupt(self, *_: object) -> None:
        if self._is_interrupted:  # pressed again: the engine is stuck, as on a full pipe
            raise KeyboardInterrupt
        self._is_interrupted = True


@contextmanager
def _handled_by(handlers: Mapping[int, Any]) -> Iterator[Mapping[int, Any]]:
    previous = {number: signal.signal(number, handler) for number, handler in handlers.items()}
    try:
        yield previous
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
