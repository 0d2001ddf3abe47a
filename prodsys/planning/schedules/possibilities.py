"""What may hold at some time of a plan, and what holds throughout.

Each relation that the plan changes gets a table for either, and conditions are relaxed to read those. Then the
matcher can tell which instances of a condition are the same all along, so that nothing in them needs to be read.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Set

from prodsys.errors import RunError
from prodsys.language import nodes
from prodsys.language.analysis import counterexample, reads, settle, shared, variables
from prodsys.language.nodes import Condition, Conditions, Expression
from prodsys.language.program import Derivation, FrozenDict, Stratum
from prodsys.language.transform import Tree, walk
from prodsys.language.values import Row
from prodsys.matching.datalog.views import fixpoint_of
from prodsys.matching.queries import Matcher
from prodsys.planning.schedules.firings import PLAIN

MAY, MUST, TOUCHED = "may ", "must ", "touched "  # each begins the name of a table


class Possibilities:
    """The matcher's database is in some state of the plan, and stays so.

    `touched` has the rows that the plan asserts or retracts, and `flipped` those of them that come or go. Of the
    `opaque` relations, such as numbers, nothing is assumed.
    """

    def __init__(
        self,
        matcher: Matcher,
        fluents: Set[str],
        touched: Mapping[str, Iterable[Row]],
        flipped: Mapping[str, Set[Row]],
        opaque: Set[str],
    ) -> None:
        program = matcher.program
        self._fluents, self._touched, self._flipped = fluents, touched, flipped
        self._functions = program.functions
        self._strata = program.derived()
        self._has_tables = dict.fromkeys(opaque, False)
        copies = {
            kind + name: program.relations[name].replace(name=kind + name, key=())
            for name in fluents - opaque
            for kind in (MAY, MUST, TOUCHED)
        }
        program = program.replace(relations=FrozenDict({**program.relations, **copies}))
        self.matcher = Matcher(program, matcher.database)

    def is_fixed(self, tree: Tree) -> bool:
        return self._fluents.isdisjoint(reads(tree, self._functions))

    def candidates(self, relation: str) -> str | None:
        """The table of the rows that are worth reading; None if they are not listed."""
        if not self._is_tabled(relation):
            return None
        return (MAY if relation in self._strata else TOUCHED) + relation

    def weakened(self, conditions: Iterable[Condition]) -> list[Condition]:
        """They hold wherever the conditions ever do. Some may lack the condition that bound their variables."""
        return [found for each in conditions if (found := self._relaxed(each, MAY))]

    def _all(self, conditions: Conditions, given: Iterable[str], kind: str) -> Conditions | None:
        """None if they are not known to hold throughout in any case."""
        if kind == MAY:
            return evaluable(self.weakened(conditions), set(given))
        found = tuple(filter(None, (self._relaxed(each, MUST) for each in conditions)))
        return found if len(found) == len(conditions) and not settle(found, set(given))[1] else None

    def _relaxed(self, condition: Condition, kind: str) -> Condition | None:
        """None where nothing can be said: it may always hold, and never must."""
        if self.is_fixed(condition):
            return condition
        match condition:
            case nodes.Pattern(relation, arguments) if self.is_fixed(arguments) and self._is_tabled(relation):
                return condition.replace(relation=kind + relation)
            case nodes.Forall(outer=outer, position=position):
                return self._relaxed(nodes.Not(counterexample(condition), outer, position), kind)
            case nodes.Not(inner, outer) | nodes.Exists(inner, outer):
                is_flipped = isinstance(condition, nodes.Not)
                if found := self._all(inner, outer, MUST if (kind == MAY) == is_flipped else MAY):
                    return condition.replace(conditions=found, outer=shared(found, outer))
            case nodes.Or(branches, outer):
                relaxed = [self._all(branch, outer, kind) for branch in branches]
                kept = tuple(branch for branch in relaxed if branch is not None)
                if kept and (kind == MUST or all(kept)):
                    return condition.replace(branches=kept, outer=shared(kept, outer))
        return None

    def _is_tabled(self, relation: str) -> bool:
        if relation not in self._has_tables:
            if stratum := self._strata.get(relation):
                self._has_tables |= dict.fromkeys(stratum.relations, True)  # for its own recursion
                self._has_tables |= dict.fromkeys(stratum.relations, self._derive(stratum))
            else:
                self._fill(relation)
        return self._has_tables[relation]

    def _fill(self, relation: str) -> None:
        database = self.matcher.database
        present, flipped = database.table(relation).rows(), self._flipped.get(relation, frozenset())
        database.add(MAY + relation, (*present, *flipped))
        database.add(MUST + relation, [row for row in present if row not in flipped])
        database.add(TOUCHED + relation, self._touched.get(relation, ()))
        self._has_tables[relation] = True

    def _derive(self, stratum: Stratum) -> bool:
        """Fills its tables, unless it computes values that could be anything, or that could go on for ever."""
        if stratum.aggregated or (stratum.recursive and any(map(_computes, stratum.derivations))):
            return False
        for kind in (MAY, MUST):
            derivations = []
            for each in stratum.derivations:
                body = self._all(each.conditions, (), kind)
                is_bound = body is not None and variables(each.arguments).keys() <= settle(body, set())[0]
                if is_bound and self.is_fixed(each.arguments):
                    derivations.append(each.replace(relation=kind + each.relation, conditions=body))
                elif kind == MAY:
                    return False
            names = tuple(kind + name for name in stratum.relations)
            inputs = frozenset(reads(tuple(derivations), self._functions))
            try:
                fixpoint_of(self.matcher, Stratum(names, tuple(derivations), inputs, stratum.recursive)).saturate()
            except RunError:  # from values that never meet in one state
                return False
        return True


def evaluable(conditions: Iterable[Condition], given: Set[str]) -> Conditions:
    """Without those that need a variable which nothing binds."""
    kept = tuple(conditions)
    while stuck := {id(condition) for condition, _ in settle(kept, given)[1]}:
        kept = tuple(each for each in kept if id(each) not in stuck)
    return kept


def uncoerced(term: Expression) -> Expression:
    return term.value if isinstance(term, nodes.Coercion) else term


def _computes(derivation: Derivation) -> bool:
    terms = list(map(uncoerced, derivation.arguments))
    for node in walk(derivation.conditions):
        if isinstance(node, nodes.Bind):
            terms.append(node.value)
        elif isinstance(node, nodes.Member) and variables(node.collection):
            return True
    return any(type(term) not in PLAIN and variables(term) for term in terms)
