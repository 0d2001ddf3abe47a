"""The recognise-act cycle: match, resolve the conflict, fire, and pass the changes to the agenda and to refraction."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from heapq import heappop
from typing import TYPE_CHECKING, Any, TypeVar

from prodsys.containers import BatchedMeter
from prodsys.database.changes import Change, Changes, change_of
from prodsys.database.tables import Database, Table
from prodsys.errors import RunError
from prodsys.language.values import Fact, Row
from prodsys.rules.cycle.agenda import SalienceLevel
from prodsys.rules.cycle.interrupts import complete
from prodsys.rules.cycle.refraction import RuleState, Watches
from prodsys.rules.cycle.working_memory import Cause, WorkingMemory

if TYPE_CHECKING:
    from prodsys.rules.cycle.compiled_rule import CompiledRule, Match
    from prodsys.rules.cycle.conflict_resolution import Key, Strategy
    from prodsys.rules.cycle.rule_set import RuleSet
    from prodsys.rules.results import RunStatus

    _Result = TypeVar("_Result")

_FIRING_WORK = 40
_FIRINGS_BETWEEN_MARKS = 64


class Interpreter:
    """`perform` carries out a firing's commands, and may return what to do, perhaps twice, once its changes are in.
    `after_commit`, if set, is told of every commit; `before_fire` of every match that is about to fire."""

    def __init__(
        self,
        rule_set: RuleSet,
        database: Database,
        strategy: Strategy,
        perform: Callable[[Cause, Changes], Callable[[], None] | None],
    ) -> None:
        self.database = database
        self.strategy = strategy
        self.memory = WorkingMemory(rule_set, database)
        self.watches = Watches()
        self.states: dict[CompiledRule, RuleState] = {}
        self.focus = ["main"]
        self.firings = 0
        self.halted = False
        self.pending: Any = None
        # For a run that is cut short: the rule being matched, if any, and the work done up to a recent firing.
        self.busy_with: RuleState | None = None
        self.work_at_firing = 0
        self._level: SalienceLevel | None = None
        self._is_torn = False
        self.after_commit: Callable[[Cause | None, list[Change], list[Change]], None] | None = None
        self.before_fire: Callable[[Cause], None] | None = None
        self._perform = perform
        self._meter = BatchedMeter(database.meter)
        self._changes = Changes(rule_set.program, "")
        self._levels: dict[tuple[str, Key], SalienceLevel] = {}
        self._active: dict[str, list[tuple[Key, SalienceLevel]]] = {}
        self._in_use: dict[RuleState, None] = {}  # those with something to clear at a reset
        self._goal = rule_set.goal.bind(database) if rule_set.goal else None
        self._goal_reads = rule_set.goal_reads
        self._goal_facts = [(database.table(relation), row) for relation, row in rule_set.goal_facts]
        self._goal_holds = self._goal_is_known = False
        self._matching = self._running = False
        self.set_rules(rule_set)

    def set_rules(self, rule_set: RuleSet) -> None:
        """Change the rules. What has fired of those that stay is kept."""
        self.require_idle()
        self.rule_set = rule_set
        self._changes.program = rule_set.program
        self._has_alpha_indexes = self._agenda_is_complete = False

    def drop_state(self, compiled: CompiledRule) -> None:
        state = self.states.pop(compiled, None)
        if state is not None:
            for key in list(state.fired):
                state.forget(key)
            self._in_use.pop(state, None)

    def copy_state_from(self, other: Interpreter) -> None:
        """Take on the state of an interpreter with the same rules. The agenda follows from it."""
        self.memory.copy_state_from(other.memory)
        self.focus, self.firings = other.focus[:], other.firings
        self.watches.in_use = True
        for compiled, theirs in other.states.items():
            if theirs.last_fired:
                state = self.state_of(compiled)
                state.last_fired = theirs.last_fired
            for key, match in theirs.fired.items():
                self.state_of(compiled).remember(key, match)
        for table, watches in other.watches.by_table.items():
            for watch in watches:
                self.watches.watch(self.database.table(table.name), watch.mask).former_ages.update(watch.former_ages)

    def reset(self, facts: Sequence[Fact], afterwards: Callable[[], None]) -> None:
        """Start again from the given facts, whole or not at all. `afterwards` is as for a firing."""
        self.require_idle()
        self.memory.remember_content()
        self._goal_is_known = self._agenda_is_complete = False
        self._matching = True
        is_decided = False
        try:
            self.memory.refill(facts)
            is_decided = True
            self._forget(facts, afterwards)
        except BaseException:
            complete(partial(self._forget, facts, afterwards) if is_decided else self.memory.restore)
            raise
        finally:
            self._matching = False

    def _forget(self, facts: Sequence[Fact], afterwards: Callable[[], None]) -> None:
        self.memory.forget(facts)
        for state in self._in_use:
            state.clear()
        self._in_use.clear()
        self.watches.clear()
        self.focus = ["main"]
        self.firings = 0
        afterwards()

    def state_of(self, compiled: CompiledRule) -> RuleState:
        state = self.states.get(compiled)
        if state is None:
            group, rank = compiled.rule.group, self.strategy.level(compiled)
            if (group, rank) not in self._levels:
                self._levels[group, rank] = SalienceLevel(rank, self.strategy, self._active.setdefault(group, []))
            state = self.states[compiled] = RuleState(compiled, self.database, self.watches, self._levels[group, rank])
        if not state.in_use:
            state.in_use = True
            self._in_use[state] = None
        return state

    def add(self, table: Table, rows: Iterable[Row]) -> int:
        """Assert distinct rows from outside, and return how many are new."""
        added = [change_of(table, row) for row in rows if row not in table.rows]
        count = len(added)
        if added:
            self.commit([], added)
        return count

    def commit(self, gone: list[Change], added: list[Change]) -> None:
        """Make net changes from outside."""
        if self._matching:
            raise RunError("a function that a condition calls must not change the engine's facts")
        self._commit(gone, added, None, None, None, None)
        if self.after_commit is not None:
            self.after_commit(None, gone, added)

    def run(self, limit: int, looks_ahead: bool = True, stop_before: frozenset[str] | None = None) -> RunStatus:
        """Fire until there is a reason to stop, and return it. A negative limit is none.

        At the limit it `looks_ahead` for a ready match, to tell a run that is over from one that gave up.
        Before a rule in `stop_before` it is "paused", with the rule and its match in `pending`.
        """
        self.require_idle()
        self.busy_with, self.work_at_firing = None, self.database.meter.spent
        self._running = True
        self.halted = False
        fired = 0
        try:
            while not self.goal_holds():
                if limit == 0 and not looks_ahead:
                    return "gave_up"
                level = self._choose()
                if level is None:
                    return "quiescent"
                if stop_before is not None and level.state.compiled.rule.name in stop_before:
                    self.pending = level.state.compiled, level.match
                    return "paused"
                if limit == 0:
                    return "gave_up"
                limit -= 1
                self._meter.spend(_FIRING_WORK)
                self._fire(level)
                fired += 1
                if fired & (fired - 1) == 0 or fired % _FIRINGS_BETWEEN_MARKS == 0:  # reading it is slow
                    self.work_at_firing = self.database.meter.spent
                if self.halted:
                    return "halted"
            return "goal"
        finally:
            self._running = False

    def goal_holds(self) -> bool:
        if self._goal is not None and not self._goal_is_known:
            for table, row in self._goal_facts:
                if row not in table.rows:
                    return False
            was_matching, self._matching = self._matching, True
            try:
                self._goal_holds = bool(self._goal())
            finally:
                self._matching = was_matching
            self._goal_is_known = True
        return self._goal_holds

    def reading(self, work: Callable[[], _Result]) -> _Result:
        """Do something that evaluates conditions outside the cycle. Their functions may change nothing meanwhile."""
        was_matching, self._matching = self._matching, True
        try:
            return work()
        finally:
            self._matching = was_matching

    def require_idle(self) -> None:
        if self._running or self._matching:
            raise RunError("the engine is running: until the firing is over, only its facts can be read and changed")

    def _choose(self) -> SalienceLevel | None:
        self._matching = True
        try:
            if self._agenda_is_complete:
                try:
                    return self._first_ready()
                except RunError:  # candidates may rest on what no longer holds, so only a new agenda's error counts
                    self._agenda_is_complete = False
            self._rebuild_agenda()
            return self._first_ready()
        except BaseException:  # suspended loops do not survive an exception
            self._agenda_is_complete = False
            self.busy_with = None if self._level is None else self._level.state
            raise
        finally:
            self._matching = False
            self._level = None

    def _first_ready(self) -> SalienceLevel | None:
        while True:
            active = self._active.get(self.focus[len(self.focus) - 1])
            while active:
                level: SalienceLevel = active[0][1]
                self._level = level
                if level.choose():
                    return level
                heappop(active)
            if len(self.focus) == 1:
                return None
            self.focus.pop()

    def _fire(self, level: SalienceLevel) -> None:
        state, match, changes = level.state, level.match, self._changes
        cause = Cause.__new__(Cause)
        cause.rule, cause.match, cause.cycle, cause.time = state.compiled, match, self.firings + 1, self.database.clock
        changes.owner = state.owner
        key = afterwards = None
        try:
            level.consume()
            self._matching = True
            if self.before_fire is not None:
                self.before_fire(cause)
            self.busy_with = state
            state.effects(changes, match)
            self.busy_with = None
            self._matching = False
            if changes.commands:  # they may change facts themselves, so the match must be on record by then
                key = state.key_of(match)
                state.remember(key, match)
                afterwards = self._perform(cause, changes)
                if self.database.clock != cause.time:
                    changes.require_unchanged(cause.time)
            changes.settle()
            gone, added = changes.gone, changes.added
            self._commit(gone, added, cause, state, match if key is None else None, afterwards)
        except BaseException:
            self._matching = False
            if self.firings < cause.cycle:  # it did not happen, and so is still to fire
                self._agenda_is_complete = False
                complete(partial(self._cancel_firing, state, key))
            raise
        if self.after_commit is not None:
            self.after_commit(cause, gone, added)

    def _cancel_firing(self, state: RuleState, key: Row | None) -> None:
        self._changes.clear()
        if key is not None:
            state.forget(key)

    def _commit(
        self,
        gone: list[Change],
        added: list[Change],
        cause: Cause | None,
        state: RuleState | None,
        match: Match | None,
        afterwards: Callable[[], None] | None,
    ) -> None:
        """Whole or not at all, wherever an exception lands. `match` is one of `state` that is not yet on record.

        All that evaluates conditions comes first, while the changes can be undone. The rest is seen through.
        """
        self.memory.begin(gone, added)
        was_complete, self._agenda_is_complete = self._agenda_is_complete, False
        self._matching = True
        key = invalidated = None
        is_decided = False
        try:
            self.memory.apply(gone, added)
            if not self._has_alpha_indexes:
                self._load_alpha_indexes()
            self._propagate(gone, added, was_complete)
            if self._probes:
                invalidated = self._probe_all(gone, added, was_complete)
            if state is not None and match is not None:
                if not self._ends_match(gone, state, match) and self._still_holds(state, match):
                    key = state.key_of(match)
            self.busy_with = None
            is_decided = True
            self._keep(gone, added, cause, state, key, invalidated, afterwards)
        except BaseException as error:
            self._is_torn = type(error) is not RunError
            if is_decided:
                complete(partial(self._keep, gone, added, cause, state, key, invalidated, afterwards))
            else:
                complete(partial(self._undo, gone, added))
            raise
        finally:
            self._matching = False
        self._agenda_is_complete = was_complete

    def _undo(self, gone: list[Change], added: list[Change]) -> None:
        is_torn, self._is_torn = self._is_torn, True  # should this be interrupted in turn
        self.memory.undo(gone, added, is_torn)

    def _keep(
        self,
        gone: list[Change],
        added: list[Change],
        cause: Cause | None,
        state: RuleState | None,
        key: Row | None,
        invalidated: list[tuple[RuleState, Row]] | None,
        afterwards: Callable[[], None] | None,
    ) -> None:
        """To do it again changes nothing. With a `key`, the cause's match goes on record."""
        self.memory.keep(gone, added, cause)
        if cause is not None and state is not None:
            self.firings = state.last_fired = cause.cycle
            if key is not None:
                state.remember(key, cause.match)
        if self.watches.in_use:
            self._tell_watches(gone, added)
        if invalidated is not None:
            for state, key in invalidated:
                state.forget(key)
        if afterwards is not None:
            afterwards()

    def _still_holds(self, state: RuleState, match: Match) -> bool:
        """Whether a fired match still holds. An error counts only when the agenda looks for it, so that is told to."""
        self.busy_with = state
        try:
            return state.still_holds(match)
        except RunError:
            view, level = state.views[0], state.level
            view.woken[view.values_in(match)] = None
            level.wake(state)
            return False

    def _ends_match(self, gone: list[Change], state: RuleState, match: Match) -> bool:
        for change in gone:
            for place in range(len(state.masks)):
                if match[place] == change.age and change.mask & state.masks[place]:
                    return True
        return False

    def _tell_watches(self, gone: list[Change], added: list[Change]) -> None:
        for change in gone:
            self.watches.fact_changed(change.table, change.age, change.mask)
        for change in added:
            if change.source is not None:
                self.watches.fact_moved(change.table, change.source.age, change.age, change.source.mask)

    def _propagate(self, gone: list[Change], added: list[Change], to_agenda: bool) -> None:
        for change in gone:
            self._goal_is_known = self._goal_is_known and change.table.name not in self._goal_reads
        for change in added:
            self._goal_is_known = self._goal_is_known and change.table.name not in self._goal_reads
            alpha_index = self._seeds.get(change.table.name) if to_agenda else None
            if alpha_index is not None:
                self._enqueue_seeds(alpha_index.matching(change.row), change.row, change.age, change.source)

    def _probe_all(self, gone: list[Change], added: list[Change], to_agenda: bool) -> list[tuple[RuleState, Row]]:
        """Wake the rules that the changes may help, and return the fired matches that they have ended."""
        suspects: dict[tuple[RuleState, int, Row], None] = {}
        for change in gone:
            self._probe(change, -1, to_agenda, suspects)
        for change in added:
            self._probe(change, 1, to_agenda, suspects)
        invalidated = []
        for state, number, values in suspects:
            view = state.probe_views[number]
            for key in view.fired.get(values, ()):
                if not self._still_holds(state, state.fired[key]):
                    invalidated.append((state, key))
        return invalidated

    def _enqueue_seeds(self, targets: list[tuple[CompiledRule, int]], row: Row, age: int, old: Change | None) -> None:
        """Of one fact's seeds, that of the rule written first must be taken first."""
        count = len(targets)
        newest_first = count > 1 and self.strategy.newest_first
        for number in range(count):
            at = count - 1 - number if newest_first else number
            compiled, place = targets[at]
            alone = not (at > 0 and targets[at - 1][0] is compiled) and not (
                at + 1 < count and targets[at + 1][0] is compiled
            )
            state = self.state_of(compiled)
            level = state.level
            level.enqueue_seed(state, place, row, age, alone, old)

    def _probe(
        self, change: Change, direction: int, to_agenda: bool, suspects: dict[tuple[RuleState, int, Row], None]
    ) -> None:
        alpha_index = self._probes.get(change.table.name)
        if alpha_index is None:
            return
        for compiled, number, sign in alpha_index.matching(change.row):
            state = self.state_of(compiled)
            helps, harms = to_agenda and sign * direction >= 0, len(state.fired) > 0 and sign * direction <= 0
            if not (helps or harms):
                continue
            if state.probe_keys[number] is None:
                state.probe_keys[number] = compiled.keys(number).bind(self.database)
            view = state.probe_views[number]
            self.busy_with = state
            for values in state.probe_keys[number]((change.row,)):
                if helps:
                    view.woken[values] = None
                    level = state.level
                    level.wake(state)
                if harms:
                    suspects[state, number, values] = None

    def _load_alpha_indexes(self) -> None:
        self._seeds, self._probes = self.rule_set.seeds, self.rule_set.probes
        self._has_alpha_indexes = True

    def _rebuild_agenda(self) -> None:
        """Seed every fact afresh. What has fired is on record, so nothing fires twice."""
        self._load_alpha_indexes()
        for active in self._active.values():
            for entry in active:
                level = entry[1]
                level.clear()
            del active[:]
        for state in self._in_use:
            state.last_seed = None
        self._enqueue_seeds(self.rule_set.factless, (), 0, None)
        facts = []
        for name, alpha_index in self._seeds.items():
            for row, age in self.database.table(name).rows.items():
                facts.append((age, row, alpha_index))
        facts.sort()
        for age, row, alpha_index in facts:
            self._meter.spend(1)
            self._enqueue_seeds(alpha_index.matching(row), row, age, None)
        self._agenda_is_complete = True
