"""Witnesses: a part of a statement that has no variables bears on all its matches, but only when its value changes."""

from __future__ import annotations

from prodsys.errors import RunError
from prodsys.language.nodes import Expression
from prodsys.matching.context import ONCE, Context, Origin


class Witness:
    """It is `watching` once a change has been expensive. From then on it must hear of every change that it reads."""

    def __init__(self, context: Context, origin: Origin, expression: Expression) -> None:
        self.watching = False
        self._value = context.query(origin, (), (), (expression,))
        self._last: object = None
        self._commit, self._has_changed = -1, True

    def watch(self) -> None:
        self.watching = False
        try:
            (value,) = next(self._value(ONCE))
        except RunError:
            return
        self._last, self.watching = (value, type(value)), True

    def has_changed(self, commit: int) -> bool:
        """Asked again about the same commit, it says the same."""
        if commit != self._commit:
            was_watching, before = self.watching, self._last
            if was_watching:
                self.watch()
            self._commit, self._has_changed = commit, not (was_watching and self.watching and self._last == before)
        return self._has_changed
