"""The delete relaxation of a program as Datalog rules, split so that no join is wider than it must be.

Variables that a rule's head does not need are eliminated one at a time, each by a rule of its own (Helmert, 2009).
A coarser relaxation keeps only some columns of a relation together, as the unary one does (Lauer and others, 2021).
The rules only guide a search. So what is hard to relax is left out, and they prove nothing.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence

from prodsys.grounding.effects import effect_groups
from prodsys.language import nodes
from prodsys.language.analysis import reads, settle, variables
from prodsys.language.fluents import basic_fluents, fluent_strata
from prodsys.language.node_base import Node
from prodsys.language.nodes import Condition, Conditions, Expression, Pattern, Variable
from prodsys.language.program import Program
from prodsys.language.transform import rewrite
from prodsys.matching.context import Origin, named
from prodsys.matching.datalog.delta_rules import origin_of
from prodsys.matching.forms import key_form
from prodsys.matching.queries import Matcher
from prodsys.planning.lifted.conditions import tuned
from prodsys.planning.lifted.goal import Goal
from prodsys.tuples import NamedTuple

# For each relation that changes, the groups of columns that are kept together.
Projections = Mapping[str, Sequence[tuple[int, ...]]]

_PLAIN = (Variable, nodes.Literal, nodes.Constant)
_MOST_ALTERNATIVES = 8
_CONDITION_WORK = 150
_ITEM_WORK = 4


class Atom(NamedTuple):
    table: str
    arguments: tuple[Expression, ...]


class Rule(NamedTuple):
    """`tests` read none of the rules' tables. A rule that `is_inner` is a piece of one that was split."""

    head: Atom
    body: tuple[Atom, ...]
    tests: Conditions
    origin: Origin
    operator: int | None = None
    is_inner: bool = False

    def computes(self) -> bool:
        """Whether it may make new values."""
        is_copied = all(isinstance(term, _PLAIN) for term in self.head.arguments)
        return not is_copied or any(isinstance(test, nodes.Bind) for test in self.tests)


class _Way(NamedTuple):
    """A way to get a fact: by the operator with some number, or by a `derive`."""

    arguments: tuple[Expression, ...]
    conditions: Conditions
    origin: Origin
    operator: int | None


def projections_of(program: Program) -> dict[str, Projections]:
    """The relaxations that differ for this program, by name."""
    fluents = basic_fluents(program).union(*(stratum.relations for stratum in fluent_strata(program)))
    columns = {name: tuple(range(len(program.relations[name].fields))) for name in fluents}
    found: dict[str, Projections] = {}
    if any(len(each) > 1 for each in columns.values()):
        found["unary"] = {name: [(column,) for column in each] or [()] for name, each in columns.items()}
    found["whole"] = {name: [each] for name, each in columns.items()}
    if computed := _computed_columns(program):
        found["numberless"] = {
            name: [tuple(column for column in each if (name, column) not in computed)] for name, each in columns.items()
        }
    return found


def _computed_columns(program: Program) -> set[tuple[str, int]]:
    found = set()
    for operator in program.operators:
        defined = {each.variable.name for each in operator.conditions if isinstance(each, nodes.Bind)}
        for group in effect_groups(operator.effects, program):
            for change in group.changes:
                for column, term in enumerate(change.arguments):
                    value = term.value if isinstance(term, nodes.Coercion) else term
                    if not isinstance(value, (*_PLAIN, nodes.FieldOf)) or not defined.isdisjoint(variables(value)):
                        found.add((change.relation, column))
    return found


def wanted_table(goal: str | int) -> str:
    """The table to fill with the unmet facts of a relation, or the unmet instances of the part with a number."""
    return f"wanted {goal}"


class RelaxedRules:
    """`sources` gives the relation and columns that a table starts from. `goals` are the tables of wanted facts and
    instances, each with its relation, if it has one. A wanted fact needs a step of its own, however coarse the rest."""

    def __init__(self, matcher: Matcher, projections: Projections) -> None:
        self.rules: list[Rule] = []
        self.sources: dict[str, tuple[str, tuple[int, ...]]] = {}
        self.goals: dict[str, str | None] = {}
        self._matcher, self._program, self._projections = matcher, matcher.program, projections
        self._pending: list[str] = []
        self._inner: dict[object, Atom] = {}

    def build(self, goal: Goal) -> Iterator[None]:
        """Make the rules that the goal needs. It yields after each piece of work."""
        ways = self._ways()
        for relation in dict.fromkeys(relation for (relation, _), holds in goal.facts.items() if holds):
            self.goals[f"goal {relation}"] = relation
            for way in ways.get(relation, ()):
                yield from self._add(f"goal {relation}", way, wanted_table(relation))
        for number, part in enumerate(goal.parts):
            self.goals[f"goal {number}"] = None
            way = _Way(named(part.names), part.conditions, Origin("the goal", part.conditions[0].position), None)
            yield from self._add(f"goal {number}", way, wanted_table(number))
        for table in self._pending:  # which grows
            relation, columns = self.sources[table]
            for way in ways.get(relation, ()):
                yield from self._add(table, way._replace(arguments=tuple(way.arguments[c] for c in columns)))

    def _ways(self) -> dict[str, list[_Way]]:
        ways: dict[str, list[_Way]] = {}
        for number, operator in enumerate(self._program.operators):
            origin = Origin(f"operator {operator.name}", operator.position)
            conditions = tuned(operator.conditions, self._matcher)
            self._matcher.database.spend(_CONDITION_WORK * (len(conditions) + len(operator.effects)) // 2)
            for group in effect_groups(operator.effects, self._program):
                for change in group.changes:
                    if change.adds:
                        way = _Way(change.arguments, conditions + group.scope, origin, number)
                        ways.setdefault(change.relation, []).append(way)
        for stratum in fluent_strata(self._program):
            for each in stratum.derivations:
                ways.setdefault(each.relation, []).append(_Way(each.arguments, each.conditions, origin_of(each), None))
        return ways

    def _add(self, table: str, way: _Way, wanted: str | None = None) -> Iterator[None]:
        for conditions in self._alternatives(way.conditions, set(variables((way.arguments, way.conditions)))):
            self._matcher.database.spend(_CONDITION_WORK * (len(conditions) + 2))
            conditions, without_aliases = _without_aliases(conditions)
            head = without_aliases(tuple(map(self._unchecked, way.arguments)))
            if wanted:
                conditions += (Pattern(wanted, head, way.origin.position),)
            atoms, tests = self._projected(conditions)
            given = tuple(Pattern(atom.table, atom.arguments, way.origin.position) for atom in atoms)
            bound, stuck = settle((*given, *tests), set())
            if bound.issuperset(variables(head)):
                dropped = {id(condition) for condition, _ in stuck}
                kept = tuple(test for test in tests if id(test) not in dropped)
                self._split(Rule(Atom(table, head), tuple(atoms), kept, way.origin, way.operator))
            yield

    def _unchecked(self, term: Expression) -> Expression:
        if isinstance(term, nodes.Coercion) and not self._changes_form(term.relation, term.column, term.value):
            return term.value
        return term

    def _changes_form(self, relation: str, column: int, term: Expression) -> bool:
        """The tables join by words, so a decimal must have its column's form there."""
        return self._program.has_decimals and key_form(self._program, relation, column, term) is not None

    def _alternatives(self, conditions: Conditions, taken: set[str]) -> list[Conditions]:
        """Conjunctions in which only patterns and definitions read what changes."""
        found: list[Conditions] = [()]
        for condition in conditions:
            options: list[Conditions] = [()]
            if isinstance(condition, Pattern | nodes.Bind | nodes.Member) or not self._is_fluent(condition):
                options = [(condition,)]
            elif isinstance(condition, nodes.Exists | nodes.Or):
                branches = condition.branches if isinstance(condition, nodes.Or) else (condition.conditions,)
                own = variables(branches).keys() - set(condition.outer)
                if taken.isdisjoint(own):
                    taken |= own
                    options = [option for branch in branches for option in self._alternatives(branch, taken)]
            if len(found) * len(options) <= _MOST_ALTERNATIVES:
                found = [before + option for before in found for option in options]
        return found

    def _is_fluent(self, condition: Condition) -> bool:
        return any(relation in self._projections for relation in reads(condition, self._program.functions))

    def _projected(self, conditions: Conditions) -> tuple[list[Atom], list[Condition]]:
        atoms: dict[Atom, None] = {}
        tests: list[Condition] = []
        for place, condition in enumerate(conditions):
            if not isinstance(condition, Pattern) or condition.relation not in self._projections:
                tests.append(condition)
                continue
            for columns in self._projections[condition.relation]:
                terms: list[Expression] = []
                for column in columns:
                    term, fresh = condition.arguments[column], _field(place, column)
                    is_plain = isinstance(term, _PLAIN) and not self._changes_form(condition.relation, column, term)
                    terms.append(term if term is not None and is_plain else fresh)
                    if isinstance(term, Variable) and not is_plain:
                        tests.append(nodes.Bind(term, fresh, condition.position))
                    elif term is not None and not is_plain:
                        tests.append(nodes.Test(nodes.OperatorChain(("==",), (fresh, term)), condition.position))
                table = f"relaxed {condition.relation} {columns}"
                if table not in self.sources:
                    self.sources[table] = condition.relation, columns
                    self._pending.append(table)
                atoms[Atom(table, tuple(_loose(term) for term in terms))] = None
        return list(atoms), tests

    def _split(self, rule: Rule) -> None:
        """An inequality ties no variables together: it is tested where they meet, or else not at all."""
        items: dict[Atom | Condition, frozenset[str]] = {a: frozenset(variables(a.arguments)) for a in rule.body}
        inequalities = {test: frozenset(variables(test)) for test in rule.tests if _is_inequality(test)}
        items |= {test: frozenset(variables(test)) for test in rule.tests if _is_listing(test)}
        others = tuple(test for test in rule.tests if test not in items and test not in inequalities)
        kept = frozenset(variables((rule.head.arguments, others)))
        listed = list(items.items())
        while choice := self._next_bucket(listed, kept):
            scope, needed = choice
            bucket = [item for item, names in listed if names and names <= scope]
            listed = [(item, names) for item, names in listed if not (names and names <= scope)]
            bucket += [test for test, names in inequalities.items() if names <= scope]
            key = tuple(bucket), needed
            if key not in self._inner:
                self._inner[key] = head = Atom(f"inner {len(self._inner)}", named(sorted(needed)))
                self.rules.append(Rule(head, *_sorted_out(bucket), rule.origin, is_inner=True))
            listed.append((self._inner[key], needed))
            self._matcher.database.spend(_CONDITION_WORK * len(bucket))
        body, tests = _sorted_out([item for item, _ in listed])
        bound = kept.union(*(names for _, names in listed))
        tests += tuple(test for test, names in inequalities.items() if names <= bound)
        self.rules.append(rule._replace(body=body, tests=tests + others))

    def _next_bucket(
        self, items: list[tuple[Atom | Condition, frozenset[str]]], kept: frozenset[str]
    ) -> tuple[frozenset[str], frozenset[str]] | None:
        """The variables of the narrowest join that eliminates one, and those of them that are still needed."""
        options = []
        for name in {name for item, names in items if isinstance(item, Atom) for name in names} - kept:
            scope = frozenset[str]().union(*[names for _, names in items if name in names])
            rest = [names for _, names in items if not (names and names <= scope)]
            if rest:
                needed = scope & kept.union(*rest)
                options.append((len(needed), len(scope), name, scope, needed))
            self._matcher.database.spend(_ITEM_WORK * (len(items) + 10))
        return min(options)[3:] if options else None


def _sorted_out(items: Sequence[Atom | Condition]) -> tuple[tuple[Atom, ...], Conditions]:
    return tuple(i for i in items if isinstance(i, Atom)), tuple(i for i in items if not isinstance(i, Atom))


def _is_inequality(test: Condition) -> bool:
    match test:
        case nodes.Test(nodes.OperatorChain(("!=",), (Variable(), Variable()))):
            return True
    return False


def _is_listing(test: Condition) -> bool:
    """Whether it can give values to all its variables."""
    if isinstance(test, Pattern):
        return all(term is None or isinstance(term, _PLAIN) for term in test.arguments)
    is_member = isinstance(test, nodes.Member) and not test.dense and isinstance(test.element, Variable)
    return is_member and len(variables(test)) == 1


def _field(place: int, column: int) -> Variable:
    return Variable(f"field {place}.{column}", nodes.NumberForm.COMPUTED)


def _loose(term: Expression) -> Expression:
    return Variable(term.name, nodes.NumberForm.COMPUTED) if isinstance(term, Variable) else term


def _without_aliases(
    conditions: Conditions,
) -> tuple[Conditions, Callable[[tuple[Expression, ...]], tuple[Expression, ...]]]:
    """Each field of a named fact becomes a term of its pattern. The function does the same to other expressions."""
    fields: dict[tuple[str, int | None], Expression] = {}
    plain = list(conditions)
    for place, condition in enumerate(conditions):
        if isinstance(condition, Pattern) and condition.alias:
            terms = tuple(term or _field(place, column) for column, term in enumerate(condition.arguments))
            fields |= {(condition.alias.name, column): term for column, term in enumerate(terms)}
            plain[place] = condition.replace(arguments=terms, alias=None)
    if not fields:
        return conditions, tuple

    def replaced(node: Node) -> Node:
        return fields.get((node.fact.name, node.column), node) if isinstance(node, nodes.FieldOf) else node

    return rewrite(tuple(plain), replaced), lambda terms: rewrite(terms, replaced)
