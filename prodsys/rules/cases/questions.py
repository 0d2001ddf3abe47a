"""A consultation in a saved case: each question that was put, and how it stands. A yes or a value is a fact."""

from __future__ import annotations

from typing import Any

from prodsys.database.rows import python_row
from prodsys.database.tables import Database
from prodsys.errors import InputError
from prodsys.language.program import Program
from prodsys.language.values import TRUE, Row, Value, truth_of
from prodsys.matching.answers import NO, NOT_KNOWN, Subject, replies_to
from prodsys.rules.asking import UNKNOWN
from prodsys.rules.cases.checking import Part, damaged
from prodsys.rules.cases.migration import MEND, Migration, Misfit
from prodsys.rules.cases.model import Unfit, fields_of
from prodsys.rules.consultation import Consultation
from prodsys.rules.cycle.snapshots import stored
from prodsys.rules.fact_views import FactViews

_GIVEN = "given"
_WAYS = {"reply": ("", NO, NOT_KNOWN), "unused": ("", NO, NOT_KNOWN, _GIVEN), "pending": ("", "rule", "proof")}


def saved_questions(consultation: Consultation, database: Database, program: Program) -> list[dict[str, Any]]:
    found, places = [], {subject: place for place, subject in enumerate(consultation.of_proof, 1)}
    for subject, prompt in consultation.prompts.items():
        reply, row, unused = subject.reply(database), subject.row, ""
        if subject in consultation.unused:
            answer = consultation.unused[subject]
            unused = NOT_KNOWN if answer is UNKNOWN else NO if subject.column < 0 and not answer else _GIVEN
            row = subject.filled(answer) if unused == _GIVEN else row
        waiting = "rule" if subject in consultation.for_rules else "proof" if subject == consultation.pending else ""
        found.append(
            {
                "prompt": prompt,
                "relation": subject.relation,
                "fields": list(fields_of(program.relations[subject.relation])),
                "values": list(map(stored, row)),
                "asks_for": subject.column,
                "reply": reply,
                "age": database.table(replies_to(subject.relation)).age_of(subject.reply_row(reply)),
                "unused": unused,
                "pending": waiting,
                "place_in_proof": places.get(subject, 0),
            }
            | ({"proof": consultation.proof} if subject in places else {})
            | ({"answer": stored(consultation.given[subject])} if subject in consultation.given else {})
        )
    return found


class QuestionRestorer:
    """A question that no longer fits is dropped, to be put anew; but to lose an answer is an error."""

    def __init__(self, consultation: Consultation, database: Database, views: FactViews, migration: Migration) -> None:
        self._consultation, self._database, self._views, self._migration = consultation, database, views, migration

    def restore(self, questions: object, clock: int) -> None:
        entries = Part({"questions": questions}, "the case").get("questions", list)
        consultation, places, replies = self._consultation, {}, {}
        for part in (Part(entry, "an entry of `questions`") for entry in entries):
            prompt, age = part.get("prompt", str), part.number("age", clock)
            reply, unused, pending = (self._way(part, key) for key in _WAYS)
            if bool(reply) != bool(age):
                raise part.fault("age", "does not go with its `reply`")
            if (found := self._fitted(part, NO in (reply, unused) or unused == _GIVEN)) is None:
                continue
            subject, answer = found
            consultation.prompts[subject] = prompt
            if reply:
                replies[subject] = age, reply
            if unused:
                consultation.unused[subject] = (
                    UNKNOWN if unused == NOT_KNOWN else truth_of(False) if unused == NO else answer
                )
            if pending:
                consultation.pending = subject
                consultation.for_rules |= {subject} if pending == "rule" else set()
            if "answer" in part.content:
                (consultation.given[subject],) = part.values("answer", [part.content["answer"]])
            if place := part.number("place_in_proof", len(entries)):
                places[subject], consultation.proof = place, part.get("proof", str)
        consultation.of_proof = dict.fromkeys(sorted(places, key=places.__getitem__), ())
        self._migration.add_replies(replies)

    def _way(self, part: Part, key: str) -> str:
        way: str = part.get(key, str)
        if way not in _WAYS[key]:
            raise part.fault(key, "is unknown")
        return way

    def _fitted(self, part: Part, is_precious: bool) -> tuple[Subject, Value] | None:
        """The subject in the present program, and the answer that it was given."""
        name, fields = part.get("relation", str), part.names("fields")
        row, column = (
            tuple(part.values("values", part.get("values", list))),
            part.number("asks_for", len(fields) - 1, -1),
        )
        if len(row) != len(fields) or (column >= 0 and NO in (part.content["reply"], part.content["unused"])):
            raise damaged(f'the question "{part.content["prompt"]}" does not go with its fields')
        try:
            if column >= 0 and not is_precious:
                return self._by_name(name, fields, row, column), None
            fact = self._migration.fact(name, dict.fromkeys(fields, ""), row)
        except (Misfit, InputError) as error:
            if not is_precious:
                return None
            raise Unfit(
                f'the saved answer to "{part.content["prompt"]}" does not fit the program: {error}', MEND
            ) from None
        if fact is None or column < 0:
            return fact and (Subject(*fact, -1), TRUE)
        names = list(fields_of(self._views.program.relations[fact[0]]))
        column = names.index(fields[column]) if fields[column] in names else min(column, len(names) - 1)
        return Subject(fact[0], Subject(*fact, column).filled(None), column), fact[1][column] if fact[1] else TRUE

    def _by_name(self, name: str, fields: list[str], row: Row, column: int) -> Subject:
        """`migrate` does not see a question for a value, which is no whole fact."""
        maker = self._views.changeable(name).maker
        now, named = list(fields_of(maker.relation)), dict(zip(fields, python_row(row), strict=True))
        if fields[0] == "_0" and len(now) == len(fields):
            named = dict(zip(fields := now, named.values(), strict=True))
        if not set(fields) <= set(now):
            raise Misfit
        defaults = (getattr(field.default, "value", None) for field in maker.relation.fields)
        asked = now.index(fields[column])
        values = (
            None if at == asked else maker.value(at, named.get(field, default))
            for at, (field, default) in enumerate(zip(now, defaults, strict=True))
        )
        return Subject(name, tuple(values), asked)
