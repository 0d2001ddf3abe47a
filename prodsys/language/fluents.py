"""Fluent and static relations: those that operators can change, and the rest."""

from __future__ import annotations

from prodsys.language.analysis import changed_relations
from prodsys.language.program import Program, Stratum


def basic_fluents(program: Program) -> set[str]:
    """The relations that effects of operators change."""
    return {name for operator in program.operators for name in changed_relations(operator.effects)}


def fluent_strata(program: Program) -> list[Stratum]:
    """The strata whose relations are derived from fluents, in order."""
    fluents, strata = basic_fluents(program), []
    for stratum in program.strata:
        if not stratum.reads.isdisjoint(fluents):
            fluents.update(stratum.relations)
            strata.append(stratum)
    return strata
