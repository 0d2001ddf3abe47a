"""The interpreter as an embedding program sees it."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from copy import copy
from typing import TYPE_CHECKING, Any, Literal

from prodsys import kernels
from prodsys.database.changes import Changes
from prodsys.database.rows import python_row
from prodsys.database.tables import Database
from prodsys.database.types import unheld_decimal
from prodsys.errors import Error, InputError, LimitReached
from prodsys.language.askables import is_hidden
from prodsys.language.program import Compiled, Program
from prodsys.language.values import Row, Value
from prodsys.limits import Budget, Meter, collector_paused
from prodsys.rules import argument_checks
from prodsys.rules.asking import Asker, Paused
from prodsys.rules.cycle import conflict_set
from prodsys.rules.cycle.compiled_rule import CompiledRule
from prodsys.rules.cycle.conflict_resolution import Strategy
from prodsys.rules.cycle.interpreter import Interpreter
from prodsys.rules.cycle.interrupts import complete
from prodsys.rules.cycle.rule_set import RuleSet
from prodsys.rules.fact_views import FactViews, key_value
from prodsys.rules.facts import Fact
from prodsys.rules.listeners import Listener
from prodsys.rules.results import Activation, Firing, RunResult
from prodsys.rules.retrying import Retrier
from prodsys.text import counted, suggest

if TYPE_CHECKING:
    from prodsys.language.nodes import Effects
    from prodsys.matching.machine.tallies import Profiler
    from prodsys.rules.cases.migration import Migrate
    from prodsys.rules.explain.profiles import Profile
    from prodsys.rules.explain.results import Why, WhyNot
    from prodsys.rules.interview import Interview
    from prodsys.rules.proofs import ProofResult
    from prodsys.rules.proving import Prover
    from prodsys.rules.queries import Goal, Queries

# The methods whose work a profile counts.
_PROFILED = ("add", "add_all", "modify", "remove", "change", "apply", "answer", "forget", "run", "step", "reset")


class Internals:
    """The parts of an engine, for prodsys's own tools to read. They are no part of the documented interface."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine  # `load` gives it new parts

    @property
    def interpreter(self) -> Interpreter:
        return self._engine._core

    def prover(self) -> Prover:
        return self._engine._proofs()

    def interview(self) -> Interview | None:
        """None if the engine has never had to do with a question."""
        return self.prover().interview if self._engine._actions.has_asked else None

    def goal(self, conditions: str) -> Goal:
        return self._engine._texts().goal(conditions, {})

    def change(self, read: Callable[[Program], Effects], owner: str) -> None:
        """As the engine's own. The effects are read again if it has to move to another program."""
        self._engine._change(lambda texts: texts.changes_by(read(self._engine.program), owner, {}))

    def prove(self, read: Callable[[Program], Goal]) -> ProofResult:
        return self._engine._prove(lambda: read(self._engine.program), False)

    def deny(self, relation: str, values: Mapping[int, Value]) -> None:
        self._engine._widening(lambda: self.prover().interview.deny(relation, values))

    @contextmanager
    def profiling(self) -> Iterator[None]:
        """For an engine that keeps no profile: it keeps one meanwhile. Its plans are made anew, before and after."""
        engine = self._engine
        engine._begin_profile()
        try:
            engine._replan()
            yield
        finally:
            engine._end_profile()
            engine._replan()

    @property
    def database(self) -> Database:
        return self._engine._database

    @property
    def views(self) -> FactViews:
        return self._engine._relations


class Engine(Retrier):
    """A database with a program's rules at work on it. Use each engine in one thread at a time.

    `functions` supplies the functions that have no body. `ask` answers questions: a function of the
    `Question`, a mapping from prompts, or `PAUSE`. `on_print` gets each line as it is printed.
    With `profile`, it runs slower, and keeps what the method of that name reports.
    """

    def __init__(
        self,
        program: Program,
        *,
        functions: Mapping[str, Callable[..., Any]] | None = None,
        strategy: str | None = None,
        ask: Asker | None = None,
        seed: int = 0,
        on_print: Callable[[str], object] | None = None,
        budget: Budget | None = None,
        profile: bool = False,
    ) -> None:
        argument_checks.check_engine(program, functions or {}, ask, on_print, seed)
        budget = Budget() if budget is None else argument_checks.checked_budget(budget)
        kernels.require_fresh()
        self._chosen_strategy = strategy
        start = self._begin_profile().timed(self._start) if profile else self._start
        try:
            start(program, Database(Meter(budget), functions), seed, ask, on_print)
        except (Error, KeyboardInterrupt) as error:
            if profile:  # there is no engine to ask, and a `derive` that never ends is what most needs a profile
                vars(error)["profile"] = self._profile_for(program)
            raise

    def _start(
        self,
        program: Program,
        database: Database,
        seed: int,
        ask: Asker | None,
        on_print: Callable[[str], object] | None,
    ) -> None:
        while True:
            self._assemble(program, database, Strategy(self._chosen_strategy or program.strategy, seed), ask, on_print)
            try:
                self._core.reset(program.facts, self._restart)
                return
            except Error as error:
                from prodsys.rules.widening import widened_for

                if (wider := widened_for(program, error)) is None:
                    raise
            program, database = wider, Database(database.meter, database.functions)

    def add(self, relation: str, /, *values: Value, **fields: Value) -> Fact:
        """Assert a fact, with its fields by position or by name."""
        try:
            table, maker, fact, is_derived = self._relations[relation]
        except TypeError:
            raise self._relations.unknown(relation) from None
        if is_derived:
            self._relations.changeable(relation)
        try:
            row = maker.row(values, fields)
            self._core.add(table, row)
            return fact(row)
        except Error as error:
            if unheld_decimal(error) is None:
                raise
        return self._widening(self._add, relation, values, fields)

    def _add(self, relation: str, values: Row, fields: dict[str, Value]) -> Fact:
        """As `add`, which spares the commonest call this step."""
        table, maker, fact, _ = self._relations[relation]
        self._core.add(table, row := maker.row(values, fields))
        return fact(row)

    def add_all(self, relation: str, rows: Any) -> int:
        """Assert all of the tuples, dicts or dataclasses, or a data frame's rows, or none. Returns how many are new."""
        from prodsys.rules.fact_input import rows_from

        handle = self._relations.changeable(relation)
        made: list[Row] = []
        refusals: list[InputError | None] = []
        try:
            return self._core.add_all(handle.table, rows_from(rows, handle.maker, self._relations, refusals), made)
        except Error as error:
            if None not in refusals or unheld_decimal(error) is None:
                raise
        return self._widening(self._add_rows, relation, made)

    def _add_rows(self, relation: str, rows: list[Row]) -> int:
        table, maker, *_ = self._relations[relation]
        return self._core.add_all(table, (maker.row(row, None) for row in rows))

    def modify(self, fact: Fact, /, **fields: Value) -> Fact:
        """Change some fields of a fact, and return it as it now is."""
        return self._widening(self._modify, fact, fields)

    def _modify(self, fact: Fact, fields: Mapping[str, Value]) -> Fact:
        handle, row = self._relations.holding(fact)
        given = {handle.maker.column(name): value for name, value in fields.items()}
        values = {column: handle.maker.value(column, value) for column, value in given.items()}
        new = tuple(values.get(column, value) for column, value in enumerate(row))
        changes = Changes(self.program, self._database, "this modify")
        changes.modify_row(handle.table, row, new)
        self._core.commit(changes)
        return handle.fact(new)

    def remove(self, fact: Fact) -> None:
        self._widening(self._remove, fact)

    def _remove(self, fact: Fact) -> None:
        handle, row = self._relations.holding(fact)
        changes = Changes(self.program, self._database, "")
        changes.retract_row(handle.table, row)
        self._core.commit(changes)

    def change(self, effects: str, /, **given: Value) -> None:
        """Apply effects, written as an operator's, all or none. `given` binds variables."""
        self._change(lambda texts: texts.changes(effects, given))

    def _change(self, read: Callable[[Queries], Changes]) -> None:
        self._widening(lambda: self._core.commit(self._reading(lambda: read(self._texts()))))

    def apply(self, step: tuple[str, Iterable[Value]]) -> None:
        """Take one step of a plan: apply its operator's effects. Raises if it does not apply."""
        self._widening(self._apply, argument_checks.checked_step(step))

    def _apply(self, step: tuple[str, Row]) -> None:
        from prodsys.matching.operators import Operators

        if any(action.name == step[0] for action in self.program.durative_actions):
            hint = "`validate` replays a timed plan, and its report shows each state"
            raise InputError(f"{step[0]} is a durative action, which cannot be applied in one step", hint=hint)
        self._operators = operators = self._operators or Operators(self._matcher, in_order=True)
        self._core.commit(self._reading(lambda: operators.changes(*step)))

    def facts(self, relation: str, /, **fields: Value) -> list[Fact]:
        """A relation's facts, oldest first; or those with the given values."""
        try:
            table, maker, fact, _ = self._relations[relation]
        except TypeError:
            raise self._relations.unknown(relation) from None
        if not fields:
            return list(map(fact, table.rows()))
        wanted = dict(sorted((maker.column(name), value) for name, value in fields.items()))
        key = tuple(key_value(maker, column, value) for column, value in wanted.items())
        return list(map(fact, table.having(tuple(wanted), key)))

    def base_facts(self) -> list[tuple[str, Row]]:
        """The relation and the row of every fact that is not derived, oldest first."""
        return [(name, python_row(row)) for name, row in self._relations.base_facts()]

    def __len__(self) -> int:
        return sum(len(table) for table in self._database.numbered if not is_hidden(table.name))

    def __bool__(self) -> bool:
        return True

    def __contains__(self, fact: object) -> bool:
        if isinstance(fact, str):  # False would pass for an answer
            raise argument_checks.unexpected("a fact", fact, "to test a text, use query()")
        return isinstance(fact, Fact) and self._relations.row_of(fact) is not None

    def __repr__(self) -> str:
        rules, facts = counted(len(self.program.rules), "rule"), counted(len(self), "fact")
        return f"<Engine of {', '.join(self.program.files)}: {rules}, {facts}>"

    def query(self, conditions: str, /, **given: Value) -> list[dict[str, Value]]:
        """The distinct bindings under which conditions hold. `given` fixes variables: pass data so, not as text."""
        if self.program.askables:
            found = self._reading(lambda: self._proofs().holding(self._texts().goal(conditions, given)))
            if found is not None:
                return found
        return self._reading(lambda: self._texts().bindings(conditions, given))

    def prove(self, conditions: str | None = None, /, all: bool = False, **given: Value) -> ProofResult:
        """Work back from conditions, or from the program's goal, and ask what the first proof needs, or `all` do."""
        if conditions is None and given:
            raise InputError(f"there are no conditions to give ?{next(iter(given))} to")
        from prodsys.rules.proving import own_goal

        return self._prove(
            lambda: own_goal(self.program) if conditions is None else self._texts().goal(conditions, given), all
        )

    def _prove(self, read_goal: Callable[[], Goal], wants_all: bool) -> ProofResult:
        put: dict[Any, Any] = {}  # a proof that starts again has still asked what it asked

        def proof() -> ProofResult:
            goal = read_goal()
            self._proofs_under_way += 1
            try:
                return self._proofs().prove(goal, wants_all, put)
            finally:
                self._proofs_under_way -= 1

        return self._widening(proof)

    def answer(self, question: str, value: object) -> None:
        """Answer a `Question`, or the one with that prompt, in place of any earlier answer."""
        question = argument_checks.checked_text(question, "a question or its prompt")
        self._widening(lambda: self._proofs().interview.answer(question, value))

    def forget(self, question: str) -> None:
        """Withdraw the answer to a `Question`, or to the one with that prompt."""
        question = argument_checks.checked_text(question, "a question or its prompt")
        self._widening(lambda: self._proofs().interview.forget(question))

    def run(
        self, limit: int | None = None, *, budget: Budget | None = None, stop_before: Iterable[str] = ()
    ) -> RunResult:
        """Fire rules until none is ready, the goal holds, one halts, a limit is reached, or one is next that is
        named in `stop_before`."""
        most = -1 if limit is None else argument_checks.checked_limit(limit)
        breakpoints = argument_checks.checked_rules(stop_before, self.program) if stop_before else None
        meter = self._database.meter
        usual = meter.budget
        if budget is not None:
            meter.budget = argument_checks.checked_budget(budget)
        try:
            self._cycle(most, True, breakpoints)
        except LimitReached:
            pass
        except KeyboardInterrupt as error:
            error.add_note(self.stopped().reason)
            raise
        finally:
            meter.budget = usual
        return self.stopped()

    def stopped(self) -> RunResult:
        """The result of the last run or step, even if Ctrl-C or an error cut it short."""
        return self._result or RunResult("gave_up", 0, [], "nothing has run")

    def step(self) -> Firing | None:
        """One cycle: its firing, or None if the goal holds or no rule is ready."""
        self._core.require_idle()
        self._listeners.last_firing = None
        stop = self._listeners.add(lambda _: None, False)  # a Firing is made only for a listener
        try:
            self._cycle(1, False, None)
        finally:
            stop()
        return self._listeners.last_firing

    def agenda(self) -> list[Activation]:
        """The ready matches of the groups on the focus stack, in firing order."""
        ready = self._reading(lambda: sorted(conflict_set.activations(self._core, self._core.focus)))
        return [self._relations.activation(each.match) for each in ready]

    def focus(self, *groups: str) -> None:
        """Give groups the focus, to run in the order given."""
        for group in groups:
            if argument_checks.checked_text(group, "a group's name") not in self._core.rule_set.groups:
                raise InputError(f"no rule is in the group {group}", hint=suggest(group, self._core.rule_set.groups))
        self._core.focus += reversed(groups)

    def listen(self, listener: Listener, *, trace: bool = False) -> Callable[[], None]:
        """Call `listener` after each firing and each change from outside, until the returned function is called.

        With `trace`, a firing also says what it beat, which takes finding every ready match in every cycle.
        """
        if not callable(listener):
            raise argument_checks.unexpected("a function as the listener", listener)
        return self._listeners.add(listener, trace)

    def why(self, fact: Fact | str, *, all: bool = False) -> Why:
        """How a fact came to hold, down to the given facts. It may be written as text: `fever("Omar")`.

        With `all`, each fact has every rule and derivation that supports it, and not just the first.
        """
        from prodsys.rules.explain.reasons import explain

        why = self._reading(lambda: explain(self._core, self._relations, fact, all))
        if self._actions.has_asked:
            self._proofs().interview.name_answers(why.walk())
        return why

    def why_not(self, subject: Fact | str) -> WhyNot:
        """Why a rule is not ready, or a fact does not hold: the first condition that fails, and the nearest misses."""
        from prodsys.rules.explain.why_not import explain

        prover = self._proofs() if self.program.askables else None
        return self._reading(lambda: explain(self._core, self._relations, subject, prover))

    def profile(self) -> Profile:
        """What each rule and `derive` has cost since the engine was made, dearest first."""
        return self._profile_for(self.program)

    def _profile_for(self, program: Program) -> Profile:
        if self._profiler is None:
            raise InputError("this engine keeps no profile", hint="make it with Engine(program, profile=True)")
        from prodsys.rules.explain.profiles import profile_of

        return profile_of(self._profiler, program)

    def _begin_profile(self) -> Profiler:
        """Its methods are wrapped one by one, so that those of other engines need no test."""
        from prodsys.matching.machine.tallies import Profiler

        self._profiler = profiler = Profiler()
        vars(self).update({name: profiler.timed(getattr(self, name)) for name in _PROFILED})
        return profiler

    def _end_profile(self) -> None:
        self._profiler = None
        for name in _PROFILED:
            delattr(self, name)

    def add_rule(self, text: str, name: str = "<rule>") -> None:
        """Add `rule` and `derive` statements, and `relation` statements for them. They match the present facts."""
        from prodsys.loading.fragments import source_of, with_rules

        rule_set = self._core.rule_set
        source = source_of(name, argument_checks.checked_text(text, "rules as text"))
        program = with_rules(self.program, source, self._database.meter.budget)
        is_widened = any(program.relations[name] != each for name, each in self.program.relations.items())
        if program.askables or is_widened or program.strata is not self.program.strata:
            self._rebuild(program)
            return
        first = rule_set.rules[-1].number + 1 if rule_set.rules else 0
        added = [CompiledRule(program, rule, first + n) for n, rule in enumerate(program.rules[len(rule_set.rules) :])]
        complete(lambda: self._adopt(program, [*rule_set.rules, *added]))

    def remove_rule(self, name: str) -> None:
        rule_set, (name,) = self._core.rule_set, argument_checks.checked_rules([name], self.program)
        if self.program.askables:
            rules = tuple(rule for rule in self.program.rules if rule.name != name)
            self._rebuild(self.program.replace(rules=rules, compiled=Compiled()))
            return
        kept = [compiled for compiled in rule_set.rules if compiled.rule.name != name]
        program = rule_set.program.replace(rules=tuple(each.rule for each in kept), compiled=Compiled())
        complete(lambda: self._adopt(program, kept))
        self._core.network.drop_state(next(compiled for compiled in rule_set.rules if compiled.rule.name == name))

    def reset(self) -> None:
        """Back to the initial facts, with nothing fired or asked. Rules and listeners stay."""
        self._widening(self._reset)

    def _reset(self) -> None:
        self._core.reset(self.program.facts, self._restart)

    def copy(self) -> Engine:
        """An independent engine in the same state, that will go on as this one would. Listeners are not copied."""
        other = Engine.__new__(Engine)
        actions, budget = self._actions, copy(self._database.meter.budget)
        database = Database(Meter(budget), self._database.functions)
        database.copy_from(self._database)
        other._assemble(self.program, database, self._core.strategy, actions.ask, actions.on_print)
        budget.activity, other._chosen_strategy = other._activity, self._chosen_strategy
        other._actions.copy_state_from(actions)
        other._core.copy_state_from(self._core)
        other._run_began = self._core.firings
        return other

    __copy__ = copy

    def __deepcopy__(self, _: object) -> Engine:
        return self.copy()

    def __getstate__(self) -> tuple[Any, ...]:
        """Listeners and the budget stay behind."""
        actions = self._actions
        return self.program, self.functions, self._chosen_strategy, actions.ask, actions.on_print, self._document()

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        program, functions, self._chosen_strategy, ask, on_print, document = state
        kernels.require_fresh()
        self._resume(program, Database(Meter(Budget()), functions), ask, on_print, document, None, None)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the engine's state to a .json or .yaml file, which is replaced whole or not at all."""
        from prodsys.rules.persistence import write_case

        with collector_paused():
            write_case(argument_checks.checked_path(path), self._document())

    def load(
        self,
        path: str | os.PathLike[str],
        *,
        migrate: Migrate | None = None,
        reference: Literal["program", "saved"] | None = None,
    ) -> None:
        """Go on from where the engine that `save` wrote would have. On an error nothing changes.

        `migrate(relation, fields)` gives a saved fact's relation and fields in this program, or None to drop it.
        `reference` says whose facts to use, where the case had only its program's own and this program has others.
        """
        self._widening(self._load, path, migrate, reference)

    def _load(self, path: str | os.PathLike[str], migrate: Migrate | None, reference: str | None) -> None:
        from prodsys.rules import persistence
        from prodsys.rules.cases.model import Unfit

        argument_checks.check_load(migrate, reference)
        self._core.require_idle()
        with collector_paused():
            saved = persistence.read_saved(argument_checks.checked_path(path))
            if saved.version == 1:
                self._core.reset(persistence.facts_of_format_1(saved, self._relations, migrate), self._restart)
                return
            try:
                self._take_up(self.program, saved.document, migrate, reference)
            except Unfit as fault:
                raise saved.error(fault) from None

    def _replan(self) -> None:
        """It is seen through, though the budget is spent."""
        meter = self._database.meter
        usual, meter.budget = meter.budget, Budget()
        try:
            self._rebuild(self.program)
        finally:
            meter.budget = usual

    def _restart(self) -> None:
        self._actions.reset()
        self._run_began, self._result = 0, None

    def _cycle(self, most: int, looks_ahead: bool, breakpoints: frozenset[str] | None) -> None:
        """However it ends, `_result` says how."""
        core = self._core
        core.require_idle()
        output = self._actions.output = []
        began = self._run_began = core.firings
        self._database.meter.budget.activity = self._activity
        work = self._database.work
        try:
            while True:
                try:
                    status = core.run(most if most < 0 else most - (core.firings - began), looks_ahead, breakpoints)
                    if not (status == "quiescent" and self._actions.has_asked and self._actions.consultation.unused):
                        break
                    self._proofs().interview.record_unused()
                except Error as error:
                    if not self._widen(error, core.undone_commands):
                        raise
                core, work = self._core, self._database.work
                self._actions.output, self._run_began = output, began
        except Paused as pause:
            self._result = RunResult("asking", core.firings - began, output, question=pause.args[0])
            return
        except BaseException as error:
            reason = "interrupted" if isinstance(error, KeyboardInterrupt) else getattr(error, "message", repr(error))
            self._result = conflict_set.result_so_far(core, began, work, output, reason)
            raise
        if status == "gave_up":
            reason = f"the limit of {counted(most, 'firing')} was reached"
            self._result = conflict_set.result_so_far(core, began, work, output, reason)
        else:
            pending = self._relations.activation(core.pending) if status == "paused" and core.pending else None
            self._result = RunResult(status, core.firings - began, output, "", (), pending)

    def _activity(self) -> str:
        return f"running ({counted(self._core.firings - self._run_began, 'firing')})"

    def _adopt(self, program: Program, rules: list[CompiledRule]) -> None:
        assert program.compiled is not None
        rule_set = program.compiled["rule_set"] = RuleSet(program, rules, self._core.rule_set.strata)
        self._core.set_rules(rule_set)
        self._relations.program = program
