"""Does a call again once the field that refused it a decimal has been widened."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from prodsys.database.types import unheld_decimal
from prodsys.errors import Error
from prodsys.rules.asking import Unanswered
from prodsys.rules.assembly import Result
from prodsys.rules.carrying import CaseCarrier


class Retrier(CaseCarrier):
    def _widening(self, work: Callable[..., Result], *arguments: object) -> Result:
        """Do `work` again for each field that has to be widened. If it fails all the same, they are as they were."""
        narrow, clock = None, -1
        while True:
            try:
                return work(*arguments)
            except Error as error:
                if self._database.clock != clock:  # what has been done stays done
                    narrow = None
                parts: dict[str, Any] = narrow or dict(vars(self))
                if not self._widen(error):
                    if narrow:
                        self._take_parts(narrow)
                    raise
                narrow, clock = parts, self._database.clock

    def _widen(self, error: Error, undone: Sequence[Any] = ()) -> bool:
        """Widen the field that refused a decimal, if that is what the error is, and if it can be done now.

        `undone` has the commands of the firing that failed.
        """
        if (unheld := unheld_decimal(error)) is None:
            return False
        from prodsys.rules.widening import Replay, has_acted, widened_for

        is_held = self._core.is_busy() or self._proofs_under_way or has_acted(undone, error, unheld)
        unheld.is_final = bool(is_held)
        if (program := widened_for(self.program, error)) is None:
            return False
        self._rebuild(program)
        if isinstance(error, Unanswered) and callable(self._actions.ask):
            self._actions.ask = Replay(self._actions.ask, error, unheld.value)
        return True
