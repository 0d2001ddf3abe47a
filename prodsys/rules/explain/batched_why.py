"""Batched why provenance: explains many facts, each as it stood at some time, and shares the rewinding."""

from __future__ import annotations

import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from copy import copy
from heapq import heappop

from prodsys.errors import Error
from prodsys.language.values import Fact as StoredFact
from prodsys.limits import Budget
from prodsys.rules.cycle.interpreter import Interpreter
from prodsys.rules.explain.reasons import ReasonTracer, explain
from prodsys.rules.explain.results import Why
from prodsys.rules.explain.why import MAX_PASSES, NOT_LOOKED_UP, Supports, WhyTracer
from prodsys.rules.fact_views import FactViews
from prodsys.rules.facts import Fact, stored_fact

MOST_FACTS_REWOUND = 1_000_000  # rewinding copies tables, which no budget can interrupt
UNSETTLED = "and perhaps other derivations in the past, of which --why may show another"

_Question = tuple[StoredFact, int]
_Group = dict[_Question, frozenset[StoredFact]]  # with the facts that each explains as they first held


class BatchedWhy:
    """It makes the passes of `reasons.explain`, and so gives the same explanation for a fact that holds.

    Besides the questions, at most `most_others` premises are followed in a pass. The rest are "cut", as is all that
    would need matching once the budget has ended. An explanation that may then differ says so.
    """

    def __init__(self, interpreter: Interpreter, relations: FactViews, most_others: int, budget: Budget) -> None:
        self.interpreter, self.relations = interpreter, relations
        self.most_others, self.budget = most_others, budget
        self.versions: dict[StoredFact, list[tuple[int, int]]] = {}  # when a fact came, and went
        for gone in map(interpreter.memory.departure, range(interpreter.memory.departures())):
            self.versions.setdefault((gone.relation, gone.row), []).append((gone.age, gone.time))
        self.rewound: set[Why] = set()  # the steps that were matched again in a copy of the past
        self._supports: Supports = {}
        self._found: dict[_Question, Why] = {}

    def explain(self, questions: Sequence[tuple[Fact, int]]) -> list[Why]:
        """Each question is a fact, and a time on the engine's clock at which it held."""
        asked, meter = [(stored_fact(fact), time) for fact, time in questions], self.interpreter.database.meter
        usual, meter.budget = meter.budget, self.budget
        try:
            with suppress(Error):
                self._make_passes(dict.fromkeys(asked, frozenset()))
            present = self._present_questions()
            self._count_other_reasons(present)
            self._settle_ties(present)
        finally:
            meter.budget = usual
        return [self._found[question] for question in asked]

    def _make_passes(self, pending: _Group) -> None:
        for left in reversed(range(MAX_PASSES)):
            groups, pending = [pending] * bool(pending), {}
            while groups:
                groups += self._share_a_pass(groups.pop(), pending if left else None)

    def _share_a_pass(self, group: _Group, again: _Group | None) -> Iterator[_Group]:
        """Those with a circle go into `again`. Yields those that met a fact which only others explain from birth."""
        born = frozenset[StoredFact]().union(*group.values())
        if born:
            self.budget.check()
            self._supports |= WhyTracer(self.interpreter, self.relations, {}).supports(born - self._supports.keys())
        tracer = _Tracer(self, {fact: self._supports[fact] for fact in born})
        roots, disturbed = tracer.trace_all(list(group)), _Group()
        for (question, own), root, circles in zip(group.items(), roots, tracer.circles(roots), strict=True):
            if not own.issuperset(circles.broken):
                disturbed[question] = own
            elif circles.open and again is not None:
                again[question] = own.union(circles.open)
                self._found[question] = Why(root.fact, root.holds)  # cut, should the budget end first
            else:
                self._found[question] = root
        if len(disturbed) == len(group):
            alike: dict[frozenset[StoredFact], _Group] = {}
            for question, own in group.items():
                alike.setdefault(own, {})[question] = own
            yield from alike.values()
        elif disturbed:
            yield disturbed

    def _present_questions(self) -> list[_Question]:
        """Those that `reasons.explain` could be asked too."""
        database, derived = self.interpreter.database, self.interpreter.rule_set.program.derived()
        return [
            ((name, row), time)
            for ((name, row), time), why in self._found.items()
            if why.how != "cut"
            and (time == database.clock if name in derived else 0 < database.table(name).age_of(row) <= time)
        ]

    def _count_other_reasons(self, questions: Sequence[_Question]) -> None:
        counter = ReasonTracer(self.interpreter, self.relations, {})
        for question in questions:
            why = self._found[question]
            try:
                if why.how == "derived":
                    self.budget.check()
                others = counter.count_others(why)
            except Error:
                others = f"and any other reasons for {why.fact}, which were not counted"
            if others:
                self._remark(question, others)

    def _remark(self, question: _Question, line: str) -> None:
        """Only the fact in question has the line, so it is no longer one object with the same fact as a premise."""
        why = self._found[question]
        root = self._found[question] = copy(why)
        root.omitted = [*why.omitted, line]
        if why in self.rewound:
            self.rewound.add(root)

    def _settle_ties(self, questions: Sequence[_Question]) -> None:
        """Which of several past derivations is found depends on where the rewinding stopped, so ask one by one."""
        alone: dict[StoredFact, Why] = {}
        rewound, cut = set[Why](), set[Why]()
        for why in Why.bottom_up(self._found[question] for question in questions):
            if why.how == "cut" or not cut.isdisjoint(why.premises):
                cut.add(why)
            if why in self.rewound or not rewound.isdisjoint(why.premises):
                rewound.add(why)
        for fact, time in questions:
            if (why := self._found[fact, time]) not in rewound:
                continue
            if fact not in alone and why not in cut:
                with suppress(Error):
                    self.budget.check()
                    alone[fact] = explain(self.interpreter, self.relations, why.fact)
            if fact in alone:
                self._found[fact, time] = alone[fact]
            else:
                self._remark((fact, time), UNSETTLED)


class _Tracer(WhyTracer):
    def __init__(self, batch: BatchedWhy, from_birth: Supports) -> None:
        super().__init__(batch.interpreter, batch.relations, from_birth)
        self._batch, self._asked = batch, set[Why]()
        self._history.is_closed = sum(map(len, self._present.numbered)) > MOST_FACTS_REWOUND

    def trace_all(self, questions: Sequence[_Question]) -> list[Why]:
        roots = [self._at(*question) for question in questions]
        self._asked = set(roots)
        with suppress(Error):
            self._finish()
        return roots

    def _follow(self) -> None:
        most_others = self._batch.most_others
        while self._open:
            negated_time, _, why, cause = heappop(self._open)
            most_others -= why not in self._asked
            if (most_others < 0 and why not in self._asked) or (self._history.is_closed and cause is None):
                continue
            is_whole, searches = False, self._searches
            try:
                if cause is None:
                    self._derived(why, -negated_time)
                else:
                    self._fired(why, cause)
                is_whole = True
                if self._history.copies and self._searches > searches:
                    self._batch.rewound.add(why)
                self._batch.budget.check()
            except Error:  # the past may be half rebuilt, so only what the firings recorded is read from here on
                self._history.is_closed = True
                why.how = "cut" if why.how == "forgotten" else why.how
                if not is_whole and why.how != "cut":
                    why.omitted.append(NOT_LOOKED_UP)

    def _may_search(self) -> bool:
        """The budget takes the place of one explanation's limit."""
        return True

    def _at(self, fact: StoredFact, time: int) -> Why:
        name, row = fact
        age = self._present.table(name).age_of(row) or sys.maxsize
        if name in self._history.strata:
            is_known = time >= self._history.horizon(name)
        elif not (is_known := age <= time):
            age = next((came for came, went in self._batch.versions.get(fact, ()) if came <= time < went), 0)
            is_known = age > 0
        if not is_known:
            why = Why(self._relations.fact(name, row), row in self._present.table(name))
            why.how = "forgotten"
            return why
        return self._node(name, row, age, time)
