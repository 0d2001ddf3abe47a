"""Linear expressions: grounds a weighted sum over facts, such as a heuristic."""

from __future__ import annotations

from collections.abc import Iterator

from prodsys.grounding.formulas import Bindings, Formulas
from prodsys.grounding.task import TRUE, Ungroundable
from prodsys.language import nodes
from prodsys.language.decimals import Decimal
from prodsys.language.linear import as_multiple, summands
from prodsys.language.nodes import Expression
from prodsys.language.values import Value

Term = tuple[float, int]  # a weight, and the literal under which it counts


class LinearExpressions:
    """Each `table` has one row. Raises `Ungroundable` for an expression of another kind."""

    def __init__(self, formulas: Formulas) -> None:
        self._functions = formulas.matcher.program.functions
        self._relaxation = formulas.relaxation
        self._formulas = formulas

    def terms(self, table: Bindings, node: Expression, factor: float = 1) -> Iterator[Term]:
        if not self._relaxation.is_fluent(node):
            yield factor * self._number(table, node), TRUE
        elif parts := summands(node):
            for sign, operand in parts:
                yield from self.terms(table, operand, -factor if sign == "-" else factor)
        elif multiple := as_multiple(node, self._relaxation.is_fluent):
            coefficient = self._number(table, multiple.coefficient(nodes.Literal(1)))
            yield from self.terms(table, multiple.operand, factor * coefficient)
        else:
            yield from self._primary_terms(table, node, factor)

    def _primary_terms(self, table: Bindings, node: Expression, factor: float) -> Iterator[Term]:
        match node:
            case nodes.Aggregate("sum" | "count"):
                _, weighted = self._formulas.weighted(table, node)
                yield from ((factor * _checked(weight, table), literal) for _, weight, literal in weighted)
            case nodes.Conditional(test, chosen, otherwise):
                (literal,) = self._formulas.exists(table, test.conditions, test.outer)
                yield factor * self._number(table, chosen), literal
                yield factor * self._number(table, otherwise), literal ^ 1
            case nodes.Call(nodes.FORMED, arguments):
                yield from self.terms(table, arguments[0], factor)
            case nodes.Call(name, _, False) if body := self._functions[name].body:
                yield from self.terms(self._formulas.inlined(table, node), body, factor)
            case _:
                raise _not_a_sum(table)

    def _number(self, table: Bindings, node: Expression) -> float:
        self._relaxation.require_static(node, table.origin.position)
        ((value,),) = self._formulas.values(table, (node,))
        return _checked(value, table)


def _checked(value: Value, table: Bindings) -> float:
    if type(value) not in (int, float, Decimal) or not abs(value) < 1e15:
        raise _not_a_sum(table)
    return float(value)


def _not_a_sum(table: Bindings) -> Ungroundable:
    return Ungroundable(f"{table.origin.owner} is not a weighted sum over facts")
