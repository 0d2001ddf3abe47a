"""Expressions that give a value the form of the variable or the field that it goes into."""

from __future__ import annotations

from collections.abc import Callable, Container

from prodsys.database import words
from prodsys.database.tables import Database
from prodsys.language.decimals import Decimal, in_decimal_form
from prodsys.language.values import Value, float_form, untyped_form
from prodsys.matching.machine.expressions import Expression, Frame, if_plain


class InForm(Expression):
    """A whole number as a float, or as an integer; and a decimal as either. Any other value stays as it is."""

    def __init__(self, database: Database, operand: Expression, is_float: bool) -> None:
        Expression.__init__(self, database)
        self._operand, self._is_float = operand, is_float

    def evaluate(self, frame: Frame) -> int:
        word = self._operand.evaluate(frame)
        if words.is_whole(word):
            return word | 1 if self._is_float else word & ~1
        if words.is_plain(word):
            return word
        value = self.symbols.value(word)
        if type(value) is not Decimal and type(value) is not int and type(value) is not float:
            return word
        return self.symbols.word(float_form(value) if self._is_float else untyped_form(value))

    def source(self) -> int:
        return int(if_plain(self._operand.source()))


class InDecimalForm(Expression):
    """A number as a decimal, which shows at least so many places."""

    def __init__(self, database: Database, operand: Expression, places: int) -> None:
        Expression.__init__(self, database)
        self._operand, self._places = operand, places

    def evaluate(self, frame: Frame) -> int:
        word = self._operand.evaluate(frame)
        value = self.symbols.value(word)
        formed = in_decimal_form(self._places, value)
        return word if formed is value else self.symbols.word(formed)


class Coercion(Expression):
    """A value for a field. The field's check decides, unless it is of an `exact` class or a member."""

    def __init__(
        self,
        database: Database,
        operand: Expression,
        make_check: Callable[[], Callable[[Value], Value]],
        exact: tuple[type, ...],
        members: Container[Value],
    ) -> None:
        Expression.__init__(self, database)
        self._operand, self._make_check, self._exact, self._members = operand, make_check, exact, members
        self._check: Callable[[Value], Value] | None = None
        self._takes_integers = int in exact
        self._takes_floats = float in exact
        self._takes_all = len(exact) > 1 and int in exact

    def evaluate(self, frame: Frame) -> int:
        word = self._operand.evaluate(frame)
        if self._takes_integers and words.is_integer(word):
            return word
        if self._takes_floats and words.is_number(word):
            return word | 1 if words.is_whole(word) else word
        if self._takes_all and words.is_plain(word) and word != words.NONE:
            return word & ~1
        value = self.symbols.value(word)
        if type(value) in self._exact or (type(value) is str and value in self._members):
            return word
        if self._check is None:
            self._check = self._make_check()
        checked = self._check(value)
        return word if checked is value else self.symbols.word(checked)
