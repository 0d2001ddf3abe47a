"""Writes unified-planning's expressions as pddl-lite text.

A fluent that is not Boolean is a relation with one more field, for its value. An expression reads it through
a pattern, which binds a variable.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Set

from unified_planning.model import Fluent, FNode, Parameter, Type, Variable

from prodsys.ecosystem.names import Names
from prodsys.ecosystem.unified.rationals import FUNCTIONS, encoded, held
from prodsys.ecosystem.unified.scales import Scales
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


class Glossary:
    """The program's names for a problem's types, fluents and actions."""

    def __init__(self, undefined: Set[Fluent], scales: Scales) -> None:
        taken = (*RESERVED, *STATEMENTS, *BUILTINS, *AGGREGATES, *BUILTIN_TYPES, *FUNCTIONS, "price", "print", "focus")
        self.names = Names("_", taken)
        self.variables = Names("_")
        self.undefined = undefined  # the fluents that lack an initial value somewhere
        self.scales = scales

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
        elif node.is_equals() and node.arg(0).is_fluent_exp() and self._fits(node.arg(1), node.arg(0)):
            fact, value = node.arg(0), self.scaled(node.arg(1), self._glossary.scales.of(node.arg(0)))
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
        """An expression for the value, in its own scale. What it reads is added to the conditions."""
        scale = self._glossary.scales.of(node)
        if node.is_real_constant():
            return self.scaled(node, scale)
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
        if scale and node.is_div():  # the scale has taken the divisor's numerator
            divisor = node.arg(1).constant_value()
            terms = [self.term(node.arg(0)), literal(divisor.denominator if divisor > 0 else -divisor.denominator)]
            return self._folded("TIMES", terms, True)
        terms = [self.term(each) if scale and node.is_times() else self.scaled(each, scale) for each in node.args]
        return self._folded(node.node_type.name, terms, scale is not None)

    def scaled(self, node: FNode, scale: int | None) -> str:
        """The term in a multiple of its own scale, or as a fraction."""
        if node.is_real_constant() or node.is_int_constant():
            return literal(held(node.constant_value(), scale))
        own, term = self._glossary.scales.of(node) or 1, self.term(node)
        if own == (scale or 1):
            return term
        return operation("TIMES", str(scale // own), term, True) if scale else operation("DIV", term, str(own), False)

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

    def _fits(self, value: FNode, fact: FNode) -> bool:
        """Whether the value can stand in the fact's pattern."""
        scales = self._glossary.scales
        return _is_plain(value) and scales.common([value, fact]) == scales.of(fact)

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
            case "EQUALS" | "LT" | "LE" as operator:
                scale = self._glossary.scales.common(node.args)
                one, other = (self.scaled(side, scale) for side in node.args)
                return f"{one} == {other}" if node.is_equals() else operation(operator, one, other, scale is not None)
            case "BOOL_CONSTANT" | "PARAM_EXP" | "VARIABLE_EXP":
                return f"{self.term(node)} == true"
        raise Unsupported(f"the condition {node} is not supported")


class FinalScope(ExpressionScope):
    """For an objective, which has no conditions of its own: each term looks its value up."""

    def reading(self, fluent: Fluent, arguments: list[str]) -> str:
        value = f"?{self._glossary.variables.fresh(fluent.name)}"
        return f"the({value} for {applied(self._glossary.fluent(fluent), [*arguments, value])})"


def _is_plain(node: FNode) -> bool:
    return bool(node.is_constant() or node.is_object_exp() or node.is_parameter_exp() or node.is_variable_exp())
