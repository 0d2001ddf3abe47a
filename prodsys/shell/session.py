"""What lasts from one command to the next: the engine, the breakpoints, the typed rules and the last plan."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, TypeVar

from prodsys.commands.answers import asker
from prodsys.commands.programs import ProgramInputs
from prodsys.commands.progress_line import ProgressLine
from prodsys.commands.watchdog import Checkpoints, watched
from prodsys.errors import Diagnostic
from prodsys.language.program import Compiled, Program
from prodsys.limits import Budget
from prodsys.rules.engine import Engine

if TYPE_CHECKING:
    from prodsys.rules.results import Activation
    from prodsys.steps import Step

Result = TypeVar("Result")


class Session:
    """`say` gets each result as text, and `complain` each error and warning."""

    def __init__(
        self,
        inputs: ProgramInputs,
        options: Namespace,
        line: ProgressLine,
        say: Callable[[str], None],
        complain: Callable[[Diagnostic], None],
    ) -> None:
        self.inputs = inputs
        self.options = options
        self.say = say
        self.complain = complain
        self.is_over = False
        self.breakpoints: set[str] = set()
        self.paused_at: Activation | None = None
        self.is_tracing = False
        self.shows_prints = True  # a firing that is shown has its printed lines with it
        self.typed: dict[tuple[str, str], str] = {}  # statements, by their keyword, and their name or else their text
        self.plan: list[Step] = []  # the steps that are still to be applied
        self._line = line
        self._budget = Budget()
        self._checkpoints = Checkpoints(self._budget)
        self.engine = Engine(Program(compiled=Compiled()), budget=self._checkpoints)

    @contextmanager
    def command(self) -> Iterator[None]:
        """Each command has the limits to itself. They and Ctrl-C stop it only where the engine stays whole."""
        with watched(self.options.time_limit, self.options.memory_limit, self._line) as self._budget:
            self._checkpoints.follow(self._budget)
            with self._checkpoints.holding():
                yield

    def interruptible(self, work: Callable[[Budget], Result]) -> Result:
        """Do work that changes nothing here, and so may be stopped anywhere."""
        return self._checkpoints.released(work)(self._budget)

    def say_each(self, lines: Iterable[object], otherwise: str) -> None:
        is_empty = True
        for line in lines:
            self._checkpoints.check()
            self.say(str(line))
            is_empty = False
        if is_empty:
            self.say(otherwise)

    def read(self, inputs: ProgramInputs) -> Program:
        if not inputs.files:
            return Program(compiled=Compiled())
        program = self.interruptible(inputs.read)
        for warning in program.warnings:
            self.complain(warning)
        return program

    def new_engine(self, program: Program) -> Engine:
        ask = asker(self.options.answers, self._line)
        return Engine(
            program,
            strategy=self.options.strategy,
            ask=self._checkpoints.released(ask) if callable(ask) else ask,
            seed=self.options.seed,
            on_print=lambda text: self.say(text) if self.shows_prints else None,
            budget=self._checkpoints,
        )

    def replace_engine(self, engine: Engine) -> None:
        """An engine is made ready beside the old one, which is untouched if that fails."""
        self.engine = engine
        self.breakpoints &= set(self.rule_names)
        self.paused_at, self.plan = None, []

    @property
    def rule_names(self) -> list[str]:
        return [rule.name for rule in self.engine.program.rules]
