"""The questions that rules and proofs put, and the checking of their answers."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, NamedTuple

from prodsys.database.types import date_value, field_checker, plain_value
from prodsys.errors import InputError, Position
from prodsys.language.program import Field, Program, Relation
from prodsys.language.values import (
    FALSE,
    TRUE,
    VALUE_TYPES,
    Truth,
    Value,
    WrongType,
    parse_integer,
    text_of,
    to_python,
    written,
)
from prodsys.matching.answers import Subject
from prodsys.rules.asking import UNKNOWN
from prodsys.text import counted

if TYPE_CHECKING:
    from prodsys.rules.activations import Activation

_CHOICES_SHOWN = 12
_WHOLE = re.compile(r"[+-]?\d+")
_NUMBER = re.compile(r"[+-]?(\d+(\.\d*)?|\.\d+)([eE][+-]?\d+)?")


class UnfitAnswer(InputError, ValueError):
    """An answer is not of the type that was asked for."""


class Subgoal(NamedTuple):
    """A fact that a proof is after, with `_` for what is not yet known, and the `derive` that it is trying."""

    fact: str
    position: Position
    description: str


class Question(str):
    """The prompt, as a string, with what an answer must be and why it is put.

    `type` is "bool" for yes or no. `choices` has the members of a declared type. A rule's question has the `match` that
    asks. A proof's has instead its `goal`, and the `subgoals` that lead up to that from the question.
    """

    type: str
    choices: tuple[Value, ...]
    position: Position
    subject: Subject
    match: Activation | None = None
    goal: str = ""
    subgoals: tuple[Subgoal, ...] = ()
    _field: Field
    _relation: Relation
    _members: Mapping[Value, None]

    @classmethod
    def of(cls, prompt: str, subject: Subject, position: Position, program: Program) -> Question:
        question = cls(prompt)
        question.subject, question.position = subject, position
        question._relation, question._field, question._members = (
            program.relations[subject.relation],
            Field("", "bool"),
            {},
        )
        if subject.column >= 0:
            question._field = field = question._relation.fields[subject.column]
            question._members = program.types[field.type] if field.has_members else {}
        question.type, question.choices = question._field.type, tuple(map(to_python, question._members))
        return question

    @property
    def wanted(self) -> str:
        """What an answer must be, in words."""
        if not self._field.has_members:
            places = "" if self._field.places is None else f" with at most {counted(self._field.places, 'place')}"
            return self._field.value_type.wanted + places if self._field.value_type else "a value"
        more = ", ..." if len(self.choices) > _CHOICES_SHOWN else ""
        return f"one of {', '.join(map(text_of, self.choices[:_CHOICES_SHOWN]))}{more}"

    def accept(self, answer: object) -> Value:
        """The answer as its field stores it; text is read by the field's type. Raises `ValueError` if it is unfit."""
        value = self.stored(answer)
        return value if value is UNKNOWN else to_python(value)

    def stored(self, answer: object) -> Value:
        """As `accept`, in the engine's own form."""
        if answer is UNKNOWN or (isinstance(answer, str) and answer.strip().casefold() == "unknown"):
            members = [each for each in self.choices if isinstance(each, str) and each.casefold() == "unknown"]
            return members[0] if members else UNKNOWN
        try:
            is_date = self.type == "date" or (self.type == "any" and not self._field.has_times)
            value = date_value(answer) if is_date else plain_value(answer)
            return self._check(self._read(value) if isinstance(value, str) else value)
        except (ValueError, OverflowError):
            shown = written(answer) if isinstance(answer, int) else repr(answer)
            raise UnfitAnswer(f"the answer must be {self.wanted}, not {shown}", self.position) from None

    def _check(self, value: Value) -> Value:
        if self.subject.column < 0:
            return _yes_or_no(value)
        return field_checker(self._relation, self.subject.column, {self.type: self._members})(value)

    def _read(self, text: str) -> Value:
        word = text.strip()
        if word in self.choices:
            return word
        if not word:
            raise ValueError
        if self.choices:
            spellings = [choice for choice in self.choices if text_of(choice).casefold() == word.casefold()]
            return plain_value(spellings[0]) if len(spellings) == 1 else word
        if self._field.value_type and self.type not in ("int", "float"):  # those take 3 and 3.0 alike
            return self._field.value_type.parse(word)
        if self._field.is_decimal and _NUMBER.fullmatch(word):
            return VALUE_TYPES["decimal"].parse(word)
        if _WHOLE.fullmatch(word):
            return parse_integer(word)
        if _NUMBER.fullmatch(word) and math.isfinite(float(word)):
            return float(word) + 0.0
        return {"true": TRUE, "false": FALSE}.get(word.lower(), word)


def answer_text(answer: Value) -> str:
    if answer is UNKNOWN or isinstance(answer, bool):
        return {UNKNOWN: "unknown", True: "yes", False: "no"}[answer]
    return written(answer) if isinstance(answer, str) else text_of(plain_value(answer))


def _yes_or_no(value: Value) -> Truth:
    if not isinstance(value, Truth):
        raise WrongType("not yes or no")
    return value
