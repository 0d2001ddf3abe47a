"""The watchdog: signals that stop a command, from the timer that enforces its budget and from Ctrl-C."""

from __future__ import annotations

import signal
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from types import FrameType
from typing import TYPE_CHECKING, TypeVar

from prodsys.commands.progress_line import ProgressLine, columns_of
from prodsys.limits import Budget, default_memory_limit

if TYPE_CHECKING:
    _Handler = Callable[[int, FrameType | None], object] | int | None
    Argument = TypeVar("Argument")
    Result = TypeVar("Result")

_TICK = 0.1


@contextmanager
def watched(time_limit: float | None, memory_limit: float | None, line: ProgressLine) -> Iterator[Budget]:
    """A budget that a timer checks, so that it holds in every phase."""
    memory_limit = default_memory_limit() if memory_limit is None else memory_limit
    budget = Budget(time_limit, memory_limit, line.show if columns_of(sys.stderr) else None)
    has_timer = hasattr(signal, "setitimer")

    def tick(_: int, frame: FrameType | None) -> None:
        # Once is enough: what is known by then must still get reported.
        if not budget.reached and not _is_importing(frame):
            budget.check()

    if has_timer:
        previous = signal.signal(signal.SIGALRM, tick)
        signal.setitimer(signal.ITIMER_REAL, _TICK, _TICK)
    try:
        yield budget
    finally:
        if has_timer:
            signal.setitimer(signal.ITIMER_REAL, 0)
            signal.signal(signal.SIGALRM, previous)
        line.erase()


def _is_importing(frame: FrameType | None) -> bool:
    """A check may import psutil, which must not meet a module that is half made."""
    while frame and not frame.f_code.co_filename.startswith("<frozen importlib"):
        frame = frame.f_back
    return frame is not None


class Checkpoints(Budget):
    """A budget that holds Ctrl-C and the timer back until the engine next checks it. Run with it inside `holding`.

    An exception from a signal may land in the middle of a change, and leave facts that are unfit to report on.
    """

    def __init__(self, budget: Budget) -> None:
        super().__init__()
        self._budget = budget
        self._is_interrupted = False
        self._usual: Mapping[int, _Handler] = {}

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
        held: dict[int, _Handler] = {}
        if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
            held[signal.SIGINT] = self._note_interrupt
        if hasattr(signal, "SIGALRM"):
            held[signal.SIGALRM] = lambda *_: None
        with _handled_by(held) as self._usual:
            yield

    def released(self, wait: Callable[[Argument], Result]) -> Callable[[Argument], Result]:
        """For a function that is safe to interrupt anywhere, such as one that waits for the user."""

        def waiting(argument: Argument) -> Result:
            with _handled_by(self._usual):
                self.check()
                return wait(argument)

        return waiting

    def _note_interrupt(self, *_: object) -> None:
        if self._is_interrupted:  # pressed again: the engine is stuck, as on a full pipe
            raise KeyboardInterrupt
        self._is_interrupted = True


@contextmanager
def _handled_by(handlers: Mapping[int, _Handler]) -> Iterator[Mapping[int, _Handler]]:
    previous = {number: signal.signal(number, handler) for number, handler in handlers.items()}
    try:
        yield previous
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
