"""Fixed-point forms for real fluents, which keep them exact and let the numeric planner see them.

A number's scale is a factor that makes it whole in every state, and the program holds it times that. One that has no
modest scale, as after repeated halving, is held as a fraction, and its scale is None.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from fractions import Fraction
from math import lcm, prod

from unified_planning.model import Effect, Fluent, FNode

from prodsys.language.values import Row, Value

_LARGEST = 10**9


class Scales:
    def __init__(self, values: Mapping[Fluent, Mapping[Row, Value]], effects: Iterable[Effect]) -> None:
        self.fluents: dict[Fluent, int | None] = dict.fromkeys(values, 1)
        for fluent in values:
            if fluent.type.is_real_type():
                numbers = {*values[fluent].values(), fluent.type.lower_bound or 0, fluent.type.upper_bound or 0}
                self.fluents[fluent] = _modest(lcm(*(Fraction(number).denominator for number in numbers)))
        updates = [effect for effect in effects if effect.fluent.type.is_real_type()]
        before = None
        while before != self.fluents:
            before = dict(self.fluents)
            for effect in updates:
                self.fluents[effect.fluent.fluent()] = self.common([effect.fluent, effect.value])

    def common(self, nodes: Iterable[FNode]) -> int | None:
        scales = list(map(self.of, nodes))
        return None if None in scales else _modest(lcm(*filter(None, scales)))

    def of(self, node: FNode) -> int | None:
        if node.is_fluent_exp():
            return self.fluents[node.fluent()]
        if node.is_real_constant():
            return _modest(node.constant_value().denominator)
        if node.is_plus() or node.is_minus():
            return self.common(node.args)
        if node.is_times():
            return _modest(prod(self.of(factor) or 0 for factor in node.args))
        if node.is_div():
            dividend, divisor = node.args
            by = abs(divisor.constant_value().numerator) if divisor.is_constant() else 0
            return _modest(by * (self.of(dividend) or 0))
        return 1


def _modest(scale: int) -> int | None:
    return scale if 0 < scale <= _LARGEST else None
