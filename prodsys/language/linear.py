"""Linear decomposition: an expression as a sum of terms, or as a multiple of one. Each function looks one level in."""

from __future__ import annotations

from collections.abc import Callable

from prodsys.language import nodes
from prodsys.language.nodes import Expression
from prodsys.tuples import NamedTuple


class Multiple(NamedTuple):
    """A product in which only the operand at `place` varies, and that is no divisor."""

    product: nodes.OperatorChain
    place: int

    @property
    def operand(self) -> Expression:
        return self.product.operands[self.place]

    def coefficient(self, weight: Expression) -> Expression:
        """The product with `weight` for the operand. The factors keep their order, and so their rounding."""
        operands = self.product.operands
        return nodes.OperatorChain(
            self.product.operators, (*operands[: self.place], weight, *operands[self.place + 1 :])
        )


def summands(node: Expression) -> list[tuple[str, Expression]]:
    """The operands of a sum, a difference or a sign, each after "+" or "-"; none for any other expression."""
    match node:
        case nodes.OperatorChain(signs, operands) if signs[0] in ("+", "-"):
            return list(zip(("+", *signs), operands, strict=True))
        case nodes.Unary("-" | "+" as sign, operand):
            return [(sign, operand)]
    return []


def as_multiple(node: Expression, varies: Callable[[Expression], bool]) -> Multiple | None:
    if not isinstance(node, nodes.OperatorChain) or not set(node.operators) <= {"*", "/"}:
        return None
    places = [place for place, operand in enumerate(node.operands) if varies(operand)]
    if len(places) != 1 or ("*", *node.operators)[places[0]] == "/":
        return None
    return Multiple(node, places[0])
