"""Right-hand-side actions: the effects that reach outside the database, as print, halt, focus, calls and `ask` do."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property, partial
from typing import TYPE_CHECKING

from prodsys.database.changes import Changes
from prodsys.errors import LimitReached, RunError
from prodsys.language import nodes
from prodsys.language.values import Row, Value, text_of, written
from prodsys.matching.runtime_errors import run_error, supplied
from prodsys.rules.asking import PAUSE, Unanswered
from prodsys.rules.asking import Asker as Asker
from prodsys.rules.cycle.matches import Match
from prodsys.text import suggest

if TYPE_CHECKING:
    from prodsys.matching.answers import Subject
    from prodsys.rules.consultation import Consultation
    from prodsys.rules.cycle.interpreter import Interpreter
    from prodsys.rules.results import Activation


class Actions:
    """Output, calls and questions go in written order, before the firing's changes; `halt` and `focus` after."""

    interpreter: Interpreter

    def __init__(
        self, ask: Asker | None, on_print: Callable[[str], object] | None, describe: Callable[[Match], Activation]
    ) -> None:
        self.ask = ask
        self.on_print = on_print
        self.output: list[str] = []
        self.has_asked = False
        self._describe = describe

    @cached_property
    def consultation(self) -> Consultation:
        from prodsys.rules.consultation import Consultation

        self.has_asked = True
        return Consultation(self.interpreter.database)

    def reset(self) -> None:
        if self.has_asked:
            self.consultation.clear()
        self.output = []
        self.interpreter.halted = False

    def copy_state_from(self, other: Actions) -> None:
        if other.has_asked:
            self.consultation.copy_state_from(other.consultation)
        self.interpreter.halted = other.interpreter.halted

    def perform(self, cause: Match, changes: Changes) -> Callable[[], None] | None:
        groups: list[str] = []
        questions: list[Subject] = []
        halts = False
        if self.ask is PAUSE:  # before anything is printed or called, as the firing will start again
            for effect, values, blank in changes.commands:
                if blank is not None:
                    self._consult(cause, effect, values, changes)
        for effect, values, blank in changes.commands:
            if blank is not None:
                if subject := self._consult(cause, effect, values, changes):
                    questions.append(subject)
                    self.consultation.fill(blank, subject, changes)
            elif effect.verb == "print":
                self.output.append(" ".join(map(text_of, values)))
                if self.on_print:
                    self.on_print(self.output[-1])
            elif effect.verb == "call":
                self._call(cause, effect, values)
            elif effect.verb == "focus":
                groups.append(self._group(cause, effect, values[0]))
            else:
                halts = True
        if not (groups or questions or halts):
            return None
        focus = self.interpreter.focus[:]
        for group in reversed(groups):
            if group != focus[-1]:
                focus.append(group)
        return lambda: self._finish(focus, questions, halts)

    def _finish(self, focus: list[str], questions: list[Subject], halts: bool) -> None:
        self.interpreter.focus = focus
        self.interpreter.halted = halts
        for subject in questions:
            self.consultation.drop(subject)

    def _group(self, cause: Match, effect: nodes.Command, name: Value) -> str:
        groups = self.interpreter.rule_set.groups
        if name not in groups and not isinstance(effect.arguments[0], nodes.Literal):
            message = f"no rule is in the group {written(name)}, in {cause.rule.origin.owner}"
            raise RunError(message, effect.position, suggest(text_of(name), sorted(groups)))
        return str(name)

    def _call(self, cause: Match, effect: nodes.Command, values: Row) -> None:
        call = effect.arguments[0]
        assert isinstance(call, nodes.Call)
        self._guarded(cause, effect, lambda: supplied(self.interpreter.database, call.function)(*values))

    def _guarded(self, cause: Match, effect: nodes.Effect, action: Callable[[], object]) -> object:
        try:
            return action()
        except (LimitReached, MemoryError, Unanswered):
            raise
        except Exception as error:
            bindings = cause.rule.bindings(cause, self.interpreter.database.symbols)
            failure = run_error(error, cause.rule.origin.owner, effect.position, bindings)
            raise failure from failure.__cause__

    def _consult(self, cause: Match, effect: nodes.Ask, values: Row, changes: Changes) -> Subject | None:
        """The question's subject, once it has an answer to use; None if it is settled already."""
        from prodsys.matching.answers import Subject
        from prodsys.rules.questions import Question

        consultation, database = self.consultation, self.interpreter.database
        subject = Subject(effect.relation, values[1:], effect.arguments.index(None) if None in effect.arguments else -1)
        facts = {(subject.relation, row) for row in subject.rivals(database, self.interpreter.rule_set.program)}
        if subject.reply(database) or (facts and not facts.issubset(changes.retractions())):
            return None
        if subject not in consultation.unused:
            question = Question.of(text_of(values[0]), subject, effect.position, self.interpreter.rule_set.program)
            question.match = self._describe(cause)
            call, profiler = partial(self._guarded, cause, effect), self.interpreter.matcher.profiler
            consultation.obtain(
                question, self.ask, cause.rule.origin.owner, call if profiler is None else profiler.untimed(call)
            )
        return subject
