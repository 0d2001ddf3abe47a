"""Sign analysis: whether an amount may be positive or negative, by the facts that no step changes."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache, reduce

from prodsys.language import nodes
from prodsys.language.analysis import variables
from prodsys.language.decimals import Decimal
from prodsys.language.fluents import basic_fluents, fluent_strata
from prodsys.language.linear import summands
from prodsys.language.nodes import Conditions, Expression, Pattern, Variable
from prodsys.language.values import Truth, Value
from prodsys.simulator import Simulator

Signs = frozenset[int]  # of -1 and 1; zero is always possible
POSITIVE, EITHER = frozenset({1}), frozenset({-1, 1})


class NotFixed(Exception):
    """An amount may depend on a number that changes, or be no number."""


class SignAnalysis:
    def __init__(self, simulator: Simulator) -> None:
        self._program = program = simulator.program
        self.fluents = basic_fluents(program).union(*(stratum.relations for stratum in fluent_strata(program)))
        table = simulator.database.table
        self._column = cache(lambda relation, column: _of_values(row[column] for row in table(relation)))

    def signs(self, node: Expression, conditions: Conditions) -> Signs:
        """Where the conditions hold. No scope within may have a variable of its own that they have too."""

        def each(parts: Iterable[Expression]) -> list[Signs]:
            return [self.signs(part, conditions) for part in parts]

        if parts := summands(node):
            signed = zip(parts, each(part for _, part in parts), strict=True)
            return frozenset(-n if sign == "-" else n for (sign, _), found in signed for n in found)
        match node:
            case nodes.Literal(value):
                return _of_values([value])
            case nodes.Constant(name):
                return _of_values([self._program.constants[name]])
            case Variable(name):
                return self._of_variable(name, conditions)
            case nodes.FieldOf(_, relation, int(column)) if relation not in self.fluents:
                return self._column(relation, column)
            case nodes.OperatorChain(operators, operands) if set(operators) <= {"*", "/", "//"}:
                return reduce(lambda left, right: frozenset(a * b for a in left for b in right), each(operands))
            case nodes.OperatorChain(("**",), (base, power)):
                return POSITIVE if each([base, power])[0] <= POSITIVE or power == nodes.Literal(2) else EITHER
            case nodes.Call("abs" | "sqrt" | "exp", arguments, True):
                each(arguments)
                return POSITIVE
            case nodes.Call("max", arguments, True) if any(found <= POSITIVE for found in each(arguments)):
                return POSITIVE
            case nodes.Call("round" | "decimal" | nodes.FORMED, arguments, True):
                return each(arguments[:2])[0]
            case nodes.Call("min" | "max" | "floor" | "ceil" | "int" | "float", arguments, True):
                return frozenset[int]().union(*each(arguments))
            case nodes.Conditional(_, chosen, otherwise):
                return frozenset[int]().union(*each([chosen, otherwise]))
            case nodes.Aggregate("count" | "sum" | "the" | "min" | "max" | "mean", element, inner):
                return self.signs(element, inner + conditions)
        raise NotFixed

    def _of_variable(self, name: str, conditions: Conditions) -> Signs:
        for condition in conditions:
            if isinstance(condition, Pattern) and condition.relation not in self.fluents:
                for column, term in enumerate(condition.arguments):
                    if isinstance(term, Variable) and term.name == name:
                        return self._column(condition.relation, column)
        for condition in conditions:
            others = tuple(each for each in conditions if each is not condition)
            match condition:
                case nodes.Member(Variable(own), nodes.TypeSet(kind)) if own == name and kind in self._program.types:
                    return _of_values(self._program.types[kind])
                case nodes.Member(Variable(own), nodes.Range(low, high)) if own == name:
                    return self.signs(low, others) | self.signs(high, others)
                case nodes.Member(Variable(own), nodes.ListOf(items)) if own == name:
                    return frozenset[int]().union(*(self.signs(item, others) for item in items))
                case nodes.Bind(Variable(own), value) if own == name and name not in variables(value):
                    return self.signs(value, others)
        raise NotFixed


def _of_values(values: Iterable[Value]) -> Signs:
    found = set()
    for value in values:
        if isinstance(value, int | float | Decimal | Truth):
            found.add((value > 0) - (value < 0))
        elif value is not None:
            raise NotFixed
    return frozenset(found - {0})
