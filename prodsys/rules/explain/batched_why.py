"""Batched why provenance: explains many facts, each as it stood at some time, and rewinds only once for them all."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from heapq import heappop

from prodsys.errors import Error
from prodsys.language.values import Row
from prodsys.limits import Budget
from prodsys.rules.cycle.interpreter import Interpreter
from prodsys.rules.explain.results import Why
from prodsys.rules.explain.why import NOT_LOOKED_UP, WhyTracer
from prodsys.rules.fact_views import FactViews
from prodsys.rules.facts import Fact, stored_fact

MOST_FACTS_REWOUND = 1_000_000  # rewinding copies tables, which no budget can interrupt


class BatchedWhy(WhyTracer):
    def __init__(self, interpreter: Interpreter, relations: FactViews) -> None:
        super().__init__(interpreter, relations, {})
        self._versions: dict[tuple[str, Row], list[int]] = {}  # the ages that a fact has had
        for gone in map(interpreter.memory.departure, range(interpreter.memory.departures())):
            self._versions.setdefault((gone.relation, gone.row), []).append(gone.age)

    def explain(self, questions: Sequence[tuple[Fact, int]], most_others: int, budget: Budget) -> list[Why]:
        """Each question is a fact, and a time on the engine's clock at which it held.

        Besides these, at most `most_others` premises are followed. The rest are "cut", as is all that would
        need matching once the budget has ended.
        """
        roots = [self._at(fact, time) for fact, time in questions]
        asked, meter = set(roots), self._present.meter
        usual, meter.budget = meter.budget, budget
        is_spent = sum(map(len, self._present.numbered)) > MOST_FACTS_REWOUND
        if is_spent:
            self._history.horizon = sys.maxsize
        try:
            while self._open:
                negated_time, _, why, cause = heappop(self._open)
                most_others -= why not in asked
                if (most_others < 0 and why not in asked) or (is_spent and cause is None):
                    continue
                is_whole = False
                try:
                    if cause is None:
                        self._derived(why, -negated_time)
                    else:
                        self._fired(why, cause)
                    is_whole = True
                    budget.check()
                except Error:  # the past may be half rebuilt, so only what the firings recorded is read from here on
                    is_spent, self._history.horizon = True, sys.maxsize
                    why.how = "cut" if why.how == "forgotten" else why.how
                    if not is_whole and why.how != "cut":
                        why.omitted.append(NOT_LOOKED_UP)
        finally:
            meter.budget = usual
        return roots

    def _at(self, fact: Fact, time: int) -> Why:
        name, row = stored_fact(fact)
        age = self._present.table(name).age_of(row) or sys.maxsize
        if age > time and name not in self._history.strata:
            ages = [each for each in self._versions.get((name, row), ()) if each <= time]
            if not ages:
                why = Why(fact, age < sys.maxsize)
                why.how = "forgotten"
                return why
            age = ages[-1]
        return self._node(name, row, age, time)
