"""The abstract syntax tree of expressions, conditions and effects, with every name resolved.

A node with a scope of its own lists in `outer` the variables that it shares with what encloses it; all
its other variables are local. So a node means the same wherever it is moved to.
"""

from __future__ import annotations

from contextlib import suppress
from enum import Enum, auto
from typing import TypeAlias, final

from prodsys.errors import Position
from prodsys.language.decimals import decimal_of, parse_decimal
from prodsys.language.node_base import Node, frozen
from prodsys.language.values import VALUE_TYPES, Value, constructed_types
from prodsys.tuples import NamedTuple

_NOT_OF_A_NUMBER = str.maketrans("", "", "_ ()")


class NumberForm(Enum):
    """Whether a variable holds a whole number as 2 or as 2.0, whichever condition happens to bind it first."""

    UNTYPED = auto()  # as 2
    FLOAT = auto()  # as 2.0
    COMPUTED = auto()  # as it is given, or as its definition computes it
    DEFINITION = auto()  # the one occurrence of a computed variable that gives it its value


class DecimalForm(NamedTuple):
    """A variable holds every number as a decimal, which shows at least so many places."""

    places: int


Form: TypeAlias = NumberForm | DecimalForm | str  # or the name of a type, for the form that its members are written in


@final
@frozen
class Literal(Node):
    value: Value


@final
@frozen
class Variable(Node):
    name: str  # with its `?`; names without one are made up by the engines
    form: Form = NumberForm.UNTYPED


@final
@frozen
class Constant(Node):
    name: str


@final
@frozen
class FieldOf(Node):
    """`?f.age`; with no `column`, the whole fact as text."""

    fact: Variable
    relation: str
    column: int | None


@final
@frozen
class OperatorChain(Node):
    """Operands joined by binary operators of one precedence: `a + b - c`, `a < b <= c`, `a or b`."""

    operators: tuple[str, ...]
    operands: tuple[Expression, ...]


@final
@frozen
class Unary(Node):
    operator: str
    operand: Expression


@final
@frozen
class Call(Node):
    function: str
    arguments: tuple[Expression, ...]
    builtin: bool


@final
@frozen
class Conditional(Node):
    test: Exists
    chosen: Expression
    otherwise: Expression


@final
@frozen
class Format(Node):
    """An f-string: each piece is a value and its format specification."""

    pieces: tuple[tuple[Expression, Expression], ...]


@final
@frozen
class Aggregate(Node):
    function: str
    element: Expression
    conditions: Conditions
    outer: tuple[str, ...]
    separator: Expression | None = None


@final
@frozen
class Decision(Node):
    name: str
    indexes: tuple[Expression, ...]


@final
@frozen
class Coercion(Node):
    """A value on its way into a field, which checks it and gives it the field's form."""

    value: Expression
    relation: str
    column: int


@final
@frozen
class TypeSet(Node):
    name: str


@final
@frozen
class Range(Node):
    low: Expression
    high: Expression


@final
@frozen
class ListOf(Node):
    items: tuple[Expression, ...]


@final
@frozen
class Pattern(Node):
    """`arguments` has one entry for each field; None matches anything. `alias` is bound to the row."""

    relation: str
    arguments: tuple[Expression | None, ...]
    position: Position
    alias: Variable | None = None


@final
@frozen
class Not(Node):
    conditions: Conditions
    outer: tuple[str, ...]
    position: Position


@final
@frozen
class Exists(Node):
    """A condition, and also the expression that says whether conditions hold."""

    conditions: Conditions
    outer: tuple[str, ...]
    position: Position


@final
@frozen
class Forall(Node):
    conditions: Conditions
    consequences: Conditions
    outer: tuple[str, ...]
    position: Position


@final
@frozen
class Or(Node):
    branches: tuple[Conditions, ...]
    outer: tuple[str, ...]
    position: Position


@final
@frozen
class Test(Node):
    expression: Expression
    position: Position


@final
@frozen
class Bind(Node):
    variable: Variable
    value: Expression
    position: Position


@final
@frozen
class Member(Node):
    """A `dense` range binds nothing, and also has the fractions between its ends. A parameter's type never is."""

    element: Expression
    collection: ValueSet
    position: Position
    dense: bool = False
    is_type: bool = False


@final
@frozen
class Assert(Node):
    relation: str
    arguments: tuple[Expression, ...]
    position: Position


@final
@frozen
class Retract(Node):
    pattern: Pattern
    position: Position


@final
@frozen
class RetractFact(Node):
    fact: Variable
    relation: str
    position: Position


@final
@frozen
class Modify(Node):
    fact: Variable
    relation: str
    changes: tuple[tuple[int, Expression], ...]
    position: Position


@final
@frozen
class ForEach(Node):
    conditions: Conditions
    effects: Effects
    outer: tuple[str, ...]
    position: Position


@final
@frozen
class Command(Node):
    """An effect that only rules have: `print`, `halt`, `focus`, or `call` with a `Call` as its argument."""

    verb: str
    arguments: tuple[Expression, ...]
    position: Position


@final
@frozen
class Ask(Node):
    """The argument that is None, if any, is the one asked for."""

    relation: str
    arguments: tuple[Expression | None, ...]
    prompt: Expression
    position: Position


Expression: TypeAlias = (
    Literal | Variable | Constant | FieldOf | OperatorChain | Unary | Call | Conditional | Format | Aggregate | Decision
) | (Coercion | Exists)
ValueSet: TypeAlias = TypeSet | Range | ListOf
Condition: TypeAlias = Pattern | Not | Exists | Forall | Or | Test | Bind | Member
Effect: TypeAlias = Assert | Retract | RetractFact | Modify | ForEach | Command | Ask
Scoped: TypeAlias = Not | Exists | Forall | Or | Aggregate | ForEach  # those with an `outer`
Conditions: TypeAlias = tuple[Condition, ...]
Effects: TypeAlias = tuple[Effect, ...]

COMPARISONS = frozenset({"==", "!=", "<", "<=", ">", ">="})
# Aggregates that take several values of each match, and what stands before `for`. A capacity is the `separator`.
GLOBAL_CONSTRAINTS = {
    "circuit": ("node", "successor"),
    "no_overlap": ("start", "length"),
    "cumulative": ("capacity", "start", "length", "demand"),
}
AGGREGATES = frozenset(
    {"count", "sum", "product", "min", "max", "mean", "the", "join", "all_different", "certainty", *GLOBAL_CONSTRAINTS}
)
MANY = 1 << 30
# Each built-in function's least and greatest number of arguments.
BUILTINS = {
    **dict.fromkeys("abs floor ceil sqrt exp sin cos tan atan int float str len lower upper".split(), (1, 1)),
    **dict.fromkeys(constructed_types(), (1, 1)),
    **dict.fromkeys("year month day weekday hour minute".split(), (1, 1)),
    **dict.fromkeys(("atan2", "contains", "starts_with", "ends_with", "add_months", "years_between"), (2, 2)),
    "log": (1, 2),
    "round": (1, 3),
    **dict.fromkeys(("min", "max", "all_different"), (2, MANY)),
    "pi": (0, 0),
}
# A call that only we write. It makes its first argument a decimal with so many places; with none, it makes one plain.
FORMED = "in form"
PARTS = "parts of"  # another: the element of a global constraint, which has its arguments as one value


def as_decimal(literal: Literal) -> Literal:
    """A number as a decimal. That of a float has all the digits that are written, which may be more than it holds."""
    value = literal.value
    if type(value) is float and literal.span is not None:
        with suppress(ValueError):
            exact = parse_decimal(literal.span.text.translate(_NOT_OF_A_NUMBER)).showing(0)
            if float(exact) == value:
                return literal.replace(value=exact)
    return literal.replace(value=decimal_of(value)) if VALUE_TYPES["decimal"].includes(value) else literal
