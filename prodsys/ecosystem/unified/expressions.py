"""Writes unified-planning's expressions as pddl-lite text.

A fluent that is not Boolean is a relation with one more field, for its value. An expression reads it through
a pattern, which binds a variable.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Set

from unified_planning.model import Fluent, FNode, Parameter, Type, Variable

from prodsys.ecosystem.names import Names
from prodsys.ecosystem.unified.rationals import FUNCTIONS, encoded
from prodsys.errors import InputError
from prodsys.language.nodes import AGGREGATES, BUILTINS
from prodsys.language.program import BUILTIN_TYPES
from prodsys.language.syntax.lexer import STATEMENTS
from prodsys.language.values import RESERVED, Value, quoted, text_of

# For each operator: its sign for whole numbers, and its function for fractions.
_OPERATORS = {
    "PLUS": ("+", "plus"),
    "MINUS": ("-", "minus"),
    "TIMES": ("*", "times"),
    "DIV": ("", "over"),
    "LT": ("<", "below"),
    "LE": ("<=", "at_most"),
}


class Unsupported(InputError):
    """The problem has a feature that the engine lacks."""


def value_of(constant: FNode) -> Value:
    if constant.is_object_exp():
        return constant.object().name
    return constant.constant_value() if constant.is_bool_constant() else encoded(constant.constant_value())


def literal(value: Value) -> str:
    return quoted(value) if isinstance(value, str) else f"({value})" if value < 0 else text_of(value)


def applied(name: str, arguments: Iterable[str]) -> str:
    text = ", ".join(arguments)
    return f"{name}({text})" if text else name


def joined(conditions: Iterable[str]) -> str:
    return ", ".join(conditions) or "true"


def operation(operator: str, one: str, other: str, is_whole: bool) -> str:
    sign, function = _OPERATORS[operator]
    return f"({one} {sign} {other})" if is_whole and sign else f"{function}({one}, {other})"


def parts_of(node: FNode) -> Iterator[FNode]:
    yield node
    for argument in node.args:
        yield from parts_of(argument)


def is_whole(node: FNode) -> bool:
    if node.is_div():
        return False
    return all(map(is_whole, node.args)) if node.node_type.name in _OPERATORS else not node.type.is_real_type()


class Glossary:
    """The program's names for a problem's types, fluents and actions."""

    def __init__(self, undefined: Set[Fluent]) -> None:
        taken = (*RESERVED, *STATEMENTS, *BUILTINS, *AGGREGATES, *BUILTIN_TYPES, *FUNCTIONS, "price", "print", "focus")
        self.names = Names("_", taken)
        self.variables = Names("_")
        self.undefined = undefined  # the fluents that lack an initial value somewhere

    def fluent(self, fluent: Fluent) -> str:
        return self.names.of(("fluent", fluent.name), fluent.name)

    def members(self, kind: Type) -> str:
        if kind.is_user_type():
            return self.names.of(("type", kind.name), kind.name)
        if kind.is_bool_type():
            return "[false, true]"
        if not kind.is_int_type() or kind.lower_bound is None or kind.upper_bound is None:
            raise Unsupported(f"a parameter or variable of type {kind} has no finite set of values")
        return f"{literal(kind.lower_bound)}..{literal(kind.upper_bound)}"


class ExpressionScope:
    """A list of conditions that is being written. It sees the variables and the readings of the list around it."""

    def __init__(self, glossary: Glossary, parent: ExpressionScope | None = None) -> None:
        self._glossary = glossary
        self._variables: dict[Parameter | Variable, str] = dict(parent._variables) if parent else {}
        self._readings: dict[str, str] = dict(parent._readings) if parent else {}
        self.conditions: list[str] = []

    def within(self, variables: Iterable[Variable] = ()) -> ExpressionScope:
        inner = ExpressionScope(self._glossary, self)
        inner.conditions += (f"{inner.declare(each)} in {self._glossary.members(each.type)}" for each in variables)
        return inner

    def declare(self, variable: Parameter | Variable) -> str:
        name = self._variables[variable] = f"?{self._glossary.variables.fresh(variable.name)}"
        return name

    def require(self, node: FNode) -> None:
        """Add conditions under which a Boolean expression holds."""
        if node.is_and():
            for part in node.args:
                self.require(part)
        elif node.is_equals() and node.arg(0).is_fluent_exp() and _is_plain(node.arg(1)):
            fact, value = node.arg(0), self.term(node.arg(1))
            self._read(fact.fluent(), list(map(self.term, fact.args)), value)
        elif not node.is_true():
            self.conditions.append(self._condition(node))

    def require_defined(self, node: FNode) -> None:
        """In unified-planning, a step that reads a fluent without a value does not apply, whatever else holds."""
        if node.is_exists() or node.is_forall():
            outer = self.within(node.variables())
            inner = outer.within()
            inner.require_defined(node.arg(0))
            if inner.conditions:
                self.conditions.append(f"forall ({joined(outer.conditions)}: {joined(inner.conditions)})")
        elif node.is_fluent_exp() and node.fluent() in self._glossary.undefined:
            self.term(node)
        else:
            for argument in node.args:
                self.require_defined(argument)

    def term(self, node: FNode) -> str:
        """An expression for the value. What it reads is added to the conditions."""
        if node.is_object_exp() or node.is_constant():
            return literal(value_of(node))
        if node.is_parameter_exp() or node.is_variable_exp():
            return self._variables[node.parameter() if node.is_parameter_exp() else node.variable()]
        if node.type.is_bool_type():
            return f"(true if {self._whole(node)} else false)"
        if node.is_fluent_exp():
            return self.reading(node.fluent(), list(map(self.term, node.args)))
        if node.node_type.name not in _OPERATORS:
            raise Unsupported(f"the expression {node} is not supported")
        return self._folded(node.node_type.name, list(map(self.term, node.args)), is_whole(node))

    def reading(self, fluent: Fluent, arguments: list[str]) -> str:
        key = applied(self._glossary.fluent(fluent), arguments)
        if key not in self._readings:
            self._read(fluent, arguments, f"?{self._glossary.variables.fresh(fluent.name)}")
        return self._readings[key]

    def _read(self, fluent: Fluent, arguments: list[str], value: str) -> None:
        name = self._glossary.fluent(fluent)
        key = applied(name, arguments)
        if key in self._readings:
            self.conditions.append(f"{self._readings[key]} == {value}")
        else:
            self._readings[key] = value
            self.conditions.append(applied(name, [*arguments, value]))

    def _folded(self, operator: str, terms: list[str], whole: bool) -> str:
        """By halves, so that a long sum is not nested deeply."""
        if len(terms) == 1:
            return terms[0]
        halves = terms[: len(terms) // 2], terms[len(terms) // 2 :]
        one, other = (self._folded(operator, half, whole) for half in halves)
        return operation(operator, one, other, whole)

    def _whole(self, node: FNode, variables: Iterable[Variable] = ()) -> str:
        """One condition, which keeps what it reads to itself."""
        inner = self.within(variables)
        inner.require(node)
        is_single = len(inner.conditions) == 1 and inner._readings == self._readings and not variables
        return inner.conditions[0] if is_single else f"exists ({joined(inner.conditions)})"

    def _condition(self, node: FNode) -> str:
        match node.node_type.name:
            case "FLUENT_EXP":
                return applied(self._glossary.fluent(node.fluent()), map(self.term, node.args))
            case "NOT":
                return f"not ({self._whole(node.arg(0))})"
            case "OR":
                return f"({' or '.join(map(self._whole, node.args))})"
            case "IMPLIES":
                return f"(not ({self._whole(node.arg(0))}) or {self._whole(node.arg(1))})"
            case "IFF":
                one, other = map(self._whole, node.args)
                return f"(({one} and {other}) or (not ({one}) and not ({other})))"
            case "EXISTS":
                return self._whole(node.arg(0), node.variables())
            case "FORALL":
                inner = self.within(node.variables())
                return f"forall ({joined(inner.conditions)}: {inner._whole(node.arg(0))})"
            case "EQUALS":
                return f"{self.term(node.arg(0))} == {self.term(node.arg(1))}"
            case "LT" | "LE" as operator:
                return operation(operator, self.term(node.arg(0)), self.term(node.arg(1)), is_whole(node))
            case "BOOL_CONSTANT" | "PARAM_EXP" | "VARIABLE_EXP":
                return f"{self.term(node)} == true"
        raise Unsupported(f"the condition {node} is not supported")


def _is_plain(node: FNode) -> bool:
    return bool(node.is_constant() or node.is_object_exp() or node.is_parameter_exp() or node.is_variable_exp())
