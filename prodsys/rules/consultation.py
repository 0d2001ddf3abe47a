"""A consultation: the questions that an engine has put, and the getting, keeping and withdrawing of their answers."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from copy import copy

from prodsys.database.changes import Change, Changes
from prodsys.database.tables import Database
from prodsys.errors import InputError
from prodsys.language.values import Fact, Value
from prodsys.matching.answers import NO, NOT_KNOWN, Subject, replies_to
from prodsys.rules.asking import PAUSE, UNKNOWN, Asker, Paused, Unanswered
from prodsys.rules.questions import Question, Subgoal, UnfitAnswer
from prodsys.text import suggest


class Consultation:
    """The answers themselves are in the database. One to a rule's question waits in `unused` until its firing is
    through, so that a firing which pauses or fails does not ask again."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self.clear()

    def clear(self) -> None:
        self.prompts: dict[Subject, str] = {}  # of the questions that have been put, oldest first
        self.unused: dict[Subject, Value] = {}
        self.given: dict[Subject, Value] = {}  # the answers that became facts, but for those that a firing asserted
        self.pending: Subject | None = None  # the last to pause a call
        self.for_rules: set[Subject] = set()  # those that a paused firing waits for
        self.proof = ""  # the goal that is paused
        self.of_proof: dict[Subject, tuple[Subgoal, ...]] = {}  # the questions that it has put, and why

    def copy_state_from(self, other: Consultation) -> None:
        vars(self).update({name: copy(part) for name, part in vars(other).items() if name != "_database"})

    def obtain(
        self, question: Question, ask: Asker | None, asker: str, call: Callable[[Callable[[], object]], object]
    ) -> None:
        """Get an answer into `unused`. `call` runs the embedding program's function, and `asker` names who wants it."""
        subject, asking = question.subject, f'{asker} asks "{question}"'
        if ask is None:
            hint = "run it in a terminal, or give --answers FILE; from Python, pass ask= to the Engine"
            raise Unanswered(f"{asking}, and there is nobody to answer", question.position, hint)
        if ask is PAUSE:
            self.prompts[subject] = str(question)
            self.pending = subject
            self.for_rules |= {subject} if question.match else set()
            raise Paused(question)
        answer = _looked_up(question, ask, asking) if isinstance(ask, Mapping) else call(lambda: ask(question))
        try:
            self.unused[subject] = question.stored(answer)
        except UnfitAnswer as error:
            raise Unanswered(f"{asking}: {error.message}", question.position) from None
        self.prompts[subject] = str(question)

    def fill(self, blank: Change, subject: Subject, changes: Changes) -> None:
        """Give a firing the answer that it waits for."""
        relation, row = record_of(subject, self.unused[subject])
        changes.answer(blank, self._database.table(relation), row)

    def drop(self, subject: Subject) -> None:
        """Nothing waits for its answer any more."""
        self.unused.pop(subject, None)
        self.given.pop(subject, None)
        self.for_rules.discard(subject)
        if self.pending == subject:
            self.pending = None

    def subject_of(self, prompt: str, others: Callable[[], Mapping[Subject, str]]) -> Subject:
        """The pending question if it has that prompt, or else the last that had; or else one of the `others`."""
        known = {self.pending: self.prompts[self.pending]} if self.pending else {}
        known |= dict(reversed(self.prompts.items()))
        for candidates in (lambda: known, others):
            if found := next((each for each, text in candidates().items() if text.split() == prompt.split()), None):
                return found
        prompts = (f'"{text}"' for text in (*known.values(), *others().values()))
        hint = suggest(f'"{prompt}"', prompts, "take the question from the result of run() or prove()")
        raise InputError(f'no question "{prompt}" has been put', hint=hint)

    def withdraw(self, subject: Subject, changes: Changes) -> bool:
        """Ask for the retraction of whatever answers it. Returns whether anything does."""
        rows, reply = subject.facts(self._database), subject.reply(self._database)
        for row in rows:
            changes.retract_row(self._database.table(subject.relation), row)
        if reply:
            changes.retract_row(self._database.table(replies_to(subject.relation)), subject.reply_row(reply))
        return bool(rows or reply)


def record_of(subject: Subject, answer: Value) -> Fact:
    """The row that an answer leaves in the database."""
    if answer is UNKNOWN or (subject.column < 0 and not answer):
        return replies_to(subject.relation), subject.reply_row(NOT_KNOWN if answer is UNKNOWN else NO)
    return subject.relation, subject.filled(answer)


def _looked_up(question: Question, answers: Mapping[str, object], asking: str) -> object:
    # Nobody sees the space that ends a prompt, or thinks to put it in a key.
    keys = [question] if question in answers else [key for key in answers if str(key).split() == question.split()]
    if not keys:
        general = f"add the prompt to the answers, with {question.wanted}"
        hint = suggest(f'"{question}"', (f'"{key}"' for key in answers), general)
        raise Unanswered(f"{asking}, which is not among the answers", question.position, hint)
    return answers[keys[0]]
