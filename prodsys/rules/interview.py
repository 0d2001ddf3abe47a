"""An engine's questions by themselves: putting one, answering it, withdrawing the answer, and saying how it stands."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from prodsys.database.changes import Changes
from prodsys.database.types import unheld_decimal
from prodsys.errors import InputError, Position, RunError
from prodsys.language.printing import applied
from prodsys.language.values import FALSE, Row, Value, to_python, written
from prodsys.matching.answers import NO, Subject
from prodsys.matching.backward.askables import Askables
from prodsys.matching.backward.doubts import OPEN, Doubt, Need
from prodsys.rules.asking import UNKNOWN
from prodsys.rules.consultation import record_of
from prodsys.rules.cycle.actions import Actions
from prodsys.rules.explain.results import Why
from prodsys.rules.fact_views import FactViews
from prodsys.rules.facts import stored_fact
from prodsys.rules.questions import Question, Subgoal, answer_text


class Interview:
    def __init__(self, actions: Actions, relations: FactViews, askables: Askables) -> None:
        self._actions, self._relations, self._askables = actions, relations, askables
        self._core, self._consultation = actions.interpreter, actions.consultation

    def put(self, need: Need, goal: str, subgoals: tuple[Subgoal, ...]) -> None:
        """Get the answer to a proof's question, and record it."""
        consultation, subject = self._consultation, need.subject
        if subject not in consultation.unused:
            question = Question.of(self._prompt(need), subject, need.askable.position, self._relations.program)
            question.goal, question.subgoals = goal, subgoals
            consultation.obtain(question, self._actions.ask, "the proof", lambda ask: ask())
        self._use(subject)

    def answer(self, question: str, value: object) -> None:
        self._core.require_idle()
        consultation, subject = self._consultation, self._subject(question)
        answer = Question.of(question, subject, self._position(subject), self._relations.program).stored(value)
        if subject in consultation.for_rules:
            consultation.unused[subject] = answer
        else:
            self._record(subject, answer)
        consultation.prompts[subject] = str(question) if self._need(subject) else consultation.prompts[subject]

    def forget(self, question: str) -> None:
        self._core.require_idle()
        consultation, subject = self._consultation, self._subject(question)
        changes = Changes(self._relations.program, self._core.database, "the answer")
        if not consultation.withdraw(subject, changes) and subject not in consultation.unused:
            raise InputError(f'"{question}" has no answer to forget')
        self._core.commit(changes)
        for kept in (consultation.unused, consultation.given, consultation.of_proof):
            kept.pop(subject, None)

    def deny(self, relation: str, values: Mapping[int, Value]) -> None:
        """Answer no to each question, as yet unanswered, whether there is a fact with these values in their columns."""
        needs = self._core.reading(lambda: list(self._askables.fitting(relation, self._call(relation, values))))
        for need in needs:
            if need.subject.column < 0 and OPEN not in need.subject.row and not self.answer_to(need.subject):
                self._consultation.prompts[need.subject] = self._prompt(need)
                self._record(need.subject, FALSE)

    def record_unused(self) -> None:
        """Record the answers that wait for firings which have not come."""
        for subject in list(self._consultation.unused):
            if subject.rivals(self._core.database, self._relations.program):
                self._consultation.drop(subject)
            else:
                self._use(subject)

    def answer_to(self, subject: Subject) -> list[Value]:
        """Its answer, if it has one."""
        if rows := subject.facts(self._core.database):
            return [to_python(rows[-1][subject.column]) if subject.column >= 0 else True]
        reply = subject.reply(self._core.database)
        return [False if reply == NO else UNKNOWN] if reply else []

    def answers(self) -> dict[Subject, tuple[str, Value]]:
        """The prompt and the answer of each question that has been put and has one, oldest first."""
        prompts = self._consultation.prompts.items()
        return {subject: (prompt, answer) for subject, prompt in prompts for answer in self.answer_to(subject)}

    def standing(self, relation: str, values: Mapping[int, Value]) -> str:
        """What has become of the question for a missing fact with these values; empty if there is none to tell of."""
        program = self._relations.program
        need = next(self._askables.fitting(relation, self._call(relation, values)), None)
        if need is None or OPEN in need.subject.row:
            return ""
        if answer := self.answer_to(need.subject):
            return f'"{self._prompt(need)}" was answered {answer_text(answer[0])}'
        return "" if need.subject.rivals(self._core.database, program) else self.reason(Doubt(need))

    def reason(self, doubt: Doubt | None) -> str:
        """What something is open on."""
        need = doubt and (doubt.need or doubt.obstacle)
        if need is None:
            return ""
        if OPEN in need.subject.row:
            subject = open_fact_text(need.subject.relation, need.subject.filled(OPEN))
            return f"{subject} cannot be asked, as nothing says about which values"
        prompt = self._prompt(need)
        return f'nobody has answered "{prompt}"' if doubt and doubt.need else f'"{prompt}" was answered unknown'

    def name_answers(self, steps: Iterable[Why]) -> None:
        """To the interpreter, a fact that a proof asked for came from outside."""
        given = {
            (subject.relation, subject.filled(value)): subject for subject, value in self._consultation.given.items()
        }
        for why in (step for step in steps if step.how == "added"):
            if subject := given.get(stored_fact(why.fact)):
                why.how, why.position = "answered", self._position(subject)
                why.description = self._consultation.prompts[subject]

    def _call(self, relation: str, values: Mapping[int, Value]) -> Row:
        width = len(self._relations.program.relations[relation].fields)
        return tuple(values.get(column, OPEN) for column in range(width))

    def _use(self, subject: Subject) -> None:
        try:
            self._record(subject, self._consultation.unused[subject])
        except RunError as error:
            from prodsys.loading.widening import can_widen

            unheld = unheld_decimal(error)
            if not (unheld and can_widen(self._relations.program, *unheld.field)):  # it would fail again
                self._consultation.drop(subject)
            raise

    def _record(self, subject: Subject, answer: Value) -> None:
        """In place of any earlier answer."""
        consultation, database = self._consultation, self._core.database
        changes = Changes(self._relations.program, database, "the answer")
        consultation.withdraw(subject, changes)
        relation, row = record_of(subject, answer)
        changes.assert_row(database.table(relation), row)
        self._core.commit(changes)
        consultation.drop(subject)
        if relation == subject.relation:
            consultation.given[subject] = answer

    def _subject(self, question: str) -> Subject:
        def worded_now() -> dict[Subject, str]:
            needs = (*filter(None, map(self._need, self._consultation.prompts)), *self._askables.listed())
            return {need.subject: self._prompt(need) for need in needs}

        if isinstance(question, Question) and self._consultation.prompts.get(question.subject) == question:
            return question.subject
        return self._consultation.subject_of(question, worded_now)

    def _need(self, subject: Subject) -> Need | None:
        """None if only a rule asks about it."""
        needs = self._askables.fitting(subject.relation, subject.filled(OPEN))
        return next((need for need in needs if need.subject == subject), None)

    def _position(self, subject: Subject) -> Position:
        need = self._need(subject)
        return need.askable.position if need else self._relations.program.relations[subject.relation].position

    def _prompt(self, need: Need) -> str:
        prompt: str = self._core.reading(lambda: self._askables.prompt(need.askable, need.subject))
        return prompt


def open_fact_text(relation: str, row: Row) -> str:
    return applied(relation, ("_" if value is OPEN else written(value) for value in row))
