"""Bounds propagation, which looks only at the least and greatest values: sums, products and maxima."""

from __future__ import annotations

from collections.abc import Sequence
from math import gcd

from prodsys.constraints.solver.domains import BOUNDED, CHANGED, FIXED, Domains, longs
from prodsys.constraints.solver.negative_cycles import signed
from prodsys.constraints.solver.propagator import Propagator


def floor_divided(dividend: int, divisor: int) -> int:
    """Compiled, `//` rounds towards zero."""
    quotient = dividend // divisor
    excess = dividend - quotient * divisor
    return quotient - (excess != 0 and (excess < 0) != (divisor < 0))


class LinearSum(Propagator):
    """A weighted sum plus a constant against 0, by "<=", "==" or "!=". With a `literal`, that 0/1 variable says
    whether it is so."""

    def __init__(
        self,
        domains: Domains,
        variables: Sequence[int],
        weights: Sequence[int],
        constant: int,
        relation: str,
        literal: int,
    ) -> None:
        wakes_on = CHANGED if literal >= 0 and relation != "<=" and len(weights) == 1 else BOUNDED
        wakes_on = FIXED if literal < 0 and relation == "!=" else wakes_on
        super().__init__(domains, [*variables, literal] if literal >= 0 else variables, wakes_on)
        self._weights = longs(weights)
        self._constant = constant
        self._literal = literal
        self._is_inequality = relation == "<="
        self._is_wanted = relation != "!="

    def propagate(self) -> bool:
        domains = self.domains
        least = greatest = self._constant
        widest = 0
        for place in range(len(self._weights)):
            at_low = self._weights[place] * domains.low[self.variables[place]]
            at_high = self._weights[place] * domains.high[self.variables[place]]
            least += min(at_low, at_high)
            greatest += max(at_low, at_high)
            widest = max(widest, at_high - at_low, at_low - at_high)
        wanted = self._is_wanted
        if self._literal >= 0:
            if domains.size[self._literal] > 1:
                return self._settle_literal(least, greatest)
            wanted = wanted == (domains.low[self._literal] == 1)
        if self._is_inequality:
            return self._limit(1, -least, widest) if wanted else self._limit(-1, greatest - 1, widest)
        if wanted and domains.causes is not None and not self._is_divisible(least):
            return False
        if wanted:
            return self._limit(1, -least, widest) and self._limit(-1, greatest, widest)
        return self._avoid_zero(least, greatest, widest)

    def flow(self) -> tuple[Sequence[int], Sequence[int]]:
        if self._literal >= 0 or not self._is_wanted:
            return (), ()
        variables = list(self.variables)
        if not self._is_inequality:
            return variables, variables
        return (
            [variables[place] for place in range(len(variables)) if self._weights[place] > 0],
            [variables[place] for place in range(len(variables)) if self._weights[place] < 0],
        )

    def _limit(self, sign: int, slack: int, widest: int) -> bool:
        """No term of the sum, times the sign, may rise by more than the slack."""
        if slack >= widest or slack < 0:
            return slack >= 0
        domains = self.domains
        if domains.causes is not None:
            self._note_cause(sign, slack)
        for place in range(len(self._weights)):
            variable, weight = self.variables[place], sign * self._weights[place]
            if weight > 0:
                if weight * (domains.high[variable] - domains.low[variable]) > slack:
                    domains.at_most(variable, domains.low[variable] + slack // weight)
            elif weight * (domains.low[variable] - domains.high[variable]) > slack:
                domains.at_least(variable, domains.high[variable] - slack // -weight)
        return True

    def _note_cause(self, sign: int, slack: int) -> None:
        """Two terms with weights of one size bound each other by a constant.

        A term that is pushed takes for its cause the widest other that is being pushed itself, or else the widest.
        """
        domains, causes, terms = self.domains, self.domains.causes, []
        assert causes is not None
        for place in range(len(self._weights)):
            variable, weight = self.variables[place], sign * self._weights[place]
            span = domains.high[variable] - domains.low[variable]
            least = domains.low[variable] if weight > 0 else -domains.high[variable]
            terms.append((abs(weight) * span, abs(weight), signed(variable, weight), least))
        terms.sort()
        terms.reverse()
        pushers = [term for term in terms if term[2] ^ 1 in causes][:2] + terms[:2]
        for one in terms:
            others = [other for other in pushers if other is not one]
            if one[0] > slack and others and others[0][1] == one[1]:
                causes[one[2]] = others[0][2] ^ 1, one[3] + others[0][3] + slack // one[1]

    def _is_divisible(self, least: int) -> bool:
        """Whether steps of the open variables can bring the sum from its least to 0."""
        step = 0
        for place in range(len(self._weights)):
            if self.domains.size[self.variables[place]] > 1:
                step = gcd(step, self._weights[place])
        return step == 0 or least % step == 0

    def _settle_literal(self, least: int, greatest: int) -> bool:
        if greatest <= 0 and (self._is_inequality or least == 0):
            return self.domains.fix(self._literal, self._is_wanted)
        is_out_of_reach = least > 0 or (greatest < 0 and not self._is_inequality)
        if len(self._weights) == 1 and not self._is_inequality and not is_out_of_reach:
            root = floor_divided(-self._constant, self._weights[0])
            is_out_of_reach = root * self._weights[0] != -self._constant or not self.domains.contains(
                self.variables[0], root
            )
        return not is_out_of_reach or self.domains.fix(self._literal, not self._is_wanted)

    def _avoid_zero(self, least: int, greatest: int, widest: int) -> bool:
        if least > 0 or greatest < 0 or greatest - least > widest:  # or several variables are still open
            return True
        domains = self.domains
        for place in range(len(self._weights)):
            variable, weight = self.variables[place], self._weights[place]
            if domains.size[variable] > 1:
                if -least % max(weight, -weight) != 0:
                    return True
                return domains.remove(
                    variable,
                    domains.low[variable] + -least // weight
                    if weight > 0
                    else domains.high[variable] - -least // -weight,
                )
        return False


class Multiplication(Propagator):
    """The third variable is the product of the first two."""

    def __init__(self, domains: Domains, variables: Sequence[int]) -> None:
        super().__init__(domains, variables, BOUNDED)

    def propagate(self) -> bool:
        domains = self.domains
        left, right, result = self.variables[0], self.variables[1], self.variables[2]
        if domains.causes is not None:
            self._note_causes(left, right, result)
            self._note_causes(right, left, result)
        low_low, low_high = domains.low[left] * domains.low[right], domains.low[left] * domains.high[right]
        high_low, high_high = domains.high[left] * domains.low[right], domains.high[left] * domains.high[right]
        return (
            domains.at_least(result, min(low_low, low_high, high_low, high_high))
            and domains.at_most(result, max(low_low, low_high, high_low, high_high))
            and self._divide(left, right)
            and self._divide(right, left)
        )

    def _note_causes(self, unit: int, other: int, result: int) -> None:
        """Where a bound of one factor is 1 or -1, the result and the other factor bound each other."""
        domains = self.domains
        if domains.causes is None or (domains.size[unit] > 1 and domains.low[other] < 0 < domains.high[other]):
            return
        for side in (1, -1):
            # side * result <= slope * other
            slope = side * (domains.high[unit] if (side > 0) == (domains.low[other] >= 0) else domains.low[unit])
            if abs(slope) == 1:
                if self._top(result, side) > self._top(other, slope):
                    domains.causes[signed(result, side)] = signed(other, slope), 0
                if self._top(other, -slope) > self._top(result, -side):
                    domains.causes[signed(other, -slope)] = signed(result, -side), 0

    def _top(self, variable: int, sign: int) -> int:
        return self.domains.high[variable] if sign > 0 else -self.domains.low[variable]

    def _divide(self, factor: int, other: int) -> bool:
        domains = self.domains
        low, high = domains.low[self.variables[2]], domains.high[self.variables[2]]
        if (low > 0 or high < 0) and not domains.remove(other, 0):
            return False
        first, last = domains.low[other], domains.high[other]
        if first <= 0 <= last:
            reach = max(-low, high)
            return low <= 0 <= high or (domains.at_least(factor, -reach) and domains.at_most(factor, reach))
        greatest = max(
            floor_divided(low, first), floor_divided(low, last), floor_divided(high, first), floor_divided(high, last)
        )
        least = -max(
            floor_divided(-low, first),
            floor_divided(-low, last),
            floor_divided(-high, first),
            floor_divided(-high, last),
        )
        return domains.at_least(factor, least) and domains.at_most(factor, greatest)


class Square(Propagator):
    """The second variable is the square of the first."""

    def __init__(self, domains: Domains, variables: Sequence[int]) -> None:
        super().__init__(domains, variables, BOUNDED)

    def propagate(self) -> bool:
        domains, root, result = self.domains, self.variables[0], self.variables[1]
        low, high = domains.low[root], domains.high[root]
        nearest, farthest = max(0, low, -high), max(-low, high)
        if not (domains.at_least(result, nearest * nearest) and domains.at_most(result, farthest * farthest)):
            return False
        if domains.high[result] < farthest * farthest:
            farthest = _root(domains.high[result])
        if domains.low[result] > nearest * nearest:
            nearest = _root(domains.low[result] - 1) + 1
        return domains.at_least(root, nearest if low > -nearest else -farthest) and domains.at_most(
            root, -nearest if high < nearest else farthest
        )


def _root(number: int) -> int:
    root = int(number**0.5) + 1
    while root * root > number:
        root -= 1
    return root


class MaximumPropagator(Propagator):
    """The last variable is the greatest of the others."""

    def __init__(self, domains: Domains, variables: Sequence[int]) -> None:
        super().__init__(domains, variables, BOUNDED)

    def propagate(self) -> bool:
        domains, count = self.domains, len(self.variables) - 1
        result = self.variables[count]
        greatest, able, last_able = domains.low[result] - 1, 0, -1
        for place in range(count):
            variable = self.variables[place]
            if domains.causes is not None and domains.low[variable] > domains.low[result]:
                domains.causes[signed(result, -1)] = signed(variable, -1), 0
            if domains.causes is not None and domains.high[variable] > domains.high[result]:
                domains.causes[signed(variable, 1)] = signed(result, 1), 0
            if not (
                domains.at_least(result, domains.low[variable]) and domains.at_most(variable, domains.high[result])
            ):
                return False
            if domains.high[variable] >= domains.low[result]:
                greatest, able, last_able = max(greatest, domains.high[variable]), able + 1, variable
        return domains.at_most(result, greatest) and (able != 1 or domains.at_least(last_able, domains.low[result]))

    def flow(self) -> tuple[Sequence[int], Sequence[int]]:
        *inputs, result = list(self.variables)
        return inputs, [result]
