"""Support for a fact whose recursion passes through an aggregate: only the facts of one well-founded reason."""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache
from itertools import islice

from prodsys.errors import Position
from prodsys.language import nodes
from prodsys.language.analysis import reads
from prodsys.language.nodes import Conditions
from prodsys.language.printing import Printer
from prodsys.language.program import Stratum
from prodsys.language.transform import Tree
from prodsys.language.values import Fact
from prodsys.matching.datalog.aggregated.reasons import Reason
from prodsys.matching.failing_condition import Bindings
from prodsys.rules.explain.support import Case, Support


class WellFoundedSupport(Support):
    """Of `min` and `max` it gives the one match that decides them, as the others may rest on the fact itself."""

    def keep_to(self, stratum: Stratum, reason: Reason | None) -> None:
        """A further reason has none: any facts may serve it."""
        self._own, self._reason = frozenset(stratum.relations), reason

    def is_the_reason(self, case: Case) -> bool:
        assert self._reason is not None
        agrees = all(case[0].get(name, value) == value for name, value in self._reason.bindings.items())
        return agrees and self._admits(self._reason.derivation.conditions, case)

    def matches(self, conditions: Conditions, given: Bindings) -> Iterator[Case]:
        return (case for case in super().matches(conditions, given) if self._admits(conditions, case))

    def in_values(self, node: Tree, bindings: Bindings) -> list[Fact]:
        if not (isinstance(node, nodes.Aggregate) and node.function in ("min", "max") and self._is_recursive(node)):
            return super().in_values(node, bindings)
        outer = {name: bindings[name] for name in node.outer}
        cases = list(islice(self.matches(_deciding(node, self._origin.position), outer), 1))
        if more := self.first(node.conditions, outer, 1)[1]:
            self.omitted[f"{more} of {Printer(self._matcher.program, outer).expression(node)}, none better"] = None
        values = [fact for case, _ in cases for fact in self.in_values(node.element, case)]
        return [*self.facts_of(node.conditions, cases), *values]

    def _is_recursive(self, part: Tree) -> bool:
        return not self._own.isdisjoint(reads(part, self._matcher.program.functions))

    def _admits(self, conditions: Conditions, case: Case) -> bool:
        if self._reason is None:
            return True
        bindings, facts = case
        if any(fact[0] in self._own and fact not in self._reason.premises for fact in facts):
            return False
        for each in conditions:
            if isinstance(each, nodes.Or | nodes.Exists) and self._is_recursive(each):
                shared = {name: bindings[name] for name in each.outer}
                branches = each.branches if isinstance(each, nodes.Or) else (each.conditions,)
                if not any(next(self.matches(branch, shared), None) for branch in branches):
                    return False
        return True


@lru_cache(256)  # a query is known by the identity of its conditions
def _deciding(extreme: nodes.Aggregate, position: Position) -> Conditions:
    return (*extreme.conditions, nodes.Test(nodes.OperatorChain(("==",), (extreme.element, extreme)), position))
