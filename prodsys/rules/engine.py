"""The interpreter as an embedding program sees it."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any

from prodsys import kernels
from prodsys.database.changes import Change, Changes
from prodsys.database.fields import plain_value
from prodsys.database.tables import Database
from prodsys.errors import InputError, LimitReached, Source, counted, suggest
from prodsys.language.analysis import binds
from prodsys.language.program import Compiled, Program
from prodsys.language.values import Row, Value
from prodsys.limits import Budget, Meter
from prodsys.matching.queries import Matcher, Origin, Query, named
from prodsys.rules import inspection
from prodsys.rules.actions import Actions, Asker
from prodsys.rules.compiled import CompiledRule
from prodsys.rules.cycle import Interpreter
from prodsys.rules.facts import Fact
from prodsys.rules.memory import Cause
from prodsys.rules.relations import Handle, Relations
from prodsys.rules.results import Activation, Firing, Rival, RunResult, Update
from prodsys.rules.rulebook import Rulebook
from prodsys.rules.strategies import Strategy

if TYPE_CHECKING:
    from prodsys.explaining.results import Why, WhyNot
    from prodsys.language.nodes import Conditions
    from prodsys.matching.operators import Operators

Listener = Callable[[Firing | Update], object]
_QUERIES_KEPT = 256


class Engine:
    """A database with a program's rules at work on it. Use each engine in one thread at a time.

    `functions` supplies the functions that have no body. `ask` answers questions: a function of the
    `Question`, or a mapping from prompts. `on_print` gets each line as it is printed.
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
    ) -> None:
        self._assemble(program, functions or {}, Strategy(strategy or program.strategy, seed), ask, on_print, budget)
        self.reset()

    def _assemble(
        self,
        program: Program,
        functions: Mapping[str, Callable[..., Any]],
        strategy: Strategy,
        ask: Asker | None,
        on_print: Callable[[str], object] | None,
        budget: Budget | None,
    ) -> None:
        kernels.require_fresh()
        _check_functions(program, functions)
        book = Rulebook.of(program)
        book.prepare(strategy.newest_first)
        self.functions = dict(functions)
        self._database = Database(Meter(budget or Budget()), functions)
        self._relations = relations = Relations(program, self._database)
        self._actions = Actions(ask, on_print, lambda cause: relations.activation(cause.rule, cause.match))
        self._core = self._actions.interpreter = Interpreter(book, self._database, strategy, self._actions.perform)
        self._listeners: list[tuple[Listener, bool]] = []
        self._rivals: tuple[tuple[Rival, ...], int | None] = (), None
        self._printed = 0
        self._run_began = 0
        self._queries: dict[tuple[str, ...], tuple[Conditions, tuple[str, ...], Query]] = {}
        self._operators: Operators | None = None

    @property
    def program(self) -> Program:
        """With the rules that it has now."""
        return self._core.book.program

    def add(self, relation: str, /, *values: Value, **fields: Value) -> Fact:
        """Assert a fact, with its fields by position or by name."""
        table, maker, fact, is_derived = self._relations[relation]
        if is_derived:
            self._relations.changeable(relation)
        row = maker.row(values, fields)
        self._core.add(table, (row,))
        return fact(row)

    def add_all(self, relation: str, rows: Any) -> int:
        """Assert all of the tuples, dicts or dataclasses, or a data frame's rows, or none. Returns how many are new."""
        from prodsys.rules.records import rows_from

        handle = self._relations.changeable(relation)
        return self._core.add(handle.table, rows_from(rows, handle.maker))

    def modify(self, fact: Fact, /, **fields: Value) -> Fact:
        """Change some fields of a fact, and return it as it now is."""
        handle, row = self._present(fact)
        values = {
            column: handle.maker.value(column, fields[name])
            for name in fields
            for column in [handle.maker.column(name)]
        }
        changes = Changes(self.program, "")
        changes.modify(None, handle.table, row, tuple(values), tuple(values.values()))
        self._commit(changes)
        return handle.fact(values.get(column, value) for column, value in enumerate(row))

    def remove(self, fact: Fact) -> None:
        handle, row = self._present(fact)
        changes = Changes(self.program, "")
        changes.retract(handle.table, (row,))
        self._commit(changes)

    def apply(self, step: tuple[str, Iterable[Value]]) -> None:
        """Take one step of a plan: apply its operator's effects. Raises if it does not apply."""
        from prodsys.matching.operators import Operators

        self._operators = self._operators or Operators(Matcher(self.program, self._database), in_order=True)
        name, arguments = step[0], tuple(step[1])
        if self._operators.outcome(name, arguments) is None:
            why, position = self._operators.why_inapplicable(name, arguments)
            raise InputError(f"the step {name} does not apply: {why}", position)
        self._commit(self._operators.changes(name, arguments))

    def facts(self, relation: str, /, **fields: Value) -> list[Fact]:
        """A relation's facts, oldest first; or those with the given values."""
        table, maker, fact, _ = self._relations[relation]
        if not fields:
            return list(map(fact, table.rows))
        wanted = dict(sorted((maker.column(name), value) for name, value in fields.items()))
        key = tuple(maker.value(column, value) for column, value in wanted.items())
        return list(map(fact, table.index(tuple(wanted)).get(key if len(key) > 1 else key[0], ())))

    def base_facts(self) -> list[tuple[str, Row]]:
        """The relation and the row of every fact that is not derived, oldest first."""
        return self._relations.base_facts()

    def __len__(self) -> int:
        return sum(len(table.rows) for table in self._database.tables.values())

    def __bool__(self) -> bool:
        return True

    def __contains__(self, fact: Fact) -> bool:
        return isinstance(fact, Fact) and fact in self._relations[fact._relation].table.rows

    def query(self, conditions: str, /, **given: Value) -> list[dict[str, Value]]:
        """The distinct bindings under which conditions hold. `given` fixes variables: pass data so, not as text."""
        key = conditions, *given
        if key not in self._queries:
            if len(self._queries) >= _QUERIES_KEPT:
                self._queries.clear()
            self._queries[key] = self._compile_query(conditions, tuple(f"?{name}" for name in given))
        parts, names, query = self._queries[key]
        rows = dict.fromkeys(query((tuple(map(_given_value, given.values())),)))
        return [self._relations.public(dict(zip(names, row, strict=True)), parts) for row in rows]

    def run(self, limit: int | None = None, *, budget: Budget | None = None) -> RunResult:
        """Fire rules until none is ready, the goal holds, one halts, or a limit is reached."""
        if limit is not None and limit < 0:
            raise InputError(f"a limit of {limit} firings is negative")
        core, meter = self._core, self._database.meter
        core.require_idle()
        self._actions.output, self._printed, self._run_began = [], 0, core.firings
        usual, meter.budget = meter.budget, budget or meter.budget
        meter.budget.activity = self._activity
        try:
            status = core.run(-1 if limit is None else min(limit, 1 << 62))
        except LimitReached as error:
            return self.stopped(error.message)
        finally:
            meter.budget = usual
        if status == "gave_up":
            return self.stopped(f"the limit of {counted(limit or 0, 'firing')} was reached")
        return RunResult(status, core.firings - self._run_began, self._actions.output)

    def stopped(self, reason: str = "interrupted") -> RunResult:
        """The result so far of a run that was cut short, as by Ctrl-C, with the rules of its loop."""
        loop = inspection.loop_of(self._core, self._run_began)
        if loop:
            reason += f"; the last {'rule to fire was' if len(loop) == 1 else 'rules to fire were'} {', '.join(loop)}"
        return RunResult("gave_up", self._core.firings - self._run_began, self._actions.output, reason, loop)

    def step(self) -> Firing | None:
        """One cycle: its firing, or None if the goal holds or no rule is ready."""
        events: list[Firing | Update] = []
        stop = self.listen(events.append)
        try:
            self._core.require_idle()
            self._actions.output, self._printed = [], 0
            self._core.run(1, False)
        finally:
            stop()
        return next((event for event in events if isinstance(event, Firing)), None)

    def agenda(self) -> list[Activation]:
        """The ready matches of the groups on the focus stack, in firing order."""
        ready = sorted(inspection.ready_matches(self._core, self._core.focus))
        return [self._relations.activation(each.compiled, each.match) for each in ready]

    def focus(self, *groups: str) -> None:
        """Give groups the focus, to run in the order given."""
        for group in groups:
            if group not in self._core.book.groups:
                raise InputError(f"no rule is in the group {group}", hint=suggest(group, self._core.book.groups))
        self._core.focus += reversed(groups)

    def listen(self, listener: Listener, *, trace: bool = False) -> Callable[[], None]:
        """Call `listener` after each firing and each change from outside, until the returned function is called.

        With `trace`, a firing also says what it beat, which takes finding every ready match in every cycle.
        """
        entry = listener, trace
        self._set_listeners([*self._listeners, entry])
        return lambda: self._set_listeners([other for other in self._listeners if other is not entry])

    def why(self, fact: Fact | str) -> Why:
        """How a fact came to hold, down to the given facts. It may be written as text: `fever("Omar")`."""
        from prodsys.explaining.derivations import explain

        return explain(self._core, self._relations, fact)

    def why_not(self, subject: Fact | str) -> WhyNot:
        """Why a rule is not ready, or a fact does not hold: the first condition that fails, and the nearest misses."""
        from prodsys.explaining.absences import explain

        return explain(self._core, self._relations, subject)

    def add_rule(self, text: str, name: str = "<rule>") -> None:
        """Add `rule` statements, and `relation` statements for them. They match the facts already there."""
        from prodsys.loading.fragments import with_rules

        book = self._core.book
        program = with_rules(book.program, Source(name, text.strip()), self._database.meter.budget)
        first = book.rules[-1].number + 1 if book.rules else 0
        added = [CompiledRule(program, rule, first + n) for n, rule in enumerate(program.rules[len(book.rules) :])]
        self._adopt(program, [*book.rules, *added])

    def remove_rule(self, name: str) -> None:
        book = self._core.book
        kept = [compiled for compiled in book.rules if compiled.rule.name != name]
        if len(kept) == len(book.rules):
            raise InputError(f"there is no rule {name}", hint=suggest(name, (rule.name for rule in book.program.rules)))
        self._adopt(book.program._replace(rules=tuple(each.rule for each in kept), compiled=Compiled()), kept)
        self._core.drop_state(next(compiled for compiled in book.rules if compiled.rule.name == name))

    def reset(self) -> None:
        """Back to the initial facts, with nothing fired or asked. Rules and listeners stay."""
        self._core.reset()
        self._actions.reset()

    def copy(self) -> Engine:
        """An independent engine in the same state, that will go on as this one would. Listeners are not copied."""
        other = Engine.__new__(Engine)
        actions = self._actions
        other._assemble(self.program, self.functions, self._core.strategy, actions.ask, actions.on_print, None)
        other._actions.asked.update(actions.asked)
        other._core.become(self._core)
        return other

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write all but the derived facts to a .json or .yaml file, which is replaced whole or not at all."""
        from prodsys.rules.storage import save_facts

        save_facts(os.fspath(path), self.base_facts())

    def load(self, path: str | os.PathLike[str]) -> None:
        """Make the facts those that `save` wrote, with nothing fired or asked. On an error nothing changes."""
        from prodsys.rules.storage import read_facts

        facts, position = read_facts(os.fspath(path))
        checked = []
        for number, (name, row) in enumerate(facts, 1):
            try:
                checked.append((name, self._relations.changeable(name).maker.row(row, None)))
            except InputError as error:
                raise InputError(f"fact {number}: {error.message}", position, error.diagnostics[0].hint) from None
        trial = self.copy() if self.program.strata else self  # a `derive` may raise on them
        for engine in dict.fromkeys((trial, self)):
            engine._core.reset(checked)
        self._actions.reset()

    def _activity(self) -> str:
        return f"running ({counted(self._core.firings - self._run_began, 'firing')})"

    def _present(self, fact: Fact) -> tuple[Handle, Row]:
        if not isinstance(fact, Fact):
            raise InputError(f"expected a fact, not a {type(fact).__name__}", hint="take one from add() or facts()")
        handle = self._relations.changeable(fact._relation)
        if fact not in handle.table.rows:
            hint = "a rule or a call may have changed it: look it up again with facts()"
            raise InputError(f"{fact} is not in the database", handle.maker.relation.position, hint)
        return handle, tuple(fact)

    def _commit(self, changes: Changes) -> None:
        changes.settle()
        if changes.gone or changes.added:
            self._core.commit(changes.gone, changes.added)

    def _adopt(self, program: Program, rules: list[CompiledRule]) -> None:
        assert program.compiled is not None
        book = program.compiled["rulebook"] = Rulebook(program, rules, self._core.book.strata)
        self._core.adopt(book)
        self._relations.program = program

    def _compile_query(self, text: str, given: tuple[str, ...]) -> tuple[Conditions, tuple[str, ...], Query]:
        from prodsys.loading.fragments import read_conditions

        source = Source("<query>", text)
        conditions = read_conditions(self.program, source, given)
        names = tuple(dict.fromkeys(given) | binds(conditions))
        origin = Origin("the query", conditions[0].position)
        return (
            conditions,
            names,
            Matcher(self.program, self._database).query(origin, named(given), conditions, named(names), in_order=True),
        )

    def _set_listeners(self, listeners: list[tuple[Listener, bool]]) -> None:
        self._listeners = listeners
        self._printed = len(self._actions.output)
        self._core.observe = self._observe if listeners else None
        self._core.foresee = self._foresee if any(trace for _, trace in listeners) else None

    def _foresee(self, _: Cause) -> None:
        self._rivals = inspection.rivals(self._core, self._relations)

    def _observe(self, cause: Cause | None, gone: list[Change], added: list[Change]) -> None:
        changed = self._relations.facts_of(added), self._relations.facts_of(gone)
        event: Firing | Update = Update(*changed)
        if cause is not None:
            match = self._relations.activation(cause.rule, cause.match)
            output = tuple(self._actions.output[self._printed :])
            event = Firing(
                cause.cycle, match.rule, match.facts, match.bindings, match.position, *changed, output, *self._rivals
            )
            self._printed, self._rivals = len(self._actions.output), ((), None)
        for listener, _ in self._listeners:
            listener(event)


def _given_value(value: object) -> Value:
    try:
        return plain_value(value)
    except ValueError as error:
        raise InputError(str(error), hint=getattr(error, "hint", "")) from None


def _check_functions(program: Program, functions: Mapping[str, object]) -> None:
    wanted = [name for name, function in program.functions.items() if function.body is None]
    for name, function in functions.items():
        if name not in wanted:
            hint = suggest(name, wanted, f"declare it without a body: function {name}(...)")
            raise InputError(f"the program does not ask for a function {name}", hint=hint)
        if not callable(function):
            raise InputError(f"what is supplied as {name} cannot be called", program.functions[name].position)
