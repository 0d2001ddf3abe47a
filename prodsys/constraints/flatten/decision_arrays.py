"""Arrays of decision variables as terms, and indexing into them, which becomes the Element constraint."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import product
from math import prod

from prodsys.constraints.flatten.algebra import Algebra
from prodsys.constraints.flatten.terms import Linear, Symbolic, Term, is_truth, weighted
from prodsys.constraints.model import LIMIT, Slot
from prodsys.constraints.rounding import plain
from prodsys.constraints.semantics import Places, as_number
from prodsys.errors import InputError, RunError
from prodsys.language import nodes
from prodsys.language.decimals import Decimal
from prodsys.language.program import DecisionVariable
from prodsys.language.times import DateTime
from prodsys.language.values import Date, Value, untyped_form, written
from prodsys.matching.context import ONCE, Origin
from prodsys.matching.queries import Matcher
from prodsys.matching.runtime import NoValue

MAX_DECISIONS = 1_000_000
_MOST_SHOWN = 6
_IN_STEPS = "count in a smaller unit, or list the values, as in `type price = ?n / 100 for ?n in 0..999`"
_OTHER_RANGES = {
    Date: "list the days, as in `type day = first + ?n for ?n in 0..last - first`",
    DateTime: "list the times, as in `type slot = first + ?n * 1800 for ?n in 0..16` for each half hour",
    float: _IN_STEPS,
    Decimal: _IN_STEPS,
}


class Decisions:
    """One declaration's variables, in the order of their indexes."""

    def __init__(
        self, declaration: DecisionVariable, matcher: Matcher, algebra: Algebra, read: Callable[[Value], Value]
    ) -> None:
        self._name = declaration.name
        self._algebra = algebra
        origin = Origin(f"var {self._name}", declaration.position)
        self._sets = [_members(each, matcher, origin) for each in declaration.indexes]
        if prod(map(len, self._sets)) + len(algebra.model.slots) > MAX_DECISIONS:
            raise InputError(f"a model may have at most {MAX_DECISIONS:,} decision variables", origin.position)
        self._places = [Places(map(read, members)) for members in self._sets]
        values = _members(declaration.domain, matcher, origin)
        if values and all(map(is_truth, values)):
            algebra.model.bool_decisions.add(self._name)
        for dimension, members in enumerate(self._sets):
            if any(map(is_truth, members)):
                algebra.model.truth_indexes.add((self._name, dimension))
        domain: Sequence[int] = values
        term_of: Callable[[int], Term] = lambda variable: Linear({variable: 1})  # noqa: E731
        decoded = None
        if not isinstance(values, range):
            numbers, term_of = algebra.encoded(list(map(read, values)))
            domain, decoded = tuple(sorted(set(numbers))), dict(zip(numbers, values, strict=True))
        self.is_empty = not domain and all(self._sets)
        self.terms = []
        for index in product(*self._sets):
            algebra.meter.spend(5)
            variable = algebra.model.variable(domain or (0,))
            algebra.model.slots.append(Slot(self._name, index, variable, decoded))
            self.terms.append(term_of(variable))

    def at(self, index: Sequence[Term]) -> Term:
        """A fixed index outside its set is an error. One that depends on decisions has no value there."""
        place, stride = 0, len(self.terms)
        offsets = [0]
        parts: list[tuple[int, Term]] = []
        for dimension, term in enumerate(index):
            members = self._sets[dimension]
            stride //= len(members) or 1
            if isinstance(term, Symbolic):
                parts = [(factor * len(members), part) for factor, part in parts] + [(1, self._place(term, dimension))]
                offsets = [offset + each * stride for offset in offsets for each in range(len(members))]
                continue
            try:
                place += self._places[dimension].of(term) * stride
            except NoValue:
                raise LookupError(
                    f"{self._name} has no index {written(plain(term))} (it has {_listed(members)})"
                ) from None
        if not parts:
            return self.terms[place]
        if not self.terms:
            self._algebra.defined.append(False)
            return 0
        chosen = self._algebra.total([self._algebra.operate("*", factor, part) for factor, part in parts])
        return self._algebra.pick(chosen, [self.terms[place + offset] for offset in offsets])

    def _place(self, term: Symbolic, dimension: int) -> Term:
        members, places = self._sets[dimension], self._places[dimension]
        if members and isinstance(members, range) and isinstance(term, Linear) and term.is_whole and not term.is_bool:
            return self._algebra.clamped(weighted([(1, term), (-1, members[0])]), 0, len(members) - 1)
        return self._algebra.tabulated(self._algebra.black_box(places.of, term))


def _listed(members: Sequence[Value]) -> str:
    if isinstance(members, range) and members:
        return f"{members[0]}..{members[-1]}"
    shown = ", ".join(map(written, members[:_MOST_SHOWN])) or "none"
    return f"{shown}, ..." if len(members) > _MOST_SHOWN else shown


def _members(collection: nodes.ValueSet, matcher: Matcher, origin: Origin) -> Sequence[Value]:
    """A range stays one, however wide; so does a type that is one."""
    if isinstance(collection, nodes.Range):
        ends = next(matcher.query(origin, (), (), (collection.low, collection.high))(ONCE))
        low, high = (untyped_form(as_number(end)) for end in ends)
        for end in low, high:
            if type(end) is not int:
                message = f"the ends of a range are whole numbers, not {written(end)}, in {origin.owner}"
                raise RunError(message, origin.position, _OTHER_RANGES.get(type(end), ""))
        if max(abs(low), abs(high)) >= LIMIT // 4:
            raise InputError("the ends of this range must lie within 2 ** 59 of 0", origin.position)
        return range(low, high + 1)
    if isinstance(collection, nodes.TypeSet):
        members = list(matcher.program.types[collection.name])
    else:
        items = next(matcher.query(origin, (), (), collection.items)(ONCE))
        integers = {item: item for item in items if type(item) is int}  # of 2 and 2.0, in either order, 2 stays
        members = [integers.get(item, item) for item in dict.fromkeys(items)]
    if members and all(type(member) is int for member in members) and max(map(abs, members)) < LIMIT // 4:
        if members == list(span := range(members[0], members[0] + len(members))):
            return span
    return members
