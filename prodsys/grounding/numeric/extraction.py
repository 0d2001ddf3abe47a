"""Rewrites a program so that some columns' numbers are no part of their facts. The rest says that a fact exists."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import count
from typing import TypeVar

from prodsys.errors import Position
from prodsys.grounding.numeric.dependencies import bare, in_form_of, is_value_of, removal
from prodsys.grounding.numeric.families import PLACEHOLDER, Layout, column_of, family_of, is_family, reading
from prodsys.language import nodes
from prodsys.language.analysis import binds, called, changed_relations, reads, settle, simple_effects, variables
from prodsys.language.fluents import basic_fluents
from prodsys.language.node_base import Node
from prodsys.language.nodes import Condition, Conditions, Effect, Effects, Expression, Pattern, Variable
from prodsys.language.program import Compiled, Derivation, Operator, Program, Stratum
from prodsys.language.transform import SomeTree, Tree, map_children, walk
from prodsys.tuples import NamedTuple

Column = tuple[str, int]
_Scoped = TypeVar("_Scoped", nodes.Not, nodes.Exists, nodes.Forall, nodes.Or, nodes.Aggregate, nodes.ForEach)
_PLACEHOLDER = nodes.Literal(PLACEHOLDER)


class Misfit(Exception):
    """The numbers of the `sources` are used where only a fact's value will do; unless the `target` is a number too."""

    def __init__(self, sources: set[Column], target: Column | None = None) -> None:
        self.sources, self.target = sources, target


class _Scope(NamedTuple):
    numbers: dict[str, Expression]  # the variables that stand for a number, or for what is computed from some
    others: frozenset[str]
    position: Position
    holding: Conditions = ()  # around effects, as they are written


class Extraction:
    def __init__(self, program: Program, layouts: Mapping[str, Layout]) -> None:
        self._program, self._layouts = program, layouts
        self._fluents = basic_fluents(program)
        self._serials = count()
        self._lasting: set[str] = set()  # the relations of which the present operator removes no fact
        self.has_look_ups = False

    def program(self) -> Program:
        program = self._program
        goals = (
            goal.replace(conditions=self._conditions(goal.conditions, _Scope({}, frozenset(), goal.position))[0])
            for goal in program.goals
        )
        return program.replace(
            operators=tuple(map(self._operator, program.operators)),
            strata=tuple(map(self._stratum, program.strata)),
            goals=tuple(goals),
            compiled=Compiled(),
        )

    def _operator(self, operator: Operator) -> Operator:
        conditions, scope = self._conditions(operator.conditions, _Scope({}, frozenset(), operator.position))
        self._require_plain(tuple([scope.numbers.get(name) for name in operator.parameters]))
        scope, self._lasting = scope._replace(holding=operator.conditions), set(self._layouts)
        effects = self._effects(operator.effects, scope)
        if retracted := self._lasting & _retracted(effects):  # an assertion may have to bring such a fact back
            self._lasting -= retracted
            effects = self._effects(operator.effects, scope)
        return operator.replace(conditions=conditions, effects=effects, cost=self._values(operator.cost, scope))

    def _stratum(self, stratum: Stratum) -> Stratum:
        if stratum.reads.isdisjoint(self._layouts):
            return stratum
        derivations = tuple(map(self._derivation, stratum.derivations))
        families = filter(is_family, reads(derivations, {}))
        return stratum.replace(derivations=derivations, reads=stratum.reads.union(families))

    def _derivation(self, derivation: Derivation) -> Derivation:
        conditions, scope = self._conditions(derivation.conditions, _Scope({}, frozenset(), derivation.position))
        arguments = self._require_plain(self._values(derivation.arguments, scope))
        return derivation.replace(conditions=conditions, arguments=arguments)

    def _conditions(self, conditions: Conditions, around: _Scope) -> tuple[Conditions, _Scope]:
        """With the scope that they make."""
        matched = binds([self._without_numbers(each) for each in conditions if type(each) is not nodes.Bind])
        others = around.others | (matched.keys() - around.numbers.keys())
        scope = _Scope(dict(around.numbers), others, around.position)
        parts = {n: self._pattern(each, scope) for n, each in enumerate(conditions) if isinstance(each, Pattern)}
        pending = {n: each for n, each in enumerate(conditions) if isinstance(each, nodes.Bind)}
        while pending:
            undefined = {each.variable.name for each in pending.values()} - scope.others - scope.numbers.keys()
            ready = (n for n, each in pending.items() if undefined.isdisjoint(variables(each.value)))
            bind = pending.pop(place := next(ready, min(pending)))
            if bind.variable.name in undefined:
                value = self._values(bind.value, scope)
                if self._is_arithmetic(value):
                    value = in_form_of(bind.variable, value)
                    scope.numbers[bind.variable.name], parts[place] = value, []
                else:
                    scope = scope._replace(others=scope.others | {bind.variable.name})
        found: list[Condition] = []
        for place, condition in enumerate(conditions):
            for part in parts.get(place, [condition]):
                found += self._condition(part, scope)
        rewritten = tuple(found)
        if not self._program.from_pddl and rewritten != conditions and settle(rewritten, around.others)[1]:
            raise Misfit(self._sources(rewritten))
        return rewritten, scope

    def _without_numbers(self, condition: Condition) -> Condition:
        if not isinstance(condition, Pattern) or condition.relation not in self._layouts:
            return condition
        numbers = self._layouts[condition.relation].numbers
        arguments = [_PLACEHOLDER if column in numbers else each for column, each in enumerate(condition.arguments)]
        return condition.replace(arguments=tuple(arguments))

    def _pattern(self, pattern: Pattern, scope: _Scope) -> list[Condition]:
        """What is left of it, and tests of its numbers. A variable that one of those binds goes into the scope."""
        layout = self._layouts.get(pattern.relation)
        if layout is None:
            return [pattern]
        arguments, key = list(pattern.arguments), []
        tests: list[Condition] = []
        for column in layout.key:
            value = arguments[column]
            if not isinstance(value, nodes.Literal) and not (type(value) is Variable and value.name in scope.others):
                arguments[column] = fresh = self._fresh()
                tests += [] if value is None else [_equality(fresh, value, pattern.position)]
                value = fresh
            key.append(value)
        for column in layout.numbers:
            value, arguments[column] = arguments[column], _PLACEHOLDER
            number = reading(family_of(pattern.relation, column), tuple(key), pattern.position)
            if isinstance(value, Variable) and value.name not in scope.others and value.name not in scope.numbers:
                scope.numbers[value.name] = number
            elif value is not None:
                tests.append(_equality(number, value, pattern.position))
        return [pattern.replace(arguments=tuple(arguments)), *tests]

    def _condition(self, condition: Condition, scope: _Scope) -> list[Condition]:
        position = condition.position
        match condition:
            case Pattern():
                return self._looking_up(self._values(condition, scope))
            case nodes.Bind(variable, value):
                if variable.name in scope.numbers or self._sources(self._values(value, scope)):
                    return [self._values(_equality(variable, value, position), scope)]
            case nodes.Member(element, nodes.Range(low, high), dense=True):
                between = nodes.Test(nodes.OperatorChain(("<=", "<="), (low, element, high)), position)
                if self._sources(test := self._values(between, scope)):
                    return [test]
            case nodes.Test() | nodes.Not() | nodes.Exists() | nodes.Forall() | nodes.Or():
                return [self._value(condition, scope)]
        return [self._require_plain(self._values(condition, scope))]

    def _looking_up(self, pattern: Pattern) -> list[Condition]:
        """A number in another column is compared with each value that is there."""
        arguments, tests = list(pattern.arguments), []
        for column, value in enumerate(pattern.arguments):
            if value is not None and self._sources(value):
                arguments[column] = fresh = self._fresh()
                tests.append(_equality(value, fresh, pattern.position))
                self.has_look_ups = True
        return [pattern.replace(arguments=tuple(arguments)), *tests] if tests else [pattern]

    def _values(self, tree: SomeTree, scope: _Scope) -> SomeTree:
        if isinstance(tree, Node):
            return self._value(tree, scope)
        return map_children(tree, lambda node: self._value(node, scope))

    def _value(self, node: SomeTree, scope: _Scope) -> SomeTree:
        found: Node
        match node:
            case Variable(name):
                found = scope.numbers.get(name, node)
            case nodes.Literal():
                return node
            case nodes.FieldOf(fact, relation, column) if layout := self._layouts.get(relation):
                if column is None:
                    raise Misfit({(relation, each) for each in layout.numbers})
                if column not in layout.numbers:
                    return node
                key = tuple([nodes.FieldOf(fact, relation, each) for each in layout.key])
                found = reading(family_of(relation, column), key, scope.position)
            case nodes.Aggregate(conditions=(Pattern(relation),)) if is_family(relation):
                return node
            case nodes.Not() | nodes.Exists() | nodes.Forall() | nodes.Or() | nodes.Aggregate():
                found = self._nested(node, scope)  # type: ignore[type-var]
            case nodes.Call(builtin=False):
                found = self._require_plain(map_children(node, lambda part: self._value(part, scope)))
                bodies = tuple([function.body for function in called(node, self._program.functions)])
                if hidden := {part.relation for part in walk(bodies) if isinstance(part, Pattern | nodes.FieldOf)}:
                    columns = {(name, n) for name in hidden & self._layouts.keys() for n in self._layouts[name].numbers}
                    if columns:
                        raise Misfit(columns)
            case _:
                return map_children(node, lambda part: self._value(part, scope))
        return found  # type: ignore[return-value]

    def _nested(self, node: _Scoped, around: _Scope) -> _Scoped:
        """It shares the keys of the numbers that it shared."""
        numbers = {name: around.numbers[name] for name in node.outer if name in around.numbers}
        keys = variables(tuple(numbers.values()))
        if keys.keys() - node.outer & {each.name for each in walk(node) if isinstance(each, Variable)}:
            raise Misfit(self._sources(tuple(numbers.values())))
        outer = tuple(dict.fromkeys(name for name in node.outer if name not in numbers) | keys)
        scope = _Scope(numbers, frozenset(outer), around.position)
        if isinstance(node, nodes.Or):
            branches = [self._conditions(branch, scope)[0] for branch in node.branches]
            return node.replace(branches=tuple(branches), outer=outer)
        conditions, scope = self._conditions(node.conditions, scope)
        changed = node.replace(conditions=conditions, outer=outer)
        if isinstance(node, nodes.Forall):
            known = scope._replace(others=scope.others.union(binds(conditions)))
            return changed.replace(consequences=self._conditions(node.consequences, known)[0])
        if isinstance(node, nodes.Aggregate):
            separator = self._values(node.separator, around)
            return changed.replace(element=self._value(node.element, scope), separator=separator)
        if isinstance(node, nodes.ForEach):
            within = scope._replace(holding=around.holding + node.conditions)
            return changed.replace(effects=self._effects(node.effects, within))
        return changed

    def _effects(self, effects: Effects, scope: _Scope) -> Effects:
        found: list[Effect] = []
        idle = self._idle(effects, scope.holding)
        for place, effect in enumerate(effects):
            on_facts, on_numbers = self._effect(effect, scope)
            found += on_numbers if place in idle else on_facts + on_numbers
        return tuple(found)

    def _idle(self, effects: Effects, holding: Conditions) -> set[int]:
        """The places of a retraction and an assertion that change only numbers of a fact which is known to be there."""
        idle, removals = set(), [removal(effect, holding) for effect in effects]
        for place, effect in enumerate(effects):
            if not isinstance(effect, nodes.Assert) or effect.relation not in self._lasting:
                continue
            key, numbers = self._layouts[effect.relation]
            facts = (each for each in holding if isinstance(each, Pattern) and each.relation == effect.relation)
            is_there = any(all(is_value_of(effect.arguments[n], fact, n) for n in key) for fact in facts)
            if is_there and len(key) + len(numbers) == len(effect.arguments):
                for other, each in enumerate(removals):
                    if each and each[0] == effect.relation and each[1].makes_room(effect, key):
                        idle |= {place, other}
        return idle

    def _effect(self, effect: Effect, scope: _Scope) -> tuple[list[Effect], list[Effect]]:
        """What it does to facts, and to numbers."""
        match effect:
            case nodes.ForEach():
                return [self._nested(effect, scope)], []
            case nodes.Assert(relation, arguments, position):
                values = dict(enumerate(self._values(arguments, scope)))
                layout = self._layouts.get(relation, Layout((), ()))
                assignments = self._assignments(relation, tuple([values[n] for n in layout.key]), values, position)
                rest = [_PLACEHOLDER if column in layout.numbers else value for column, value in values.items()]
                return [effect.replace(arguments=tuple(rest))], assignments
            case nodes.Modify(fact, relation, changes, position):
                values = {column: self._value(value, scope) for column, value in changes}
                layout = self._layouts.get(relation, Layout((), ()))
                key = tuple([nodes.FieldOf(fact, relation, column) for column in layout.key])
                others = tuple([pair for pair in values.items() if pair[0] not in layout.numbers])
                assignments = self._assignments(relation, key, values, position)
                return [effect.replace(changes=others)] if others else [], assignments
            case nodes.Retract(pattern, position) if pattern.relation in self._layouts:
                return [self._retraction(effect, scope)], []
        return [self._require_plain(self._values(effect, scope))], []

    def _assignments(
        self, relation: str, key: tuple[Expression, ...], values: Mapping[int, Expression], position: Position
    ) -> list[Effect]:
        numbers = self._layouts[relation].numbers if relation in self._layouts else ()
        for column, value in values.items():
            if column not in numbers and self._sources(value):
                raise Misfit(self._sources(value), (relation, column))
        return [nodes.Assert(family_of(relation, n), (*key, values[n]), position) for n in numbers if n in values]

    def _retraction(self, effect: nodes.Retract, scope: _Scope) -> Effect:
        """One that names a number takes effect only if the fact has it."""
        pattern, known = effect.pattern, removal(effect, scope.holding)
        numbers = self._layouts[pattern.relation].numbers
        if (known and known[1].known) or all(pattern.arguments[column] is None for column in numbers):
            return effect.replace(pattern=self._require_plain(self._values(self._without_numbers(pattern), scope)))
        fact = self._fresh()
        found = pattern.replace(arguments=tuple([value and bare(value) for value in pattern.arguments]), alias=fact)
        retraction = nodes.RetractFact(fact, pattern.relation, effect.position)
        return self._nested(nodes.ForEach((found,), (retraction,), tuple(variables(pattern)), effect.position), scope)

    def _fresh(self) -> Variable:
        return Variable(f"key {next(self._serials)}")

    def _sources(self, tree: Tree) -> set[Column]:
        return {column_of(name) for name in reads(tree, {}) if is_family(name)}

    def _require_plain(self, tree: SomeTree) -> SomeTree:
        if sources := self._sources(tree):
            raise Misfit(sources)
        return tree

    def _is_arithmetic(self, value: Expression) -> bool:
        """Whether it changes, and always has a value. An `=` with such a value can be put in its variable's place."""
        aggregates = [node for node in walk(value) if isinstance(node, nodes.Aggregate)]
        if any(each.function not in ("sum", "count") and not self._sources(each.conditions[:1]) for each in aggregates):
            return False
        return any(is_family(name) or name in self._fluents for name in reads(value, {}))


def _retracted(effects: Effects) -> set[str]:
    found = [effect for _, effect in simple_effects(effects) if isinstance(effect, nodes.Retract | nodes.RetractFact)]
    return set(changed_relations(tuple(found)))


def _equality(left: Expression, right: Expression, position: Position) -> nodes.Test:
    return nodes.Test(nodes.OperatorChain(("==",), (left, right)), position)
