"""Flattening of expressions and conditions: turns those that mention decision variables into terms."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from copy import copy
from functools import partial, reduce
from itertools import chain, combinations
from typing import NamedTuple, assert_never

from prodsys.constraints import semantics
from prodsys.constraints.flatten.algebra import Algebra
from prodsys.constraints.flatten.conditions import Bindings, Lookup, Split, Splitter, is_arithmetic, known_of
from prodsys.constraints.flatten.decision_arrays import Decisions
from prodsys.constraints.flatten.estimates import Estimated
from prodsys.constraints.flatten.fact_tables import FactTable
from prodsys.constraints.flatten.global_constraints import GlobalConstraint, Member, Resource, Tour
from prodsys.constraints.flatten.reification import Truth
from prodsys.constraints.flatten.terms import (
    BlackBoxTerm,
    EnumTerm,
    Linear,
    Symbolic,
    Term,
    identity,
    is_number,
    is_truth,
    linear,
    value_of,
)
from prodsys.constraints.model import Model, Sum
from prodsys.errors import Error, Position, RunError
from prodsys.language import nodes
from prodsys.language.decimals import Decimal
from prodsys.language.nodes import Condition, Conditions, Expression
from prodsys.language.values import Row, Value
from prodsys.matching import runtime
from prodsys.matching.context import Origin
from prodsys.matching.queries import Matcher
from prodsys.matching.runtime_errors import run_error, supplied_value

_PLAIN = frozenset({int, str})


class Case(NamedTuple):
    """A match of the conditions that the matcher can settle. It counts if `keys` take `values`, and the guards hold."""

    bindings: dict[str, Term]
    split: Split
    keys: tuple[Term, ...]
    values: Row
    defined: list[Truth]


def _bound(term: Term, is_reified: bool) -> Term:
    """The term as the value of a ?variable."""
    if isinstance(term, Symbolic) and term.is_reified != is_reified:
        term = copy(term)
        term.is_reified = is_reified
    return term


class Translator:
    def __init__(self, matcher: Matcher, model: Model) -> None:
        self.algebra = Algebra(model, matcher.database.meter)
        self.splitter = Splitter(matcher, model)
        self.decisions = {
            name: Decisions(each, matcher, self.algebra, self.splitter.read)
            for name, each in matcher.program.decisions.items()
        }
        self._matcher = matcher
        self._atoms: dict[Row, Truth] = {}
        self._lookups: dict[Row | None, FactTable] = {}
        self.owner = "a constraint"

    @property
    def origin(self) -> Origin:
        return Origin(self.owner, self.algebra.position)

    def locate(self, position: Position, bindings: Bindings) -> None:
        """Say where the errors of what comes next belong."""
        owner = self.owner

        def wrap(error: Exception) -> Exception:
            known = known_of(bindings)
            return error if isinstance(error, Error | MemoryError) else run_error(error, owner, position, known)

        self.algebra.position, self.algebra.wrap = position, wrap

    @contextmanager
    def partiality(self) -> Iterator[list[Truth]]:
        """Gathers what the terms made within need in order to have values."""
        outer, self.algebra.defined = self.algebra.defined, []
        try:
            yield self.algebra.defined
        finally:
            self.algebra.defined = outer

    def cases(self, conditions: Conditions, bindings: Bindings) -> list[Case]:
        found: list[Case] = []
        are_keys_shared = False
        for inner, split in self.splitter.cases(conditions, bindings, self.origin):
            if not split.definitions and not split.lookups:
                found.append(Case(inner, split, (), (), []))
                continue
            if not are_keys_shared:
                with self.partiality() as defined:
                    for bind in split.definitions:
                        term = self.algebra.needed(self.term(bind.value, inner))
                        inner[bind.variable.name] = _bound(term, self.splitter.defines_reified(bind, inner))
                    keys = tuple([self._key(lookup, inner) for lookup in split.lookups])
                are_keys_shared = split.has_outer_keys
            values = tuple([self.splitter.read(inner.pop(lookup.name)) for lookup in split.lookups])
            found.append(Case(inner, split, keys, values, defined))
        return found

    def _key(self, lookup: Lookup, bindings: Bindings) -> Term:
        term = self.term(lookup.key, bindings)
        is_counted = self.splitter.is_number_key(lookup.key, lookup.relation, lookup.column, bindings)
        return self.algebra.as_number(term) if is_counted else term

    def compared(self, terms: list[Term], expressions: Sequence[Expression], bindings: Bindings) -> list[Term]:
        """Beside a reified term, truth values count as 1 and 0."""
        return list(map(self.algebra.as_number, terms)) if self.splitter.has_reified(expressions, bindings) else terms

    def counts(self, case: Case) -> Truth:
        algebra = self.algebra
        if not case.defined and not case.keys and len(case.split.guards) < 2:
            return self.truth(case.split.guards[0], case.bindings) if case.split.guards else True
        equal = (
            algebra.reified(algebra.compare(key, "==", value))
            for key, value in zip(case.keys, case.values, strict=True)
        )
        guards = (self.truth(guard, case.bindings) for guard in case.split.guards)
        return algebra.while_true(chain(case.defined, equal, guards))

    def alternatives(self, condition: nodes.Or, bindings: Bindings) -> list[Truth]:
        return self.algebra.until_true(self.exists(each, bindings, condition.outer) for each in condition.branches)

    def refutes(self, case: Case, consequences: Conditions) -> Truth:
        """Whether a case of a `forall` counts, and its consequences fail."""

        def steps() -> Iterator[Truth]:
            yield self.counts(case)
            yield self.algebra.negation(self.exists(consequences, case.bindings, tuple(case.bindings)))

        return self.algebra.while_true(steps())

    def exists(self, conditions: Conditions, bindings: Bindings, outer: Sequence[str]) -> Truth:
        shared = {name: bindings[name] for name in outer if name in bindings}
        return self.algebra.any_of([self.counts(case) for case in self.cases(conditions, shared)])

    def truth(self, condition: Condition, bindings: Bindings) -> Truth:
        algebra = self.algebra
        self.locate(condition.position, bindings)
        if (atom := self._atom(condition, bindings)) is not None:
            return atom
        match condition:
            case nodes.Not(inner, outer):
                return algebra.negation(self.exists(inner, bindings, outer))
            case nodes.Exists(inner, outer):
                return self.exists(inner, bindings, outer)
            case nodes.Or():
                return algebra.any_of(self.alternatives(condition, bindings))
            case nodes.Forall(left, right, outer):
                cases = self.cases(left, {name: bindings[name] for name in outer})
                return algebra.negation(algebra.any_of([self.refutes(case, right) for case in cases]))
            case nodes.Test() | nodes.Bind() | nodes.Member() | nodes.Pattern():
                with self.partiality() as defined:
                    parts = [algebra.reified(relation) for relation in self.relations(condition, bindings)]
                return algebra.all_of(defined + parts)
            case _:
                assert_never(condition)

    def _atom(self, condition: Condition, bindings: Bindings) -> Truth | None:
        """The commonest test, as in `works[?p, ?d] == off`, by a short way. None for any other."""
        if type(condition) is not nodes.Test or type(test := condition.expression) is not nodes.OperatorChain:
            return None
        decision, sign = test.operands[0], test.operators[0]
        if type(decision) is not nodes.Decision or len(test.operands) > 2 or sign not in ("==", "!="):
            return None
        values = []
        for node in (*decision.indexes, test.operands[1]):
            if type(node) is nodes.Variable:
                values.append(bindings[node.name])
            elif type(node) is nodes.Literal:
                values.append(node.value)
            elif not self.splitter.is_symbolic(node, bindings):
                with suppress(RunError):
                    values.append(self.splitter.value(node, bindings, self.origin))
        if len(values) <= len(decision.indexes) or not _PLAIN.issuperset(map(type, values)):
            return None
        algebra, key = self.algebra, (decision.name, *values)
        algebra.meter.spend(20)
        if key not in self._atoms:
            try:
                term = self.decisions[decision.name].at(values[:-1])
            except LookupError:
                return None
            is_number = type(term) is Linear and not term.is_bool and type(values[-1]) is int
            if not is_number and (type(term) is not EnumTerm or algebra.is_rounded(term)):
                return None
            if type(relation := algebra.compare(term, "==", values[-1])) not in (Sum, bool):
                return None
            self._atoms[key] = algebra.reified(relation)
        return self._atoms[key] if sign == "==" else algebra.negation(self._atoms[key])

    def relations(self, condition: Condition, bindings: Bindings) -> list[Term]:
        """What a test, a `=` or an `in` asks for."""
        algebra = self.algebra
        match condition:
            case nodes.Test(nodes.OperatorChain(signs, operands)) if signs[0] in nodes.COMPARISONS:
                terms = self.compared(self.terms(operands, bindings), operands, bindings)
                return [algebra.compare(terms[i], sign, terms[i + 1]) for i, sign in enumerate(signs)]
            case nodes.Test(expression):
                return [algebra.holds(self.term(expression, bindings))]
            case nodes.Bind(variable, value):
                return [algebra.compare(self.term(variable, bindings), "==", self.term(value, bindings))]
        assert isinstance(condition, nodes.Member)
        element, collection = self.term(condition.element, bindings), condition.collection
        if isinstance(collection, nodes.Range):
            low, high = self.terms((collection.low, collection.high), bindings)
            (element,) = self.compared([element], [condition.element], bindings)
            if all(map(is_number, (element, low, high))) and not is_truth(element):
                return [algebra.compare(low, "<=", element), algebra.compare(element, "<=", high)]
            algebra.model.has_fractions = True
            return [algebra.holds(algebra.black_box(semantics.in_interval, element, low, high))]
        items = () if isinstance(collection, nodes.TypeSet) else collection.items
        if isinstance(collection, nodes.TypeSet):
            members = list(map(self.splitter.read, self._matcher.program.types[collection.name]))
        else:
            members = self.needed(items, bindings)
        element, *members = self.compared([element, *members], (condition.element, *items), bindings)
        found = [algebra.at_least(1, [algebra.reified(algebra.compare(element, "==", member)) for member in members])]
        if members and isinstance(element, Linear) and all(map(is_number, members)):  # alternatives narrow nothing
            lows, highs = zip(*(algebra.bounds(linear(member)) for member in members), strict=True)
            found += algebra.compare(min(lows), "<=", element), algebra.compare(element, "<=", max(highs))
        return found

    def terms(self, expressions: Sequence[Expression], bindings: Bindings) -> list[Term]:
        return [self.term(expression, bindings) for expression in expressions]

    def needed(self, expressions: Sequence[Expression], bindings: Bindings) -> list[Term]:
        """Terms that must have values even if those come to make no difference."""
        return list(map(self.algebra.needed, self.terms(expressions, bindings)))

    def term(self, node: Expression, bindings: Bindings) -> Term:
        """It is a `Symbolic` just if the expression depends on a decision variable, or has no value."""
        term = self._as_in_rules(node, bindings)
        if type(term) is not float and type(term) is not Decimal:
            return term
        self.algebra.model.has_fractions = True
        return self._open_term(node, bindings) if is_arithmetic(node) else self.splitter.read(term)

    def _as_in_rules(self, node: Expression, bindings: Bindings) -> Term:
        """A term, where a known float is still a float."""
        if isinstance(node, nodes.Variable):
            return bindings[node.name]
        if self.splitter.is_symbolic(node, bindings):
            self.algebra.meter.spend(20)
            return self.algebra.symbolic(self._open_term(node, bindings))
        try:
            return self.splitter.value(node, bindings, self.origin)
        except RunError as error:
            if not isinstance(error.__cause__, runtime.NoValue):
                raise
        self.algebra.defined.append(False)
        return Linear({})

    def _open_term(self, node: Expression, bindings: Bindings) -> Term:
        algebra = self.algebra
        match node:
            case nodes.Decision(name, indexes):
                index = [
                    algebra.as_number(term) if self.splitter.is_number_index(node, dimension, bindings) else term
                    for dimension, term in enumerate(self.terms(indexes, bindings))
                ]
                try:
                    return self.decisions[name].at(index)
                except LookupError as error:
                    raise algebra.wrap(error) from error
            case nodes.OperatorChain(signs, operands) if signs[0] in ("and", "or"):
                return self._connected(signs[0], operands, bindings)
            case nodes.OperatorChain(signs, operands) if signs[0] in nodes.COMPARISONS:
                terms = self.compared(self.needed(operands, bindings), operands, bindings)
                return algebra.all_of(map(algebra.reified, map(algebra.compare, terms, signs, terms[1:])))
            case nodes.OperatorChain(signs, operands):
                return algebra.chain(signs, self.terms(operands, bindings))
            case nodes.Unary("not", operand):
                return algebra.negation(self._truthy(self.term(operand, bindings)))
            case nodes.Unary(sign, operand):
                return algebra.operate(sign, 0, self.term(operand, bindings))
            case nodes.Conditional(test, chosen, otherwise):
                holds = self.exists(test.conditions, bindings, test.outer)
                return self._choice(holds, lambda: self.term(chosen, bindings), lambda: self.term(otherwise, bindings))
            case nodes.Call(name, _, False) if self._matcher.program.functions[name].body:
                return self.term(*self.entered(node, bindings))
            case nodes.Call("all_different", arguments, True):
                terms = self.compared(self.needed(arguments, bindings), arguments, bindings)
                return self.distinct([(True, term) for term in terms])
            case nodes.Call():
                return self._call(node, self.needed(node.arguments, bindings))
            case nodes.Aggregate(function) if function in nodes.GLOBAL_CONSTRAINTS:
                return self.global_constraint(node, bindings).truth()
            case nodes.Aggregate():
                return self._aggregate(node, bindings)
            case nodes.Format(pieces):
                parts = [algebra.black_box(semantics.formatted, *self.terms(p, bindings)) for p in pieces]
                return algebra.tabulated(algebra.black_box(lambda *texts: runtime.joined(texts), *parts))
            case nodes.Exists(conditions, outer):
                return self.exists(conditions, bindings, outer)
            case nodes.Literal() | nodes.Variable() | nodes.Constant() | nodes.FieldOf() | nodes.Coercion():
                raise AssertionError("no decision variable can stand in this")
            case _:
                assert_never(node)

    def entered(self, call: nodes.Call, bindings: Bindings) -> tuple[Expression, Bindings]:
        """The body of a function that has one, and its parameters' terms."""
        function = self._matcher.program.functions[call.function]
        assert function.body
        values = [
            _bound(self.algebra.needed(self._as_in_rules(each, bindings)), self.splitter.is_reified(each, bindings))
            for each in call.arguments
        ]
        return function.body, dict(zip(function.parameters, values, strict=True))

    def global_constraint(self, node: nodes.Aggregate, bindings: Bindings) -> GlobalConstraint:
        algebra, element, position = self.algebra, node.element, self.algebra.position
        assert isinstance(element, nodes.Call)
        capacity = self.needed([node.separator], bindings) if node.separator else ()
        made = Tour(algebra) if node.function == "circuit" else Resource(algebra, capacity)

        def parts(inner: Bindings) -> tuple[Term, ...]:
            self.locate(position, inner)
            return made.parts(self.needed(element.arguments, inner))

        for case in self.cases(node.conditions, {name: bindings[name] for name in node.outer}):
            if (counts := self.counts(case)) is not False:
                own = {name: value for name, value in known_of(case.bindings).items() if name not in node.outer}
                made.members.append(Member(counts, self._under(counts, partial(parts, case.bindings)), own))
        self.locate(position, bindings)
        return made

    def distinct(self, elements: Sequence[tuple[Truth, Term]]) -> Truth:
        algebra = self.algebra
        return algebra.all_of(
            algebra.negation(algebra.all_of([one, other, algebra.reified(algebra.compare(a, "==", b))]))
            for (one, a), (other, b) in combinations(elements, 2)
        )

    def elements(self, node: nodes.Aggregate, cases: Sequence[Case]) -> list[tuple[Truth, Term]]:
        """Whether each match counts, and its element."""
        where = self.algebra.position, self.algebra.wrap

        def element(bindings: Bindings) -> Term:
            term = self.term(node.element, bindings)
            if node.function == "count":  # it counts matches, not values
                self.algebra.needed(term)
                return 1
            return self.algebra.needed(term) if node.function == "all_different" else term

        guarded = ((self.counts(case), case.bindings) for case in cases)
        found = [(g, self._under(g, partial(element, inner))) for g, inner in guarded if g is not False]
        self.algebra.position, self.algebra.wrap = where
        return found

    def _under(self, guard: Truth, make: Callable[[], Term]) -> Term:
        """A term that needs a value only where the guard holds."""
        if guard is True:
            return make()
        self.algebra.context.append(guard)
        with self.partiality() as defined:
            term = make()
        self.algebra.context.pop()
        self.algebra.defined += (self.algebra.any_of([self.algebra.negation(guard), each]) for each in defined)
        return term

    def _choice(self, holds: Truth, chosen: Callable[[], Term], otherwise: Callable[[], Term]) -> Term:
        if isinstance(holds, bool):
            return chosen() if holds else otherwise()
        return self.algebra.choice(
            holds, self._under(holds, chosen), self._under(self.algebra.negation(holds), otherwise)
        )

    def _truthy(self, term: Term) -> Truth:
        is_bool = isinstance(term, Linear) and term.is_bool
        return (
            term
            if is_bool
            else self.algebra.truth(self.algebra.tabulated(self.algebra.black_box(bool, self.algebra.needed(term))))
        )

    def _connected(self, word: str, operands: Sequence[Expression], bindings: Bindings) -> Term:
        result = self.term(operands[0], bindings)
        for operand in operands[1:]:
            options: list[Callable[[], Term]] = [
                partial(lambda kept: kept, result),
                partial(self.term, operand, bindings),
            ]
            result = self._choice(self._truthy(result), *options[:: 1 if word == "or" else -1])
        return result

    def _call(self, node: nodes.Call, arguments: list[Term]) -> Term:
        algebra, name = self.algebra, node.function
        if name == nodes.FORMED or (node.builtin and name == "decimal" and isinstance(arguments[0], Linear)):
            algebra.model.has_fractions = True
            return algebra.as_number(arguments[0]) if name == "decimal" else arguments[0]
        if node.builtin and name in ("min", "max"):
            return algebra.extreme(1 if name == "max" else -1, arguments)
        if node.builtin and name == "abs" and isinstance(arguments[0], Linear | Estimated):
            return algebra.absolute(arguments[0])
        if node.builtin and name in ("floor", "ceil", "int") and isinstance(arguments[0], Linear):
            if result := algebra.rounded(name, arguments[0]):
                return result
        if node.builtin and name == "float" and isinstance(arguments[0], Linear | Estimated):
            return algebra.operate("/", arguments[0], 1)
        function = runtime.BUILTINS[name] if node.builtin else supplied_value(self._matcher.database, name)
        algebra.model.has_fractions = True
        call = partial(semantics.call, has_decimals=self._matcher.program.has_decimals)
        code = algebra.black_box(partial(call, name if node.builtin else "", function), *arguments)
        if node.builtin and name in ("floor", "ceil", "int"):
            return algebra.whole(code, arguments[0])
        return algebra.tabulated(code)

    def _aggregate(self, node: nodes.Aggregate, bindings: Bindings) -> Term:
        algebra, function = self.algebra, node.function
        outer, is_lookup = {name: bindings[name] for name in node.outer}, function in ("sum", "count", "the")
        use = self._use_of(node, outer) if is_lookup else None
        if use in self._lookups and (looked_up := self._looked_up_again(self._lookups[use], node, outer)) is not None:
            return looked_up
        cases = self.cases(node.conditions, outer)
        if is_lookup and (looked_up := self._looked_up(node, cases, use)) is not None:
            return looked_up
        elements = self.elements(node, cases)
        if function in ("sum", "product", "mean", "min", "max"):
            elements = [(guard, algebra.as_number(term) if is_truth(term) else term) for guard, term in elements]
        if function in ("sum", "count"):
            return algebra.total([algebra.choice(guard, term, 0) for guard, term in elements])
        if function == "product" and all(is_number(term) for _, term in elements):
            return reduce(
                partial(algebra.operate, "*"), [algebra.choice(guard, term, 1) for guard, term in elements], 1
            )
        if function == "all_different":
            return self.distinct(elements)
        if function == "mean":
            total = algebra.total([algebra.choice(guard, term, 0) for guard, term in elements])
            return algebra.operate("/", total, algebra.total([guard for guard, _ in elements]))
        if function in ("min", "max") and elements:
            guards, terms = zip(*elements, strict=True)
            times = algebra.aligned(terms)
            if (extreme := self._extreme(function, guards, times[1] if times else terms)) is not None:
                if (result := algebra.moved(times[0], extreme) if times else extreme) is not None:
                    return result
        extra = [] if node.separator is None else [self.term(node.separator, bindings)]

        def compute(values: Sequence[int]) -> Value:
            counted = [value_of(term, values) for guard, term in elements if value_of(guard, values)]
            return semantics.aggregate(function, counted, *(value_of(each, values) for each in extra))

        algebra.model.has_fractions = True
        return algebra.tabulated(algebra.lazy(compute, [*(part for element in elements for part in element), *extra]))

    def _extreme(self, function: str, guards: Sequence[Truth], terms: Sequence[Term]) -> Term | None:
        """Of those that count. None unless all are numbers."""
        algebra, sign = self.algebra, 1 if function == "max" else -1
        if not (estimates := algebra.estimates(terms)):
            return None
        algebra.defined.append(algebra.any_of(guards))
        ends = [algebra.bounds(near)[sign < 0] - 2 * sign * error for near, error in estimates]
        neutral = min(ends) if sign > 0 else max(ends)
        return algebra.extreme(sign, [algebra.choice(*pair, neutral) for pair in zip(guards, terms, strict=True)])

    def _use_of(self, node: nodes.Aggregate, outer: Bindings) -> Row | None:
        """Equal for look-ups that differ only in their keys. None for any other aggregate."""
        split = self.splitter.split(node.conditions, outer, self.origin)
        if not (split.lookups and split.has_outer_keys):
            return None
        values = [outer[name] for name in (*split.matched, *self.splitter.names_in(node.element)) if name in outer]
        return (id(node), id(split), *values) if _PLAIN.issuperset(map(type, values)) else None

    def _looked_up_again(self, facts: FactTable, node: nodes.Aggregate, outer: Bindings) -> Term | None:
        lookups = self.splitter.split(node.conditions, outer, self.origin).lookups
        with self.partiality() as defined:
            keys = [self._key(lookup, outer) for lookup in lookups]
        return None if defined or not self._are_exact(keys) else facts.at(keys)

    def _are_exact(self, terms: Iterable[Term]) -> bool:
        return not any(isinstance(each, BlackBoxTerm) or self.algebra.is_rounded(each) for each in terms)

    def _looked_up(self, node: nodes.Aggregate, cases: Sequence[Case], use: Row | None) -> Term | None:
        """`sum(?d for distance(?i, next[?i], ?d))` is one table for each key, which bounds it far better."""
        if not cases or not cases[0].keys or cases[0].split.guards or any(case.defined for case in cases):
            return None
        algebra = self.algebra
        keyed = cases[:1] if cases[0].split.has_outer_keys else cases
        if not self._are_exact(chain(*[case.keys for case in keyed], *[case.values for case in cases])):
            return None
        if self.splitter.is_symbolic(node.element, cases[0].bindings):
            return None
        groups: dict[tuple[object, ...], tuple[tuple[Term, ...], dict[Row, list[Value]]]] = {}
        has_rounded = has_sums = False
        for number, case in enumerate(cases):
            if number < len(keyed):
                rows = groups.setdefault(tuple(map(identity, case.keys)), (case.keys, {}))[1]
            (found := rows.setdefault(case.values, [])).append(self.term(node.element, case.bindings))
            has_rounded |= algebra.is_rounded(found[-1])
            has_sums |= len(found) > 1
        # A sum of sums of rounded numbers has another margin than one sum of them.
        if len(groups) > 1 and (node.function == "the" or (has_rounded and has_sums)):
            return None
        parts = []
        for keys, rows in groups.values():
            parts.append((facts := FactTable(algebra, node.function, rows)).at(keys))
            if use:
                self._lookups[use] = facts
        return parts[0] if node.function == "the" else algebra.total(parts)
