"""What a problem's `:init` says, and what follows from that for every state."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Iterator, Mapping, Sequence

from prodsys.language import nodes
from prodsys.language.nodes import Expression, Literal, Variable
from prodsys.language.pddl.arithmetic import Quantity, Term
from prodsys.language.values import Fact, Row, Value

_MAX_CASES = 1_000_000  # that are tried to show that an amount is never negative
_OPERATIONS: dict[str, Callable[[float, float], float]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
}


class InitialState:
    def __init__(self) -> None:
        self.atoms: dict[str, dict[Row, None]] = {}  # by predicate
        self.values: dict[str, dict[Row, float]] = {}  # by function
        self.facts: dict[Fact, None] = {}  # both, in written order
        self._totals: dict[tuple[object, ...], bool] = {}

    def is_total(self, function: str, ranges: Sequence[Mapping[str, None]]) -> bool:
        """Whether the function has a value for all these objects. It then always has, as no effect removes one."""
        rows, wanted = self.values.get(function, {}), math.prod(map(len, ranges))
        if len(rows) < wanted:
            return False
        if wanted == 1:
            return tuple(next(iter(objects)) for objects in ranges) in rows
        key = (function, *(tuple(objects) for objects in ranges))
        if key not in self._totals:
            self._totals[key] = wanted == sum(all(map(operator.contains, ranges, row)) for row in rows)
        return self._totals[key]

    def has_equal_columns(self, predicate: str, one: int, other: int) -> bool:
        return any(row[one] == row[other] for row in self.atoms.get(predicate, ()))

    def is_never_negative(self, amount: Quantity, sign: int) -> bool:
        """Whether `sign` times an amount is 0 or more wherever it is defined. Its functions must be static."""
        terms = list({term.value.name: term for term in amount.terms}.values())
        if sign > 0 and self._is_plainly_nonnegative(amount.expression, terms):
            return True
        for tried, case in enumerate(self._cases(terms)):
            try:
                if tried > _MAX_CASES or (case is not None and sign * evaluated(amount.expression, case) < 0):
                    return False
            except ZeroDivisionError:
                continue
            except OverflowError:
                return False
        return True

    def _is_plainly_nonnegative(self, expression: Expression, terms: list[Term]) -> bool:
        match expression:
            case Literal(value):
                return bool(value >= 0)
            case Variable(name):
                function = next(term.function for term in terms if term.value.name == name)
                return min(self.values.get(function, {}).values(), default=0) >= 0
            case nodes.OperatorChain(signs, operands) if "-" not in signs:
                return all(self._is_plainly_nonnegative(operand, terms) for operand in operands)
        return False

    def _cases(self, terms: list[Term]) -> Iterator[dict[str, Value] | None]:
        """The values that the terms can have together, by their variables. Each partial case gives a None."""
        steps = []
        bound: set[str] = set()
        for term in terms:
            names = [each.name if isinstance(each, Variable) else "" for each in term.arguments]
            known = [place for place, name in enumerate(names) if name in bound]
            index: dict[Row, list[dict[str, Value]]] = {}
            for row, value in self.values.get(term.function, {}).items():
                if all(map(operator.contains, term.ranges, row)):
                    found = {**dict(zip(names, row, strict=True)), term.value.name: value}
                    index.setdefault(tuple(row[place] for place in known), []).append(found)
            steps.append(([names[place] for place in known], index))
            bound.update(filter(None, names))
        pending: list[tuple[int, dict[str, Value]]] = [(0, {})]
        while pending:
            done, case = pending.pop()
            yield case if done == len(steps) else None
            if done < len(steps):
                names, index = steps[done]
                pending += ((done + 1, case | more) for more in index.get(tuple(case[name] for name in names), ()))


def evaluated(expression: Expression, values: Mapping[str, Value]) -> float:
    if isinstance(expression, nodes.Unary):
        return -evaluated(expression.operand, values)
    if isinstance(expression, nodes.OperatorChain):
        result, *others = (evaluated(operand, values) for operand in expression.operands)
        for sign, other in zip(expression.operators, others, strict=True):
            result = _OPERATIONS[sign](result, other)
        return result
    assert isinstance(expression, Literal | Variable)
    value: float = expression.value if isinstance(expression, Literal) else values[expression.name]
    return value
