"""Partial evaluation of conditions: the matcher settles some, and the symbolic ones wait for decision variables."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Set
from functools import partial
from typing import NamedTuple

from prodsys.constraints.flatten.terms import Symbolic, Term, is_truth
from prodsys.constraints.model import Model
from prodsys.constraints.rounding import NumberReader
from prodsys.errors import InputError
from prodsys.language import nodes
from prodsys.language.analysis import binds, called, settle, variables
from prodsys.language.nodes import Condition, Conditions, Expression, NumberForm, Pattern, Variable
from prodsys.language.transform import Tree, walk
from prodsys.matching.compiler.expressions import is_test
from prodsys.matching.context import Origin, Query, named
from prodsys.matching.queries import Matcher

Bindings = Mapping[str, Term]
# Stand-ins for terms, where only their kind matters.
SYMBOLIC, REIFIED = Symbolic(), Symbolic()
REIFIED.is_reified = True


def known_of(bindings: Bindings) -> dict[str, Term]:
    return {name: term for name, term in bindings.items() if not isinstance(term, Symbolic)}


def is_arithmetic(node: Expression) -> bool:
    """As an operand of a decision it is worked out exactly, though it has no decision in it."""
    if isinstance(node, nodes.OperatorChain):
        return node.operators[0] not in (*nodes.COMPARISONS, "and", "or")
    return isinstance(node, nodes.Unary) and node.operator != "not"


class Lookup(NamedTuple):
    """An argument of a pattern, and the name that stands in for it."""

    key: Expression
    name: str
    relation: str
    column: int


class Split(NamedTuple):
    """For each row of `query`, which extends `given` to `names`: bind the `definitions`, and then each of the
    `guards` must hold, and the key of each of the `lookups` must equal its stand-in."""

    given: tuple[str, ...]
    names: tuple[str, ...]
    query: Query
    definitions: tuple[nodes.Bind, ...]
    guards: Conditions
    lookups: tuple[Lookup, ...]
    has_outer_keys: bool  # whether all matches look up the same terms, and define none
    matched: tuple[str, ...]  # those of `given` that the rows depend on


class Splitter:
    """Nodes are known by their identity, which is quick; the program keeps them alive."""

    def __init__(self, matcher: Matcher, model: Model) -> None:
        self._model = model
        self._has_truths: dict[tuple[str, int], bool] = {}
        self._matcher = matcher
        self.read = NumberReader(matcher.program).read
        self._facts: dict[int, tuple[object, bool, tuple[str, ...]]] = {}
        self._queries: dict[int, Query] = {}
        self._splits: dict[tuple[int, tuple[str, ...], tuple[str, ...]], tuple[Conditions, Split]] = {}

    def is_symbolic(self, node: Tree, bindings: Bindings) -> bool:
        """Whether it depends on a decision variable."""
        _, mentions, names = self._about(node)
        return mentions or any(isinstance(bindings.get(name), Symbolic) for name in names)

    def is_reified(self, node: Expression, bindings: Bindings) -> bool:
        """Whether it passes on a bool decision variable or a test of decisions, which compare with 0 and 1."""
        match node:
            case Variable(name):
                return isinstance(term := bindings.get(name), Symbolic) and term.is_reified
            case nodes.Decision(name):
                return name in self._model.bool_decisions
            case nodes.OperatorChain(("and" | "or", *_), parts) | nodes.Call("min" | "max", parts, True):
                return self.has_reified(parts, bindings)
            case nodes.Conditional(_, chosen, otherwise):
                return self.has_reified((chosen, otherwise), bindings)
            case nodes.Aggregate("min" | "max" | "the", element):
                return self.is_reified(element, {name: bindings.get(name) for name in node.outer})
            case nodes.Aggregate("all_different") | nodes.Call("all_different", _, True):
                return self.is_symbolic(node, bindings)
            case nodes.Aggregate(function) if function in nodes.GLOBAL_CONSTRAINTS:
                return self.is_symbolic(node, bindings)
            case nodes.Call(name, arguments, False) if body := self._matcher.program.functions[name].body:
                kinds = [self.kind(argument, bindings) for argument in arguments]
                inner = dict(zip(self._matcher.program.functions[name].parameters, kinds, strict=True))
                return self.is_symbolic(node, bindings) and self.is_reified(body, inner)
        return is_test(node) and self.is_symbolic(node, bindings)

    def has_reified(self, expressions: Iterable[Expression], bindings: Bindings) -> bool:
        return any(self.is_reified(each, bindings) for each in expressions)

    def kind(self, node: Expression, bindings: Bindings) -> Symbolic | None:
        return REIFIED if self.is_reified(node, bindings) else SYMBOLIC if self.is_symbolic(node, bindings) else None

    def defines_reified(self, bind: nodes.Bind, bindings: Bindings) -> bool:
        is_definition = bind.variable.form is NumberForm.DEFINITION or is_test(bind.value)
        return is_definition and self.is_reified(bind.value, bindings)

    def is_number_index(self, node: nodes.Decision, dimension: int, bindings: Bindings) -> bool:
        """A reified term counts as 1 or 0 in a set that has no truth value."""
        has_truths = (node.name, dimension) in self._model.truth_indexes
        return not has_truths and self.is_reified(node.indexes[dimension], bindings)

    def is_number_key(self, key: Expression, relation: str, column: int, bindings: Bindings) -> bool:
        """And so it does in such a column."""
        if not self.is_reified(key, bindings):
            return False
        if (relation, column) not in self._has_truths:
            rows = self._matcher.database.table(relation)
            self._has_truths[relation, column] = any(is_truth(row[column]) for row in rows)
        return not self._has_truths[relation, column]

    def value(self, node: Expression, bindings: Bindings, origin: Origin) -> Term:
        """The value of an expression that is not symbolic."""
        if isinstance(node, nodes.Literal):
            return node.value
        names = self._about(node)[2]
        if id(node) not in self._queries:
            self._queries[id(node)] = self._matcher.query(origin, named(names), (), (node,))
        return next(self._queries[id(node)]((tuple([bindings[name] for name in names]),)))[0]

    def cases(
        self, conditions: Conditions, bindings: Bindings, origin: Origin
    ) -> Iterator[tuple[dict[str, Term], Split]]:
        split = self.split(conditions, bindings, origin)
        for row in split.query((tuple([bindings[name] for name in split.given]),)):
            yield {**bindings, **dict(zip(split.names, row, strict=True))}, split

    def split(self, conditions: Conditions, bindings: Bindings, origin: Origin) -> Split:
        symbolic_names = tuple([name for name, term in bindings.items() if isinstance(term, Symbolic)])
        key = id(conditions), tuple(bindings), symbolic_names
        if key not in self._splits:
            self._splits[key] = conditions, self._split(conditions, bindings.keys(), set(symbolic_names), origin)
        return self._splits[key][1]

    def names_in(self, node: Tree) -> tuple[str, ...]:
        return self._about(node)[2]

    def _about(self, node: Tree) -> tuple[object, bool, tuple[str, ...]]:
        if id(node) not in self._facts:
            bodies = tuple(function.body for function in called(node, self._matcher.program.functions))
            mentions = any(type(each) is nodes.Decision for each in walk((node, bodies)))
            self._facts[id(node)] = node, mentions, tuple(variables(node))
        return self._facts[id(node)]

    def definitions(self, conditions: Conditions, bound: Set[str], symbolic_names: set[str]) -> list[nodes.Bind]:
        """The `=`s that make a variable symbolic, each after those that it needs. Their names join the others."""
        is_symbolic = partial(self._depends, symbolic_names)
        # A list or a range only tests a variable that `=` defines.
        defined = binds(c for c in conditions if isinstance(c, nodes.Bind) and c.variable.form is NumberForm.DEFINITION)
        tests = [c for c in conditions if isinstance(c, nodes.Member | nodes.Or) and not getattr(c, "dense", False)]
        listed = binds(c for c in tests if not is_symbolic(c)).keys() - defined.keys()
        listed.update(binds(c for c in conditions if isinstance(c, Pattern)))
        definitions: list[nodes.Bind] = []
        while fresh := [
            c
            for c in conditions
            if isinstance(c, nodes.Bind)
            and c.variable.name not in {*bound, *listed, *symbolic_names}
            and is_symbolic(c.value)
        ]:
            ready = (c for c in fresh if variables(c.value).keys().isdisjoint(binds(fresh)))
            definitions.append(next(ready, fresh[0]))
            symbolic_names.add(definitions[-1].variable.name)
        return definitions

    def _depends(self, symbolic_names: Set[str], node: Tree) -> bool:
        return self._about(node)[1] or not symbolic_names.isdisjoint(self._about(node)[2])

    def _split(self, conditions: Conditions, bound: Set[str], symbolic_names: set[str], origin: Origin) -> Split:
        is_symbolic = partial(self._depends, symbolic_names)
        given = tuple(name for name in bound if name not in symbolic_names)
        definitions = self.definitions(conditions, bound, symbolic_names)
        fixed: list[Condition] = []
        guards = []
        lookups: list[Lookup] = []
        for condition in (c for c in conditions if not any(c is each for each in definitions)):
            if not is_symbolic(condition):
                fixed.append(condition)
            elif isinstance(condition, Pattern):
                arguments = list(condition.arguments)
                for column, term in enumerate(arguments):
                    if term is not None and is_symbolic(term):
                        arguments[column] = stand_in = Variable(f"looked up {len(bound)}.{len(lookups)}")
                        lookups.append(Lookup(term, stand_in.name, condition.relation, column))
                fixed.append(condition.replace(arguments=tuple(arguments)))
            else:
                guards.append(condition)
        names = tuple(binds(fixed))
        for condition, missing in settle(tuple(fixed), set(given))[1] + [
            (guard, [name for name in variables(guard) if name not in {*bound, *names, *symbolic_names}])
            for guard in guards
        ]:
            if missing:
                hint = "let it range over a fixed set, and test it against the decision variable"
                raise InputError(f"the values of {missing[0]} depend on a decision variable", condition.position, hint)
        query = self._matcher.query(origin, named(given), tuple(fixed), named(names), in_order=True)
        has_outer_keys = not definitions and all(variables(each.key).keys() <= bound for each in lookups)
        matched = tuple(filter(variables(tuple(fixed)).__contains__, given))
        return Split(given, names, query, tuple(definitions), tuple(guards), tuple(lookups), has_outer_keys, matched)
