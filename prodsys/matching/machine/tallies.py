"""The profiler's steps. Only an engine that keeps a profile has them in its plans, so no other pays for them.

The clock is read only when a step of another statement is reached: all the time until then is the last one's.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial, update_wrapper
from time import perf_counter
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

from prodsys.language.nodes import Pattern
from prodsys.matching.machine.expressions import Frame
from prodsys.matching.machine.steps import Step

if TYPE_CHECKING:
    from prodsys.errors import Position
    from prodsys.language.nodes import Condition

    class Origin(Protocol):
        @property
        def position(self) -> Position: ...
        @property
        def counts(self) -> str: ...

    _Result = TypeVar("_Result")


class Counter:
    def __init__(self) -> None:
        self.number = 0


class Account:
    """Of one statement, over all its plans."""

    def __init__(self) -> None:
        self.seconds = 0.0
        self.firings = 0
        self.matches = Counter()
        self._rows: dict[tuple[object, ...], tuple[Counter, Counter]] = {}

    def rows(self, condition: Condition) -> tuple[Counter, Counter]:
        """In and out. Plans rename a condition's variables and add others at its position, but keep its kind."""
        key = condition.position, condition.relation if type(condition) is Pattern else type(condition)
        return self._rows.setdefault(key, (Counter(), Counter()))


class Profiler:
    """It counts only within the calls that are `timed`."""

    def __init__(self) -> None:
        self.accounts: dict[Position, Account] = {}
        self.rest = Account()  # has the time before any statement is reached
        self._charged, self._since, self._is_on = self.rest, 0.0, False

    def account(self, origin: Origin) -> Account:
        found = self.accounts.get(origin.position)
        if found is None:
            found = self.accounts[origin.position] = Account()
        return found

    def entering(self, origin: Origin) -> Tally:
        """The first step of a plan. To make the plan is the statement's work too."""
        if self._is_on:
            self._charge(self.account(origin))
        return Tally(self, self.account(origin), Counter())

    def rows_in(self, origin: Origin, condition: Condition) -> Tally:
        return self._rows(origin, condition, 0)

    def rows_out(self, origin: Origin, condition: Condition) -> Tally:
        return self._rows(origin, condition, 1)

    def _rows(self, origin: Origin, condition: Condition, side: int) -> Tally:
        account = self.account(origin)
        return Tally(self, account, Counter() if origin.counts == "time" else account.rows(condition)[side])

    def matching(self, origin: Origin) -> Tally:
        return Tally(self, self.account(origin), self.account(origin).matches)

    def note_match(self, origin: Origin) -> None:
        """One that no single plan has found."""
        account = self.account(origin)
        if self._is_on:
            account.matches.number += 1
            self._charge(account)

    def timed(self, work: Callable[..., _Result]) -> Callable[..., _Result]:
        return update_wrapper(partial(self._call, True, work), work)

    def untimed(self, work: Callable[..., _Result]) -> Callable[..., _Result]:
        return partial(self._call, False, work)

    def _call(self, is_on: bool, work: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> Any:
        was_on, charged = self._is_on, self._charged
        self._charge(self.rest)
        self._is_on = is_on
        try:
            return work(*arguments, **keywords)
        finally:
            self._charge(charged)
            self._is_on = was_on

    def _charge(self, account: Account) -> None:
        """From now on."""
        now = perf_counter()
        if self._is_on:
            self._charged.seconds += now - self._since
        self._charged, self._since = account, now


class Tally(Step):
    """Counts the times that a plan comes by."""

    def __init__(self, profiler: Profiler, account: Account, counter: Counter) -> None:
        self._profiler, self._account, self._counter = profiler, account, counter

    def start(self, frame: Frame) -> bool:
        if self._profiler._is_on:
            self._counter.number += 1
            if self._profiler._charged is not self._account:
                self._profiler._charge(self._account)
        return True
