"""The skeleton of a stratum: what may depend on what, whatever values its aggregates come to have.

A column that such a value can reach is a *value* column, and the others are the *key*. The facts with one key are a
*cell*. Each clause is split in two. The conditions on keys and on other strata are plain Datalog, and give its *links*:
a row for each way from some cells to another. The *residue* leads from a link, and a fact of each cell, to the head.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from operator import itemgetter
from typing import NamedTuple

from prodsys.language import nodes
from prodsys.language.analysis import binds, reads, settle, variables
from prodsys.language.nodes import Condition, Conditions, Expression, Pattern, Variable
from prodsys.language.program import Derivation, FrozenDict, Program, Stratum
from prodsys.language.resolve.stratification import stratify
from prodsys.language.transform import Tree, walk
from prodsys.language.values import Row
from prodsys.matching.context import named
from prodsys.matching.datalog.aggregated.lifting import Clause, Lifted, Role
from prodsys.matching.datalog.aggregated.polarity import reverses
from prodsys.matching.datalog.delta_rules import StratumRules
from prodsys.matching.delta_probes import Probe, probes_of, seed_of
from prodsys.matching.failing_condition import equality

Picker = Callable[[Row], Row]


class Shape(NamedTuple):
    """Of a relation. One that is not `written` is made by lifting, and holds groups if it has an `aggregate`."""

    name: str
    key: tuple[int, ...]
    width: int
    is_written: bool
    aggregate: nodes.Aggregate | None

    def function(self) -> str:
        """Of its aggregate. It is empty if there is none, or that only tells whether it has a match."""
        match self.aggregate:
            case None | nodes.Aggregate("min" | "max", nodes.Literal()):
                return ""
        return self.aggregate.function


class SplitClause(NamedTuple):
    """The residue is `given` a link, and then each premise's row; after that, each row again if it `has_aliases`."""

    clause: Clause
    table: str  # of its links, whose first columns are the `known` variables
    known: tuple[str, ...]
    head: tuple[Shape, Picker]  # with the way from a link to the cell's key
    premises: tuple[tuple[Shape, Picker], ...]
    given: tuple[Variable | None, ...]
    has_aliases: bool
    residue: Conditions
    probes: tuple[Probe, ...]  # of what the residue reads in other strata
    reverses: bool


class _Parts(NamedTuple):
    conditions: Conditions  # of the skeleton
    known: set[str]
    premises: list[Pattern]
    residue: Conditions


class Skeleton:
    """It has links that no facts will take if it `is_loose`, and so may raise where the program does not. One that is
    `cautious` leaves to the residue what is likely to raise."""

    def __init__(self, program: Program, stratum: Stratum, cautious: bool = False) -> None:
        lifted = Lifted(program, stratum)
        self._program, self._cautious = program, cautious
        self._values: dict[str, set[int]] = {clause.relation: set() for clause in lifted.clauses}
        widths = {each.relation: len(each.terms) for each in lifted.clauses}
        for clause in lifted.clauses:
            if clause.role is Role.GROUP:
                outer = len(variables(clause.conditions[0]))
                widths[clause.relation], self._values[clause.relation] = outer + 2, {outer, outer + 1}
        self._demands = {clause.relation for clause in lifted.clauses if clause.role is Role.DEMAND}
        clauses = [self._with_names(clause) for clause in lifted.clauses]
        self._spread(clauses, False)
        self.is_loose = any(self._may_fail(clause) for clause in clauses)
        if self.is_loose:
            self._spread(clauses, True)
        self._shapes = {
            name: Shape(name, self._key(name, width), width, name in stratum.relations, lifted.aggregates.get(name))
            for name, width in widths.items()
        }
        self.clauses: list[SplitClause] = []
        derivations = [each for clause in clauses for each in self._derivations(clause)]
        relations = dict(program.relations)
        for name in stratum.relations:  # so that a variable takes its form from a cell as it would from a fact
            fields = tuple(relations[name].fields[column] for column in self._shapes[name].key)
            relations[_cells(name)] = relations[name].replace(name=_cells(name), fields=fields, key=())
        strata = stratify(derivations, program.functions, [])
        self.program = program.replace(relations=FrozenDict(relations), strata=strata, compiled=None)
        written = {each.position: each.relation for each in stratum.derivations}
        self.rules = [StratumRules(self.program, each, written) for each in strata]

    def _key(self, relation: str, width: int) -> tuple[int, ...]:
        return tuple(column for column in range(width) if column not in self._values[relation])

    def _with_names(self, clause: Clause) -> Clause:
        """A link must tell its cells apart, and each of an aggregate's matches."""

        def filled(place: int, each: Condition) -> Condition:
            if not (isinstance(each, Pattern) and (each.relation in self._values or clause.role is Role.ELEMENT)):
                return each
            names = named(f"field {place} {column}" for column in range(len(each.arguments)))
            return each.replace(arguments=tuple(term or name for term, name in zip(each.arguments, names, strict=True)))

        return clause._replace(conditions=tuple(filled(*each) for each in enumerate(clause.conditions)))

    def _spread(self, clauses: Sequence[Clause], widens: bool) -> None:
        """Find the value columns."""
        is_changed = True
        while is_changed:
            is_changed = False
            for clause in clauses:
                parts, values = self._split(clause), self._values[clause.relation]
                for column, term in enumerate(() if clause.role is Role.ELEMENT else clause.terms):
                    if column not in values and (
                        not variables(term).keys() <= parts.known
                        or (self._cautious and _is_risky(term))
                        or (widens and self._may_run_on(term, parts))
                    ):
                        values.add(column)
                        is_changed = True

    def _split(self, clause: Clause) -> _Parts:
        own = [each for each in clause.conditions if isinstance(each, Pattern) and each.relation in self._values]
        computed = variables(tuple(each.arguments[column] for each in own for column in self._values[each.relation]))
        kept: dict[int, Condition] = {}
        for place, each in enumerate(clause.conditions):
            if isinstance(each, Pattern) and each.relation in self._values:
                key = tuple(each.arguments[column] for column in self._key(each.relation, len(each.arguments)))
                kept[place] = Pattern(_cells(each.relation), key, each.position)
            elif not (_only_tests(each, computed, clause.conditions) or (self._cautious and _is_risky(each))):
                kept[place] = each
        known, stuck = settle(tuple(kept.values()), frozenset())
        waiting = {id(condition) for condition, _ in stuck}
        kept = {place: each for place, each in kept.items() if id(each) not in waiting}
        premises = [each for each in own if each.relation not in self._demands or self._values[each.relation]]
        residue = tuple(each for place, each in enumerate(clause.conditions) if place not in kept)
        return _Parts(tuple(kept.values()), known, premises, residue)

    def _may_fail(self, clause: Clause) -> bool:
        """Whether a link may give nothing, though each of its cells has a fact."""
        parts = self._split(clause)
        terms = [each.arguments[column] for each in parts.premises for column in self._values[each.relation]]
        names = {term.name for term in terms if isinstance(term, Variable)} - parts.known
        if len(names) < len(terms):
            return True
        for condition in parts.residue:
            if not isinstance(condition, nodes.Bind) or condition.variable.name in names | parts.known:
                return True
            names.add(condition.variable.name)
        return any(isinstance(each, nodes.Aggregate) and each.function != "the" for each in walk(parts.residue))

    def _may_run_on(self, term: Expression, parts: _Parts) -> bool:
        """Whether it is computed from a cell's key with no test on that, so that only a value may end the series."""
        patterns = tuple(each for each in parts.conditions if isinstance(each, Pattern))
        term = term.value if isinstance(term, nodes.Coercion) else term
        if isinstance(term, Variable) and term.name in variables(patterns):
            return False
        cells = {_cells(name) for name in self._values}
        others = tuple(each for each in parts.conditions if not (isinstance(each, Pattern) and each.relation in cells))
        free = parts.known - settle(others, frozenset())[0]
        tests = tuple(each for each in others if isinstance(each, nodes.Test | nodes.Member))
        return not free.isdisjoint(variables(term)) and not any(free & variables(each).keys() for each in tests)

    def _derivations(self, clause: Clause) -> Iterator[Derivation]:
        """Of its links, and of the cells that they lead to."""
        parts, shape, position = self._split(clause), self._shapes[clause.relation], clause.derivation.position
        head = clause.terms
        if clause.role is Role.ELEMENT:
            head = named(variables(clause.conditions[0]))
        key = tuple(head[column] for column in shape.key)
        if clause.role is Role.DEMAND and len(key) == shape.width:
            yield Derivation(_cells(shape.name), key, parts.conditions, position)
            return
        used = variables((clause.conditions if clause.role is Role.ELEMENT else (), clause.terms, parts.residue))
        known = tuple(name for name in used | variables(tuple(parts.premises)) if name in parts.known)
        columns: list[Expression] = [*named(known)]

        def place_of(term: Expression | None) -> int:
            assert term is not None
            if isinstance(term, Variable):
                return known.index(term.name)
            columns.append(term)
            return len(columns) - 1

        places = list(map(place_of, key))
        shapes = [self._shapes[each.relation] for each in parts.premises]
        premises = tuple(
            (own, picker([place_of(each.arguments[column]) for column in own.key]))
            for own, each in zip(shapes, parts.premises, strict=True)
        )
        table = f"link {len(self.clauses)}"
        given, taken = self._taken(parts.premises)
        aliases = tuple(each.alias for each in parts.premises)
        given = (*named(known), *[None] * (len(columns) - len(known)), *given, *(aliases if any(aliases) else ()))
        probes = [Probe(seed_of(each, ()), (), (), (), 0, False) for each in parts.residue if isinstance(each, Pattern)]
        if reads((parts.residue, clause.terms), self._program.functions):
            probes += probes_of(parts.residue, clause.terms, self._program.functions)
        residue = (*taken, *parts.residue)
        falls = reverses(variables(given).keys() - parts.known, residue, clause.terms)
        target = shape, picker(places)
        self.clauses.append(
            SplitClause(clause, table, known, target, premises, given, any(aliases), residue, tuple(probes), falls)
        )
        yield Derivation(table, tuple(columns), parts.conditions, position)
        if clause.role is not Role.ELEMENT:
            link = named(f"column {column}" for column in range(len(columns)))
            cell = tuple(link[place] for place in places)
            yield Derivation(_cells(shape.name), cell, (Pattern(table, link, position),), position)

    def _taken(self, premises: Sequence[Pattern]) -> tuple[tuple[Variable | None, ...], Conditions]:
        """Terms for the premises' rows, and the conditions that match their value columns."""
        given: list[Variable | None] = []
        conditions: list[Condition] = []
        for pattern in premises:
            for column, term in enumerate(pattern.arguments):
                (value,) = named((f"premise {len(given)}",))
                given.append(value if column in self._values[pattern.relation] else None)
                if given[-1] and isinstance(term, Variable):
                    conditions.append(nodes.Bind(term, value, pattern.position))
                elif given[-1] and term:
                    conditions.append(equality(term, value, pattern.position))
        return tuple(given), tuple(conditions)


def picker(places: Sequence[int]) -> Picker:
    """It takes those columns from a row."""
    start = places[0] if places else 0
    return itemgetter(*places) if len(places) > 1 else itemgetter(slice(start, start + len(places)))


def _cells(relation: str) -> str:
    return f"cell of {relation}"


def _only_tests(condition: Condition, computed: dict[str, None], conditions: Conditions) -> bool:
    """Whether it has only a `computed` value to go by, so that the skeleton would have to try all that it allows."""
    if not isinstance(condition, Pattern | nodes.Member) or computed.keys().isdisjoint(binds([condition])):
        return False
    others = binds([each for each in conditions if isinstance(each, Pattern) and each is not condition])
    return not (binds([condition]).keys() - computed.keys()) & others.keys()


def _is_risky(part: Tree) -> bool:
    return any(
        isinstance(each, nodes.Call | nodes.Aggregate | nodes.Format)
        or (isinstance(each, nodes.OperatorChain) and each.operators[0] not in nodes.COMPARISONS)
        for each in walk(part)
    )
