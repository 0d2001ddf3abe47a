"""Translates lists of conditions, and the values that are computed under them."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import count
from math import isfinite
from sys import float_info
from typing import TYPE_CHECKING, Literal, NamedTuple, assert_never

from prodsys.ecosystem.names import Names, marked
from prodsys.ecosystem.pddl.arithmetic import Case, comparison
from prodsys.ecosystem.pddl.rewriting import opened, without_wildcards
from prodsys.ecosystem.pddl.sexpr import Form, all_of, has_comparison, numeral, text
from prodsys.ecosystem.pddl.static_tables import Cases, Reach, inexpressible
from prodsys.ecosystem.pddl.vocabulary import KEYWORDS, Vocabulary
from prodsys.errors import InputError, Position
from prodsys.grounding.relaxation import DeleteRelaxation, own_variables
from prodsys.language import nodes
from prodsys.language.analysis import binds, reads, shared, variables
from prodsys.language.nodes import Condition, Conditions, Expression, Pattern, Variable
from prodsys.language.printing import Printer
from prodsys.language.program import FrozenDict, Program
from prodsys.language.transform import Tree, walk
from prodsys.language.values import Value
from prodsys.limits import Budget
from prodsys.matching.context import Origin, named

if TYPE_CHECKING:
    from prodsys.ecosystem.pddl.units import Units

_LIKE_A_FUNCTION = re.compile(r"-(cost|amount|duration)(-\d+)?$")  # VAL reads a function's name as a keyword
_MOST_NESTED = 130
_MOST_SCOPES = 20_000  # in one statement

TableKind = Literal["test", "value", "cost", "amount", "duration"]


class StaticTable(NamedTuple):
    """A predicate or a function that is still to be filled, with a row of the `columns` for each of the `cases`."""

    kind: TableKind
    name: str
    cases: Cases
    columns: tuple[Expression, ...]
    meaning: str
    position: Position
    test: Condition | None = None  # one that depends on the state, which makes the predicate a derived one


class ExportContext(NamedTuple):
    """What the scopes of one export share. With `strips`, fixed conditions that STRIPS lacks become tables too."""

    program: Program
    relaxation: DeleteRelaxation
    vocabulary: Vocabulary
    tables: list[StaticTable]
    strips: bool
    budget: Budget
    reach: Callable[[], Reach]
    units: Units | None


class ExportScope:
    """A list of conditions as PDDL's `parts`, over the `variables` that it adds to those around it.

    A `_`, a field of a bound fact and a computed value each get a variable too. `fixed` gives some their values.
    """

    def __init__(
        self,
        context: ExportContext,
        origin: Origin,
        conditions: Conditions,
        outer: Iterable[str] = (),
        parent: ExportScope | None = None,
        first: Iterable[str] = (),
        fixed: Mapping[str, Value] = FrozenDict(),
    ) -> None:
        context.budget.check()
        self._context = context
        self._names: Names = (
            parent._names if parent else Names("-", keywords=KEYWORDS.union(context.vocabulary.families.values()))
        )
        self._depth: int = parent._depth + 1 if parent else 0
        self._serials: Iterator[int] = parent._serials if parent else count()
        if self._depth > _MOST_NESTED or next(self._serials) > _MOST_SCOPES:
            message = "this is too large to export, with its functions written out in place"
            raise InputError(message, origin.position, "say what the functions test with `derive`")
        # The terms of each of the program's variables: one for a value, and one for each field of a fact.
        self._terms: dict[str, tuple[str, ...]] = {name: parent._terms[name] for name in outer} if parent else {}
        self._facts: dict[str, str] = {n: r for n, r in parent._facts.items() if n in self._terms} if parent else {}
        self._computed: dict[str, str] = {}
        self.variables: dict[str, str] = {}  # with their types
        self.parts: list[Form] = []
        written = [each for each in walk(conditions if fixed else ()) if isinstance(each, Variable)]
        decimals = {each.name: each for each in written if isinstance(each.form, nodes.DecimalForm)}
        given = tuple(
            nodes.Bind(decimals.get(name, Variable(name)), nodes.Literal(value), origin.position)
            for name, value in fixed.items()
        )
        self.cases: Cases = Cases(origin, given + conditions, tuple(self._terms), parent.cases if parent else None)
        self._terms.update((name, (context.vocabulary.object(value),)) for name, value in fixed.items())
        self._amounts: dict[str, Form] = {}

        aliased = [c for c in conditions if isinstance(c, Pattern) and c.alias]
        aliases = {pattern.alias.name for pattern in aliased if pattern.alias}
        for name in own_variables(conditions, tuple(first)):
            if name not in self._terms and name not in aliases:
                self._terms[name] = (self.variable(name),)
        for pattern in aliased:
            self._bind_fact(pattern)
        for condition in conditions:
            if form := self._condition(condition):
                self.parts.append(form)
        if context.vocabulary.families:  # a number may be read only where the other conditions say that it exists
            self.parts.sort(key=has_comparison)

    @property
    def visible(self) -> tuple[str, ...]:
        return tuple(self._terms)

    def within(self, conditions: Conditions, outer: Iterable[str]) -> ExportScope:
        return ExportScope(self._context, self.cases.origin, conditions, outer, self)

    def formula(self) -> Form:
        return self._context.vocabulary.quantified("exists", self.variables, all_of(self.parts))

    def variable(self, wish: str) -> str:
        name = f"?{self._names.fresh(wish)}"
        if _LIKE_A_FUNCTION.search(name):
            name = marked(name, "-")
        self.variables[name] = "object"
        return name

    def allow_any(self, arguments: Iterable[Expression]) -> None:
        """Lets those of the arguments that are unbound variables range over everything."""
        for argument in arguments:
            if isinstance(argument, Variable) and argument.name not in self._terms:
                self._terms[argument.name] = (self.variable("any"),)

    def atom(self, relation: str, arguments: Iterable[Expression | None], position: Position) -> Form:
        terms = (self.variable("any") if each is None else self.term(each, position) for each in arguments)
        return self._context.vocabulary.relation(relation), *terms

    def term(self, expression: Expression, position: Position) -> str:
        """An object or a variable. A computed value is a new variable, which a table ties to its inputs."""
        if plain := self._plain_term(expression):
            return plain
        key = repr(expression)
        if key not in self._computed:
            self._computed[key] = variable = self.variable("value")
            self.parts.append(self._table("value", expression, position, variable))
        return self._computed[key]

    def cost(self, expression: Expression, position: Position) -> Form:
        """A function, which is a table whose last column stays a number."""
        return self._table("duration" if self._context.program.is_temporal else "cost", expression, position)

    def fixed_number(self, expression: Expression, position: Position) -> Form | None:
        if not self.is_fixed(expression):
            return None
        match expression:
            case nodes.Coercion(value):
                return self.fixed_number(value, position)
            case nodes.Literal(int(number) | float(number)) if isfinite(number):
                return numeral(number)
        key = repr(expression)
        if key not in self._amounts:
            self._amounts[key] = self._table("amount", expression, position)
        return self._amounts[key]

    def is_fixed(self, expression: Expression) -> bool:
        return not (self._context.relaxation.is_fluent(expression) or self.reads_numbers(expression))

    def is_decimal(self, expression: Expression) -> bool:
        return self._context.units is not None and self._context.units.is_decimal(expression)

    def places(self, position: Position) -> Mapping[str, int]:
        assert self._context.units
        return self._context.units.places(position)

    def fixed_units(self, expression: Expression, position: Position, least: int, rounding: str = "") -> Case:
        assert self._context.units
        if not self.is_decimal(expression):
            expression = nodes.Call("decimal", (expression,), True)
        places, reach = least, self._context.reach()
        if not rounding:
            values = (value for (value,) in self.cases.rows(reach, (expression,)))
            places = max(least, self._context.units.places_of(values, position))
        scaled = nodes.OperatorChain(("*",), (expression, nodes.Literal(10**places))) if places else expression
        units: Expression = nodes.Call(rounding or "int", (scaled,), True)
        if not variables(units) and (rows := self.cases.rows(reach, (units,))) and abs(rows[0][0]) < float_info.max:
            units = nodes.Literal(rows[0][0])
        form = self.fixed_number(units, position)
        assert form
        return Case((), form, places)

    def number(self, family: str, key: Iterable[Expression], position: Position) -> Form:
        return self._context.vocabulary.families[family], *(self.term(each, position) for each in key)

    def holds(self, test: nodes.Exists) -> Form:
        return self.within(test.conditions, test.outer).formula()

    def matches(self, aggregate: nodes.Aggregate, position: Position) -> Iterator[tuple[tuple[Form, ...], ExportScope]]:
        conditions = tuple(without_wildcards(aggregate.conditions))
        facts = {each.alias.name for each in conditions if isinstance(each, Pattern) and each.alias}
        own = [name for name in binds(conditions) if name not in aggregate.outer and name not in facts]
        is_sure = not self._context.relaxation.is_fluent(conditions) and variables(conditions).keys().isdisjoint(
            aggregate.outer
        )
        cases = Cases(self.cases.origin, conditions, aggregate.outer, self.cases)
        for row in cases.rows(self._context.reach(), named(own)):
            fixed = dict(zip(own, row, strict=True))
            inner = ExportScope(self._context, self.cases.origin, conditions, aggregate.outer, self, fixed=fixed)
            yield (() if is_sure and not self.reads_numbers(conditions) else (inner.formula(),)), inner

    def reads_numbers(self, tree: Tree) -> bool:
        families = self._context.vocabulary.families
        return bool(families) and not families.keys().isdisjoint(reads(tree, {}))

    def _table(self, wish: TableKind, expression: Expression, position: Position, *result: str) -> Form:
        meaning = Printer(self._context.program).expression(expression)
        if self._context.relaxation.is_fluent(expression):
            raise self._changing(wish, expression, position)
        inputs = self._inputs(expression)
        form = (self._name(wish), *inputs, *result)
        meaning = f"{text(form)}: {' = '.join([*result, meaning])}"
        self._context.tables.append(
            StaticTable(wish, form[0], self.cases, (*inputs.values(), expression), meaning, position)
        )
        return form

    def _name(self, kind: TableKind) -> str:
        return self._context.vocabulary.names.fresh(f"{self.cases.origin.owner.split()[-1]} {kind}")

    def _bind_fact(self, pattern: Pattern) -> None:
        assert pattern.alias
        name = pattern.alias.name
        if name in self._terms and name not in self._facts:
            raise inexpressible(f"a fact that is bound within an `or`: {name}", pattern.position, "bind its fields")
        if name not in self._terms:
            fields = self._context.program.relations[pattern.relation].fields
            self._terms[name] = tuple(
                (argument and self._plain_term(argument)) or self.variable(f"{name} {field.name}")
                for argument, field in zip(pattern.arguments, fields, strict=True)
            )
            self._facts[name] = pattern.relation

    def _plain_term(self, expression: Expression) -> str | None:
        match expression:
            case nodes.Literal(value):
                return self._context.vocabulary.object(value)
            case nodes.Constant(name):
                return self._context.vocabulary.object(self._context.program.constants[name])
            case Variable(name) if name in self._terms and name not in self._facts:
                return self._terms[name][0]
            case nodes.FieldOf(Variable(name), _, int(column)) if name in self._facts:
                return self._terms[name][column]
            case nodes.Coercion(value):
                return self._plain_term(value)
        return None

    def _inputs(self, node: Tree) -> dict[str, Expression]:
        """The PDDL variables that settle a node, each with the program's way to say it."""
        inputs: dict[str, Expression] = {}
        for name in variables(node):
            for column, term in enumerate(self._terms[name]):
                if term.startswith("?"):
                    relation = self._facts.get(name)
                    inputs[term] = nodes.FieldOf(Variable(name), relation, column) if relation else Variable(name)
        return inputs

    def _condition(self, condition: Condition) -> Form | None:
        """None if a variable's type says it."""
        vocabulary, is_fixed = self._context.vocabulary, not self._context.relaxation.is_fluent(condition)
        match condition:
            case Pattern():
                return self._pattern(condition)
            case nodes.Member(element, nodes.TypeSet(kind)) if term := self._plain_term(element):
                if kind in vocabulary.types and self.variables.get(term) == "object":
                    self.variables[term] = vocabulary.types[kind]
                    return None
                return vocabulary.membership(kind), term
            case _ if is_fixed and (self._context.strips or not all(map(self._is_plain, walk(condition)))):
                return self._test(condition, None)
            case nodes.Not((Pattern(_, arguments, _, None) as pattern,), outer) if None not in arguments and variables(
                pattern
            ).keys() <= set(outer):
                return "not", self._pattern(pattern)
            case nodes.Not(conditions, outer):
                return "not", self.within(conditions, outer).formula()
            case nodes.Exists(conditions, outer):
                return self.within(conditions, outer).formula()
            case nodes.Or(branches, outer):
                return "or", *(self.within(branch, outer).formula() for branch in branches)
            case nodes.Forall(conditions, consequences, outer):
                left = self.within(conditions, outer)
                right = left.within(consequences, shared(consequences, left.visible)).formula()
                return vocabulary.quantified(
                    "forall", left.variables, ("imply", all_of(left.parts), right) if left.parts else right
                )
            case nodes.Bind(one, other, at) | nodes.Test(nodes.OperatorChain(("==",), (one, other)), at) if is_fixed:
                return "=", self.term(one, at), self.term(other, at)
            case nodes.Test(nodes.OperatorChain(("!=",), (one, other)), at) if is_fixed:
                return "not", ("=", self.term(one, at), self.term(other, at))
            case nodes.Test() if inner := opened(condition, self._context.program):
                return self._condition(inner)
            case nodes.Test(nodes.OperatorChain((sign, *_)) as test, at) if (
                sign in nodes.COMPARISONS and self.reads_numbers(test)
            ):
                return comparison(test, self, at)
            case nodes.Test(nodes.OperatorChain((sign, *_))) if sign in nodes.COMPARISONS:
                return self._test(condition, condition)
            case nodes.Test() | nodes.Bind() | nodes.Member():
                raise self._changing("value", condition, condition.position)
            case _:
                assert_never(condition)

    def _pattern(self, pattern: Pattern) -> Form:
        if not pattern.alias:
            return self.atom(pattern.relation, pattern.arguments, pattern.position)
        terms = self._terms[pattern.alias.name]
        for term, argument in zip(terms, pattern.arguments, strict=True):
            if argument is not None and (written := self.term(argument, pattern.position)) != term:
                self.parts.append(("=", term, written))
        return self._context.vocabulary.relation(pattern.relation), *terms

    def _is_plain(self, node: Tree) -> bool:
        """Whether PDDL has the same node, so that no table is needed."""
        match node:
            case nodes.Test(expression):
                return isinstance(expression, nodes.OperatorChain)
            case nodes.OperatorChain(signs, operands):
                return signs in (("==",), ("!=",)) and all(map(_is_leaf, operands))
            case Pattern(_, terms, _, alias):
                return not alias and all(term is None or _is_leaf(term) for term in terms)
            case nodes.Bind(_, term) | nodes.Member(term, nodes.TypeSet()):
                return _is_leaf(term)
            case Variable(name):
                return name not in self._facts
        return _is_leaf(node) or isinstance(node, nodes.Not | nodes.Or | nodes.Forall | nodes.Exists | nodes.TypeSet)

    def _test(self, condition: Condition, changing: Condition | None) -> Form:
        inputs = self._inputs(condition)
        form = (self._name("test"), *inputs)
        meaning = f"{text(form)}: {Printer(self._context.program).condition(condition)}"
        table = StaticTable("test", form[0], self.cases, tuple(inputs.values()), meaning, condition.position, changing)
        self._context.tables.append(table)
        return form

    def _changing(self, what: str, node: Condition | Expression, position: Position) -> InputError:
        """It quotes the source, as the node may have been rewritten with names that the program does not have."""
        hint = "keep that value in a fact of its own, which the operators update"
        functions = (each.function for each in walk(node) if isinstance(each, nodes.Aggregate | nodes.Call))
        if name := next((each for each in functions if each in ("all_different", *nodes.GLOBAL_CONSTRAINTS)), None):
            hint = f"PDDL has no {name}: " + (hint if name == "circuit" else "say it with `forall` and comparisons")
        text = node.span.text if node.span else ""
        quoted = f": `{text}`" if text and "\n" not in text else ""
        return inexpressible(f"a {what} that is computed from facts that change{quoted}", position, hint)


def _is_leaf(node: Tree) -> bool:
    return isinstance(node, nodes.Literal | nodes.Constant | Variable)
