"""Builds the plan of a join: a step for each condition of a scope, in a chosen order."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from math import sqrt
from operator import neg
from typing import TYPE_CHECKING, Any

from prodsys.database.words import Words
from prodsys.language import nodes
from prodsys.language.analysis import reads, settle, shared, variables
from prodsys.language.nodes import Form, NumberForm
from prodsys.language.values import Value
from prodsys.matching.compiler import scopes
from prodsys.matching.compiler.blame import OUTSIDE, Trail, condition_can_raise
from prodsys.matching.compiler.expressions import ExpressionCompiler
from prodsys.matching.compiler.join_order import JoinOrder, is_repeated, order_of
from prodsys.matching.compiler.scopes import Conjunct, Scope, Slot, scope_of
from prodsys.matching.forms import are_alike, bound_forms, is_hashed, members_form, source_form
from prodsys.matching.machine.expressions import Apply, Comparison, Expression, Fact, Key, Register
from prodsys.matching.machine.steps import (
    Assign,
    Check,
    Compare,
    Each,
    Plan,
    Redefine,
    Rejections,
    Scan,
    Sorted,
    Step,
    Take,
    Union,
    Unpack,
)
from prodsys.matching.runtime import sort_key

if TYPE_CHECKING:
    from prodsys.errors import Position
    from prodsys.language.program import Function

_CHEAP = 24.0  # rows visited, for which no other order is tried
_SORTING = 8.0  # what it costs to keep a match and sort it, in rows visited
_LEAVES = (nodes.Variable, nodes.Literal, nodes.Constant, nodes.FieldOf)


class PlanBuilder:
    """Only one at a time may work on a scope, as it notes in the slots which are bound."""

    def open(self, compiler: ExpressionCompiler, scope: Scope, given: list[Slot]) -> None:
        """`given` are the slots that have values already, of this scope or of one around it."""
        self.compiler, self.scope, self.plan = compiler, scope, Plan()
        self.trail = Trail(compiler.context, compiler.origin, scope.conditions)
        self.newest_first = self._is_limited = False
        self._seed: Conjunct | None = None
        self._filtering: Scan | None = None  # a loop that only comparisons of variables have followed
        self._every_fact = self._is_fixed = False
        self._bound: list[Slot] = self.trail.bound
        self._place = OUTSIDE
        for slot in scope.slots.values():
            slot.is_bound = slot.is_given = False
        for slot in given:
            self._mark(scope.slots[slot.name])
        if compiler.context.profiler is not None:
            self.add(compiler.context.profiler.entering(compiler.origin), None)

    def add(self, step: Step, position: Position | None, is_loop: bool = False) -> None:
        """With a position, it may raise. Outside a join, that always counts."""
        self.plan.append(step, is_loop)
        self._filtering = None
        if position is not None:
            step.trail, step.place, step.known, step.position = self.trail, self._place, len(self._bound), position

    def take_given(self, terms: list[Any], at: int) -> None:
        """Match slots, constants and Nones with the registers from `at` on. A variable takes its form from here."""
        forms = bound_forms(self.scope.conditions) if terms else {}
        converted = {}
        for column in range(len(terms)):
            if type(terms[column]) is Slot:
                slot = terms[column]
                if slot.name in forms:
                    converted[column] = nodes.Variable(slot.name, forms[slot.name])
        self._take(terms, at, converted, "")

    def take_seed(self, seed: Conjunct, is_limited: bool) -> None:
        """Match a pattern with the fact in its block. If it `is_limited`, the others take only older facts."""
        self._seed, self._is_limited = seed, is_limited
        profiler = self.compiler.context.profiler
        if profiler is not None:
            self.add(profiler.rows_in(self.compiler.origin, seed.condition), None)
        self._take(seed.terms, seed.block + 2, seed.converted, seed.condition.relation)
        self._name_fact(seed)
        if profiler is not None:
            self.add(profiler.rows_out(self.compiler.origin, seed.condition), None)

    def join(self, order: str, every_fact: bool) -> None:
        """Unless `every_fact` is set, facts that differ only where a pattern has `_` may count as one.

        Beside those of `Order`, there is "lazy": condition by condition if that costs little more, and otherwise any.
        """
        self._every_fact = every_fact or order == "written"
        self._is_fixed = order == "fixed"
        self._unbind_definitions()
        if order == "any":
            self._follow(self._cheapest())
        elif order == "fixed":
            self._join_fixed()
        else:
            self._join_written(order == "written")

    def tie(self, newest_first: bool) -> list[Expression]:
        """A key that puts matches in the contract's order; then, for what `or` binds, in their values'."""
        database = self.compiler.database
        parts: list[Expression] = []
        chosen: list[Slot] = []
        others: list[Slot] = []
        for conjunct in self.scope.conjuncts:
            if conjunct is self._seed:
                continue
            if conjunct.kind == scopes.PATTERN:
                age = Register(database, conjunct.block)
                parts.append(Apply(database, neg, [age]) if newest_first else age)
            elif conjunct.kind == scopes.MEMBER and type(conjunct.condition.element) is nodes.Variable:
                parts.append(self._member_place(conjunct.condition))
            for slot in conjunct.targets:
                if not slot.is_matched:
                    (chosen if conjunct.kind == scopes.OR else others).append(slot)
        for slot in dict.fromkeys(chosen + others):
            parts.append(Apply(database, sort_key, [self.compiler.variable(slot)]))
        return parts

    def finish(self) -> Plan:
        self.plan.size = self.compiler.finish()
        return self.plan

    def _member_place(self, member: nodes.Member) -> Expression:
        database, element = self.compiler.database, self.compiler.expression(member.element, self.scope)
        if type(member.collection) is nodes.Range:
            return element
        if type(member.collection) is nodes.TypeSet:
            places = {each: place for place, each in enumerate(self.compiler.program.types[member.collection.name])}
            return Apply(database, places.__getitem__, [element])
        return Apply(database, _place_among, [self.compiler.members(member.collection, self.scope), element])

    def _cheapest(self) -> JoinOrder:
        order = order_of(self.compiler, self.scope, self._seed, self._every_fact)
        order.cheapest(True)
        return order

    def _join_fixed(self) -> None:
        """An order that is much cheaper is taken, and its matches are sorted as the fixed one would give them."""
        fixed = order_of(self.compiler, self.scope, self._seed, self._every_fact)
        fixed.cheapest(False)
        ages: list[Expression] = []
        for conjunct in fixed.loops:
            if conjunct.kind == scopes.PATTERN:
                ages.append(Register(self.compiler.database, conjunct.block))
        if len(ages) == len(fixed.loops) and fixed.cost > _CHEAP:
            cheapest = self._cheapest()
            if 4 * (cheapest.cost + _SORTING * cheapest.matches) < fixed.cost:
                self._follow_and_sort(cheapest, ages)
                return
        self._follow(fixed)

    def _join_written(self, must_be: bool) -> None:
        written = order_of(self.compiler, self.scope, self._seed, self._every_fact)
        is_good = written.written() and not is_shifting(self.scope, self.compiler.program.functions)
        cheapest = written
        if not is_good or written.cost > _CHEAP:
            cheapest = self._cheapest()
            # A lazy loop may be wanted for one match or for all: it is judged by the geometric mean.
            share = 1.0 if must_be else sqrt(max(cheapest.matches, 1.0))
            is_good = is_good and written.cost / share <= 2 * (cheapest.cost + _SORTING * cheapest.matches) + _CHEAP
        self.plan.is_ordered = is_good or must_be
        self.newest_first = self.newest_first and is_good
        if is_good or not must_be:
            self._follow(written if is_good else cheapest)
        else:
            self._follow_and_sort(cheapest, self.tie(False))

    def _follow_and_sort(self, order: JoinOrder, key: list[Expression]) -> None:
        outer, inner = self.plan, Plan()
        self.plan = inner
        self._follow(order)
        self.plan = outer
        self.add(
            Sorted(inner, key, self.scope.first, self.scope.end - self.scope.first), self.compiler.origin.position, True
        )

    def _follow(self, order: JoinOrder) -> None:
        for conjunct in self.scope.conjuncts:
            conjunct.is_placed = conjunct is self._seed
        for conjunct in order.conjuncts:
            self.trail.places.append(conjunct.place)
        profiler = self.compiler.context.profiler
        for place in range(len(order.conjuncts)):
            conjunct = order.conjuncts[place]
            self._place, conjunct.is_placed = place, True
            if profiler is not None:  # a scan then filters by no later comparison, so each has its own rows
                self.add(profiler.rows_in(self.compiler.origin, conjunct.condition), None)
            if conjunct.kind == scopes.PATTERN:
                self._scan(conjunct)
            elif not _unbound(conjunct.slots):
                self._check(conjunct)
            elif conjunct.kind == scopes.BIND:
                self._define(conjunct.condition)
            elif conjunct.kind == scopes.MEMBER:
                self._each(conjunct.condition)
            else:
                self._union(conjunct)
            if profiler is not None:
                self.add(profiler.rows_out(self.compiler.origin, conjunct.condition), None)
        self._place = OUTSIDE

    def _check(self, conjunct: Conjunct) -> None:
        if conjunct.test is None:
            conjunct.test = self.compiler.test(conjunct.condition, self.scope)
        if not conjunct.accepted:
            self.add(Check(conjunct.test), conjunct.condition.position)
            return
        left, right = conjunct.slots
        scan = self._filtering
        if scan is not None:
            scan.filter(left.register, conjunct.accepted, right.register)
        self.add(Compare(left.register, conjunct.accepted, right.register, conjunct.test), conjunct.condition.position)
        self._filtering = scan

    def _mark(self, slot: Slot) -> None:
        if not slot.is_bound:
            slot.is_bound = True
            if not slot.is_given:
                self._bound.append(slot)

    def _unbind_definitions(self) -> None:
        """Only its definition knows a computed variable's form. So a value that it has already is just compared."""
        names = set()
        for slot in self._bound:
            names.add(slot.name)
        for slot in self._bound:
            if slot.definition is not None and not settle(self.scope.conditions, names - {slot.name})[1]:
                slot.is_bound, slot.is_given = False, True
                names.remove(slot.name)

    def _bind(self, slot: Slot, value: Expression, position: Position | None) -> None:
        if slot.is_bound:
            self.add(
                Check(Comparison(self.compiler.database, ("==",), [self.compiler.variable(slot), value])), position
            )
        elif slot.width >= 0:
            self.add(Unpack(slot.register, slot.width, value), position)
        elif slot.is_given:
            self.add(Redefine(slot.register, value), position)
        else:
            self.add(Assign(slot.register, [value]), position)
        self._mark(slot)

    def _bind_in_form(
        self, variable: nodes.Variable, value: Expression, source: Form, position: Position | None
    ) -> None:
        if variable.name.startswith("?"):
            value = self.compiler.in_form(value, source, variable.form)
        self._bind(self.scope.slots[variable.name], value, position)

    def _take(self, terms: list[Any], at: int, converted: Mapping[int, nodes.Variable], relation: str) -> None:
        pairs, compared, constants, others = Words(), Words(), [], []
        for column in range(len(terms)):
            term = terms[column]
            if type(term) is Slot:
                slot = term
                if slot.is_bound or slot.is_given or slot.width >= 0 or column in converted:
                    others.append(column)
                else:
                    pairs.push(at + column)
                    pairs.push(slot.register)
                    self._mark(slot)
            elif term is not None:
                compared.push(at + column)
                constants.append(self.compiler.key(relation, column, term, self.scope))
        if pairs.size or compared.size:
            key = Key(self.compiler.database, constants)
            self.add(Take(compared, key, self.compiler.registers(key.size), pairs), None)
        for column in others:
            self._take_one(terms[column], at + column, converted.get(column))

    def _take_one(self, slot: Slot, register: int, converted: nodes.Variable | None) -> None:
        value = Register(self.compiler.database, register)
        if converted is None or slot.is_bound or slot.width >= 0:
            self._bind(slot, value, None)
        else:
            self._bind_in_form(converted, value, NumberForm.COMPUTED, None)

    def _name_fact(self, conjunct: Conjunct) -> None:
        if conjunct.condition.alias is not None:
            slot = self.scope.slots[conjunct.condition.alias.name]
            if slot.width >= 0 and slot.register == conjunct.block:
                self._mark(slot)
            elif not slot.is_bound:
                self._bind(slot, Fact(self.compiler.database, conjunct.block, conjunct.table.width), None)

    def _scan(self, conjunct: Conjunct) -> None:
        compiler, pattern, terms = self.compiler, conjunct.condition, conjunct.terms
        fact = None if pattern.alias is None else self.scope.slots[pattern.alias.name]
        is_given = fact is not None and fact.is_bound
        columns, keys = [], []
        for column in range(len(terms)):
            key = compiler.cell(fact, column) if fact is not None and is_given else self._key(conjunct, column)
            if key is not None:
                columns.append(column)
                keys.append(key)
        index = conjunct.table.index(tuple(columns))
        scan = Scan(compiler.database, conjunct.table, index, keys, conjunct.block)
        if conjunct.key_at < 0:
            conjunct.key_at = compiler.registers(len(terms) + 1)
        scan.key_at, scan.keeps_cells, scan.newest_first = conjunct.key_at, conjunct.keeps_cells, self.newest_first
        scan.is_guarded = pattern.relation in compiler.origin.guarded
        if self._is_limited:
            assert self._seed is not None
            scan.is_limited, scan.excludes_limit = True, conjunct.place < self._seed.place
            self.plan.facts.append(scan)
        is_loop = not index.is_unique and (
            bool(_unbound(conjunct.slots)) or (self._every_fact and is_repeated(conjunct))
        )
        self.add(scan, None, is_loop)
        if is_given:
            self._take(terms, conjunct.block + 2, conjunct.converted, pattern.relation)
            return
        if is_loop:
            self._filtering = scan
            self._narrow(scan, conjunct, tuple(columns))
        taken = _unbound(conjunct.slots)
        self._take_columns(scan, conjunct)
        self._name_fact(conjunct)
        if is_loop and self._is_limited and len(taken) == len(conjunct.slots) and self.plan.last_step() is scan:
            self._reject(scan, conjunct)

    def _reject(self, scan: Scan, conjunct: Conjunct) -> None:
        """Tell a scan of a `not` that needs nothing but the row."""
        for user in self.scope.conjuncts:
            inner = user.condition.conditions if type(user.condition) is nodes.Not else ()
            if len(inner) == 1 and user.slots and set(user.slots) <= set(conjunct.slots) and not user.is_placed:
                if type(inner[0]) is nodes.Pattern and not condition_can_raise(inner[0]) and scan.has_constant_key():
                    user.test = user.test or self.compiler.test(user.condition, self.scope)
                    blockers = self.compiler.table_of(inner[0].relation)
                    scan.rejections = Rejections(user.test, blockers, self.compiler.context.expensive)
                    return

    def _key(self, conjunct: Conjunct, column: int) -> Expression | None:
        """The value that a column must have, if it is known. An `==` may tell, and is still tested later."""
        term, pattern = conjunct.terms[column], conjunct.condition
        if term is None:
            return None
        if type(term) is not Slot:
            return self.compiler.key(pattern.relation, column, term, self.scope)
        slot = term
        if slot.is_bound:
            return self.compiler.key(pattern.relation, column, pattern.arguments[column], self.scope)
        for user in slot.users:
            for side, other in user.sides:
                if side is slot and type(other) in _LEAVES and len(_unbound(user.slots)) == 1:
                    if is_hashed(self.compiler.program, pattern.relation, column):
                        return self.compiler.key(pattern.relation, column, other, self.scope)
        return None

    def _take_columns(self, scan: Scan, conjunct: Conjunct) -> None:
        converted = conjunct.converted
        firsts: dict[Slot, int] = {}
        later: list[tuple[Slot, int, nodes.Variable | None]] = []
        for column in range(len(conjunct.terms)):
            if type(conjunct.terms[column]) is not Slot:
                continue
            slot = conjunct.terms[column]
            if slot in firsts and not are_alike(self.compiler.program, conjunct.condition, firsts[slot], column):
                register = self.compiler.registers(1)
                scan.takes.push(column)
                scan.takes.push(register)
                later.append((slot, register, None))
            elif slot in firsts:
                scan.twins.push(firsts[slot])
                scan.twins.push(column)
            elif not slot.is_bound:
                firsts[slot] = column
                is_direct = slot.width < 0 and not slot.is_given and column not in converted
                register = slot.register if is_direct else self.compiler.registers(1)
                scan.takes.push(column)
                scan.takes.push(register)
                if is_direct:
                    self._mark(slot)
                else:
                    later.append((slot, register, converted.get(column)))
        for slot, register, variable in later:
            self._take_one(slot, register, variable)

    def _narrow(self, scan: Scan, conjunct: Conjunct, keyed: tuple[int, ...]) -> None:
        """Tell the scan of the conditions that wait only for one of its columns, as an index may answer them."""
        if conjunct.table is not self.compiler.database.tables.get(conjunct.condition.relation):
            return  # an index is made from the database's table of that name
        tests, inputs = [], {}
        for column in range(len(conjunct.terms)):
            if type(conjunct.terms[column]) is not Slot or column in keyed:
                continue
            slot = conjunct.terms[column]
            for user in slot.users:
                lacking = 0
                for other in user.slots:
                    lacking += not other.is_bound and not (other.is_given and other.definition is user)
                if user.kind != scopes.PATTERN and not user.is_placed and lacking == 1:
                    tests.append((column, user.condition))
                    for other in user.slots:
                        if other is not slot:
                            inputs[other.name] = other
        if tests:
            context = self.compiler.context
            make = partial(context.narrowing, self.compiler.origin, conjunct.condition, keyed, tests, tuple(inputs))
            scan.narrow_by(make, self.compiler.variables(list(inputs.values())), context.expensive, context.due)

    def _define(self, bind: nodes.Bind) -> None:
        variable, value = bind.variable, bind.value
        slot = self.scope.slots[variable.name]
        if slot.is_bound:
            assert isinstance(value, nodes.Variable)
            variable, value = value, variable
        self._bind_in_form(variable, self.compiler.expression(value, self.scope), source_form(value), bind.position)

    def _each(self, member: nodes.Member) -> None:
        assert isinstance(member.element, nodes.Variable)
        compiler = self.compiler
        register = compiler.registers(1)
        self.add(Each(register, compiler.members(member.collection, self.scope)), member.position, True)
        source = members_form(compiler.program, member.collection)
        self._bind_in_form(member.element, Register(compiler.database, register), source, None)

    def _union(self, conjunct: Conjunct) -> None:
        compiler, condition, fresh = self.compiler, conjunct.condition, _unbound(conjunct.slots)
        names = condition.outer
        guards: nodes.Conditions = ()
        if condition_can_raise(condition):  # what it binds is not known outside until it is done, so its guards move in
            guards = self.trail.to_come(self._place)[0]
            names = tuple(dict.fromkeys(names + shared(guards, {slot.name for slot in self._bound})))
        given = []
        for slot in self.scope.shared(names):
            if slot.is_bound:
                given.append(slot)
        branches = []
        for branch in condition.branches:
            inner = builder_of(compiler, scope_of(compiler, guards + branch, given), given)
            inner.join("fixed" if self._is_fixed else "any", False)
            branches.append((inner.plan, compiler.variables([inner.scope.slots[slot.name] for slot in fresh])))
        at = compiler.registers(len(fresh))
        self.add(Union(compiler.database, at, branches), condition.position, True)
        for place in range(len(fresh)):
            self._bind(fresh[place], Register(compiler.database, at + place), None)


def builder_of(compiler: ExpressionCompiler, scope: Scope, given: list[Slot]) -> PlanBuilder:
    builder = PlanBuilder.__new__(PlanBuilder)
    builder.open(compiler, scope, given)
    return builder


def is_shifting(scope: Scope, functions: Mapping[str, Function]) -> bool:
    """Whether the order of a list after `in` depends on the database, or on later conditions."""
    earlier = set()
    for slot in scope.slots.values():
        if slot.register < scope.first or not slot.users:
            earlier.add(slot.name)
    for conjunct in scope.conjuncts:
        member = conjunct.condition
        if conjunct.kind == scopes.MEMBER and type(member.collection) is nodes.ListOf:
            items = member.collection.items
            if type(member.element) is nodes.Variable and (
                reads(items, functions) or not earlier.issuperset(variables(items))
            ):
                return True
        if conjunct.kind == scopes.PATTERN or conjunct.kind == scopes.MEMBER:
            for slot in conjunct.targets:
                earlier.add(slot.name)
    return False


def _unbound(slots: list[Slot]) -> list[Slot]:
    found = []
    for slot in slots:
        if not slot.is_bound:
            found.append(slot)
    return found


def _place_among(members: Mapping[Value, None], member: Value) -> int:
    return list(members).index(member)
