"""The recognise-act cycle: match, resolve the conflict, fire, and commit the changes whole or not at all."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

from prodsys.database.changes import Changes, Delta
from prodsys.database.keys import keys_of
from prodsys.database.tables import Table
from prodsys.database.types import unheld_decimal
from prodsys.database.words import Words
from prodsys.errors import Error, RunError
from prodsys.language.values import Fact, Row
from prodsys.matching.context import Origin
from prodsys.matching.joins import Join
from prodsys.rules.cycle.agenda import SalienceLevel
from prodsys.rules.cycle.interrupts import complete
from prodsys.rules.cycle.matches import Match
from prodsys.rules.cycle.network import Network
from prodsys.rules.cycle.rule_state import RuleState
from prodsys.rules.cycle.working_memory import WorkingMemory

if TYPE_CHECKING:
    from prodsys.matching.queries import Matcher
    from prodsys.rules.cycle.conflict_resolution import Strategy
    from prodsys.rules.cycle.rule_set import RuleSet
    from prodsys.rules.results import RunStatus

    _Result = TypeVar("_Result")

_FIRING_WORK = 10


class Interpreter:
    """`perform` carries out a firing's commands, and may return what to do, perhaps twice, once its changes are in.
    `after_commit`, if set, is told of every commit; `before_fire` of every match that is about to fire."""

    def __init__(
        self,
        rule_set: RuleSet,
        matcher: Matcher,
        strategy: Strategy,
        perform: Callable[[Match, Changes], Callable[[], None] | None],
    ) -> None:
        self.matcher, self.database, self.strategy = matcher, matcher.database, strategy
        self.memory = WorkingMemory(rule_set.strata, matcher)
        self.network = Network(matcher, strategy, rule_set)
        self.focus = ["main"]
        self.firings = 0
        self.halted = False
        self.pending: Match | None = None
        self.unfinished: RuleState | None = None  # of a match that is on record while its commands are carried out
        self.undone_commands: list[Any] = []  # of a firing that failed once it had begun to carry them out
        self.work_at_firing = 0  # for a run that is cut short
        self.after_commit: Callable[[Match | None, Delta, Delta], None] | None = None
        self.before_fire: Callable[[Match], None] | None = None
        self._perform = perform
        self._level: SalienceLevel | None = None
        self._group: str | None = None  # that last had the focus, with its levels
        self._active: list[SalienceLevel] = []
        self._changes = Changes(rule_set.program, self.database, "")
        self._row = Words()
        goals = rule_set.program.goals
        self._goal = Join(matcher, Origin("the goal", goals[0].position), (), rule_set.goal, ()) if goals else None
        self._goal_holds = self._matching = self._running = False
        self._gathering = 0  # calls of `add_all` that hold words which no table has yet
        self.set_rules(rule_set)

    def set_rules(self, rule_set: RuleSet) -> None:
        """Change the rules. What has fired of those that stay is kept."""
        self.require_idle()
        self.rule_set = rule_set
        self._changes.program = self.matcher.program = rule_set.program
        self._keys = keys_of(rule_set.program.relations.values(), self.database)
        self._agenda_is_complete = False
        self.network.set_rules(rule_set)

    def copy_state_from(self, other: Interpreter) -> None:
        """Take on the state of an interpreter with the same rules and facts. The agenda follows from it."""
        self.memory.copy_state_from(other.memory)
        self.network.copy_state_from(other.network)
        self.focus, self.firings = other.focus[:], other.firings

    def reset(self, facts: Sequence[Fact], afterwards: Callable[[], None]) -> None:
        """Start again from the given facts, whole or not at all. `afterwards` is as for a firing."""
        self.require_idle()
        self.memory.remember_content()
        self.network.touches_goal, self._agenda_is_complete = True, False
        self._matching = True
        is_decided = False
        try:
            self.memory.refill(facts)
            self.require_keys(facts)
            is_decided = True
            self._forget(facts, afterwards)
        except BaseException:
            complete(partial(self._forget, facts, afterwards) if is_decided else self.memory.restore)
            raise
        finally:
            self._matching = False
        self._tidy_if_idle()

    def require_keys(self, facts: Sequence[Fact]) -> None:
        """Of tables that have just been filled with these facts, and with those derived from them."""
        if self._keys is not None and (clash := self._keys.clash()):
            from prodsys.rules.cycle.key_clashes import start_error

            raise start_error(self.matcher, clash, facts)

    def _forget(self, facts: Sequence[Fact], afterwards: Callable[[], None]) -> None:
        self.memory.forget(facts)
        self.network.clear()
        self.focus = ["main"]
        self.firings = 0
        afterwards()

    def add(self, table: Table, row: Row) -> None:
        """Assert a row from outside."""
        self._require_unmatched()
        self._row.size = 0
        self._append(table, row, self._row)
        holder = -1 if self._keys is None else self._keys.holder(table, self._row.data)
        if holder >= 0 and table.find(self._row.data, 0) < 0:  # found early, as to undo a commit rebuilds its tables
            from prodsys.rules.cycle.key_clashes import addition_error

            raise addition_error(self.matcher, self.memory, table, holder, row)
        self._add(table, self._row, 1)

    def add_all(self, table: Table, rows: Iterable[Row], refused: list[Row] | None = None) -> int:
        """Returns how many are new. Making the rows may use the engine. If a decimal finds no place, those that were
        made are left in `refused`, as `rows` may not give them again."""
        cells, count = Words(), 0
        try:
            self._gathering += 1
            try:
                for row in rows:
                    self._append(table, row, cells)
                    count += 1
            finally:
                self._gathering -= 1
            self._require_unmatched()
            return self._add(table, cells, count)
        except Error as error:
            if refused is not None and unheld_decimal(error):
                for place in range(count):
                    refused.append(self.database.symbols.row(cells.data, place * table.width, table.width))
            raise

    def commit(self, changes: Changes) -> None:
        """Make changes from outside."""
        if changes.settle():
            self._require_unmatched()
            self._commit(changes, None, None, 0, None, None, None)
            self._tell(None)
        self._tidy_if_idle()

    def run(self, limit: int, looks_ahead: bool = True, stop_before: frozenset[str] | None = None) -> RunStatus:
        """Fire until there is a reason to stop, and return it. A negative limit is none.

        At the limit it `looks_ahead` for a ready match, to tell a run that is over from one that gave up.
        Before a rule in `stop_before` it is "paused", with the match in `pending`.
        """
        self.require_idle()
        self.network.busy_with, self.work_at_firing = None, self.database.work
        self._running = True
        self.halted, self.undone_commands = False, []
        try:
            while not self.goal_holds():
                if limit == 0 and not looks_ahead:
                    return "gave_up"
                match = self._choose()
                if match is None:
                    return "quiescent"
                if stop_before is not None and match.rule.rule.name in stop_before:
                    self.pending = match
                    return "paused"
                if limit == 0:
                    return "gave_up"
                limit -= 1
                self.database.spend(_FIRING_WORK)
                self._fire(match)
                self.work_at_firing = self.database.work
                if self.halted:
                    return "halted"
                self._tidy()
            return "goal"
        finally:
            self._running = False

    def goal_holds(self) -> bool:
        if self._goal is not None and self.network.touches_goal:
            was_matching, self._matching = self._matching, True
            try:
                self._goal_holds = self._goal.first(self._row.data, 0)
            finally:
                self._matching = was_matching
            self.network.touches_goal = False
        return self._goal_holds

    def reading(self, work: Callable[[], _Result]) -> _Result:
        """Do something that evaluates conditions outside the cycle. Their functions may change nothing meanwhile."""
        self._tidy_if_idle()
        was_matching, self._matching = self._matching, True
        try:
            return work()
        finally:
            self._matching = was_matching

    def is_busy(self) -> bool:
        """Whether a call is under way that will go on with this interpreter."""
        return self._running or self._matching or self._gathering > 0

    def require_idle(self) -> None:
        if self._running or self._matching:
            raise RunError("the engine is running: until the firing is over, only its facts can be read and changed")

    def require_settled(self) -> None:
        if self._matching:
            raise RunError(
                "a function that a condition calls must not save the engine, as its facts may be half changed"
            )

    def collect(self) -> None:
        """Free the symbols that nothing holds. No plan may be under way, but for those that are on the agenda."""
        self.database.symbols.begin_marking()
        for table in self.database.numbered:
            table.mark()
        self.memory.mark()
        self.network.mark()
        self.database.symbols.sweep()

    def _tidy(self) -> None:
        self.memory.tidy()
        if self.database.symbols.is_crowded() and not self._gathering:
            self.collect()

    def _tidy_if_idle(self) -> None:
        if not (self._running or self._matching):
            self._tidy()

    def _require_unmatched(self) -> None:
        if self._matching:
            raise RunError("a function that a condition calls must not change the engine's facts")

    def _append(self, table: Table, row: Row, cells: Words) -> None:
        table.fit(len(row))
        for value in row:
            cells.push(self.database.symbols.intern(value))

    def _add(self, table: Table, cells: Words, count: int) -> int:
        for place in range(count):
            if table.find(cells.data, place * table.width) < 0:
                count = self._commit(None, table, cells, count, None, None, None)
                self._tell(None)
                self._tidy_if_idle()
                return count
        return 0

    def _tell(self, cause: Match | None) -> None:
        if self.after_commit is not None:
            self.after_commit(cause, self.memory.gone, self.memory.added)

    def _choose(self) -> Match | None:
        self._matching = True
        try:
            if self._agenda_is_complete:
                try:
                    return self._first_ready()
                except RunError:  # candidates may rest on what no longer holds, so only a new agenda's error counts
                    self._agenda_is_complete = False
            self._level = None
            self.network.seed_every_fact()
            self._agenda_is_complete = True
            return self._first_ready()
        except BaseException:  # suspended loops do not survive an exception
            self._agenda_is_complete = False
            self.network.busy_with = None if self._level is None else self._level.state
            raise
        finally:
            self._matching = False

    def _first_ready(self) -> Match | None:
        while True:
            if self.focus[len(self.focus) - 1] is not self._group:
                group = self.focus[len(self.focus) - 1]
                self._group, self._active = group, self.network.active.setdefault(group, [])
            while self._active:
                self._level = level = self._active[len(self._active) - 1]
                match = level.choose()
                if match is not None:
                    return match
                self._active.pop()
            if len(self.focus) == 1:
                return None
            self.focus.pop()

    def _fire(self, match: Match) -> None:
        state, changes, cycle = match.state, self._changes, self.firings + 1
        level, changes.owner = state.level, state.owner
        afterwards, is_noted = None, False
        try:
            cause = level.consume(match)
            cause.cycle, cause.time = cycle, self.database.clock
            self._matching = True
            if self.before_fire is not None:
                self.before_fire(cause)
            self.network.busy_with = state
            changes.clear()
            state.plans.fire(cause, changes)
            self.network.busy_with = None
            self._matching = False
            if changes.commands:  # they may change facts themselves, so the match must be on record by then
                state.record().note(cause.data)
                is_noted = self.network.has_fired = True
                state.record().remember()
                self.unfinished = state
                afterwards = self._perform(cause, changes)
                self.unfinished = None
                if self.database.clock != cause.time:
                    changes.require_unchanged(cause.time)
            changes.settle()
            self._commit(changes, None, None, 0, cause, state, afterwards)
        except BaseException:
            self._matching, self.unfinished = False, None
            if self.firings < cycle:  # it did not happen, and so is still to fire
                self._agenda_is_complete = False
                if is_noted:
                    self.undone_commands = list(changes.commands)
                    complete(partial(self._cancel_firing, state))
            raise
        self._tell(cause)

    def _cancel_firing(self, state: RuleState) -> None:
        state.record().repair()
        state.record().forget()

    def _commit(
        self,
        changes: Changes | None,
        table: Table | None,
        cells: Words | None,
        count: int,
        cause: Match | None,
        state: RuleState | None,
        afterwards: Callable[[], None] | None,
    ) -> int:
        """Of settled changes, or else of some rows for a table. Returns how many facts came that are not derived.

        It is whole or undone, wherever an exception lands. All that evaluates conditions comes first, while the changes
        can be undone. The rest is seen through.
        """
        memory, network, began = self.memory, self.network, self.database.clock
        memory.begin()
        was_complete, self._agenda_is_complete = self._agenda_is_complete, False
        self._matching = True
        is_decided = remembers = False
        try:
            if changes is not None:
                memory.apply(changes)
            elif table is not None and cells is not None:
                memory.insert(table, cells, count)
            if self._keys is not None:
                self._require_keys(0, began, changes, cause)
            count = memory.derive()
            if self._keys is not None:
                self._require_keys(count, began, changes, cause)
            network.pass_on(memory.gone, memory.added, was_complete)
            if state is not None and cause is not None and changes is not None and not changes.commands:
                remembers = network.outlives(state, cause.data, memory.gone)
                if remembers:
                    state.record().note(cause.data)
            network.busy_with = None
            is_decided = True
            self._keep(cause, state, remembers, afterwards, False)
        except BaseException:
            complete(partial(self._keep, cause, state, remembers, afterwards, True) if is_decided else self._undo)
            raise
        finally:
            self._matching = False
        self._agenda_is_complete = was_complete
        return count

    def _require_keys(self, start: int, began: int, changes: Changes | None, cause: Match | None) -> None:
        if self._keys is not None and (clash := self._keys.clash_among(self.memory.added, start)):
            from prodsys.rules.cycle.key_clashes import commit_error

            raise commit_error(self.matcher, self.memory, clash, began, changes, cause)

    def _undo(self) -> None:
        self.memory.undo()
        self.network.forget_candidates()

    def _keep(
        self,
        cause: Match | None,
        state: RuleState | None,
        remembers: bool,
        afterwards: Callable[[], None] | None,
        is_again: bool,
    ) -> None:
        """To do it again changes nothing."""
        if is_again:
            self.network.repair()
        self.memory.keep(cause)
        if cause is not None and state is not None:
            self.firings = state.last_fired = cause.cycle
            if remembers:
                self.network.has_fired = True
                state.record().remember()
        self.network.keep(self.memory.gone)
        if afterwards is not None:
            afterwards()
