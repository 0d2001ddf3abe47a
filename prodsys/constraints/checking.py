"""Checks solutions against the constraints as they are written, through the matcher and not the model."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from fractions import Fraction
from functools import partial
from itertools import compress, groupby
from typing import Any

from prodsys.constraints import arithmetic
from prodsys.constraints.arithmetic import exact
from prodsys.constraints.cases import Splitter
from prodsys.constraints.model import Model
from prodsys.constraints.terms import Symbolic
from prodsys.errors import RunError
from prodsys.language import nodes
from prodsys.language.analysis import variables
from prodsys.language.nodes import Condition, Conditions, Expression
from prodsys.language.values import Row, Value
from prodsys.matching import runtime
from prodsys.matching.code import Body, tuple_of
from prodsys.matching.conditions import ConditionWriter
from prodsys.matching.expressions import Names, supplied_value
from prodsys.matching.queries import Matcher

_PARTIAL_OPERATORS = frozenset(("/", "//", "%", "**"))
_OPEN = Symbolic()


class _Values(dict[Any, Value]):
    """One declaration's values by index."""

    def __missing__(self, index: object) -> Value:
        wanted = _exactly(index)
        if any(isinstance(part, Fraction) for part in wanted):
            for known, value in self.items():
                if _exactly(known) == wanted:
                    return value
        raise runtime.NoValue("there is no such index")


def _exactly(index: object) -> Row:
    return tuple(map(exact, index if isinstance(index, tuple) else (index,)))


class _Matches:
    rows: Sequence[Row] = ()

    def keep(self, rows: Iterable[Row]) -> Sequence[Row]:
        self.rows = list(rows)
        return self.rows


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
        self._splitter = Splitter(matcher)
        self._values = values
        self._has_fractions = has_fractions
        self._open: set[str] = set()  # the names in the code whose values depend on decision variables
        self._open_functions: dict[tuple[str, tuple[bool, ...]], str] = {}

    def expression(self, node: Expression, names: Names) -> str:
        if not self._is_open(node, names):
            return super().expression(node, names)
        constant = self.module.constant
        match node:
            case nodes.Decision(name, indexes):
                index = self.expression(indexes[0], names) if len(indexes) == 1 else self.row(indexes, names)
                return f"{constant(self._values[name])}[{index}]"
            case nodes.Chain(signs, operands) if signs[0] not in ("and", "or"):
                has_lazy_part = len(signs) > 1 and signs[0] in nodes.COMPARISONS
                if self._has_fractions or has_lazy_part or not _PARTIAL_OPERATORS.isdisjoint(signs):
                    return f"{constant(partial(_chain, signs))}{self.row(operands, names)}"
            case nodes.Call(name, arguments, False) if self.program.functions[name].body:
                callee = self._open_function(name, tuple(self._is_open(each, names) for each in arguments))
                return f"{callee}{self.row(arguments, names)}"
            case nodes.Call(name, arguments, builtin) if self._has_fractions:
                function = runtime.BUILTINS[name] if builtin else supplied_value(self._database, name)
                return f"{constant(partial(arithmetic.call, name * builtin, function))}{self.row(arguments, names)}"
            case nodes.Aggregate(function, separator=separator) if self._has_fractions:
                extra = "" if separator is None else f", {self.expression(separator, names)}"
                return f"{constant(partial(arithmetic.aggregate, function))}({self.values(node, names)}{extra})"
            case nodes.Format(pieces):
                formatted = constant(partial(arithmetic.call, "", runtime.formatted))
                return f"joined({tuple_of([formatted + self.row(piece, names) for piece in pieces])}, meter)"
        return super().expression(node, names)

    def holds(self, conditions: Conditions, outer: Iterable[str], names: Names) -> str:
        """Never in line, so that an operation without a value fails its own condition and no other."""
        body, inner = self.start(outer, names)
        self.match(conditions, body, inner).write("return True")
        return body.call

    def values(self, aggregate: nodes.Aggregate, names: Names) -> str:
        """Matches that are the same for every solution are found once."""
        conditions = aggregate.conditions
        if self._is_open(conditions, names) or not variables(conditions).keys().isdisjoint(aggregate.outer):
            return super().values(aggregate, names)
        body, inner = self.start((), names)
        body = self.match(conditions, body, inner, every_fact=True)
        body.write(f"yield {(row := tuple_of(list(inner.values())))}")
        kept = self.module.constant(_Matches())
        element = self.expression(aggregate.element, {name: names[name] for name in aggregate.outer} | inner)
        return f"[{element} for {row} in {kept}.rows or {kept}.keep({body.call})]"

    def _is_open(self, node: object, names: Names) -> bool:
        return self._splitter.is_open(node, {name: _OPEN for name, code in names.items() if code in self._open})

    def _open_function(self, name: str, is_open: tuple[bool, ...]) -> str:
        if (name, is_open) not in self._open_functions:
            function = self.program.functions[name]
            value, names = function.body, {parameter: self.module.fresh() for parameter in function.parameters}
            assert value is not None
            self._open.update(compress(names.values(), is_open))
            body = self.module.body(list(names.values()))
            self._open_functions[name, is_open] = body.name
            self._unwritten.append(lambda: body.write(f"return {self.expression(value, names)}"))
        return self._open_functions[name, is_open]

    def _step(self, condition: Condition, body: Body, names: Names, site: str | None, every_fact: bool) -> None:
        is_new = isinstance(condition, nodes.Bind) and condition.variable.name not in names
        super()._step(condition, body, names, site, every_fact)
        if is_new and isinstance(condition, nodes.Bind) and self._is_open(condition.value, names):
            self._open.add(names[condition.variable.name])

    def _key(self, pattern: nodes.Pattern, names: Names) -> tuple[tuple[int, ...], list[str]]:
        columns, key = super()._key(pattern, names)
        for place, column in enumerate(columns):
            if self._is_open(pattern.arguments[column], names):
                stored = {exact(row[column]): row[column] for row in self._database.table(pattern.relation).rows}
                key[place] = f"{self.module.constant(partial(_as_stored, stored))}({key[place]})"
        return columns, key

    def _test(self, condition: Condition, names: Names) -> str:
        constant = self.module.constant
        match condition if self._has_fractions and self._is_open(condition, names) else None:
            case nodes.Bind(variable, value):
                return self.expression(nodes.Chain(("==",), (variable, value)), names)
            case nodes.Member(element, nodes.Range(low, high)):
                return f"{constant(arithmetic.in_range)}{self.row((element, low, high), names)}"
            case nodes.Member(element, collection):
                return f"{constant(_is_among)}({self.expression(element, names)}, {self._members(collection, names)})"
        return super()._test(condition, names)


def _as_stored(stored: dict[Value, Value], value: Value) -> Value:
    return stored.get(exact(value), value)


def _is_among(value: Value, members: Iterable[Value]) -> bool:
    return exact(value) in map(exact, members)


def _chain(signs: Sequence[str], result: Value, *operands: Value) -> Value:
    if signs[0] in nodes.COMPARISONS:
        return all(map(arithmetic.operate, signs, (result, *operands), operands))
    for sign, operand in zip(signs, operands, strict=True):
        result = arithmetic.operate(sign, result, operand)
    return result
