"""Flattening of arithmetic on terms. What has no constraint of its own, or could overflow, is left to Python."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import partial, reduce
from math import lcm

from prodsys.constraints.flatten.estimates import MOST_BITS, Estimate, Estimated, size_of
from prodsys.constraints.flatten.reification import MAX_TABLE, Reifier, Truth
from prodsys.constraints.flatten.terms import (
    BlackBoxTerm,
    EnumTerm,
    Linear,
    Number,
    Symbolic,
    Term,
    TooLarge,
    is_number,
    is_truth,
    linear,
    value_of,
    weighted,
)
from prodsys.constraints.flatten.time_terms import TimeTerm
from prodsys.constraints.model import LIMIT, AllDifferent, Element, Maximum, Model, Product, Quotient, Relation, Sum
from prodsys.constraints.rounding import exact, margin
from prodsys.constraints.semantics import MOST_FACTORS, aggregate, as_number, chain, operate
from prodsys.limits import Meter


def _are_of_one_kind(terms: Sequence[Term]) -> bool:
    """Whether all are truth values or none is, so that their integers tell them apart."""
    return len(set(map(is_truth, terms))) < 2


class Algebra(Reifier):
    def __init__(self, model: Model, meter: Meter) -> None:
        super().__init__(model, meter)
        self._absolutes: dict[int, Linear] = {}  # the variables that are the size of a whole number

    def require(self, relation: Relation | bool, source: int | None, serves: int = -1) -> None:
        """`abs(x) != 3` and `abs(x) <= 3` each say two simple things of x."""
        match relation:
            case Sum((size,), (1,), constant, "!=" | "<=" as sign) if size in self._absolutes:
                with suppress(TooLarge):
                    for side in [weighted([(each, self._absolutes[size]), (1, constant)]) for each in (1, -1)]:
                        super().require(self._compare_numbers(side, sign), source, serves)
                    return
        super().require(relation, source, serves)

    def as_number(self, term: Term) -> Term:
        """The term with 1 and 0 for its truth values."""
        if isinstance(term, Linear):
            return Linear(term.weights, term.constant) if term.is_bool else term
        if isinstance(term, TimeTerm):
            return term
        if isinstance(term, Estimated):
            return Estimated(self.black_box(as_number, term), term.estimate)
        if isinstance(term, EnumTerm):
            has_truths = any(is_truth(self.symbols[code]) for code in self.model.domains[term.variable])
            return self.tabulated(self.black_box(as_number, term)) if has_truths else term
        return self.black_box(as_number, term)

    def operate(self, sign: str, left: Term, right: Term) -> Term:
        if (isinstance(left, Linear) or isinstance(right, Linear)) and is_number(left) and is_number(right):
            with suppress(TooLarge):
                if (result := self._on_numbers(sign, linear(left), linear(right))) is not None:
                    self.model.has_fractions |= not result.is_whole
                    return result
        self.model.has_fractions = True
        if sign in ("+", "-") and (isinstance(left, Symbolic) or isinstance(right, Symbolic)):
            if (timed := self.on_times(sign, left, right)) is not None:
                return timed
        if sign == "**" and isinstance(left, Estimated) and type(right) is int and 0 < right <= MOST_FACTORS:
            return self.chain("*" * (right - 1), [left] * right)
        code = self.black_box(partial(operate, sign), left, right)
        return self._estimated(code, (left, right), lambda both: self._estimate_operation(sign, *both))

    def chain(self, signs: Sequence[str], terms: Sequence[Term]) -> Term:
        steps = zip(signs, terms[1:], strict=True)
        result = reduce(lambda left, step: self.operate(step[0], left, step[1]), steps, terms[0])
        if isinstance(result, Estimated) and len(signs) > 1 and set(signs) <= {"+", "-", "*"}:
            if all(is_number(term) or isinstance(term, Estimated) or self.is_rounded(term) for term in terms):
                return Estimated(
                    self.black_box(partial(chain, signs), *terms), result.estimate
                )  # a loop needs no stack
        return result

    def total(self, terms: Sequence[Term]) -> Term:
        if all(map(is_number, terms)):
            result = weighted((1, term) for term in terms)
            self.model.has_fractions |= not result.is_whole
            return self._with_tables(result)
        self.model.has_fractions = True
        code = self.black_box(lambda *values: aggregate("sum", values), *terms)
        return self._estimated(code, terms, self._estimate_total)

    def extreme(self, sign: int, terms: Sequence[Term]) -> Term:
        """The greatest of the terms, or with the sign -1 the least."""
        if all(map(is_number, terms)):
            with suppress(TooLarge):
                parts = [weighted([(sign, term)]) for term in terms]
                inputs, unit = self._in_common_units(parts)
                domains = [self.model.domains[variable] for variable in inputs]
                span = range(max(domain[0] for domain in domains), max(domain[-1] for domain in domains) + 1)
                return Linear({self.define(Maximum(inputs), span): sign * unit})
        elif (times := self.aligned(terms)) and (timed := self.moved(times[0], self.extreme(sign, times[1]))):
            return timed
        self.model.has_fractions = True
        code = self.black_box(lambda *values: aggregate("max" if sign > 0 else "min", values), *terms)
        return self._estimated(code, terms, lambda all_: self._estimate_one_of(all_, partial(self.extreme, sign)))

    def absolute(self, term: Term) -> Term:
        result = self.extreme(1, [term, self.operate("-", 0, term), 0])
        if (
            isinstance(result, Linear)
            and isinstance(term, Linear)
            and term.is_whole
            and list(result.weights.values()) == [1]
        ):
            self._absolutes[next(iter(result.weights))] = term
        return result

    def rounded(self, name: str, term: Linear) -> Linear | None:
        """By `floor`, `ceil` or `int`."""
        if term.is_whole:
            return Linear(term.weights, term.constant)
        if name == "int" and self.bounds(term)[0] < 0:
            return None
        sign = -1 if name == "ceil" else 1
        with suppress(TooLarge):
            whole = Linear({self.variable(weighted([(sign, term)]), term.scale): 1})
            return weighted([(sign, self._divided(whole, Linear({}, term.scale))[0])])
        return None

    def whole(self, code: Term, term: Term) -> Term:
        """`code` rounds the term to a whole number."""
        if isinstance(code, BlackBoxTerm) and self.size(code.inputs, MAX_TABLE) <= MAX_TABLE:
            return self.tabulated(code)
        return self._estimated(code, (term,), lambda only: Estimate(only[0].near, only[0].error + 1))

    def pick(self, place: Term, options: Sequence[Term]) -> Term:
        """The option at a place from 0, which is never out of range."""
        if not isinstance(place, Symbolic) or not place.inputs:
            return options[value_of(place, ())]
        if isinstance(place, Linear) and all(isinstance(option, EnumTerm) for option in options):
            inputs = tuple(option.variable for option in options)
            codes = sorted({code for variable in inputs for code in self.model.domains[variable]})
            return EnumTerm(self.define(Element((self._place(place, len(options)), *inputs)), codes), self.symbols)
        if isinstance(place, Linear) and all(map(is_number, options)) and _are_of_one_kind(options):
            with suppress(TooLarge):
                inputs, unit = self._in_common_units(list(map(linear, options)))
                domains = [self.model.domains[variable] for variable in inputs]
                span = range(min(domain[0] for domain in domains), max(domain[-1] for domain in domains) + 1)
                is_bool = is_truth(options[0])
                return Linear(
                    {self.define(Element((self._place(place, len(options)), *inputs)), span): unit}, 0, is_bool
                )
        if isinstance(place, Linear) and (times := self.aligned(options)):
            if timed := self.moved(times[0], self.pick(place, times[1])):
                return timed
        chosen = self.lazy(lambda values: value_of(options[value_of(place, values)], values), (place, *options))
        if not isinstance(place, Linear):
            return self.tabulated(chosen)
        return self._estimated(chosen, options, partial(self._estimate_pick, place))

    def choice(self, test: Truth, chosen: Term, otherwise: Term) -> Term:
        if type(test) is Linear and type(chosen) is int and type(otherwise) is int and len(test.weights) == 1:
            return weighted([(chosen - otherwise, test), (1, otherwise)])
        if isinstance(test, Linear) and all(
            is_number(t) and not isinstance(t, Symbolic) and not is_truth(t) for t in (chosen, otherwise)
        ):
            return self.total([self.operate("*", test, exact(chosen) - exact(otherwise)), otherwise])
        return self.pick(test, (otherwise, chosen))

    def clamped(self, term: Linear, low: int, high: int) -> Term:
        """A whole number, which has a value only within the bounds."""
        least, greatest = self.bounds(term)
        result: Term = term
        if least < low:
            self.defined.append(self.reified(self.compare(term, ">=", low)))
            result = self.extreme(1, [result, low])
        if greatest > high:
            self.defined.append(self.reified(self.compare(term, "<=", high)))
            result = self.extreme(-1, [result, high])
        return result

    def all_different(self, terms: Sequence[Term]) -> AllDifferent | None:
        """None where the terms are not all of one kind that a variable can hold."""
        if any(map(self.is_rounded, terms)):
            return None
        terms = times[1] if (times := self.aligned(terms)) else list(map(self.coded, terms))
        if any(isinstance(term, EnumTerm) for term in terms):
            if any(isinstance(term, Symbolic) and not isinstance(term, EnumTerm) for term in terms):
                return None
            terms = [Linear({t.variable: 1}) if isinstance(t, EnumTerm) else self.code(exact(t)) for t in terms]
        if not all(map(is_number, terms)) or not _are_of_one_kind(terms):
            return None
        parts = list(map(linear, terms))
        scale = lcm(*[part.scale for part in parts])
        with suppress(TooLarge):
            offsets = tuple(self.sum_of(part, "value", scale).constant for part in parts)
            return AllDifferent(tuple(self.variable(Linear(part.weights), scale) for part in parts), offsets)
        return None

    def _estimated(
        self, code: Term, operands: Sequence[Term], estimate: Callable[[list[Estimate]], Estimate | None]
    ) -> Term:
        """Python code with an estimate, if its operands are numbers and that gives one; or else as a table."""
        if (
            isinstance(code, BlackBoxTerm)
            and (estimates := self.estimates(operands))
            and (found := estimate(estimates))
        ):
            self.model.has_fractions = True
            return Estimated(code, found)
        return self.tabulated(code)

    def _estimate_total(self, terms: Sequence[Estimate]) -> Estimate:
        total = self.estimated_sum([(1, term) for term in terms])
        if self.equalities.keys().isdisjoint(total.near.weights):
            return total
        (whole,), unit, error = self.in_units([total])
        return Estimate(weighted([(unit, self._with_tables(whole))]), error)

    def _estimate_operation(self, sign: str, left: Estimate, right: Estimate) -> Estimate | None:
        if sign in ("+", "-"):
            return self.estimated_sum([(1, left), (1 if sign == "+" else -1, right)])
        if sign == "/" and not right.near.weights and (size := size_of(right.near.constant)) > right.error:
            right = Estimate(
                Linear({}, 1 / Fraction(right.near.constant)), Fraction(right.error) / size / (size - right.error)
            )
        elif sign != "*":
            return None
        unit: Number = 1
        factors = [left.near, right.near]
        if left.near.weights and right.near.weights:
            for place, factor in enumerate((left, right)):
                (factors[place],), own_unit, error = self.in_units([factor], MOST_BITS // 2)
                coarse = Estimate(weighted([(own_unit, factors[place])]), error)
                left, right = (coarse, right) if place == 0 else (left, coarse)
                unit *= own_unit
        one, other = self.magnitude(left), self.magnitude(right)
        error = one * right.error + other * left.error
        return Estimate(weighted([(unit, self._product(*factors))]), error and error + margin(one * other))

    def _estimate_one_of(self, options: Sequence[Estimate], choose: Callable[[list[Linear]], Term]) -> Estimate:
        """The estimates may favour another option than the numbers do, which doubles the error."""
        wholes, unit, error = self.in_units(options)
        return Estimate(weighted([(unit, choose(wholes))]), 2 * error)

    def _estimate_pick(self, place: Linear, options: Sequence[Estimate]) -> Estimate:
        if place.is_bool and len(options) == 2 and not any(near.weights for near, _ in options):
            otherwise, chosen = (near.constant for near, _ in options)
            return Estimate(weighted([(chosen - otherwise, place), (1, otherwise)]), max(error for _, error in options))
        return self._estimate_one_of(options, partial(self.pick, place))

    def _with_tables(self, total: Linear) -> Linear:
        """Of `3 * (x == 1) + 5 * (x == 2) + ...` at most one term counts, so a table of x bounds it far better."""
        groups: dict[int, dict[int, int]] = {}
        for literal in total.weights.keys() & self.equalities.keys():
            variable, number = self.equalities[literal]
            groups.setdefault(variable, {})[number] = literal
        weights, tables = dict(total.weights), []
        zero: Number = 0 if total.is_whole else Fraction(0)
        largest = LIMIT // total.scale
        for variable, literals in sorted(groups.items()):
            if len(literals) > 1 and len(domain := self.model.domains[variable]) <= MAX_TABLE:
                worth = {number: weights.pop(literal) for number, literal in literals.items()}
                if any(not -largest < each < largest for each in worth.values()):
                    return total
                tables.append(self.lookup((variable,), {(number,): zero + worth.get(number, 0) for number in domain}))
        return weighted((1, part) for part in (Linear(weights, total.constant), *tables)) if tables else total

    def _place(self, place: Linear, count: int) -> int:
        variable = self.variable(place)
        domain = self.model.domains[variable]
        assert not domain or (domain[0] >= 0 and domain[-1] < count)
        return variable

    def _in_common_units(self, parts: Sequence[Linear]) -> tuple[tuple[int, ...], int | Fraction]:
        scale = lcm(*[part.scale for part in parts])
        is_whole = all(part.is_whole for part in parts)
        self.model.has_fractions |= not is_whole
        return tuple(self.variable(part, scale) for part in parts), 1 if is_whole else Fraction(1, scale)

    def _on_numbers(self, sign: str, left: Linear, right: Linear) -> Linear | None:
        if sign in ("+", "-"):
            return weighted([(1, left), (1 if sign == "+" else -1, right)])
        if sign == "*":
            return self._product(left, right)
        if sign == "/" and not right.weights and right.constant:
            return weighted([(1 / Fraction(right.constant), left)])
        if sign == "**" and not right.weights and right.is_whole and 0 <= right.constant <= MOST_FACTORS:
            result = Linear({}, 1)
            for _ in range(int(right.constant)):
                result = self._product(result, left)
            return result
        if sign in ("//", "%") and left.is_whole and right.is_whole and (right.weights or right.constant):
            return self._divided(left, right)[sign == "%"]
        return None

    def _product(self, left: Linear, right: Linear) -> Linear:
        if not left.weights or not right.weights:
            return weighted([(left.constant, right) if right.weights else (right.constant, left)])
        (first,), left_unit = self._in_common_units([left])
        (second,), right_unit = self._in_common_units([right])
        one, other = self.model.domains[first], self.model.domains[second]
        corners = [a * b for a in (one[0], one[-1]) for b in (other[0], other[-1])]
        least = max(0, min(corners)) if first == second else min(corners)
        return Linear({self.define(Product((first, second)), range(least, max(corners) + 1)): left_unit * right_unit})

    def _divided(self, dividend: Linear, divisor: Linear) -> tuple[Linear, Linear]:
        """The quotient and the remainder, which has the divisor's sign and is smaller."""
        is_zero = self.reified(self.compare(divisor, "==", 0))
        self.defined.append(self.negation(is_zero))
        divisor = weighted([(1, divisor), (1, is_zero)])
        (low, high), (least, greatest) = self.bounds(dividend), self.bounds(divisor)
        divisors = [each for each in (least, -1, 1, greatest) if each and least <= each <= greatest]
        corners = [int(a // b) for a in (low, high) for b in divisors]
        inputs = self.variable(dividend), self.variable(divisor)
        variable = self.define(Quotient(inputs), range(min(corners), max(corners) + 1))
        quotient = Linear({variable: 1})
        remainder = weighted([(1, dividend), (-1, self._product(quotient, divisor))])
        is_positive = self.reified(self.compare(divisor, ">", 0))
        sign = weighted([(2, is_positive), (-1, 1)])
        size = self._product(remainder, sign)
        implied: list[Relation | bool] = [
            self.compare(size, ">=", 0),
            self.compare(size, "<", self._product(divisor, sign)),
        ]
        for relation in implied:
            self.require(relation, None, variable)
        # As a sum the remainder would seem as wide as the dividend, and so would all that is made of it.
        span = range(int(min(0, least + 1)), int(max(0, greatest - 1)) + 1)
        return quotient, Linear({self.define(self.sum_of(remainder, "value"), span): 1})
