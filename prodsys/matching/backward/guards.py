"""Guards hold back forward chaining where it would take what is open for false.

The matcher sees only the facts that hold. That is right for a pattern, but not for a `not`, a `forall` or an aggregate
over a relation that may be open. Before each such *site* goes a test of a hidden relation, which has the values of the
site's variables for which backward chaining finds it settled.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple, TypeVar, cast

from prodsys.errors import Position
from prodsys.language import nodes
from prodsys.language.analysis import binds, reads, variables
from prodsys.language.askables import is_guard, without_guards
from prodsys.language.node_base import Node
from prodsys.language.nodes import Condition, Conditions, Effects, Expression, FieldOf, Pattern, Variable
from prodsys.language.program import (
    ConditionStatement,
    Derivation,
    Field,
    FrozenDict,
    Operator,
    Relation,
    Rule,
    Stratum,
)
from prodsys.language.transform import children, walk
from prodsys.matching.answers import replies_to
from prodsys.matching.backward.expressions import defined
from prodsys.matching.backward.steps import Outline, beside_patterns
from prodsys.matching.compiler.scopes import with_plain_arguments

_VALUE = "value"
Statement = TypeVar("Statement", Rule, Operator, Derivation, ConditionStatement)


class Guard(NamedTuple):
    """The `context` gives every value of the `key` that the statement can come to the site with, and maybe more."""

    relation: str
    site: Conditions  # just one
    key: tuple[Expression, ...]
    context: Conditions  # each pattern has a variable for its fact
    site_reads: frozenset[str]  # of the tables that backward chaining reads
    context_reads: frozenset[str]


class GuardedProgram:
    """`program` has the guards in its statements, and a `stratum` for them, before those that may be open."""

    def __init__(self, outline: Outline) -> None:
        self.outline, written = outline, outline.program
        self.guards: dict[str, Guard] = {}
        self._sources = {name: frozenset((name, replies_to(name))) for name in outline.askables}
        closed = [each for each in written.strata if each.relations[0] not in outline.open]
        strata = [each for each in written.strata if each.relations[0] in outline.open]
        for stratum in strata:
            self._sources.update(dict.fromkeys(stratum.relations, self._read(stratum.reads - {*stratum.relations})))
        strata = list(map(self._stratum, strata))
        statements = {
            part: tuple(map(self._statement, getattr(written, part))) for part in ("rules", "operators", "goals")
        }
        read = frozenset(name for guard in self.guards.values() for name in guard.site_reads | guard.context_reads)
        self.stratum = Stratum(tuple(self.guards), (), read, False)
        hidden = {
            name: Relation(name, (Field(""),) * len(guard.key), False, guard.site[0].position)
            for name, guard in self.guards.items()
        }
        self.program = written
        if hidden:
            relations = FrozenDict({**written.relations, **hidden})
            self.program = written.replace(relations=relations, strata=(*closed, self.stratum, *strata), **statements)

    def unguarded(self, condition: Condition) -> Condition:
        """The condition without its guards; for one that is a guard, its site."""
        if is_guard(condition):
            return self.guards[next(iter(reads(condition, {})))].site[0]
        return without_guards(condition)

    def _read(self, relations: frozenset[str] | dict[str, None]) -> frozenset[str]:
        return frozenset(source for name in relations for source in self._sources.get(name, (name,)))

    def _stratum(self, stratum: Stratum) -> Stratum:
        derivations = tuple(map(self._statement, stratum.derivations))
        return stratum.replace(derivations=derivations, reads=stratum.reads.union(reads(derivations, {})))

    def _statement(self, statement: Statement) -> Statement:
        if not self.outline.may_be_open(statement):
            return statement
        around, position = statement.conditions, statement.position
        conditions = self._conditions(around, ())
        if isinstance(statement, Rule | Operator):
            conditions += self._of_values(self._values_of(statement.effects), around, position)
        if isinstance(statement, Derivation):
            conditions += self._of_values(statement.arguments, around, position)
        return statement.replace(conditions=conditions)

    def _values_of(self, effects: Effects) -> Iterator[Node]:
        """Those that the effects compute. A `forall` that has a site stands as the count of its cases."""
        for effect in effects:
            if not isinstance(effect, nodes.ForEach):
                yield from children(effect.pattern if isinstance(effect, nodes.Retract) else effect)
                continue
            values = [value for value in self._values_of(effect.effects) if self.outline.may_be_open(value)]
            if values or self.outline.may_be_open(beside_patterns(effect.conditions)):
                computed = (
                    defined(f"{_VALUE} {n}", cast(Expression, each), effect.position) for n, each in enumerate(values)
                )
                yield nodes.Aggregate("count", nodes.Literal(1), (*effect.conditions, *computed), effect.outer)

    def _conditions(self, conditions: Conditions, around: Conditions) -> Conditions:
        found: list[Condition] = []
        for place, condition in enumerate(conditions):
            if self.outline.may_be_open(condition):
                others = (*around, *conditions[:place], *conditions[place + 1 :])
                if isinstance(condition, nodes.Or):
                    branches = tuple(self._conditions(branch, others) for branch in condition.branches)
                    condition = condition.replace(branches=branches)
                elif isinstance(condition, nodes.Exists):
                    condition = condition.replace(conditions=self._conditions(condition.conditions, others))
                elif isinstance(condition, nodes.Not | nodes.Forall | nodes.Test):
                    found.append(self._guard(condition, others))
                else:
                    context = (*others, condition) if isinstance(condition, Pattern) else others
                    found += self._of_values(_operands(condition), context, condition.position)
            found.append(condition)
        return tuple(found)

    def _of_values(self, values: Iterable[Node], around: Conditions, position: Position) -> Conditions:
        sites = (
            defined(_VALUE, cast(Expression, value), position) for value in values if self.outline.may_be_open(value)
        )
        return tuple(self._guard(site, around) for site in sites)

    def _guard(self, site: Condition, around: Conditions) -> Condition:
        names = [name for name in variables(site) if name != _VALUE]
        context, functions = self._binders(names, around), self.outline.program.functions
        key = tuple(term for name in names for term in self._key_terms(name, site, context))
        name, read = f"settled {len(self.guards)}", (self._read(reads(part, functions)) for part in (site, context))
        self.guards[name] = Guard(name, (site,), key, context, *read)
        return nodes.Exists((Pattern(name, key, site.position),), tuple(names), site.position, span=site.span)

    def _binders(self, names: list[str], conditions: Conditions) -> Conditions:
        """The conditions that first bind the variables, and those that lead up to them."""
        waiting, bound = list(with_plain_arguments(conditions)), set[str]()
        taken: list[tuple[Condition, set[str]]] = []
        while waiting and not bound.issuperset(names):
            condition = self.outline.next_ready(waiting, bound)
            waiting = [each for each in waiting if each is not condition]
            taken.append((condition, binds((condition,)).keys() - bound))
            bound.update(taken[-1][1])
        wanted, found = set(names), list[Condition]()
        for condition, new in reversed(taken):
            if not new.isdisjoint(wanted):
                wanted.update(variables(condition))
                is_nameless = isinstance(condition, Pattern) and not condition.alias
                found.append(condition.replace(alias=Variable(f"seed {len(found)}")) if is_nameless else condition)
        return tuple(reversed(found))

    def _key_terms(self, name: str, site: Condition, context: Conditions) -> Iterator[Expression]:
        """A variable; or for one that names a fact, the fields that the site reads."""
        fact = next((each for each in walk(context) if type(each) is Pattern and each.alias == Variable(name)), None)
        if fact is None:
            found = (node for node in walk(site) if type(node) is Variable and node.name == name)
            yield next(found, Variable(name))
        elif any(type(node) is Pattern and node.alias == fact.alias for node in walk(site)):
            yield from (FieldOf(Variable(name), fact.relation, column) for column in range(len(fact.arguments)))
        else:
            yield from dict.fromkeys(node for node in walk(site) if type(node) is FieldOf and node.fact.name == name)


def _operands(condition: Condition) -> list[Node]:
    """Of a pattern, an `=` or an `in`."""
    if isinstance(condition, nodes.Member):
        return [condition.element, *children(condition.collection)]
    return children(condition)
