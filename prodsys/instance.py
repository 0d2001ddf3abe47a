"""A problem instance, where planning, solving and playing start: a program, and its facts once the rules have run."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Protocol, runtime_checkable

from prodsys.database.rows import plain_row
from prodsys.database.tables import Database
from prodsys.database.types import kind_of
from prodsys.errors import InputError, LimitReached, Position, Source
from prodsys.language.askables import refusals
from prodsys.language.program import Compiled, Program
from prodsys.language.values import Fact, Value
from prodsys.limits import Budget, Meter
from prodsys.tuples import NamedTuple

if TYPE_CHECKING:
    from prodsys.rules.cycle.actions import Asker

Functions = Mapping[str, Callable[..., Value]]


@runtime_checkable
class FactSource(Protocol):
    """What is needed of an `Engine`, which takes too long to import for a program that has no rules."""

    @property
    def program(self) -> Program: ...

    @property
    def functions(self) -> Functions: ...

    def base_facts(self) -> Iterable[Fact]: ...


class Instance(NamedTuple):
    program: Program
    facts: Sequence[Fact]  # none of them derived
    functions: Functions
    budget: Budget
    output: Sequence[str] = ()  # what the rules printed on the way here
    engine: FactSource | None = None  # that made the facts; kept only for a model, whose conflict says how

    def database(self) -> Database:
        database = Database(Meter(self.budget), self.functions)
        database.add_facts(self.facts)
        return database


def program_of(source: Program | FactSource) -> Program:
    if not isinstance(source, Program | FactSource):
        hint = "get a program from prodsys.load(path) or prodsys.parse(text)"
        raise InputError(f"expected a Program or an Engine, not {kind_of(source)}", hint=hint)
    return source if isinstance(source, Program) else source.program


def lacking(program: Program, what: str, hint: str) -> InputError:
    return InputError(f"the program has no {what}", Position(Source(program.files[-1], ""), 0), hint)


def _facts_of(engine: FactSource) -> list[Fact]:
    facts, program = [(name, plain_row(row)) for name, row in engine.base_facts()], engine.program
    if not program.has_decimals:
        return facts
    from prodsys.matching.forms import as_key  # on its way through Python, a decimal has lost its field's form

    return [(name, tuple(as_key(program, name, *cell) for cell in enumerate(row))) for name, row in facts]


def _with_checked_keys(start: Instance) -> Instance:
    """Loading has checked those of the given facts, but has derived nothing."""
    if any(start.program.relations[name].key for name in start.program.derived()):
        from prodsys.matching.datalog.views import DerivedRelations
        from prodsys.matching.key_checker import KeyChecker
        from prodsys.matching.queries import Matcher

        matcher = Matcher(start.program, start.database())
        DerivedRelations(matcher)
        KeyChecker(matcher).check()
    return start


def require_closed(program: Program) -> None:
    """Only an engine can tell what is open from what is false."""
    if program.askables:
        others = program.replace(rules=(), askables=(), strata=(), functions={}).statements()
        hint = "have a rule copy what is known into another relation"
        if found := list(refusals(others, program, "a plan, a constraint model or a game", hint)):
            raise InputError.of(found)


def instance_from(
    source: Program | FactSource,
    functions: Functions | None,
    budget: Budget,
    ask: Asker | None = None,
    on_print: Callable[[str], None] | None = None,
    seed: int = 0,
) -> Instance:
    """An engine's present facts; or a program's, once its rules have run with no regard to the goal."""
    if not isinstance(budget, Budget):
        raise InputError(f"expected a Budget, not {kind_of(budget)}", hint="write budget=prodsys.Budget(time_limit=10)")
    require_closed(program_of(source))
    if not isinstance(source, Program):
        program, functions = program_of(source), {**source.functions, **(functions or {})}
        return Instance(program, _facts_of(source), functions, budget, (), source if program.decisions else None)
    if not source.rules:
        return _with_checked_keys(Instance(source, source.facts, functions or {}, budget))
    from prodsys.rules.engine import Engine

    program = source.replace(goals=(), compiled=Compiled())
    engine = Engine(program, functions=functions, ask=ask, seed=seed, on_print=on_print, budget=budget)
    result = engine.run()
    if result.status == "gave_up":
        raise LimitReached(result.reason)
    if result.question is not None:
        hint = "run an Engine until it has its answers, and give that in place of the program"
        raise InputError(f'"{result.question}" is asked, and only an Engine can pause', result.question.position, hint)
    return Instance(
        source, _facts_of(engine), functions or {}, budget, result.output, engine if source.decisions else None
    )
