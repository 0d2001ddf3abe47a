"""Right-hand-side actions: the effects that reach outside the database, as print, halt, focus, calls and `ask` do."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING

from prodsys.database.changes import Change, Changes
from prodsys.database.types import plain_value
from prodsys.errors import InputError, LimitReached, RunError
from prodsys.language import nodes
from prodsys.language.values import Fact, Row, Value, text_of, written
from prodsys.matching.runtime_errors import run_error, supplied
from prodsys.rules.cycle.matches import Match
from prodsys.text import suggest

if TYPE_CHECKING:
    from prodsys.rules.cycle.interpreter import Interpreter
    from prodsys.rules.questions import Question
    from prodsys.rules.results import Activation

Asker = Callable[["Question"], object] | Mapping[str, object]


class Actions:
    """Output, calls and questions go in written order, before the firing's changes; `halt` and `focus` after."""

    interpreter: Interpreter

    def __init__(
        self, ask: Asker | None, on_print: Callable[[str], object] | None, describe: Callable[[Match], Activation]
    ) -> None:
        self.ask = ask
        self.on_print = on_print
        self.output: list[str] = []
        # Questions are known by their fact, with None for what is asked. An answer waits in `_unused` until
        # its firing is through, so that one which fails and is tried again does not ask again.
        self.asked: set[Fact] = set()
        self._unused: dict[Fact, Value] = {}
        self._describe = describe

    def reset(self) -> None:
        self.asked.clear()
        self._unused.clear()
        self.output = []
        self.interpreter.halted = False

    def copy_state_from(self, other: Actions) -> None:
        self.asked.update(other.asked)
        self._unused.update(other._unused)
        self.interpreter.halted = other.interpreter.halted

    def perform(self, cause: Match, changes: Changes) -> Callable[[], None] | None:
        groups: list[str] = []
        questions: list[Fact] = []
        halts = False
        for effect, values, blank in changes.commands:
            if blank is not None:
                questions.append((effect.relation, values[1:]))
                self._consult(cause, effect, values, changes, blank)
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

    def _finish(self, focus: list[str], questions: list[Fact], halts: bool) -> None:
        self.interpreter.focus = focus
        self.interpreter.halted = halts
        self.asked.update(questions)
        self._unused.clear()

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

    def _consult(self, cause: Match, effect: nodes.Ask, values: Row, changes: Changes, blank: Change) -> None:
        row = values[1:]
        fact = effect.relation, row
        if fact in self.asked:
            return
        if fact not in self._unused:
            self._unused[fact] = self._answer(cause, effect, text_of(values[0]))
        answer = self._unused[fact]
        if None in effect.arguments:
            row = tuple(answer if term is None else value for term, value in zip(effect.arguments, row, strict=True))
        elif not answer:
            return
        changes.answer(blank, self.interpreter.database.table(effect.relation), row)

    def _answer(self, cause: Match, effect: nodes.Ask, prompt: str) -> Value:
        from prodsys.rules.questions import Question, UnfitAnswer

        question = Question.of(prompt, effect, self._describe(cause), self.interpreter.rule_set.program)
        ask, asking = self.ask, f'{cause.rule.origin.owner} asks "{prompt}"'
        if ask is None:
            hint = "run it in a terminal, or give --answers FILE; from Python, pass ask= to the Engine"
            raise Unanswered(f"{asking}, and there is nobody to answer", effect.position, hint)
        if isinstance(ask, Mapping):
            # Nobody sees the space that ends a prompt, or thinks to put it in a key.
            keys = [prompt] if prompt in ask else [key for key in ask if str(key).split() == prompt.split()]
            if not keys:
                general = f"add the prompt to the answers, with {question.wanted}"
                hint = suggest(f'"{prompt}"', (f'"{key}"' for key in ask), general)
                raise Unanswered(f"{asking}, which is not among the answers", effect.position, hint)
            answer = ask[keys[0]]
        else:
            answer = self._guarded(cause, effect, lambda: ask(question))
        try:
            return plain_value(question.accept(answer))
        except UnfitAnswer as error:
            raise Unanswered(f"{asking}: {error.message}", effect.position) from None


class Unanswered(InputError):
    """A question got no answer, or an unfit one."""
