"""Tells the embedding program's listeners of firings and changes."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from typing import TYPE_CHECKING

from prodsys.database.changes import Delta
from prodsys.rules.cycle import conflict_set
from prodsys.rules.cycle.actions import Actions
from prodsys.rules.cycle.interpreter import Interpreter
from prodsys.rules.cycle.matches import Match
from prodsys.rules.fact_views import FactViews
from prodsys.rules.results import Firing, RunnerUp, Update

if TYPE_CHECKING:
    from prodsys.matching.machine.tallies import Profiler

    AfterCommit = Callable[[Match | None, Delta, Delta], None]

Listener = Callable[[Firing | Update], object]


class Listeners:
    def __init__(self, interpreter: Interpreter, relations: FactViews, actions: Actions) -> None:
        self.last_firing: Firing | None = None
        self._interpreter = interpreter
        self._relations = relations
        self._actions = actions
        self._entries: list[tuple[Listener, bool]] = []
        self._runners_up: tuple[tuple[RunnerUp, ...], int | None] = (), None
        self._printed_before = 0
        self._untold: deque[tuple[Listener, Firing | Update]] = deque()
        if interpreter.matcher.profiler is not None:
            self._set([])

    def add(self, listener: Listener, trace: bool) -> Callable[[], None]:
        """Returns the function that removes it again."""
        entry = listener, trace
        self._set([*self._entries, entry])
        return lambda: self._set([other for other in self._entries if other is not entry])

    def follow(self, interpreter: Interpreter, relations: FactViews, actions: Actions) -> None:
        """The engine has new parts."""
        self._interpreter, self._relations, self._actions = interpreter, relations, actions
        self._set(self._entries)

    def _set(self, entries: list[tuple[Listener, bool]]) -> None:
        if not self._entries:
            self._runners_up, self._printed_before = ((), None), len(self._actions.output)
        self._entries = entries
        after_commit: AfterCommit | None = self._after_commit if entries else None
        before_fire: Callable[[Match], None] | None = self._before_fire if entries else None
        if (profiler := self._interpreter.matcher.profiler) is not None:  # what listeners cost is no rule's
            after_commit = _counting(profiler, after_commit and profiler.untimed(after_commit))
            before_fire = before_fire and profiler.untimed(before_fire)
        self._interpreter.after_commit, self._interpreter.before_fire = after_commit, before_fire

    def _before_fire(self, _: Match) -> None:
        self._printed_before = len(self._actions.output)
        is_traced = any(trace for _, trace in self._entries)
        self._runners_up = conflict_set.runners_up(self._interpreter, self._relations) if is_traced else ((), None)

    def _after_commit(self, cause: Match | None, gone: Delta, added: Delta) -> None:
        changed = self._relations.facts_of(added), self._relations.facts_of(gone)
        event: Firing | Update = Update(*changed)
        if cause is not None:
            match = self._relations.activation(cause)
            output = tuple(self._actions.output[self._printed_before :])
            event = self.last_firing = Firing(
                cause.cycle,
                match.rule,
                match.facts,
                match.bindings,
                match.position,
                *changed,
                output,
                *self._runners_up,
                match.description,
            )
        self._tell(event)

    def _tell(self, event: Firing | Update) -> None:
        """A listener may change facts itself. The others must still hear of everything in the order it happened."""
        is_nested = bool(self._untold)
        self._untold += ((listener, event) for listener, _ in self._entries)
        if is_nested:
            return
        try:
            while self._untold:
                listener, event = self._untold[0]
                listener(event)
                self._untold.popleft()
        finally:
            self._untold.clear()


def _counting(profiler: Profiler, tell: AfterCommit | None) -> AfterCommit:
    def after_commit(cause: Match | None, gone: Delta, added: Delta) -> None:
        if cause is not None:
            profiler.account(cause.rule.origin).firings += 1
        if tell is not None:
            tell(cause, gone, added)

    return after_commit
