"""Writes conditions as Python: nested loops over hash indexes."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import assert_never

from prodsys.database import aggregates
from prodsys.database.tables import Database
from prodsys.database.types import PYTHON_TYPES
from prodsys.errors import Position
from prodsys.language import nodes
from prodsys.language.analysis import binds, counterexample, settle, shared, variables
from prodsys.language.forms import field_form
from prodsys.language.nodes import Condition, Conditions, Expression, NumberForm, Pattern, Variable
from prodsys.language.program import Program
from prodsys.language.transform import Tree, walk
from prodsys.language.values import Value
from prodsys.matching.codegen.builder import Body, tuple_of
from prodsys.matching.codegen.expressions import ExpressionWriter, Names, can_raise, is_test
from prodsys.matching.codegen.join_order import JoinOrder, JoinStep, is_known
from prodsys.matching.forms import binding_occurrences, converted_variables, definitions, may_differ
from prodsys.matching.runtime import AGGREGATES
from prodsys.matching.runtime_errors import Site

_MAX_LOOPS = 14  # Python allows 20 nested blocks in one function
_MAX_INLINE_DEPTH = 8


class ConditionWriter(ExpressionWriter):
    """`owner` names the statement in error messages. A `database` guides the order of the joins."""

    def __init__(self, program: Program, owner: str, database: Database | None = None) -> None:
        super().__init__(program)
        self.owner = owner
        self.ordering = JoinOrder(program, database)
        self._inline_depth = 0

    def start(self, outer: Iterable[str], names: Names) -> tuple[Body, Names]:
        """A new function that takes those of `outer` that are bound."""
        inner = {name: names[name] for name in outer if name in names}
        return self.module.body(list(inner.values())), inner

    def take_given(self, conditions: Conditions, body: Body, names: Names) -> None:
        """Values from outside take the forms in which the conditions would have bound them."""
        for name, form in {term.name: term.form for term in binding_occurrences(conditions)}.items():
            if name in names:
                self._convert(Variable(name, form), NumberForm.COMPUTED, body, names)

    def recomputing(self, conditions: Conditions, names: Names) -> Conditions:
        """Only its definition knows a computed variable's form. So a value that it has already is just compared."""
        for name, place in definitions(conditions).items():
            if name in names and not settle(conditions, names.keys() - {name})[1]:
                given, position = Variable(f"given {name}"), conditions[place].position
                names[given.name] = names.pop(name)
                conditions += (
                    nodes.Test(nodes.OperatorChain(("==",), (Variable(name, NumberForm.COMPUTED), given)), position),
                )
        return conditions

    def _convert(self, variable: Variable, source: NumberForm | str, body: Body, names: Names) -> None:
        if may_differ(source, variable.form) and variable.name.startswith("?"):
            code, names[variable.name] = self.in_form(names[variable.name], source, variable.form), self.module.fresh()
            body.write(f"{names[variable.name]} = {code}")

    def match(
        self,
        conditions: Conditions,
        body: Body,
        names: Names,
        every_fact: bool = False,
        steps: list[JoinStep] | None = None,
    ) -> Body:
        """Write loops, so that what is next written to the returned body runs once for each match.

        That is another body if the loops are too deep for one. `names` gains the variables. Unless
        `every_fact` is set, facts that differ only where the pattern has `_` may count as one.
        """
        if steps is None:
            conditions = self.recomputing(conditions, names)
        plan = steps or self.ordering.steps(conditions, names)
        to_come = Counter(step.rank for step in plan)
        pending = sorted(to_come)
        for condition, rank in plan:
            to_come[rank] -= 1
            if not to_come[rank]:
                del pending[bisect_left(pending, rank)]
            if body.loops >= _MAX_LOOPS:
                state = tuple_of(list(names.values()))
                body.write(f"yield {state}")
                earlier, body = body, self.module.body([body.parameters])
                body.open_loop(state, earlier.call)
            site = None
            if condition_can_raise(condition):
                before = tuple(conditions[other] for other in pending[: bisect_left(pending, rank)])
                after = tuple(conditions[other] for other in pending[bisect_right(pending, rank) :]) if before else ()
                earlier_hold = partial(_earlier_hold, self.program, self.owner, before, after) if before else None
                site = self.module.constant(Site(self.owner, condition.position, names, True, earlier_hold))
                if isinstance(condition, nodes.Or) and not all(name in names for name in condition.outer):
                    # What it binds is not known outside until it is done, so its guards move inside.
                    outer = tuple(dict.fromkeys(condition.outer + shared(before, names)))
                    condition = nodes.Or(tuple(before + each for each in condition.branches), outer, condition.position)
            self._step(condition, body, names, site, every_fact)
            self._after_step(condition, body, names)
        return body

    def unpack(self, pattern: Pattern, source: str, body: Body, names: Names, keyed: Iterable[int] = ()) -> None:
        """Loop over rows, binding the pattern's new variables and comparing its other arguments.

        The `keyed` columns are known to match. No other argument may be able to raise.
        """
        if pattern.alias:
            row = self.module.fresh()
            body.open_loop(row, source)
            self.take(pattern, row, body, names, keyed)
        else:
            targets, tests = self._targets(pattern, names, keyed)
            body.open_loop(targets, source)
            body.skip_if(tests)
            self._convert_taken(pattern, keyed, body, names)

    def take(self, pattern: Pattern, row: str, body: Body, names: Names, keyed: Iterable[int] = ()) -> None:
        """As `unpack`, for one row."""
        targets, tests = self._targets(pattern, names, keyed)
        body.write(f"{targets} = {row}")
        if pattern.alias and names.setdefault(pattern.alias.name, row) != row:
            tests.append(f"{row} != {names[pattern.alias.name]}")
        body.skip_if(tests)
        self._convert_taken(pattern, keyed, body, names)

    def _convert_taken(self, pattern: Pattern, keyed: Iterable[int], body: Body, names: Names) -> None:
        for column, variable in converted_variables(self.program, pattern).items():
            if column not in keyed:
                self._convert(variable, NumberForm.COMPUTED, body, names)

    def stored_row(self, relation: str, terms: Sequence[Expression], names: Names) -> str:
        """Code for the row that a relation would hold for these values."""
        if relation not in self.program.relations:
            return self.row(terms, names)
        return tuple_of(
            [
                self.in_form(
                    self.expression(term, names), _source_form(term), field_form(self.program, relation, column)
                )
                for column, term in enumerate(terms)
            ]
        )

    def _targets(self, pattern: Pattern, names: Names, keyed: Iterable[int]) -> tuple[str, list[str]]:
        targets, tests = ["_"] * len(pattern.arguments), []
        for column, argument in enumerate(pattern.arguments):
            if argument is not None and column not in keyed:
                targets[column] = self.module.fresh()
                if isinstance(argument, Variable) and argument.name not in names:
                    names[argument.name] = targets[column]
                else:
                    tests.append(f"{targets[column]} != {self.expression(argument, names)}")
        return tuple_of(targets), tests

    def computed(self, code: str, parts: Tree, position: Position, body: Body, names: Names) -> str:
        """Code for a value outside any condition, where an error in `parts` always counts."""
        if not can_raise(parts):
            return code
        return self._attempt(code, body, self.module.constant(Site(self.owner, position, names, False)))

    def holds(self, conditions: Conditions, outer: Iterable[str], names: Names) -> str:
        inner = {name: names[name] for name in outer}
        if self._inline_depth < _MAX_INLINE_DEPTH and all(_is_plain_test(c, inner) for c in conditions):
            self._inline_depth += 1
            tests = [self._test(condition, inner) for condition in conditions]
            self._inline_depth -= 1
            return f"({' and '.join(tests) or 'True'})"
        body, inner = self.start(outer, names)
        depth, self._inline_depth = self._inline_depth, 0
        body = self.match(conditions, body, inner)
        self._inline_depth = depth
        body.write("return True")
        return body.call

    def values(self, aggregate: nodes.Aggregate, names: Names) -> str:
        body, inner = self.start(aggregate.outer, names)
        body = self.match(aggregate.conditions, body, inner, every_fact=True)
        body.write(f"yield {self.expression(aggregate.element, inner)}")
        return body.call

    def expression(self, node: Expression, names: Names) -> str:
        match node:
            case nodes.Coercion(nodes.Literal(value), relation, column):
                if type(value) in PYTHON_TYPES.get(self.program.relations[relation].fields[column].type, ()):
                    return self.module.constant(value)
            case nodes.Aggregate(conditions=(Pattern(alias=None) as pattern,)):
                inner = {name: names[name] for name in node.outer}
                if summarised := self._summarised(node, pattern, inner):
                    return summarised
        return super().expression(node, names)

    def _summarised(self, aggregate: nodes.Aggregate, pattern: Pattern, names: Names) -> str | None:
        """Code for an aggregate over one plain pattern that need not go through the facts."""
        local = [term for term in pattern.arguments if isinstance(term, Variable) and term.name not in names]
        if can_raise(pattern.arguments) or len(set(local)) < len(local):
            return None
        if aggregate.function == "count" and not can_raise(aggregate.element):
            return f"len({self._candidates(pattern, names)[0]})"
        if aggregate.function not in aggregates.FUNCTIONS or type(aggregate.element) is not Variable:
            return None
        if aggregate.element not in local or converted_variables(self.program, pattern):
            return None
        columns, key = self._key(pattern, names)
        column = next(i for i, term in enumerate(pattern.arguments) if term is local[local.index(aggregate.element)])
        subject = pattern.relation, aggregate.function, columns, column
        summary = self.module.once(subject, "database.table({}).summary({}, {}, {})", *subject)
        recompute = self.module.constant(AGGREGATES[aggregate.function])
        return f"{summary}.value({_index_key(key)}, {self._candidates(pattern, names)[0]}, {recompute})"

    def _attempt(self, code: str, body: Body, site: str) -> str:
        result = self.module.fresh()
        body.write(
            f"try: {result} = {code}",
            f"except Exception as error: {site}(error, database, locals()); {body.skip}",
        )
        return result

    def _step(self, condition: Condition, body: Body, names: Names, site: str | None, every_fact: bool) -> None:
        def guarded(code: str) -> str:
            return self._attempt(code, body, site) if site else code

        fresh = [name for name in binds([condition]) if name not in names]
        repeats = every_fact and isinstance(condition, Pattern) and None in condition.arguments
        if not fresh and not repeats:
            body.write(f"if not {guarded(self._test(condition, names))}: {body.skip}")
        elif isinstance(condition, Pattern):
            code, keyed = self._candidates(condition, names)
            self._loop_over(condition, guarded(code), keyed, body, names)
        elif isinstance(condition, nodes.Bind):
            value = guarded(self.expression(condition.value, names))
            names[fresh[0]] = self.module.fresh()
            body.write(f"{names[fresh[0]]} = {value}")
            self._convert(condition.variable, _source_form(condition.value), body, names)
        elif isinstance(condition, nodes.Member):
            members = guarded(self._members(condition.collection, names))
            if not isinstance(condition.collection, nodes.Range):
                members = self._metered(members, body)
            names[fresh[0]] = self.module.fresh()
            body.open_loop(names[fresh[0]], members)
            assert isinstance(condition.element, Variable)
            self._convert(condition.element, _member_source_form(self.program, condition.collection), body, names)
        else:
            assert isinstance(condition, nodes.Or)
            rows = guarded(self._union(condition, fresh, names))
            names.update((name, self.module.fresh()) for name in fresh)
            body.open_loop(tuple_of([names[name] for name in fresh]), rows)

    def _loop_over(self, pattern: Pattern, rows: str, keyed: tuple[int, ...], body: Body, names: Names) -> None:
        self.unpack(pattern, self._metered(rows, body), body, names, keyed)

    def _after_step(self, condition: Condition, body: Body, names: Names) -> None:
        """For subclasses."""

    def _metered(self, rows: str, body: Body) -> str:
        name = self.module.fresh()
        body.write(f"{name} = {rows}", f"meter.left -= len({name})", "if meter.left < 0: meter.refill()")
        return name

    def _key(self, pattern: Pattern, names: Names) -> tuple[tuple[int, ...], list[str]]:
        """The columns whose values are known, and the code for those."""
        known = {i: a for i, a in enumerate(pattern.arguments) if a is not None and is_known(a, names.keys())}
        return tuple(known), [self.expression(argument, names) for argument in known.values()]

    def _candidates(self, pattern: Pattern, names: Names) -> tuple[str, tuple[int, ...]]:
        columns, key = self._key(pattern, names)
        if not columns:
            return self.module.rows(pattern.relation), columns
        # Even a whole row is looked up in an index, which gives it in the form in which it is stored.
        index = self.module.index(pattern.relation, columns)
        return f"{index}.get({_index_key(key)}, ())", columns

    def _test(self, condition: Condition, names: Names) -> str:
        """Code that is truthy if a condition holds whose variables are all bound."""
        match condition:
            case Pattern(relation, arguments, _, alias):
                columns, key = self._key(condition, names)
                if alias:
                    row = names[alias.name]
                    tests = "".join(
                        f" and {row}[{column}] == {value}" for column, value in zip(columns, key, strict=True)
                    )
                    return f"({row} in {self.module.rows(relation)}{tests})"
                if len(columns) == len(arguments):
                    return f"({tuple_of(key)} in {self.module.rows(relation)})"
                if not columns:
                    return self.module.rows(relation)
                return f"({_index_key(key)} in {self.module.index(relation, columns)})"
            case nodes.Not(conditions, outer):
                return f"(not {self.holds(conditions, outer, names)})"
            case nodes.Exists(conditions, outer):
                return self.holds(conditions, outer, names)
            case nodes.Forall(outer=outer):
                return f"(not {self.holds(counterexample(condition), outer, names)})"
            case nodes.Or(branches, outer):
                return f"({' or '.join(self.holds(branch, outer, names) for branch in branches) or 'False'})"
            case nodes.Bind(variable, value):
                return f"({names[variable.name]} == {self.expression(value, names)})"
            case nodes.Member(element, nodes.Range(low, high)):
                return f"{'in_interval' if condition.dense else 'in_range'}{self.row((element, low, high), names)}"
            case nodes.Member(element, collection):
                return f"({self.expression(element, names)} in {self._members(collection, names)})"
            case nodes.Test(expression):
                code = self.test(expression, names)
                return code if is_test(expression) else f"truth({code})"
            case _:
                assert_never(condition)

    def _members(self, collection: nodes.ValueSet, names: Names) -> str:
        if isinstance(collection, nodes.TypeSet):
            return self.module.constant(self.program.types[collection.name])
        if isinstance(collection, nodes.Range):
            return f"span({self.expression(collection.low, names)}, {self.expression(collection.high, names)}, meter)"
        literals = [item.value for item in collection.items if isinstance(item, nodes.Literal)]
        if len(literals) == len(collection.items):
            return self.module.constant(dict.fromkeys(literals))
        return f"distinct({self.row(collection.items, names)})"

    def _union(self, condition: nodes.Or, fresh: Sequence[str], names: Names) -> str:
        calls = []
        for branch in condition.branches:
            body, inner = self.start(condition.outer, names)
            body = self.match(branch, body, inner)
            body.write(f"yield {tuple_of([inner[name] for name in fresh])}")
            calls.append(f"*{body.call}")
        return f"distinct({tuple_of(calls)})"


def _source_form(value: Expression) -> NumberForm | str:
    """The form in which a value comes. One that is not known counts as computed, and is converted."""
    if type(value) is Variable and value.name.startswith("?"):
        return value.form
    if type(value) is nodes.Literal:
        return NumberForm.FLOAT if type(value.value) is float else NumberForm.UNTYPED
    return NumberForm.COMPUTED


def _member_source_form(program: Program, collection: nodes.ValueSet) -> NumberForm:
    is_untyped = isinstance(collection, nodes.TypeSet) and collection.name not in program.float_types
    return NumberForm.UNTYPED if is_untyped or isinstance(collection, nodes.Range) else NumberForm.COMPUTED


def _index_key(parts: list[str]) -> str:
    return parts[0] if len(parts) == 1 else tuple_of(parts)


def _is_plain_test(condition: Condition, bound: Mapping[str, str]) -> bool:
    """Whether a condition can stand in an expression: it binds nothing, and needs no handler of its own."""
    if not variables(condition).keys() <= bound.keys():
        return False
    if isinstance(condition, nodes.Not | nodes.Exists | nodes.Forall | nodes.Or):
        return True
    return not any(type(n) is nodes.Aggregate or (type(n) is nodes.Call and not n.builtin) for n in walk(condition))


def condition_can_raise(condition: Condition) -> bool:
    match condition:
        case Pattern(arguments=arguments):
            return can_raise(arguments)
        case nodes.Bind(value=value):
            return can_raise(value)
        case nodes.Member(element, collection):
            return can_raise((element, collection))
        case nodes.Test(expression):
            return can_raise(expression) or not isinstance(expression, nodes.OperatorChain)
        case nodes.Or(branches):
            return any(condition_can_raise(inner) for branch in branches for inner in branch)
        case nodes.Forall(left, right):
            return any(map(condition_can_raise, left + right))
        case nodes.Not(inner) | nodes.Exists(inner):
            return any(map(condition_can_raise, inner))
        case _:
            assert_never(condition)


def _earlier_hold(
    program: Program,
    owner: str,
    before: Conditions,
    after: Conditions,
    database: Database,
    bindings: Mapping[str, Value],
) -> bool:
    if settle(before, bindings.keys())[1]:  # they need variables that only later conditions bind
        before += tuple(condition for condition in after if not binds([condition]).keys() <= bindings.keys())
    writer = ConditionWriter(program, owner, database)
    body, names = writer.start(bindings, {name: writer.module.fresh() for name in bindings})
    body = writer.match(before, body, names)
    body.write("return True")
    return bool(writer.finish(body).bind(database)(*bindings.values()))
