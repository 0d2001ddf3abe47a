"""The delete relaxation: conditions weakened so that more facts give only more matches.

What reads a relation that can change is *fluent*, and the rest is *static*.
"""

from __future__ import annotations

from typing import assert_never

from prodsys.grounding.task import Ungroundable
from prodsys.language import nodes
from prodsys.language.analysis import binds, reads, variables
from prodsys.language.fluents import basic_fluents, fluent_strata
from prodsys.language.nodes import Condition, Conditions
from prodsys.language.program import Program
from prodsys.language.transform import Tree


class DeleteRelaxation:
    """`basic_fluents` are what operators change; `fluents` add the relations of the `strata` derived from them."""

    def __init__(self, program: Program) -> None:
        self._program = program
        self.basic_fluents = basic_fluents(program)
        self.strata = fluent_strata(program)
        self.fluents = self.basic_fluents.union(*(stratum.relations for stratum in self.strata))

    def is_fluent(self, node: Tree) -> bool:
        return not self.fluents.isdisjoint(reads(node, self._program.functions))

    def require_static(self, values: Tree, where: object) -> None:
        if self.is_fluent(values):
            raise Ungroundable(f"a value at {where} is computed from facts that change")

    def relaxed(self, conditions: Conditions) -> Conditions:
        """Conditions that hold, over all the facts of any states together, wherever the given ones hold in one."""
        kept: list[Condition] = []
        for condition in conditions:
            if isinstance(condition, nodes.Pattern):
                if any(type(term) not in (nodes.Variable, nodes.Literal) for term in condition.arguments):
                    self.require_static(condition.arguments, condition.position)
                kept.append(condition)
            elif not self.is_fluent(condition):
                kept.append(condition)
            elif isinstance(condition, nodes.Exists):
                kept.append(condition.replace(conditions=self.relaxed(condition.conditions)))
            elif isinstance(condition, nodes.Or):
                branches = tuple(map(self.relaxed, condition.branches))
                if all(branches):
                    kept.append(condition.replace(branches=branches))
            elif isinstance(condition, nodes.Bind | nodes.Member):
                self.require_static(condition, condition.position)
            elif not isinstance(condition, nodes.Not | nodes.Forall | nodes.Test):  # these are dropped
                assert_never(condition)
        return tuple(kept)


def own_variables(conditions: Conditions, outer: tuple[str, ...]) -> tuple[str, ...]:
    """The variables of a scope: those from outside, then those that its conditions bind."""
    return tuple(dict.fromkeys(outer) | binds(conditions) | variables(conditions))
