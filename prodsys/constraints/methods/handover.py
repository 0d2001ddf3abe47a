"""The method `auto`: our own searches, and then CP-SAT beside them if the problem stays open."""

from __future__ import annotations

import sys
import time
from contextlib import suppress
from importlib.util import find_spec
from typing import TYPE_CHECKING

from prodsys.constraints.incumbent import NO_CEILING
from prodsys.constraints.methods.base import INSTALL_OR_TOOLS, Trace
from prodsys.constraints.methods.portfolio import Portfolio
from prodsys.constraints.model import Model, Predicate, TableConstraint, Values
from prodsys.errors import InputError
from prodsys.limits import MEGABYTE, Meter, measured_memory

if TYPE_CHECKING:
    from prodsys.constraints.methods.cp_sat import CpSat
    from prodsys.constraints.methods.cp_sat_run import CpSatRun

# Turns from the opening until CP-SAT is called: if our tree search is nowhere near its end, and at the most.
# Importing it takes as long as about 50.
_FEWEST_TURNS = 8
_MOST_TURNS = 50
_PROMISING, _HOPELESS = 2000, 20_000  # turns that the tree search seems to have left
_SECONDS_TO_IMPORT = 1.0
_BYTES_TO_START = 150 * MEGABYTE
_BYTES_FOR_A_CONSTRAINT = 4000
_MOST_ROWS = 100_000
_FULL = 0.8  # of the memory limit
_LEAST_DUTY = 1 / 16  # our searches' share of the time, beside CP-SAT
_DUTY_WHEN_BEHIND = 1 / 4
_DUTY_FAR_FROM_A_PROOF = 1 / 2  # while ours have the best solution
_LONGEST_WAIT = 0.02
_SECONDS_OF_A_FIRST_RUN = 1.0
_EARLY, _STALL = 1.0, 0.3  # seconds
_CLOSE, _FAR = 0.02, 0.25  # gaps
_MOST_RETRIES = 2


def _is_installed() -> bool:
    return sys.modules["ortools"] is not None if "ortools" in sys.modules else find_spec("ortools") is not None


class Handover(Portfolio):
    """CP-SAT starts from our best solution, and ours go on from its best. They rest while it is the one that gains.

    They go on alone where CP-SAT refuses the model, would not fit in memory, or ends without a reliable proof.
    """

    def __init__(self, model: Model, meter: Meter, seed: int, trace: Trace | None) -> None:
        super().__init__(model, meter, seed, trace)
        self._is_asked = bool(trace)
        self._partner: CpSat | None = None
        self._running: CpSatRun | None = None
        self._theirs: Values | None = None  # the last solution of this run
        self._their_ceiling = self._own_ceiling = NO_CEILING
        self._gained_at = self._runs = 0
        self._started_at = self._moved_at = self._wake_at = 0.0
        self._progress: tuple[int | None, int] = None, 0  # its bound and its best, since `_moved_at`
        self._retries = 0

    def counters(self) -> dict[str, int]:
        counters = super().counters()
        for name, count in self._partner.counters().items() if self._partner else ():
            counters[name] += count
        return {**counters, "cp_sat_runs": self._runs}

    def hint(self) -> str:
        is_wanted = self._members and not (self.trace or self._is_unsuited())
        return f"OR-Tools may do better: {INSTALL_OR_TOOLS}" if is_wanted and not _is_installed() else ""

    def _is_unsuited(self) -> bool:
        """It refuses Python code. Large tables it expands for many seconds, in which it cannot be stopped."""
        relations = [each.relation for each in self.model.constraints]
        rows = sum([len(each.rows) for each in relations if type(each) is TableConstraint and len(each.inputs) > 1])
        return rows > _MOST_ROWS or any(type(each) is Predicate and not each.is_close_call for each in relations)

    def _advance(self) -> None:
        if not self._is_asked and self._is_due():
            self._is_asked = True
            self._call()
        if not self._running:
            super()._advance()
            return
        self._listen(min(max(self._wake_at - time.monotonic(), 0), _LONGEST_WAIT))
        started, before = time.monotonic(), self._best.ceiling
        if started >= self._wake_at and not self._best.is_final:
            super()._advance()
            if self._best.ceiling < before:
                self._gained_at, self._own_ceiling = self._work, self._best.ceiling
            self._wake_at = started + (time.monotonic() - started) / self._duty()
            self._review()

    def _is_due(self) -> bool:
        if self._best.values is None and not self._is_relaxed:
            return False
        is_hopeless = self._best.cost >= 0 and self._remaining > _HOPELESS * self._turn
        return self._work >= self._opening + (_FEWEST_TURNS if is_hopeless else _MOST_TURNS) * self._turn

    def _duty(self) -> float:
        if self._remaining < _PROMISING * self._turn:
            return 1.0
        best, duty = self._best, min(1.0, 2 * self._gained_at / max(self._work, 1)) ** 2
        if self._own_ceiling != best.ceiling:
            return max(_DUTY_WHEN_BEHIND * duty, _LEAST_DUTY)
        is_far = best.values is not None and best.ceiling - best.least > _FAR * abs(best.ceiling)
        return max(duty, _DUTY_FAR_FROM_A_PROOF if is_far else _LEAST_DUTY)

    def _call(self) -> None:
        budget, is_loaded = self.meter.budget, "ortools" in sys.modules
        needed = _BYTES_TO_START + _BYTES_FOR_A_CONSTRAINT * len(self.model.constraints)
        if not _is_installed() or self._is_unsuited() or measured_memory() + needed > _FULL * budget.memory_limit:
            return
        if budget.time_limit - budget.elapsed < (0 if is_loaded else _SECONDS_TO_IMPORT):
            return
        from prodsys.constraints.methods.cp_sat import CpSat

        self._gained_at, self._own_ceiling = self._work, self._best.ceiling
        with suppress(InputError):  # it may refuse the model, or only then its objective
            self._partner = CpSat(self.model, self.meter, self.seed, None)
            self._start()

    def _start(self, is_hinted: bool = True) -> None:
        assert self._partner
        best = self._best
        self._theirs, self._their_ceiling = None, best.ceiling
        self._running = self._partner.start_from(best.cost, best.values if is_hinted else None, best.least)
        self._runs += 1
        self._started_at = self._moved_at = time.monotonic()

    def _collect(self, seconds: float) -> None:
        run, partner, best = self._running, self._partner, self._best
        assert run and partner
        while (values := run.next(seconds)) is not None:
            self._theirs, seconds = values, 0
            if not partner.mistakes(values):
                best.offer(values)
                self._their_ceiling = min(self._their_ceiling, values[best.cost] - 1)
        # A bound above a solution would be false.
        if partner.is_reliable and run.least is not None and run.least <= best.ceiling + 1:
            best.least = max(best.least, run.least)

    def _listen(self, seconds: float) -> None:
        run = self._running
        assert run
        self._collect(seconds)
        if run.is_over:
            self._finish()
            self._conclude(run)
        elif measured_memory() > _FULL * self.meter.budget.memory_limit:
            self._finish()
        if not self._best.is_final:
            self.meter.budget.check()

    def _conclude(self, run: CpSatRun) -> None:
        partner, best, last = self._partner, self._best, self._theirs
        assert partner
        if not run.is_complete:
            return
        if last is None:
            if partner.is_reliable and best.values is None:
                best.rule_out(NO_CEILING)
            return
        if partner.is_reliable and best.cost >= 0 and last[best.cost] <= best.ceiling + 1:
            best.least = max(best.least, last[best.cost])
        if not best.is_final and partner.mistakes(last):
            partner.forbid_mistakes(last)
            self._start()

    def _review(self) -> None:
        """CP-SAT hears of a solution only when it starts, so it starts again if it has long been left behind."""
        if not (self._running and self._partner) or self._best.is_final:
            return
        now = time.monotonic()
        if (progress := (self._running.least, self._their_ceiling)) != self._progress:
            self._progress, self._moved_at = progress, now
        if self._best.ceiling < self._their_ceiling:
            if now - self._started_at > _SECONDS_OF_A_FIRST_RUN * 2 ** (self._runs - self._retries - 1):
                self._finish()
                self._start()
        elif self._partner.is_linear and self._is_stuck(now):
            self._finish()
            self._retries += 1
            self._partner.seed += 1
            self._start(is_hinted=False)

    def _is_stuck(self, now: float) -> bool:
        """Whether its cuts close a small gap is a matter of luck, and from a hint they often fail to."""
        best, taken = self._best, self._moved_at - self._started_at
        is_close = self._progress[0] is not None and best.ceiling - best.least < _CLOSE * abs(best.least)
        return is_close and self._retries < _MOST_RETRIES and taken < _EARLY and now - self._moved_at > _STALL + taken

    def _finish(self) -> None:
        if self._running and self._partner:
            try:
                self._collect(0)
            finally:
                self._partner.end(self._running)
        self._running = None
