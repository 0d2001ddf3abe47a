"""Checks solutions against the constraints as they are written, through the matcher and not the model."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from itertools import groupby
from typing import Any

from prodsys.constraints import arithmetic
from prodsys.constraints.model import Model
from prodsys.errors import RunError
from prodsys.language import nodes
from prodsys.language.nodes import Expression
from prodsys.language.values import Value
from prodsys.matching import runtime
from prodsys.matching.conditions import ConditionWriter
from prodsys.matching.expressions import Names, supplied_value
from prodsys.matching.queries import Matcher

_PARTIAL_OPERATORS = frozenset(("/", "//", "%", "**"))


class _Values(dict[Any, Value]):
    """One declaration's values by index."""

    def __missing__(self, index: object) -> Value:
        raise runtime.NoValue("there is no such index")


class Checker:
    def __init__(self, matcher: Matcher, model: Model, with_objective: bool) -> None:
        program = matcher.program
        self._values = {name: _Values() for name in program.decisions}
        self._parts = []
        start = 0
        for name, slots in groupby(model.slots, key=lambda slot: slot.name):
            indexes = [slot.indexes[0] if len(slot.indexes) == 1 else slot.indexes for slot in slots]
            self._parts.append((self._values[name], indexes, slice(start, start + len(indexes))))
            start += len(indexes)
        self._tests = []
        for statement in program.constraints:
            writer = _Writer(matcher, self._values, model.has_fractions)
            last = writer.match(statement.conditions, writer.module.body([]), {})
            last.write("return True")
            self._tests.append((writer.finish(last).bind(matcher.database), statement.position))
        self._objective = None
        if with_objective and program.objective:
            writer = _Writer(matcher, self._values, model.has_fractions)
            body = writer.module.body([])
            body.write(f"return {writer.expression(program.objective.value, {})}")
            self._objective = writer.finish(body).bind(matcher.database)

    def check(self, row: Sequence[Value]) -> Value:
        """Given each slot's value, return the objective's, or None."""
        for values, indexes, part in self._parts:
            values.update(zip(indexes, row[part], strict=True))
        for test, position in self._tests:
            if not test():
                hint = "this is a fault in prodsys, unless a supplied function is not pure"
                raise RunError("a solution that was found breaks this constraint", position, hint)
        return self._objective and arithmetic.plain(self._objective())


class _Writer(ConditionWriter):
    """Operations on decision variables go through `arithmetic`, where Python's own could differ."""

    def __init__(self, matcher: Matcher, values: dict[str, _Values], has_fractions: bool) -> None:
        super().__init__(matcher.program, "a constraint", matcher.database)
        self._database = matcher.database
        self._values = values
        self._has_fractions = has_fractions

    def expression(self, node: Expression, names: Names) -> str:
        constant = self.module.constant
        match node:
            case nodes.Decision(name, indexes):
                index = self.expression(indexes[0], names) if len(indexes) == 1 else self.row(indexes, names)
                return f"{constant(self._values[name])}[{index}]"
            case nodes.Chain(signs, operands) if signs[0] not in ("and", "or"):
                if self._has_fractions or not _PARTIAL_OPERATORS.isdisjoint(signs):
                    return f"{constant(partial(_chain, signs))}{self.row(operands, names)}"
            case nodes.Call(name, arguments, builtin) if self._has_fractions:
                if builtin or self.program.functions[name].body is None:
                    function = runtime.BUILTINS[name] if builtin else supplied_value(self._database, name)
                    return f"{constant(partial(arithmetic.call, name * builtin, function))}{self.row(arguments, names)}"
            case nodes.Aggregate(function, separator=separator) if self._has_fractions:
                extra = "" if separator is None else f", {self.expression(separator, names)}"
                return f"{constant(partial(arithmetic.aggregate, function))}({self.values(node, names)}{extra})"
        return super().expression(node, names)


def _chain(signs: Sequence[str], result: Value, *operands: Value) -> Value:
    if signs[0] in nodes.COMPARISONS:
        return all(map(arithmetic.operate, signs, (result, *operands), operands))
    for sign, operand in zip(signs, operands, strict=True):
        result = arithmetic.operate(sign, result, operand)
    return result
