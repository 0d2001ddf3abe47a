"""Decimals in numeric PDDL. Planners compute in floats, so each is a whole number of the unit of its last place."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import cached_property

from prodsys.errors import InputError, Position, RunError
from prodsys.grounding.grounder import Grounding
from prodsys.grounding.numeric.amounts import units_of
from prodsys.grounding.numeric.decimal_arithmetic import DecimalArithmetic
from prodsys.grounding.numeric.families import column_of, read_by
from prodsys.grounding.task import Ungroundable
from prodsys.instance import Instance
from prodsys.language import nodes
from prodsys.language.decimals import Decimal
from prodsys.language.nodes import Expression
from prodsys.language.program import Compiled, Program
from prodsys.language.values import Row, Value

_KEEPING = ("abs", "min", "max", "round")


class Units:
    """For an instance whose numbers are out of its facts. The grounder says whether they are exact, and in how many
    places. `program` is the one that is translated."""

    def __init__(self, instance: Instance, values: Mapping[tuple[str, Row], Value], program: Program) -> None:
        self._instance, self._values, self._program = instance, values, program

    def has_decimals(self, family: str) -> bool:
        relation, column = column_of(family)
        return self._instance.program.relations[relation].fields[column].is_decimal

    def is_decimal(self, node: Expression) -> bool:
        match node:
            case nodes.Literal(value):
                return type(value) is Decimal
            case nodes.Constant(name):
                return type(self._program.constants[name]) is Decimal
            case nodes.Variable(_, form):
                return isinstance(form, nodes.DecimalForm)
            case nodes.FieldOf(_, relation, int(column)) | nodes.Coercion(_, relation, column):
                return self._program.relations[relation].fields[column].is_decimal
            case nodes.OperatorChain(signs, parts) if signs[0] not in (*nodes.COMPARISONS, "and", "or"):
                return any(map(self.is_decimal, parts))
            case nodes.Unary("+" | "-", operand):
                return self.is_decimal(operand)
            case nodes.Conditional(_, chosen, otherwise):
                return self.is_decimal(chosen) or self.is_decimal(otherwise)
            case nodes.Call(name, arguments, True) if name not in _KEEPING:
                return name == "decimal" or (name == nodes.FORMED and len(arguments) > 1)
            case nodes.Call(_, arguments):
                return any(map(self.is_decimal, arguments))
            case nodes.Aggregate(function, element):
                read = read_by(node)
                return self.has_decimals(read[0]) if read else function != "count" and self.is_decimal(element)
        return False

    def places(self, position: Position) -> Mapping[str, int]:
        """Of each family of decimals. Raises `InputError` unless all arithmetic on decimals is exact."""
        try:
            return self._places
        except Ungroundable as cause:
            raise _inexact(cause, position) from None
        except RunError as error:
            message = f"this cannot be exported, as it fails in a state that might be reached: {error.message}"
            raise InputError(message, error.position, "rule that out with a condition") from error

    def places_of(self, values: Iterable[Value], position: Position) -> int:
        """The most that any has."""
        try:
            return max((units_of(value)[1] for value in values), default=0)
        except Ungroundable as cause:
            raise _inexact(cause, position) from None

    @cached_property
    def _places(self) -> Mapping[str, int]:
        program = self._instance.program
        operators = tuple(each.replace(duration=None, uses=()) for each in program.operators)
        instance = self._instance._replace(program=program.replace(operators=operators, compiled=Compiled()))
        arithmetic = Grounding(instance.program, instance.database(), numbers=self._values, is_draft=True).arithmetic
        assert isinstance(arithmetic, DecimalArithmetic)
        arithmetic.initial()
        return arithmetic.places


def _inexact(cause: Ungroundable, position: Position) -> InputError:
    hint = "it counts decimals in whole units of their last place; a field of floats needs no such unit"
    return InputError(f"numeric PDDL cannot keep the decimals exact, as {cause}", position, hint)
