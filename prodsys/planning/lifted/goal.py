"""A goal as many small ones, so that progress can be counted: a `forall` has one for each of its instances."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from math import inf, log1p

from prodsys.errors import RunError
from prodsys.language import nodes
from prodsys.language.analysis import binds, counterexample, reads, settle, variables
from prodsys.language.decimals import Decimal
from prodsys.language.fluents import basic_fluents, fluent_strata
from prodsys.language.nodes import Condition, Conditions, Expression
from prodsys.language.values import Fact, Row, Value
from prodsys.matching.context import ONCE, Origin, named
from prodsys.matching.forms import as_key
from prodsys.matching.queries import Matcher

_QUERY_WORK = 25
_FAR = 1e300


class Part:
    """Conditions that must hold for each of some instances, which are values of the variables in `names`."""

    def __init__(self, matcher: Matcher, origin: Origin, conditions: Conditions) -> None:
        self.names: tuple[str, ...] = ()
        self.conditions = conditions
        failing: Conditions = (nodes.Not(conditions, (), origin.position),)
        if len(conditions) == 1 and isinstance(forall := conditions[0], nodes.Forall):
            self.names = tuple(binds(forall.conditions))
            self.conditions, failing = forall.consequences, counterexample(forall)
        self._unmet = matcher.query(origin, (), failing, named(self.names), every_fact=True)
        self._comparisons = [found for found in map(_comparison, self.conditions) if found]
        rest = tuple(condition for condition in self.conditions if not _comparison(condition))
        sides = [side for comparison in self._comparisons for side in comparison.operands]
        bound, stuck = settle(rest, set(self.names))
        is_measurable = sides and not stuck and bound.issuperset(variables(tuple(sides)))
        self._sides = matcher.query(origin, named(self.names), rest, sides) if is_measurable else None

    def unmet(self) -> list[Row]:
        """An instance is repeated for facts that differ only where a pattern has `_`."""
        return list(self._unmet(ONCE))

    def gap(self, instance: Row) -> float:
        """By how much the numbers of its closest match miss their comparisons, on a logarithmic scale."""
        least = inf
        if self._sides is not None:
            with suppress(RunError):  # a comparison may guard the next
                for sides in self._sides((instance,)):
                    signs = (comparison.operators[0] for comparison in self._comparisons)
                    least = min(least, sum(map(_gap, signs, sides[::2], sides[1::2])))
        return 0.0 if least == inf else least


class Goal:
    """`facts` says, of facts that steps change, whether each must hold. The rest of the goal is in `parts`."""

    def __init__(self, matcher: Matcher) -> None:
        program = matcher.program
        self._matcher = matcher
        self._basic = basic_fluents(program)
        self._fluents = self._basic.union(*(stratum.relations for stratum in fluent_strata(program)))
        self.facts: dict[Fact, bool] = {}
        self.parts: list[Part] = []
        self._whole = []
        for goal in program.goals:
            origin = Origin("the goal", goal.position)
            self._whole.append(matcher.query(origin, (), goal.conditions, ()))
            for conditions in _independent(goal.conditions):
                if len(conditions) > 1 or not self._add_facts(origin, conditions[0]):
                    self.parts.append(Part(matcher, origin, conditions))

    def holds(self) -> bool:
        return all(next(goal(ONCE), None) is not None for goal in self._whole)

    def unmet_parts(self) -> Iterator[tuple[Part, list[Row]]]:
        for part in self.parts:
            try:
                unmet = part.unmet()
            except RunError:  # a part that is written before it may guard it; the whole goal decides that
                unmet = [] if self.holds() else [(None,) * len(part.names)]
            self._matcher.database.spend(_QUERY_WORK * (1 + len(unmet)))
            yield part, unmet

    def measure(self) -> tuple[int, float]:
        """How many instances of the parts fail, and the sum of their gaps."""
        count, gap = 0, 0.0
        for part, unmet in self.unmet_parts():
            count += len(unmet)
            gap += sum(map(part.gap, unmet))
        return count, gap

    def _add_facts(self, origin: Origin, condition: Condition) -> bool:
        """Whether the condition just lists facts that must hold, or must not."""
        instances: Conditions = ()
        wanted: Conditions = (condition,)
        if isinstance(condition, nodes.Forall):
            instances, wanted = condition.conditions, condition.consequences
            if not self._fluents.isdisjoint(reads(instances, self._matcher.program.functions)):
                return False
        found = {}
        for each in wanted:
            pattern = each.conditions[0] if isinstance(each, nodes.Not) and len(each.conditions) == 1 else each
            if not isinstance(pattern, nodes.Pattern) or pattern.relation not in self._basic or pattern.alias:
                return False
            bound = binds(instances)
            terms = [term for term in pattern.arguments if term is not None and _is_given(term, bound)]
            if len(terms) < len(pattern.arguments):
                return False
            try:
                for row in self._matcher.query(origin, (), instances, terms)(ONCE):
                    key = (as_key(self._matcher.program, pattern.relation, *cell) for cell in enumerate(row))
                    found[pattern.relation, tuple(key)] = pattern is each
            except RunError:
                return False
        if any(self.facts.get(fact, holds) != holds for fact, holds in found.items()):
            return False
        self.facts.update(found)
        return True


def _is_given(term: Expression, bound: dict[str, None]) -> bool:
    return term.name in bound if isinstance(term, nodes.Variable) else isinstance(term, nodes.Literal | nodes.Constant)


def _independent(conditions: Conditions) -> Iterator[Conditions]:
    """Groups that share no variable, each in written order. An `exists` that stands alone is opened."""
    groups: dict[int, list[int]] = {}
    homes: dict[str, int] = {}
    for place, condition in enumerate(conditions):
        joined = {homes[name] for name in variables(condition) if name in homes}
        groups[place] = sorted([place, *(member for home in joined for member in groups.pop(home))])
        homes.update({name: place for member in groups[place] for name in variables(conditions[member])})
    for members in groups.values():
        group = tuple(conditions[member] for member in members)
        if len(group) == 1 and isinstance(group[0], nodes.Exists):
            yield from _independent(group[0].conditions)
        else:
            yield group


def _comparison(condition: Condition) -> nodes.OperatorChain | None:
    match condition:
        case nodes.Test(nodes.OperatorChain((sign,)) as chain) if sign in nodes.COMPARISONS and sign != "!=":
            return chain
    return None


def _gap(sign: str, left: Value, right: Value) -> float:
    if not isinstance(left, int | float | Decimal) or not isinstance(right, int | float | Decimal):
        return 0.0
    excess = float(max(-_FAR, min(_FAR, left))) - float(max(-_FAR, min(_FAR, right)))
    return log1p(abs(excess) if sign == "==" else max(0, excess if "<" in sign else -excess))
