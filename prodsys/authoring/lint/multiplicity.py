"""Whether a relation without a key has one fact for each thing. It is taken to, unless the program shows otherwise."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Iterator, Sequence
from functools import cache, cached_property
from itertools import combinations

from prodsys.authoring.lint.subject import Subject
from prodsys.language import nodes
from prodsys.language.analysis import binds, called, within_branches
from prodsys.language.node_base import Node
from prodsys.language.transform import walk
from prodsys.language.values import Row
from prodsys.loading.rule_tests import RuleTest

Terms = tuple[Hashable, ...]  # None matches anything
Columns = tuple[int, ...]
_Fact = nodes.Pattern | nodes.Assert


def _term(node: nodes.Expression | None) -> Hashable:
    if isinstance(node, nodes.Coercion):
        return _term(node.value)
    return node.name if isinstance(node, nodes.Variable) else node


def fact_terms(node: _Fact) -> Terms:
    return tuple(map(_term, node.arguments))


def agreeing(one: Terms, other: Terms) -> Columns:
    return tuple(column for column, (a, b) in enumerate(zip(one, other, strict=True)) if a == b and a is not None)


def is_key(rows: Collection[Row], columns: Columns) -> bool:
    return len({tuple(row[column] for column in columns) for row in rows}) == len(rows)


class Multiplicity:
    def __init__(self, subject: Subject) -> None:
        self._subject = subject
        self.is_single = cache(self._has_one_value)
        self.is_told_apart = cache(self._excludes_a_second_value)

    def _has_one_value(self, relation: str, columns: Columns) -> bool:
        """Whether nothing speaks of two of its facts that agree in those columns."""
        if not is_key(self._subject.rows.get(relation, ()), columns):
            return False
        for facts in self.together.get(relation, ()):
            distinct = dict.fromkeys(fact_terms(each) for each in facts if each.relation == relation)
            if any(_differ(one, other, columns, object) for one, other in combinations(distinct, 2)):
                return False
        return not any(set(columns).isdisjoint(ranging) for ranging in self._quantified.get(relation, ()))

    def _excludes_a_second_value(self, relation: str, columns: Columns) -> bool:
        """As `leave(?e, paid), not leave(?e, sick)` does, which would be needless if there were one."""
        return any(_differ(one, other, columns, nodes.Literal) for one, other in self._contrasts.get(relation, ()))

    @cached_property
    def together(self) -> dict[str, list[list[_Fact]]]:
        """The lists of facts that hold at once, under each of their relations."""
        program = self._subject.program
        lists: list[Sequence[Node]] = [*self._conditions, *(each.effects for each in program.operators)]
        lists += (node.given for _, node in program.definitions if isinstance(node, RuleTest))
        lists.append([each for goal in program.goals for each in goal.conditions])
        found: dict[str, list[list[_Fact]]] = {}
        for each in lists:
            facts = [node for node in each if isinstance(node, _Fact)]
            for relation in {node.relation for node in facts} if facts[1:] else ():
                found.setdefault(relation, []).append(facts)
        return found

    @cached_property
    def _conditions(self) -> list[nodes.Conditions]:
        return [getattr(node, "conditions", ()) for node in walk(self._subject.program.statements())]

    @cached_property
    def _contrasts(self) -> dict[str, list[tuple[Terms, Terms]]]:
        found: dict[str, list[tuple[Terms, Terms]]] = {}
        for conditions in self._conditions:
            for absent in negated_patterns(conditions):
                for each in conditions:
                    if isinstance(each, nodes.Pattern) and each.relation == absent.relation:
                        found.setdefault(each.relation, []).append((fact_terms(each), fact_terms(absent)))
        return found

    @cached_property
    def _quantified(self) -> dict[str, list[Columns]]:
        """The columns that range where a relation is counted or added up, or is required of every member of a set."""
        found: dict[str, list[Columns]] = {}
        program = self._subject.program
        binding = program.replace(
            heuristic=None, evaluation=None, functions={}
        ).statements()  # estimates sum over states
        for node in walk((binding, tuple(called(binding, program.functions)))):
            if isinstance(node, nodes.Forall) or (isinstance(node, nodes.Aggregate) and node.function != "the"):
                own = {None, *binds(node.conditions)} - set(node.outer)
                for each in within_branches(node.consequences if isinstance(node, nodes.Forall) else node.conditions):
                    if isinstance(each, nodes.Pattern):
                        ranging = tuple(at for at, term in enumerate(fact_terms(each)) if term in own)
                        found.setdefault(each.relation, []).extend([ranging] if ranging else ())
        return found


def negated_patterns(conditions: nodes.Conditions) -> Iterator[nodes.Pattern]:
    firsts = (each.conditions[0] for each in conditions if isinstance(each, nodes.Not) and each.conditions)
    return (each for each in firsts if isinstance(each, nodes.Pattern))


def _differ(one: Terms, other: Terms, columns: Columns, kind: type) -> bool:
    """They agree in those columns, and elsewhere have two terms of that kind. To name other fields is not to differ."""
    pairs = (pair for pair in zip(one, other, strict=True) if None not in pair)
    differs = any(a != b and isinstance(a, kind) and isinstance(b, kind) for a, b in pairs)
    return differs and set(columns) <= set(agreeing(one, other))
