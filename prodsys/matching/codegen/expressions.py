"""Writes expressions as Python."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from typing import assert_never

from prodsys.database.tables import Database
from prodsys.database.types import PYTHON_TYPES, field_checker, plain_value
from prodsys.language import nodes
from prodsys.language.nodes import Expression, NumberForm
from prodsys.language.program import Program
from prodsys.language.transform import Tree, children
from prodsys.language.values import Value
from prodsys.matching.codegen.builder import Body, Code, Module, tuple_of
from prodsys.matching.forms import may_differ, member_form
from prodsys.matching.runtime import AGGREGATES, BUILTINS, SMALL_BITS
from prodsys.matching.runtime_errors import supplied

# From each bound variable to its name in the generated code.
Names = dict[str, str]

_GUARDED = {"*": "multiply", "%": "modulo", "**": "power"}
_COPYING = ("lower", "upper", "str", "join", "product")  # their work grows with the size of their result
_LONGEST_NESTED_CHAIN = 3
_LONGEST_FLAT_CHAIN = 20


class ExpressionWriter(ABC):
    def __init__(self, program: Program) -> None:
        self.program = program
        self.module = Module()
        self._functions: dict[str, str] = {}
        self._unwritten: list[Callable[[], None]] = []

    @abstractmethod
    def holds(self, conditions: nodes.Conditions, outer: Iterable[str], names: Names) -> str:
        """Code that is truthy if the conditions have a match."""

    @abstractmethod
    def values(self, aggregate: nodes.Aggregate, names: Names) -> str:
        """Code that iterates over an aggregate's elements."""

    def row(self, expressions: Iterable[Expression], names: Names) -> str:
        return tuple_of([self.expression(expression, names) for expression in expressions])

    def expression(self, node: Expression, names: Names) -> str:
        constant = self.module.constant
        match node:
            case nodes.Variable(name):
                return names[name]
            case nodes.Literal(value):
                return constant(value)
            case nodes.Constant(name):
                return constant(self.program.constants[name])
            case nodes.FieldOf(fact, relation, column):
                row = names[fact.name]
                return f"written_fact({constant(relation)}, {row})" if column is None else f"{row}[{column:d}]"
            case nodes.Exists():
                return f"(TRUE if {self.test(node, names)} else FALSE)"
            case _ if is_test(node):
                return f"(TRUE if {self.test(node, names)} else FALSE)"
            case nodes.OperatorChain():
                return self._chain(node, names)
            case nodes.Unary(sign, operand):
                return f"({sign} {self.expression(operand, names)} + 0)"  # so that -0.0 is 0.0
            case nodes.Call(function, arguments, builtin):
                callee = constant(BUILTINS[function]) if builtin else self._function(function)
                call = f"{callee}({', '.join(self.expression(argument, names) for argument in arguments)})"
                return f"checked({call}, meter)" if builtin and function in _COPYING else call
            case nodes.Conditional(test, chosen, otherwise):
                when = self.holds(test.conditions, test.outer, names)
                return f"({self.expression(chosen, names)} if {when} else {self.expression(otherwise, names)})"
            case nodes.Format(pieces):
                return f"joined({tuple_of([self._piece(*piece, names) for piece in pieces])}, meter)"
            case nodes.Aggregate(function, separator=separator):
                extra = "" if separator is None else f", {self.expression(separator, names)}"
                call = f"{constant(AGGREGATES[function])}({self.values(node, names)}{extra})"
                return f"checked({call}, meter)" if function in _COPYING else call
            case nodes.Coercion(value, relation, column):
                check = constant(field_checker(self.program.relations[relation], column, self.program.types))
                exact = PYTHON_TYPES.get(self.program.relations[relation].fields[column].type, ())
                name, code = self.module.fresh(), self.expression(value, names)
                if not self.program.relations[relation].declared:
                    return self.in_form(code, NumberForm.COMPUTED, NumberForm.UNTYPED)
                fits = f"is {constant(exact[0])}" if len(exact) == 1 else f"in {constant(exact)}"
                return f"({name} if type({name} := {code}) {fits} else {check}({name}))"
            case nodes.Decision():
                raise AssertionError("decision variables have no value outside a constraint model")
            case _:
                assert_never(node)

    def test(self, node: Expression, names: Names) -> str:
        """Code that is truthy if the value is. It spares making a `Truth`."""
        match node:
            case nodes.Exists(conditions, outer):
                return self.holds(conditions, outer, names)
            case nodes.Unary("not", operand):
                return f"(not {self.test(operand, names)})"
            case nodes.OperatorChain(signs) if signs[0] in nodes.COMPARISONS:
                return self._chain(node, names)
        return self.expression(node, names)

    def in_form(self, code: str, source: NumberForm | str, target: NumberForm | str) -> str:
        """Code for a value of one form in another."""
        if not may_differ(source, target):
            return code
        if isinstance(target, str):
            return f"{self.module.constant(member_form(self.program.types.get(target, {})))}({code})"
        kind, convert = ("int", "float_form") if target is NumberForm.FLOAT else ("float", "untyped_form")
        name = self.module.fresh()
        return f"({convert}({name}) if type({name} := {code}) is {kind} else {name})"

    def finish(self, entry: Body) -> Code:
        while self._unwritten:  # called functions are written one after another, or they would nest the stack
            self._unwritten.pop()()
        return self.module.finish(entry.name)

    def _chain(self, node: nodes.OperatorChain, names: Names) -> str:
        signs = node.operators
        first, *others = (self.expression(operand, names) for operand in node.operands)
        is_logical = signs[0] in nodes.COMPARISONS or signs[0] in ("and", "or")
        is_guarded = any(sign in _GUARDED for sign in signs)
        if is_logical or (not is_guarded and len(signs) <= _LONGEST_FLAT_CHAIN):
            code = f"({first}{''.join(f' {sign} {other}' for sign, other in zip(signs, others, strict=True))})"
            return code if is_logical or _is_harmless(node) else self._checked(code)
        if len(signs) > _LONGEST_NESTED_CHAIN:
            return self._checked(f"fold({self.module.constant(signs)}, {first}, {', '.join(others)})")
        for sign, other in zip(signs, others, strict=True):
            first = f"{_GUARDED[sign]}({first}, {other}, meter)" if sign in _GUARDED else f"({first} {sign} {other})"
        return first if signs[-1] in _GUARDED else self._checked(first)

    def _checked(self, code: str) -> str:
        name = self.module.fresh()
        is_small = f"type({name} := {code}) is int and {name}.bit_length() < {SMALL_BITS}"
        return f"({name} if {is_small} else checked({name}, meter))"

    def _piece(self, value: Expression, specification: Expression, names: Names) -> str:
        if isinstance(value, nodes.Literal) and isinstance(value.value, str) and specification == nodes.Literal(""):
            return self.module.constant(value.value)
        return f"formatted{self.row((value, specification), names)}"

    def _function(self, name: str) -> str:
        function = self.program.functions.get(name)
        if function is None:  # one that an engine gives its own conditions
            return self.module.once(("supplied", name), "database.functions[{}]", name)
        value = function.body
        if value is None:
            return self.module.once(("supplied", name), "{}(database, {})", supplied_value, name)
        if name not in self._functions:
            names = {parameter: self.module.fresh() for parameter in function.parameters}
            body = self.module.body(list(names.values()))
            self._functions[name] = body.name
            # Functions that each call the next twice do exponential work, with no loop to meter.
            body.write("meter.spend(1)")
            self._unwritten.append(lambda: body.write(f"return {self.expression(value, names)}"))
        return self._functions[name]


def is_test(node: Expression) -> bool:
    """Whether its value can only be `true` or `false`."""
    match node:
        case nodes.OperatorChain(signs):
            return signs[0] in nodes.COMPARISONS
        case nodes.Exists() | nodes.Unary("not"):
            return True
    return False


def _is_harmless(node: nodes.OperatorChain) -> bool:
    """Whether it only adds and subtracts small written numbers, as `?n + 1` does: the commonest sum needs no check."""
    others = [
        operand
        for operand in node.operands
        if not (
            isinstance(operand, nodes.Literal) and isinstance(operand.value, int | float) and abs(operand.value) < 1e18
        )
    ]
    return len(others) <= 1 and set(node.operators) <= {"+", "-"}


def supplied_value(database: Database, name: str) -> Callable[..., Value]:
    return lambda *arguments: plain_value(supplied(database, name)(*arguments))


def can_raise(node: Tree) -> bool:
    """Whether evaluating an expression, a tuple of them or a set of values could be an error."""
    match node:
        case None | nodes.Literal() | nodes.Variable() | nodes.Constant() | nodes.FieldOf() | nodes.TypeSet():
            return False
        case nodes.OperatorChain(signs, operands):
            return not set(signs) <= {"==", "!="} or can_raise(operands)
        case nodes.ListOf(items):
            return can_raise(items)
    return type(node) is not tuple or any(map(can_raise, children(node)))
