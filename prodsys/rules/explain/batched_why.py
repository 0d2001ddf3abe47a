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
        self._versions: dict[tuple[str, Row], list[tuple[int, int]]] = {}  # when a fact came, and went
        for gone in map(interpreter.memory.departure, range(interpreter.memory.departures())):
            self._versions.setdefault((gone.relation, gone.row), []).append((gone.age, gone.time))

    def explain(self, questions: Sequence[tuple[Fact, int]], most_others: int, budget: Budget) -> list[Why]:
        """Each question is a fact, and a time on the engine's clock at which it held.

        Besides these, at most `most_others` premises are followed. The rest are "cut", as is all that would
        need matching once the budget has ended.
        """
        roots = [self._at(fact, time) for fact, time in questions]
        asked, meter = set(roots), self._present.meter
        usual, meter.budget = meter.budget, budget
        self._history.is_closed = sum(map(len, self._present.numbered)) > MOST_FACTS_REWOUND
        try:
            while self._open:
                negated_time, _, why, cause = heappop(self._open)
                most_others -= why not in asked
                if (most_others < 0 and why not in asked) or (self._history.is_closed and cause is None):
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
                    self._history.is_closed = True
                    why.how = "cut" if why.how == "forgotten" else why.how
                    if not is_whole and why.how != "cut":
                        why.omitted.append(NOT_LOOKED_UP)
        finally:
            meter.budget = usual
        return roots

    def _at(self, fact: Fact, time: int) -> Why:
        name, row = stored_fact(fact)
        age = self._present.table(name).age_of(row) or sys.maxsize
        if name in self._history.strata:
            is_known = time >= self._history.horizon(name)
        elif not (is_known := age <= time):
            age = next((came for came, went in self._versions.get((name, row), ()) if came <= time < went), 0)
            is_known = age > 0
        if not is_known:
            why = Why(fact, row in self._present.table(name))
            why.how = "forgotten"
            return why
        return self._node(name, row, age, time)
