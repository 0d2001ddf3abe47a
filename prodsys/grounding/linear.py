"""Grounds an expression that is a weighted sum over facts, such as a heuristic."""

from __future__ import annotations

from collections.abc import Iterator

from prodsys.grounding.formulas import Bindings, Formulas
from prodsys.grounding.relaxation import DeleteRelaxation
from prodsys.grounding.task import TRUE, Ungroundable
from prodsys.language import nodes
from prodsys.language.nodes import Expression
from prodsys.language.program import Program
from prodsys.language.values import Value

Term = tuple[float, int]  # a weight, and the literal under which it counts


class LinearExpressions:
    """Each `table` has one row. Raises `Ungroundable` for an expression of another kind."""

    def __init__(self, program: Program, relaxation: DeleteRelaxation, formulas: Formulas) -> None:
        self._program = program
        self._relaxation = relaxation
        self._formulas = formulas

    def terms(self, table: Bindings, node: Expression, factor: float = 1) -> Iterator[Term]:
        if not self._relaxation.is_fluent(node):
            yield factor * self._number(table, node), TRUE
            return
        match node:
            case nodes.OperatorChain(signs, operands) if signs[0] in ("+", "-"):
                for sign, operand in zip(("+", *signs), operands, strict=True):
                    yield from self.terms(table, operand, -factor if sign == "-" else factor)
            case nodes.OperatorChain(signs, operands) if set(signs) <= {"*", "/"}:
                yield from self._product(table, ("*", *signs), operands, factor)
            case nodes.Unary("-" | "+" as sign, operand):
                yield from self.terms(table, operand, -factor if sign == "-" else factor)
            case nodes.Aggregate("sum" | "count"):
                _, weighted = self._formulas.weighted(table, node)
                yield from ((factor * _checked(weight, table), literal) for _, weight, literal in weighted)
            case nodes.Conditional(test, chosen, otherwise):
                (literal,) = self._formulas.exists(table, test.conditions, test.outer)
                yield factor * self._number(table, chosen), literal
                yield factor * self._number(table, otherwise), literal ^ 1
            case nodes.Call(name, arguments, False) if body := self._program.functions[name].body:
                self._relaxation.require_static(arguments, table.origin.position)
                rows = list(self._formulas.values(table, arguments))
                yield from self.terms(
                    Bindings(self._program.functions[name].parameters, rows, table.origin), body, factor
                )
            case _:
                raise _not_a_sum(table)

    def _product(
        self, table: Bindings, signs: tuple[str, ...], operands: tuple[Expression, ...], factor: float
    ) -> Iterator[Term]:
        changing = [place for place, operand in enumerate(operands) if self._relaxation.is_fluent(operand)]
        if len(changing) > 1 or signs[changing[0]] == "/":
            raise _not_a_sum(table)
        others = tuple(nodes.Literal(1) if place in changing else operand for place, operand in enumerate(operands))
        yield from self.terms(
            table, operands[changing[0]], factor * self._number(table, nodes.OperatorChain(signs[1:], others))
        )

    def _number(self, table: Bindings, node: Expression) -> float:
        self._relaxation.require_static(node, table.origin.position)
        ((value,),) = self._formulas.values(table, (node,))
        return _checked(value, table)


def _checked(value: Value, table: Bindings) -> float:
    if type(value) not in (int, float) or not abs(value) < 1e15:
        raise _not_a_sum(table)
    return float(value)


def _not_a_sum(table: Bindings) -> Ungroundable:
    return Ungroundable(f"{table.origin.owner} is not a weighted sum over facts")
