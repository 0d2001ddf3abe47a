"""The pretty-printer: conditions and expressions as text, for messages and explanations."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import assert_never

from prodsys.language import nodes
from prodsys.language.analysis import variables
from prodsys.language.askables import is_guard
from prodsys.language.node_base import Span
from prodsys.language.program import Program
from prodsys.language.values import Row, Value, quoted, text_of, untyped_form, written, written_fact

BLANK = "\0"  # a value that an engine has taken out of a fact
PDDL_VALUE = "?("  # the variable for a PDDL function's value is named after its term: `?(fuel ?a)`


def described(statement: str, description: str) -> str:
    """Words for a statement, and then its description, on one line."""
    return f"{statement} {quoted(description)}" if description else statement


def pddl_value_read_by(condition: nodes.Condition) -> str | None:
    last = condition.arguments[-1] if isinstance(condition, nodes.Pattern) and condition.arguments else None
    return last.name if isinstance(last, nodes.Variable) and last.name.startswith(PDDL_VALUE) else None


class ClashSpan(Span):
    """Marks the condition that no other effect changes what a PDDL effect sets, whose value is `variable`."""

    __slots__ = ("variable",)

    def __init__(self, span: Span, variable: str) -> None:
        super().__init__(span.source, span.start, span.end)
        self.variable = variable

    def __reduce__(self) -> tuple[object, ...]:
        return ClashSpan, (Span(self.source, self.start, self.end), self.variable)


class Printer:
    """Writes nodes as pddl-lite, with the values of the bound variables filled in."""

    def __init__(self, program: Program, bindings: Mapping[str, Value] | None = None) -> None:
        self._program = program
        self._bindings = bindings or {}

    def value(self, value: Value) -> str:
        if value == BLANK:
            return "_"
        # PDDL names may have hyphens, and need no quotes.
        return text_of(value) if self._program.from_pddl else written(value)

    def fact(self, relation: str, row: Row) -> str:
        return applied(relation, map(self.value, row))

    def conditions(self, conditions: nodes.Conditions) -> str:
        return ", ".join(map(self.condition, _without_reads(conditions))) or "true"

    def condition(self, node: nodes.Condition) -> str:
        match node:
            case nodes.Not() if isinstance(node.span, ClashSpan):
                return f"only one effect changes {self._term(node.span.variable)}"
            case nodes.Pattern() if value := pddl_value_read_by(node):
                return f"{self._term(value)} has a value"
            case nodes.Not((nodes.Pattern() as pattern,), outer) if value := pddl_value_read_by(pattern):
                return f"{self._within(outer)._term(value)} has no value"
            case nodes.Pattern():
                return self._pattern(node)
            case nodes.Not((nodes.Pattern() as pattern,)):
                return f"not {self._pattern(pattern)}"
            case nodes.Not() | nodes.Exists():
                keyword = "not" if isinstance(node, nodes.Not) else "exists"
                return f"{keyword} ({self._within(node.outer).conditions(node.conditions)})"
            case nodes.Forall(conditions, consequences, outer):
                inner = self._within(outer)
                return f"forall ({inner.conditions(conditions)}: {inner.conditions(consequences)})"
            case nodes.Or(branches, outer):
                inner = self._within(outer)
                texts = (" and ".join(map(inner.condition, _without_reads(branch))) or "true" for branch in branches)
                return f"({' or '.join(texts) or 'false'})"
            case nodes.Test(expression):
                return self.expression(expression)
            case nodes.Bind(variable, value):
                return f"{self.expression(variable)} = {self.expression(value)}"
            case nodes.Member(element, collection):
                return f"{self._operand(element)} in {self._collection(collection)}"
            case _:
                assert_never(node)

    def expression(self, node: nodes.Expression) -> str:
        match node:
            case nodes.Literal(value):
                return self.value(value)
            case nodes.Variable(name) if name.startswith(PDDL_VALUE):
                known = f" [{text_of(untyped_form(self._bindings[name]))}]" if name in self._bindings else ""
                return self._term(name) + known
            case nodes.Variable(name):
                return self.value(self._bindings[name]) if name in self._bindings else name
            case nodes.Constant(name):
                return self.value(self._program.constants[name])
            case nodes.FieldOf(nodes.Variable(name), relation, column) if name in self._bindings:
                row = self._bindings[name]
                return written_fact(relation, row) if column is None else self.value(row[column])
            case nodes.FieldOf(fact, relation, column):
                fields = self._program.relations[relation].fields
                return fact.name if column is None else f"{fact.name}.{fields[column].name}"
            case nodes.OperatorChain(operators, operands):
                first, *others = operands
                rest = (f" {sign} {self._operand(other)}" for sign, other in zip(operators, others, strict=True))
                return self._operand(first) + "".join(rest)
            case nodes.Unary(operator, operand):
                return f"not {self._operand(operand)}" if operator == "not" else operator + self._operand(operand)
            case nodes.Call(nodes.FORMED, arguments):
                return self.expression(arguments[0])
            case nodes.Call(nodes.PARTS, arguments):
                return ", ".join(map(self.expression, arguments))
            case nodes.Call(function, arguments):
                return f"{function}({', '.join(map(self.expression, arguments))})"
            case nodes.Conditional(test, chosen, otherwise):
                when = self._within(test.outer).conditions(test.conditions)
                return f"({self.expression(chosen)} if {when} else {self.expression(otherwise)})"
            case nodes.Format():
                return f'f"{self._pieces(node)}"'
            case nodes.Aggregate():
                return self._aggregate(node)
            case nodes.Decision(name, indexes):
                return f"{name}[{', '.join(map(self.expression, indexes))}]" if indexes else name
            case nodes.Coercion(value):
                return self.expression(value)
            case nodes.Exists():
                return self.condition(node)
            case _:
                assert_never(node)

    def _within(self, outer: tuple[str, ...]) -> Printer:
        return Printer(self._program, {name: self._bindings[name] for name in outer if name in self._bindings})

    def _term(self, name: str) -> str:
        function, *words = name[len(PDDL_VALUE) : name.rindex(")")].split()
        return applied(function, (self.value(self._bindings.get(word, word)) for word in words))

    def _operand(self, node: nodes.Expression) -> str:
        text = self.expression(node)
        return f"({text})" if isinstance(node, nodes.OperatorChain | nodes.Unary) else text

    def _pattern(self, node: nodes.Pattern) -> str:
        texts = ["_" if argument is None else self.expression(argument) for argument in node.arguments]
        relation = self._program.relations.get(node.relation)
        if relation and relation.declared and 1 < texts.count("_") < len(texts):
            texts = [f"{f.name}={text}" for f, text in zip(relation.fields, texts, strict=True) if text != "_"]
        return applied(node.relation, texts)

    def _collection(self, node: nodes.ValueSet) -> str:
        if isinstance(node, nodes.TypeSet):
            return node.name
        if isinstance(node, nodes.Range):
            return f"{self.expression(node.low)}..{self.expression(node.high)}"
        if isinstance(node, nodes.ListOf):
            return f"[{', '.join(map(self.expression, node.items))}]"
        assert_never(node)

    def _aggregate(self, node: nodes.Aggregate) -> str:
        inner = self._within(node.outer)
        text = inner.conditions(node.conditions)
        if node.function != "count":
            text = f"{inner.expression(node.element)} for {text}"
        if node.separator is not None:
            text = f"{self.expression(node.separator)}, {text}"
        return f"{node.function}({text})"

    def _pieces(self, node: nodes.Expression) -> str:
        if isinstance(node, nodes.Literal):
            return quoted(text_of(node.value))[1:-1].replace("{", "{{").replace("}", "}}")
        assert isinstance(node, nodes.Format)
        text = ""
        for value, specification in node.pieces:
            form = self._pieces(specification)
            if isinstance(value, nodes.Literal) and not form:
                text += self._pieces(value)
            else:
                text += f"{{{self.expression(value)}:{form}}}" if form else f"{{{self.expression(value)}}}"
        return text


def _without_reads(conditions: nodes.Conditions) -> list[nodes.Condition]:
    """Where a test shows a PDDL function, the pattern that reads it says nothing more."""
    tested = variables(tuple(condition for condition in conditions if isinstance(condition, nodes.Test)))
    return [
        condition for condition in conditions if pddl_value_read_by(condition) not in tested and not is_guard(condition)
    ]


def applied(name: str, arguments: Iterable[str]) -> str:
    text = ", ".join(arguments)
    return f"{name}({text})" if text else name


def as_written(program: Program, condition: nodes.Condition) -> str:
    """Letter for letter, unless it takes several lines, which may have comments."""
    text = condition.span.text if condition.span and not isinstance(condition, nodes.Or) else "\n"
    return Printer(program).condition(condition) if "\n" in text else text
