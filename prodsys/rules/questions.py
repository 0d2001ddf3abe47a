"""The questions that `ask` puts, and the checking of their answers."""

from __future__ import annotations

import math
import re
from collections.abc import Callable
from typing import TYPE_CHECKING

from prodsys.database.types import field_checker, plain_value
from prodsys.errors import InputError, Position
from prodsys.language.nodes import Ask
from prodsys.language.program import BUILTIN_TYPES, Program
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

if TYPE_CHECKING:
    from prodsys.rules.results import Activation

_CHOICES_SHOWN = 12
_WHOLE = re.compile(r"[+-]?\d+")
_NUMBER = re.compile(r"[+-]?(\d+(\.\d*)?|\.\d+)([eE][+-]?\d+)?")


class UnfitAnswer(InputError, ValueError):
    """An answer is not of the type that was asked for."""


class Question(str):
    """The prompt, as a string, with what an answer must be and the match that asks.

    `type` is "bool" for yes or no. `choices` has the members of a declared type.
    """

    type: str
    choices: tuple[Value, ...]
    match: Activation
    position: Position
    _check: Callable[[Value], Value]

    @classmethod
    def of(cls, prompt: str, effect: Ask, match: Activation, program: Program) -> Question:
        question = cls(prompt)
        question.match, question.position = match, effect.position
        question.type, question._check = "bool", _yes_or_no
        if None in effect.arguments:
            relation, column = program.relations[effect.relation], effect.arguments.index(None)
            question.type, question._check = (
                relation.fields[column].type,
                field_checker(relation, column, program.types),
            )
        question.choices = () if question.type in BUILTIN_TYPES else tuple(map(to_python, program.types[question.type]))
        return question

    @property
    def wanted(self) -> str:
        """What an answer must be, in words."""
        if self.type in BUILTIN_TYPES:
            return "a value" if self.type == "any" else VALUE_TYPES[self.type].wanted
        more = ", ..." if len(self.choices) > _CHOICES_SHOWN else ""
        return f"one of {', '.join(map(text_of, self.choices[:_CHOICES_SHOWN]))}{more}"

    def accept(self, answer: object) -> Value:
        """The answer as its field stores it; text is read by the field's type. Raises `ValueError` if it is unfit."""
        try:
            value = plain_value(answer)
            return to_python(self._check(self._read(value) if isinstance(value, str) else value))
        except (ValueError, OverflowError):
            shown = written(answer) if isinstance(answer, int) else repr(answer)
            raise UnfitAnswer(f"the answer must be {self.wanted}, not {shown}", self.position) from None

    def _read(self, text: str) -> Value:
        word = text.strip()
        if word in self.choices:
            return word
        if not word:
            raise ValueError
        if self.choices:
            spellings = [choice for choice in self.choices if text_of(choice).casefold() == word.casefold()]
            return plain_value(spellings[0]) if len(spellings) == 1 else word
        if self.type in VALUE_TYPES and self.type not in ("int", "float"):  # those take 3 and 3.0 alike
            return VALUE_TYPES[self.type].parse(word)
        if _WHOLE.fullmatch(word):
            return parse_integer(word)
        if _NUMBER.fullmatch(word) and math.isfinite(float(word)):
            return float(word) + 0.0
        return {"true": TRUE, "false": FALSE}.get(word.lower(), word)


def _yes_or_no(value: Value) -> Truth:
    if not isinstance(value, Truth):
        raise WrongType("not yes or no")
    return value
