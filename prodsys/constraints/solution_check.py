"""Checks solutions against the constraints as they are written, through the matcher and not the model."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, partial
from itertools import groupby, product
from math import inf
from typing import Any, cast

from prodsys.constraints import semantics
from prodsys.constraints.flatten.conditions import REIFIED, SYMBOLIC, Splitter, is_arithmetic
from prodsys.constraints.flatten.terms import Symbolic
from prodsys.constraints.model import Model
from prodsys.constraints.rounding import plain
from prodsys.constraints.semantics import Places, as_number, as_numbers, equal
from prodsys.errors import RunError
from prodsys.language import nodes
from prodsys.language.analysis import variables
from prodsys.language.node_base import Node, frozen
from prodsys.language.nodes import Condition, Conditions, Expression
from prodsys.language.transform import Tree
from prodsys.language.values import Row, Value
from prodsys.matching import runtime
from prodsys.matching.codegen.builder import Body, tuple_of
from prodsys.matching.codegen.conditions import ConditionWriter
from prodsys.matching.codegen.expressions import Names, is_test, supplied_value
from prodsys.matching.queries import Matcher
from prodsys.matching.runtime_errors import run_error

_PARTIAL_OPERATORS = frozenset(("/", "//", "%", "**"))


class _Values(dict[Any, Value]):
    """One declaration's values by index."""

    def __init__(self, read: Callable[[Value], Value]) -> None:
        self._read = read

    def __missing__(self, index: object) -> Value:
        if self:
            parts = zip(self._dimensions, index if isinstance(index, tuple) else (index,), strict=True)
            found = tuple([members[places.of(part)] for (members, places), part in parts])
            return self[found if isinstance(index, tuple) else found[0]]
        raise runtime.NoValue("there is no such index")

    @cached_property
    def _dimensions(self) -> list[tuple[list[Value], Places]]:
        columns = zip(*(index if isinstance(index, tuple) else (index,) for index in self), strict=True)
        sets = [list(dict.fromkeys(column)) for column in columns]
        return [(members, Places(map(self._read, members))) for members in sets]


class _Index:
    """A relation's rows by some columns. Those that are symbolic are compared as the model's numbers are."""

    def __init__(self, rows: Iterable[Row], is_symbolic: dict[int, bool], read: Callable[[Value], Value]) -> None:
        self._rows: dict[Row, list[Row]] = {}
        for row in rows:
            key = tuple([read(row[column]) if is_symbolic[column] else row[column] for column in is_symbolic])
            self._rows.setdefault(key, []).append(row)
        sets = [list(dict.fromkeys([key[place] for key in self._rows])) for place in range(len(is_symbolic))]
        self._columns = [
            (each, Places(each) if flag else None) for each, flag in zip(sets, is_symbolic.values(), strict=True)
        ]

    def __call__(self, *key: Value) -> list[Row]:
        options = [
            [members[place] for place in places.all_of(value)] if places else [value]
            for (members, places), value in zip(self._columns, key, strict=True)
        ]
        return [row for each in product(*options) for row in self._rows.get(each, ())]


@frozen
class _Operand(Node):
    """An expression with no decision in it, whose value meets one."""

    expression: Expression


class _Matches:
    rows: Sequence[Row] = ()

    def keep(self, rows: Iterable[Row]) -> Sequence[Row]:
        self.rows = list(rows)
        return self.rows


class Checker:
    def __init__(self, matcher: Matcher, model: Model, with_objective: bool) -> None:
        program = matcher.program
        self._splitter = splitter = Splitter(matcher, model)
        self._has_fractions = model.has_fractions
        self._values = {name: _Values(splitter.read) for name in program.decisions}
        self._parts = []
        start = 0
        for name, slots in groupby(model.slots, key=lambda slot: slot.name):
            indexes = [slot.indexes[0] if len(slot.indexes) == 1 else slot.indexes for slot in slots]
            self._parts.append((self._values[name], indexes, slice(start, start + len(indexes))))
            start += len(indexes)
        self._tests = []
        for statement in program.constraints:
            writer = _Writer(matcher, splitter, self._values, model.has_fractions)
            last = writer.match(statement.conditions, writer.module.body([]), {})
            last.write("return True")
            self._tests.append((writer.finish(last).bind(matcher.database), statement.position))
        self._objective = None
        if with_objective and program.objective:
            writer = _Writer(matcher, splitter, self._values, model.has_fractions)
            body = writer.module.body([])
            body.write(f"return {writer.expression(program.objective.value, {})}")
            self._objective = writer.finish(body).bind(matcher.database), program.objective.position

    def check(self, row: Sequence[Value]) -> Value:
        """Given each slot's value, return the objective's, or None. It is infinite if no float can hold it."""
        if self._has_fractions:
            row = list(map(self._splitter.read, row))
        for values, indexes, part in self._parts:
            values.update(zip(indexes, row[part], strict=True))
        for test, position in self._tests:
            if not test():
                hint = "this is a fault in prodsys, unless a supplied function is not pure"
                raise RunError("a solution that was found breaks this constraint", position, hint)
        if not self._objective:
            return None
        evaluate, position = self._objective
        try:
            value = as_number(evaluate())
        except ArithmeticError as error:
            raise run_error(error, "the objective", position, {}) from error
        try:
            return plain(value)
        except OverflowError:
            return inf if semantics.operate(">", value, 0) else -inf


class _Writer(ConditionWriter):
    """Operations on decision variables go through `arithmetic`, where Python's own could differ."""

    def __init__(self, matcher: Matcher, splitter: Splitter, values: dict[str, _Values], has_fractions: bool) -> None:
        super().__init__(matcher.program, "a constraint", matcher.database)
        self._database = matcher.database
        self._splitter = splitter
        self._values = values
        self._has_fractions = has_fractions
        self._symbolic: dict[str, Symbolic] = {}  # the names in the code whose values depend on decision variables
        self._open_functions: dict[tuple[str, tuple[Symbolic | None, ...]], str] = {}

    def expression(self, node: Expression, names: Names) -> str:
        if isinstance(node, _Operand):
            return self._operand(node.expression, names)
        if is_test(node) or not self._is_symbolic(node, names):
            return super().expression(node, names)
        constant, kinds = self.module.constant, self._kinds(names)
        node = self._with_operands(node, names)
        match node:
            case nodes.Decision(name, indexes):
                parts = [
                    self._counted(self.expression(each, names), self._splitter.is_number_index(node, dimension, kinds))
                    for dimension, each in enumerate(indexes)
                ]
                return f"{constant(self._values[name])}[{parts[0] if len(parts) == 1 else tuple_of(parts)}]"
            case nodes.OperatorChain(signs, operands) if signs[0] not in ("and", "or"):
                if self._has_fractions or not _PARTIAL_OPERATORS.isdisjoint(signs):
                    return f"{constant(partial(semantics.chain, signs))}{self.row(operands, names)}"
            case nodes.Unary(sign, operand):
                return f"({sign} {self.expression(operand, names)})"
            case nodes.Call(name, arguments, False) if self.program.functions[name].body:
                callee = self._open_function(name, tuple(self._splitter.kind(each, kinds) for each in arguments))
                return f"{callee}{self.row(arguments, names)}"
            case nodes.Call("all_different", arguments, True) if self._splitter.has_reified(arguments, kinds):
                different = constant(partial(semantics.aggregate, "all_different"))
                return f"{different}({constant(as_numbers)}{self.row(arguments, names)})"
            case nodes.Call(name, arguments, builtin) if self._has_fractions or name in ("min", "max"):
                function = runtime.BUILTINS[name] if builtin else supplied_value(self._database, name)
                call = partial(semantics.call, name if builtin else "", function)
                return f"{constant(call)}{self.row(arguments, names)}"
            case nodes.Aggregate(function, separator=separator) if self._has_fractions or function in ("min", "max"):
                extra = "" if separator is None else f", {self.expression(separator, names)}"
                return f"{constant(partial(semantics.aggregate, function))}({self.values(node, names)}{extra})"
            case nodes.Format(pieces):
                formatted = constant(semantics.formatted)
                return f"joined({tuple_of([formatted + self.row(piece, names) for piece in pieces])}, meter)"
        return super().expression(node, names)

    def test(self, node: Expression, names: Names) -> str:
        if isinstance(node, nodes.OperatorChain) and is_test(node) and self._is_symbolic(node, names):
            has_reified = self._splitter.has_reified(node.operands, self._kinds(names))
            parts = [self._counted(self.expression(self._marked(e, names), names), has_reified) for e in node.operands]
            if self._has_fractions or len(parts) > 2:  # a chain needs all its operands to have values
                return f"{self.module.constant(partial(semantics.chain, node.operators))}{tuple_of(parts)}"
            return f"({parts[0]} {node.operators[0]} {parts[1]})"
        return super().test(node, names)

    def _counted(self, code: str, is_number: bool) -> str:
        return f"{self.module.constant(as_number)}({code})" if is_number else code

    def holds(self, conditions: Conditions, outer: Iterable[str], names: Names) -> str:
        """Never in line, so that an operation without a value fails its own condition and no other."""
        body, inner = self.start(outer, names)
        self.match(conditions, body, inner).write("return True")
        return body.call

    def values(self, aggregate: nodes.Aggregate, names: Names) -> str:
        """Matches that are the same for every solution are found once."""
        conditions = aggregate.conditions
        if self._is_symbolic(conditions, names) or not variables(conditions).keys().isdisjoint(aggregate.outer):
            return super().values(aggregate, names)
        body, inner = self.start((), names)
        body = self.match(conditions, body, inner, every_fact=True)
        body.write(f"yield {(row := tuple_of(list(inner.values())))}")
        kept = self.module.constant(_Matches())
        element = self.expression(aggregate.element, {name: names[name] for name in aggregate.outer} | inner)
        return f"[{element} for {row} in {kept}.rows or {kept}.keep({body.call})]"

    def _marked(self, node: Expression, names: Names) -> Expression:
        is_plain = not self._has_fractions or isinstance(node, _Operand) or self._is_symbolic(node, names)
        return node if is_plain else cast("Expression", _Operand(node))  # only this writer meets it

    def _with_operands(self, node: Expression, names: Names) -> Expression:
        def marked(expressions: Iterable[Expression]) -> tuple[Expression, ...]:
            return tuple([self._marked(each, names) for each in expressions])

        match node if self._has_fractions else None:
            case nodes.Decision() as decision:
                return decision.replace(indexes=marked(decision.indexes))
            case nodes.OperatorChain(signs, operands):
                return nodes.OperatorChain(signs, marked(operands))
            case nodes.Conditional(test, chosen, otherwise):
                return nodes.Conditional(test, self._marked(chosen, names), self._marked(otherwise, names))
            case nodes.Call() as call if call.builtin or not self.program.functions[call.function].body:
                return call.replace(arguments=marked(call.arguments))
            case nodes.Format(pieces):
                return nodes.Format(tuple([(self._marked(value, names), form) for value, form in pieces]))
            case nodes.Aggregate() as aggregate:
                # Whether the element is symbolic shows only once the conditions have bound its variables.
                return aggregate.replace(element=_Operand(aggregate.element))
        return node

    def _operand(self, node: Expression, names: Names) -> str:
        if self._is_symbolic(node, names):
            return self.expression(node, names)
        constant = self.module.constant
        if isinstance(node, nodes.Literal):
            return constant(self._splitter.read(node.value))
        if not is_arithmetic(node):
            return f"{constant(self._splitter.read)}({self.expression(node, names)})"
        if isinstance(node, nodes.Unary):
            return f"({node.operator} {self._operand(node.operand, names)})"
        assert isinstance(node, nodes.OperatorChain)
        operands = tuple_of([self._operand(each, names) for each in node.operands])
        return f"{constant(partial(semantics.chain, node.operators))}{operands}"

    def _kinds(self, names: Names) -> dict[str, Symbolic]:
        return {name: self._symbolic[code] for name, code in names.items() if code in self._symbolic}

    def _is_symbolic(self, node: Tree, names: Names) -> bool:
        return self._splitter.is_symbolic(node, self._kinds(names))

    def _open_function(self, name: str, kinds: tuple[Symbolic | None, ...]) -> str:
        if (name, kinds) not in self._open_functions:
            function = self.program.functions[name]
            value, names = function.body, {parameter: self.module.fresh() for parameter in function.parameters}
            assert value is not None
            self._symbolic.update({code: kind for code, kind in zip(names.values(), kinds, strict=True) if kind})
            body = self.module.body(list(names.values()))
            self._open_functions[name, kinds] = body.name
            self._unwritten.append(lambda: body.write(f"return {self.expression(self._marked(value, names), names)}"))
        return self._open_functions[name, kinds]

    def _step(self, condition: Condition, body: Body, names: Names, site: str | None, every_fact: bool) -> None:
        is_new = isinstance(condition, nodes.Bind) and condition.variable.name not in names
        super()._step(condition, body, names, site, every_fact)
        if is_new and isinstance(condition, nodes.Bind) and self._is_symbolic(condition.value, names):
            is_reified = self._splitter.defines_reified(condition, self._kinds(names))
            self._symbolic[names[condition.variable.name]] = REIFIED if is_reified else SYMBOLIC

    def _summarised(self, aggregate: nodes.Aggregate, pattern: nodes.Pattern, names: Names) -> str | None:
        return None if self._is_symbolic(pattern, names) else super()._summarised(aggregate, pattern, names)

    def _candidates(self, pattern: nodes.Pattern, names: Names) -> tuple[str, tuple[int, ...]]:
        if not self._is_symbolic(pattern, names):
            return super()._candidates(pattern, names)
        columns, key = self._key(pattern, names)
        is_symbolic = {column: self._is_symbolic(pattern.arguments[column], names) for column in columns}
        for place, column in enumerate(columns):
            argument = pattern.arguments[column]
            assert argument is not None
            is_number = self._splitter.is_number_key(argument, pattern.relation, column, self._kinds(names))
            key[place] = self._counted(key[place], is_number)
        index = _Index(self._database.table(pattern.relation).rows, is_symbolic, self._splitter.read)
        return f"{self.module.constant(index)}({', '.join(key)})", columns

    def _test(self, condition: Condition, names: Names) -> str:
        constant = self.module.constant
        if isinstance(condition, nodes.Pattern) and self._is_symbolic(condition, names):
            rows = self._candidates(condition, names)[0]
            return f"({names[condition.alias.name]} in {rows})" if condition.alias else rows
        match condition if self._is_symbolic(condition, names) else None:
            case nodes.Bind(variable, value):
                return f"{constant(equal)}({self._operand(variable, names)}, {self._operand(value, names)})"
            case nodes.Member(element, nodes.Range(low, high)):
                value_code = self._counted(
                    self._operand(element, names), self._splitter.is_reified(element, self._kinds(names))
                )
                ends = f"{self._operand(low, names)}, {self._operand(high, names)}"
                return f"{constant(semantics.in_interval)}({value_code}, {ends})"
            case nodes.Member(element, collection):
                items = collection.items if isinstance(collection, nodes.ListOf) else ()
                has_reified = self._splitter.has_reified((element, *items), self._kinds(names))
                if isinstance(collection, nodes.TypeSet):
                    known = map(self._splitter.read, self.program.types[collection.name])
                    places = Places(map(as_number, known) if has_reified else known)
                    return f"{constant(places.all_of)}({self._counted(self._operand(element, names), has_reified)})"
                parts = [self._counted(self._operand(each, names), has_reified) for each in (element, *items)]
                return f"{constant(_is_among)}({parts[0]}, {tuple_of(parts[1:])})"
        return super()._test(condition, names)


def _is_among(value: Value, members: Iterable[Value]) -> bool:
    return any(equal(value, member) for member in members)
