"""Every reason for a fact: beside its first, each firing that asserted it again, and each other way to derive it."""

from __future__ import annotations

from collections.abc import Iterator
from functools import reduce
from heapq import heappush
from itertools import islice
from operator import or_

from prodsys.database.tables import Table
from prodsys.errors import RunError
from prodsys.language.program import Derivation
from prodsys.language.values import Row
from prodsys.matching.context import Origin
from prodsys.rules.cycle.interpreter import Interpreter
from prodsys.rules.explain.results import Why
from prodsys.rules.explain.subjects import fact_in_question
from prodsys.rules.explain.support import Case, Support, and_more
from prodsys.rules.explain.why import MAX_PASSES, Absent, Supports, WhyTracer
from prodsys.rules.fact_views import FactViews
from prodsys.rules.facts import Fact, stored_fact

_CASES = 10  # of one `derive`, for one fact


def explain(interpreter: Interpreter, relations: FactViews, subject: Fact | str, every_reason: bool = False) -> Why:
    program = interpreter.rule_set.program
    conditions = (fact_in_question(subject, program),)
    support = Support(interpreter.matcher, Origin("the question", conditions[0].position))
    matches, more = support.first(conditions, {}, 1)
    if not matches:
        raise Absent(f"{subject} does not hold", hint="ask why not")
    from_birth: Supports = {}
    for _ in range(MAX_PASSES):
        tracer = WhyTracer(interpreter, relations, from_birth)
        root = tracer.trace(*matches[0][1][0])
        circular = tracer.circles([root])[0].open
        if not circular:
            break
        from_birth |= WhyTracer(interpreter, relations, {}).supports(circular)
    if every_reason:
        root = ReasonTracer(interpreter, relations, from_birth).trace(*matches[0][1][0])
    elif others := ReasonTracer(interpreter, relations, {}).count_others(root):
        root.omitted.append(others)
    if more:
        root.omitted.append(f"{more} of {str(subject).strip()}, not explained")
    return root


class ReasonTracer(WhyTracer):
    """Gives each step its `others`."""

    def __init__(self, interpreter: Interpreter, relations: FactViews, from_birth: Supports) -> None:
        super().__init__(interpreter, relations, from_birth)
        self._every_branch = True
        self._first: dict[Why, tuple[Derivation, Case]] = {}
        self._born: list[Why] = []  # those that are explained as they first held

    def trace(self, name: str, row: Row) -> Why:
        root = super().trace(name, row)
        _mark_circles(root)
        return root

    def count_others(self, why: Why) -> str:
        """Words for the further reasons of a fact that holds; empty if it has none."""
        name, row = stored_fact(why.fact)
        table, ledger = self._present.table(name), self._memory.ledger
        if name in self._history.strata:
            return self._count_derivations(why.fact)
        place = table.number_of(row)
        number = len(ledger.reassertions(table, place)) + ledger.uncounted(table, place)
        return f"{and_more(number, 'reason', 'reasons')} for {why.fact}" if number else ""

    def _count_derivations(self, fact: Fact) -> str:
        """It says so if they differ only in fields that their `derive` ignores."""
        stored, varying, is_alike = stored_fact(fact), dict[str, None](), True

        def rest() -> Iterator[Case]:
            nonlocal is_alike
            first = None
            for derivation in self._revised.derivations(stored[0], self._present.clock)[0]:
                for case in (case for case in self._cases(derivation, fact)[1] if stored not in case[1]):
                    if first is None:
                        first = derivation, *case
                        continue
                    is_alike = is_alike and derivation is first[0] and case[0] == first[1]
                    if is_alike:
                        varying.update(
                            {one[0]: None for one, other in zip(case[1], first[2], strict=True) if one != other}
                        )
                    yield case

        more = self._omissions.more(rest(), "reason", "reasons")
        alike = f", the same but for which fact of {' or '.join(varying)} it matches" if is_alike and varying else ""
        return more and f"{more} for {fact}{alike}"

    def _follow(self) -> None:
        super()._follow()
        while self._born:
            born, self._born = self._born, []
            for why in born:
                if self._history.go_back(self._present.clock, [why.fact._relation]):
                    self._add_others(why, self._present.clock)
            super()._follow()

    def _asserted(self, why: Why, table: Table, number: int, age: int) -> None:
        super()._asserted(why, table, number, age)
        if number >= 0:
            for cause in self._memory.ledger.reassertions(table, number):
                why.others.append(Why(why.fact, why.holds))
                heappush(self._open, (-cause.time, next(self._serial), why.others[-1], cause))
            if uncounted := self._memory.ledger.uncounted(table, number):
                (why.others or [why])[-1].omitted.append(
                    f"{and_more(uncounted, 'firing', 'firings')} of the same rules for {why.fact}"
                )

    def _derived(self, why: Why, time: int) -> None:
        super()._derived(why, time)
        if why.how == "derived":
            if why in self._unbroken and stored_fact(why.fact) in self._from_birth:
                self._born.append(why)
            else:
                self._add_others(why, time)

    def _derived_by(self, derivation: Derivation, case: Case, support: Support, why: Why, time: int) -> None:
        self._first[why] = derivation, case
        super()._derived_by(derivation, case, support, why, time)

    def _add_others(self, why: Why, time: int) -> None:
        fact, (first, shown) = stored_fact(why.fact), self._first[why]
        derivations, change = self._revised.derivations(fact[0], time)
        is_aggregated = self._history.strata[fact[0]].relations in self._history.matcher.evaluators
        for derivation in derivations:
            where = f"of the derive at {derivation.position.file}:{derivation.position.line} for {why.fact}"
            try:
                _, cases = self._cases(derivation, why.fact)
                rest = (case for case in cases if fact not in case[1] and not (derivation is first and case == shown))
                found = list(islice(rest, _CASES - (derivation is first)))
            except RunError as error:  # a run may have stopped at the first match
                why.omitted.append(f"and any matches {where}, as looking for them raised an error: {error.message}")
                continue
            more = self._omissions.more(rest, "match", "matches")
            for case in found:
                why.others.append(Why(why.fact, why.holds))
                support = (
                    self._well_founded(derivation, None) if is_aggregated else self._cases(derivation, why.fact)[0]
                )
                self._derived_by(derivation, case, support, why.others[-1], time)
            if more:
                why.others[-1].omitted.append(f"{more} {where}")
        if change:
            (why.others or [why])[-1].omitted.append(f"and any other reasons for {why.fact}, as {change}")


def _mark_circles(root: Why) -> None:
    heights = root.heights()
    bits = {why: 1 << place for place, why in enumerate(why for why in heights if why.others)}
    below: dict[Why, int] = {}
    for why in heights:
        below[why] = reduce(or_, (below[premise] for premise in why.premises), bits.get(why, 0))
    for why, bit in bits.items():
        for other in why.others:
            other.is_circular = below[other] & bit != 0
