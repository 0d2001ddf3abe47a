"""Materialised views: derived relations that are computed again when what they read has changed."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Protocol

from prodsys.language.program import Program, Stratum
from prodsys.language.resolve.stratification import is_aggregated
from prodsys.matching.datalog.delta_rules import StratumRules, origin_of
from prodsys.matching.datalog.semi_naive import Clause, SemiNaive
from prodsys.matching.queries import Matcher

if TYPE_CHECKING:
    from prodsys.matching.datalog.aggregated.evaluator import AggregatedStratum


class Fixpoint(Protocol):
    def saturate(self) -> None:
        """Fill the stratum's tables, which are empty."""


def rules_of(program: Program, stratum: Stratum) -> StratumRules | AggregatedStratum:
    """What DRed needs to maintain a stratum."""
    if not is_aggregated(stratum, program.functions):
        return StratumRules(program, stratum)
    from prodsys.matching.datalog.aggregated.evaluator import AggregatedStratum

    return AggregatedStratum(program, stratum)


def fixpoint_of(matcher: Matcher, stratum: Stratum) -> Fixpoint:
    rules = rules_of(matcher.program, stratum)
    if not isinstance(rules, StratumRules):
        return rules.evaluator(matcher)
    clauses = [Clause(d.relation, d.arguments, d.conditions, origin_of(d)) for d in stratum.derivations]
    return SemiNaive(matcher, clauses, rules.divergence)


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
