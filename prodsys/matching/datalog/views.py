"""Materialised views: derived relations that are computed again when what they read has changed."""

from __future__ import annotations

from collections.abc import Iterable

from prodsys.language.program import Stratum
from prodsys.matching.datalog.delta_rules import origin_of
from prodsys.matching.datalog.divergence import DivergenceCheck
from prodsys.matching.datalog.semi_naive import Clause, SemiNaive
from prodsys.matching.queries import Matcher


def fixpoint_of(matcher: Matcher, stratum: Stratum) -> SemiNaive:
    clauses = [Clause(d.relation, d.arguments, d.conditions, origin_of(d)) for d in stratum.derivations]
    return SemiNaive(matcher, clauses, DivergenceCheck(stratum))


class DerivedRelations:
    """Computes the strata, and computes again those whose inputs change."""

    def __init__(self, matcher: Matcher) -> None:
        self._database = matcher.database
        self._strata = [(stratum, fixpoint_of(matcher, stratum)) for stratum in matcher.program.strata]
        for _, fixpoint in self._strata:
            fixpoint.saturate()

    def refresh(self, changed: Iterable[str]) -> None:
        stale = set(changed)
        for stratum, fixpoint in self._strata:
            if not stratum.reads.isdisjoint(stale):
                for relation in stratum.relations:
                    self._database.table(relation).clear()
                fixpoint.saturate()
                stale.update(stratum.relations)
