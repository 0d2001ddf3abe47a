"""Rewrites one list of conditions, and the values and effects that use its variables.

The grounder takes changing facts in patterns, quantifiers, and comparisons of sums. So every other value that is
computed from them is replaced by cases, or by a new variable that such conditions bind.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from prodsys.errors import Position
from prodsys.grounding.normal_form import aggregates
from prodsys.grounding.normal_form.aggregates import definition
from prodsys.grounding.normal_form.expressions import PARTIAL, Inliner, is_boolean, is_number, is_tame, strict_parts
from prodsys.grounding.normal_form.keys import Keys
from prodsys.grounding.normal_form.quantifiers import IsFluent, comparison, either, none, simplest, some
from prodsys.grounding.normal_form.substitution import (
    Names,
    Piece,
    mapped_in_scope,
    own_names,
    shape,
    with_formed_operands,
    with_value,
)
from prodsys.grounding.normal_form.views import Views
from prodsys.language import nodes
from prodsys.language.analysis import binds, settle, variables
from prodsys.language.node_base import Node
from prodsys.language.nodes import (
    COMPARISONS,
    Aggregate,
    Bind,
    Condition,
    Conditional,
    Conditions,
    Exists,
    Expression,
    Literal,
    Member,
    OperatorChain,
    Pattern,
    Test,
    Variable,
)
from prodsys.language.transform import Tree, children, walk
from prodsys.language.values import FALSE, TRUE

_MOST_CHOICES = 3  # in one test, or in one list of effects: each doubles its cases
_MOST_VALUES = 100  # of a count that effects use
_SCOPES = frozenset({Exists, Aggregate, nodes.ForEach})


class Context(NamedTuple):
    """What the scopes of one statement share. `spend` may raise, to end a rewriting that grows too much."""

    names: Names
    inliner: Inliner
    keys: Keys
    views: Views
    is_fluent: IsFluent
    spend: Callable[[Tree], None]


class ScopeRewriter:
    """The `given` variables have values from outside, where `around` holds. The `kept` ones must stay variables."""

    def __init__(
        self,
        context: Context,
        position: Position,
        given: Iterable[str],
        kept: Iterable[str] = (),
        around: Conditions = (),
    ) -> None:
        self._context = context
        self._names, self._inliner, self._is_fluent = context.names, context.inliner, context.is_fluent
        self._is_partial = context.inliner.is_partial
        self._position = position
        self._given, self._kept, self._around = set(given), set(kept), around
        self._done: list[Condition] = []
        self._shapes: set[object] = set()  # of those
        self._waiting: list[Condition] = []
        self._values: dict[object, Expression] = {}  # what stands for each aggregate or test, by its shape
        self._users: Any = ()  # of the caller's type

    def conditions(self, conditions: Conditions) -> Conditions:
        return self.rewritten(conditions, ())[0]

    def rewritten(self, conditions: Conditions, users: Piece) -> tuple[Conditions, Piece]:
        """The conditions, and what is evaluated for each match. Only the variables of `users` are replaced."""
        self._users = users
        self._waiting = [part for each in conditions for part in self._context.views.unfolded(each, self._names)]
        self._settle()
        return tuple(self._done), self._users

    def with_values(self, conditions: Conditions, users: Piece) -> tuple[Conditions, Piece]:
        """The same, and the conditions also bind what the values and effects in `users` compute from changing facts."""
        for part in strict_parts(users):
            if isinstance(part, Conditional) and self._is_guarded(part) and shape(part) not in self._values:
                self._values[shape(part)] = variable = self._names.variable()
                conditions, users = with_value((conditions, users), part, variable)
                conditions += (definition(variable, part, self._position),)
        _, users = self.rewritten(conditions, users)
        if self._tests_in(users) > _MOST_CHOICES and sum(self._tests_in(each) > 0 for each in children(users)) > 1:
            users = mapped_in_scope(users, self._apart)
        self._users = users
        while self._bind_a_value():
            self._settle()
        return tuple(self._done), self.nested(self._users)

    def _settle(self) -> None:
        may_define = True
        while self._waiting:
            if may_define and self._resolve_a_definition():
                continue
            may_define = False
            condition = self._waiting.pop(0)
            self._context.spend(condition)
            if (parts := self._step(condition)) is not None:
                self._waiting[:0] = self._inliner.simplified(parts)
                may_define = Bind in map(type, parts)
                continue
            for simple in simplest(self._inside(condition), self._is_fluent):
                for part in (*self._context.views.implied(simple, self._names), simple):
                    if not _may_repeat(part) or shape(part) not in self._shapes:
                        self._shapes.add(shape(part))
                        self._done.append(part)

    def _others(self) -> Conditions:
        return *self._done, *self._waiting

    def _resolve_a_definition(self) -> bool:
        """An `=` from changing facts becomes a test, or its value takes the place of its variable, as a copy's does."""
        for place, bind in enumerate(self._waiting):
            if not isinstance(bind, Bind) or not (_is_copy(bind) or self._is_fluent(bind.value)):
                continue
            name, value = bind.variable.name, bind.value
            others = (*self._done, *self._waiting[:place], *self._waiting[place + 1 :])
            if name not in settle(others, self._given)[0]:
                if name not in self._kept and (_is_copy(bind) or self._may_substitute(name, value, others)):
                    changed = others, self._users
                    if not _is_copy(bind):
                        changed = with_formed_operands(changed, bind.variable)
                    changed = self._names.substituted(changed, {name: value})
                    others, self._users = self._inliner.simplified(changed)
                    self._done, self._waiting, self._shapes = [], list(others), set()
                    self._values = {key: v for key, v in self._values.items() if name not in variables(v)}
                    return True
            elif not _is_copy(bind):
                variable = bind.variable
                if variable.form is nodes.NumberForm.DEFINITION:
                    variable = variable.replace(form=nodes.NumberForm.COMPUTED)
                self._waiting[place] = comparison(variable, "==", value, bind.position)
                return True
        return False

    def _may_substitute(self, name: str, value: Expression, others: Conditions) -> bool:
        """A choice that effects use is better bound to a variable, which a sum cannot be."""
        if self._is_partial(value) or (name in variables(self._users) and not self._has_sum(value)):
            return False
        tested = (part for each in others if isinstance(each, Test) for part in strict_parts(each))
        return is_tame(value) or any(isinstance(part, Variable) and part.name == name for part in tested)

    def _step(self, condition: Condition) -> Conditions | None:
        """Conditions that are a step nearer to the normal form; None if only those inside it may be left to do."""
        match condition:
            case Test(expression, position):
                parts = self._connective(expression, position)
                if parts is None:
                    parts = self._quantified(expression, position)
                return self._hoisted(condition) or self._by_cases(condition) if parts is None else parts
            case Bind(_, value):
                if not self._is_fluent(value) and not any(map(self._inliner.has_body, strict_parts(value))):
                    return None
                return self._hoisted(condition) or self._selected(condition) or self._by_cases(condition)
            case Pattern(_, arguments, position) if self._is_fluent(arguments):
                column, term = next((c, term) for c, term in enumerate(arguments) if term and self._is_fluent(term))
                field = Variable(self._names.fresh("?field"))
                plain = condition.replace(arguments=(*arguments[:column], field, *arguments[column + 1 :]))
                return self._hoisted(condition) or (plain, comparison(field, "==", term, position))
            case Member() if self._is_fluent(condition):
                return self._hoisted(condition) or self._membership(condition) or self._selected(condition)
        return None

    def _connective(self, expression: Expression, position: Position) -> Conditions | None:
        outer = variables(expression)
        match expression:
            case Literal(value) if value is TRUE:
                return ()
            case Exists():
                return (expression,)
            case nodes.Unary("not", operand) if is_boolean(operand) and not self._is_partial(operand):
                return (none((Test(operand, position),), outer, position),)
            case OperatorChain(("and", *_), operands) if all(map(is_boolean, operands[:-1])):
                return tuple(Test(operand, position) for operand in operands)
            case OperatorChain(("or", *_), operands) if all(map(is_boolean, operands[:-1])):
                if not self._is_partial(operands[:-1]):
                    tests = [Test(operand, position) for operand in operands]
                    failed = [none((test,), outer, position) for test in tests]
                    branches: list[Conditions] = [(*failed[: 0 if is_tame(t) else i], t) for i, t in enumerate(tests)]
                    return (either(branches, outer, position),)
            case OperatorChain((first, _, *_) as signs, operands) if first in COMPARISONS:
                return tuple(comparison(operands[i], sign, operands[i + 1], position) for i, sign in enumerate(signs))
        return None

    def _quantified(self, expression: Expression, position: Position) -> Conditions | None:
        if not isinstance(expression, OperatorChain) or expression.operators[0] not in COMPARISONS:
            return None
        (written,), (left, right) = expression.operators, expression.operands
        for subject, sign, bound in (left, written, right), (right, aggregates.MIRRORED[written], left):
            parts = None
            match subject, bound:
                case _ if not self._is_fluent(subject):
                    continue
                case Aggregate("count", element), Literal(int() | float() as number) if is_tame(element):
                    parts = aggregates.count_against(subject, sign, number, position)
                case Aggregate("min" | "max", element), _ if is_tame(bound) and not self._is_partial(element):
                    if shape(subject) not in self._values:
                        parts = aggregates.extreme_against(subject, sign, bound, self._names, position)
                case nodes.Call(), _ if is_tame(expression):
                    parts = aggregates.call_against(subject, sign, bound, position)
            if parts is not None:
                return parts
        return None

    def _membership(self, member: Member) -> Conditions | None:
        element, collection, position = member.element, member.collection, member.position
        if isinstance(element, Variable) and element.name not in settle(self._others(), self._given)[0]:
            return None
        if isinstance(collection, nodes.ListOf):
            tests = [(comparison(element, "==", item, position),) for item in collection.items]
            return (either(tests, variables(member), position),) if is_tame(collection) else None
        if isinstance(collection, nodes.Range) and member.dense and is_number(element):
            return (Test(OperatorChain(("<=", "<="), (collection.low, element, collection.high)), position),)
        if self._is_fluent(collection) or member.dense:
            return None
        each = Variable(self._names.fresh("?member"))
        options = member.replace(element=each), comparison(each, "==", element, position)
        return (some(options, variables(member), position),)

    def _hoisted(self, condition: Condition) -> Conditions | None:
        """With the first of its parts that may fail or raise bound to a variable before it."""
        position = condition.position
        for part in strict_parts(condition):
            if isinstance(part, Aggregate) and self._is_partial(part):
                is_definition = isinstance(condition, Bind) and condition.value is part
                if (self._is_fluent(part) or not is_definition) and (found := self._value_of(part, position)):
                    return *found[0], with_value(condition, part, found[1])
            elif isinstance(part, nodes.Call) and self._inliner.has_body(part):
                for argument in part.arguments:
                    if not is_tame(argument) and not self._is_fluent(argument):
                        variable = self._names.variable()
                        return definition(variable, argument, position), with_value(condition, argument, variable)
        return None

    def _value_of(self, aggregate: Aggregate, position: Position) -> tuple[Conditions, Expression] | None:
        """Conditions with one match if the aggregate has a value, and else none; and that value."""
        key = shape(aggregate)
        found: tuple[Conditions, Expression] | None = None
        if key in self._values:
            return (), self._values[key]
        if not self._is_fluent(aggregate):
            variable = self._names.variable(f"?{aggregate.function}")
            found = (definition(variable, aggregate, position),), variable
        elif aggregate.function in PARTIAL:
            inner = self._aggregate(aggregate)
            if inner.function == "the":
                found = self._only_value(inner)
            elif inner.function == "mean" and not self._is_partial(inner.element):
                found = aggregates.mean_bound(inner, position)
            elif not self._is_partial(inner.element) and not self._is_fluent(inner.element):
                found = aggregates.extreme_bound(inner, self._names, position)
        if found:
            self._values[key] = found[1]
        return found

    def _only_value(self, the: Aggregate) -> tuple[Conditions, Expression] | None:
        if not self._context.keys.determine(the.conditions, the.outer):
            return None
        patterns = tuple(each for each in self._others() if isinstance(each, Pattern))
        terms = aggregates.witness(the, patterns) or {}
        known = {name: term for name, term in terms.items() if isinstance(term, Variable)}
        if known and len(known) == len(own_names(the)) and all(_form(the, n) == t.form for n, t in known.items()):
            return (), self._names.substituted(the.element, known)
        return aggregates.opened(the, self._names)

    def _choice(self, node: Node, position: Position) -> Conditional | None:
        """The node as a choice between two values, if it is one that depends on changing facts or may fail."""
        if not isinstance(node, Conditional | Exists | OperatorChain | nodes.Unary):
            return None
        if not self._is_fluent(node) and not self._is_partial(node):
            return None
        if isinstance(node, Conditional):
            return node
        first: Expression
        chosen: Expression
        otherwise: Expression
        if is_boolean(node) and not self._is_partial(node):
            first, chosen, otherwise = node, Literal(TRUE), Literal(FALSE)
        elif isinstance(node, OperatorChain) and len(node.operands) > 2 and node.operators[0] in COMPARISONS:
            first = OperatorChain(node.operators[:1], node.operands[:2])
            chosen, otherwise = OperatorChain(node.operators[1:], node.operands[1:]), Literal(FALSE)
        elif isinstance(node, OperatorChain) and node.operators[0] in ("and", "or"):
            first, *later = node.operands
            rest = OperatorChain(node.operators[1:], tuple(later)) if later[1:] else later[0]
            chosen, otherwise = (rest, Literal(FALSE)) if node.operators[0] == "and" else (Literal(TRUE), rest)
        else:
            return None
        if not is_boolean(first) or self._is_partial(first):
            return None
        test = first if isinstance(first, Exists) else some((Test(first, position),), variables(first), position)
        return Conditional(test, chosen, otherwise)

    def _choices(self, tree: Tree) -> list[Conditional]:
        """Those in the tree's own scope whose test reads changing facts."""
        found: list[Conditional] = []

        def note(node: Node) -> Node | None:
            choice = self._choice(node, self._position)
            if choice and self._is_fluent(choice.test):
                found.append(choice)
                mapped_in_scope((choice.chosen, choice.otherwise), note)
                return node
            if choice and choice is node:
                mapped_in_scope((choice.chosen, choice.otherwise), note)
                return node
            return None

        mapped_in_scope(tree, note)
        return found

    def _tests_in(self, tree: Tree) -> int:
        return len({shape(each.test) for each in self._choices(tree)})

    def _by_cases(self, condition: Test | Bind) -> Conditions | None:
        root = condition.expression if isinstance(condition, Test) else None
        is_compared = isinstance(root, OperatorChain) and root.operators[0] in COMPARISONS
        if isinstance(root, OperatorChain) and is_compared and not self._is_partial(root):
            if self._tests_in(root.operands) > _MOST_CHOICES:
                return None  # as a sum, it grounds in one piece
        for part in strict_parts(condition):
            if part is root and not isinstance(root, Conditional) and not self._is_partial(root):
                break
            if choice := self._choice(part, condition.position):
                assert isinstance(part, Expression)
                test, position = choice.test, condition.position
                is_shared = any(shape(each.test) == shape(test) for each in self._choices(self._users))
                if (
                    is_shared
                    and self._tests_in(self._users) <= _MOST_CHOICES
                    and (selected := self._selected(condition))
                ):
                    return selected
                holds = test, with_value(condition, part, choice.chosen)
                fails = none(test.conditions, test.outer, position), with_value(condition, part, choice.otherwise)
                return (either((holds, fails), variables(condition), position),)
        return None

    def _selected(self, condition: Condition) -> Conditions | None:
        if self._is_partial(condition.value if isinstance(condition, Bind) else condition):
            return None
        selector, changed = self._with_selector(condition)
        return None if changed is condition else (*selector, changed)

    def _with_selector(self, tree: Piece) -> tuple[Conditions, Piece]:
        """The first choice asks a new variable, which conditions bind to the outcome of its test."""
        choices = self._choices(tree)
        if not choices:
            return (), tree
        test, position, key = choices[0].test, self._position, shape(choices[0].test)
        selector: Conditions = ()
        if key not in self._values:
            self._values[key] = variable = Variable(self._names.fresh("?holds"))
            holds = test, Bind(variable, Literal(TRUE), position)
            fails = none(test.conditions, test.outer, position), Bind(variable, Literal(FALSE), position)
            selector = (either((holds, fails), {*test.outer, variable.name}, position),)
        asked = some((Test(self._values[key], position),), variables(self._values[key]), position)

        def ask(node: Node) -> Node | None:
            choice = self._choice(node, position)
            if choice is None or shape(choice.test) != key:
                return None
            return Conditional(asked, *mapped_in_scope((choice.chosen, choice.otherwise), ask))

        return selector, mapped_in_scope(tree, ask)

    def _bind_a_value(self) -> bool:
        """Outside a condition, to lack a value is an error. So an aggregate is bound only if it surely has one."""
        self._context.spend(self._users)
        for part in walk(self._users, _SCOPES):
            if isinstance(part, Aggregate) and part.function in PARTIAL and self._is_fluent(part):
                if self._has_match(part) and (found := self._value_of(part, self._position)):
                    self._waiting += found[0]
                    self._users = self._inliner.simplified(with_value(self._users, part, found[1]))
                    return True
            elif isinstance(part, Aggregate) and self._is_fluent(part) and self._enumerate(part):
                return True
        if self._tests_in(self._users) > 2 * _MOST_CHOICES:
            return False
        before = self._users
        selector, self._users = self._with_selector(before)
        self._waiting += selector
        return self._users is not before

    def _enumerate(self, count: Aggregate) -> bool:
        """If a test gives a count an upper bound, a variable takes each value up to that."""
        fixed = binds(each for each in self._done if isinstance(each, Pattern | Member) and not self._is_fluent(each))
        for condition in self._done:
            most = aggregates.upper_bound(count, condition)
            most = most and self._inliner.simplified(most)
            if isinstance(most, Literal) and most.value not in range(_MOST_VALUES):
                continue
            if most and variables(most).keys() <= fixed.keys() and not self._is_fluent(most):
                number, position = Variable(self._names.fresh("?count")), condition.position
                done, self._users = with_value((tuple(self._done), self._users), count, number)
                values = Member(number, nodes.Range(Literal(0), most), position)
                self._done = [values, *done, comparison(self._aggregate(count), "==", number, position)]
                return True
        return False

    def _is_guarded(self, choice: Conditional) -> bool:
        """Whether it has aggregates that may lack a value, but only where its test gives them a match."""
        sides = [(choice.chosen, choice.test.conditions), (choice.otherwise, ())]
        match choice.test.conditions:
            case (nodes.Not(absent),):
                sides = [(choice.otherwise, absent), (choice.chosen, ())]
        (guarded, conditions), (other, _) = sides

        def sure(node: Node) -> Node | None:
            is_sure = isinstance(node, Aggregate) and aggregates.witness(node, conditions) is not None
            return node.element if isinstance(node, Aggregate) and is_sure else None

        is_partial = self._is_fluent(guarded) and self._is_partial(guarded)
        return is_partial and not self._is_partial((mapped_in_scope(guarded, sure), other))

    def _has_match(self, aggregate: Aggregate) -> bool:
        around = self._around + self._others()
        if shape(aggregate) in self._values or aggregates.witness(aggregate, around) is not None:
            return True
        match aggregate.conditions:
            case (Pattern() as pattern,) if not self._is_fluent(pattern.arguments):
                return self._context.keys.assure_match(pattern, set(aggregate.outer), around)
        return False

    def _apart(self, node: Node) -> Node | None:
        """An effect with choices, in a scope of its own."""
        if isinstance(node, nodes.Assert | nodes.Retract) and self._choices(node):
            return nodes.ForEach((), (node,), tuple(variables(node)), node.position)
        return node

    def _has_sum(self, value: Expression) -> bool:
        return any(type(each) is Aggregate and self._is_fluent(each) for each in walk(value, _SCOPES))

    def _inner(self, given: Iterable[str], kept: Iterable[str] = ()) -> ScopeRewriter:
        return ScopeRewriter(self._context, self._position, given, kept, self._around + tuple(self._done))

    def _inside(self, node: Condition) -> Condition:
        match node:
            case nodes.Not(conditions, outer) | Exists(conditions, outer):
                return node.replace(conditions=self._inner(outer).conditions(conditions))
            case nodes.Forall(conditions, consequences, outer):
                left, right = self._inner(outer).rewritten(
                    conditions, some(consequences, {*outer, *binds(conditions)}, node.position)
                )
                return node.replace(conditions=left, consequences=self._inner(right.outer).conditions(right.conditions))
            case nodes.Or(branches, outer):
                own = list(binds((node,)))
                bound = settle(self._others(), self._given)[0] if own else set()
                own = [name for name in own if name not in bound]
                given = [name for name in outer if name not in own]
                return node.replace(branches=tuple(self._inner(given, own).conditions(each) for each in branches))
        return self.nested(node)

    def nested(self, tree: Piece) -> Piece:
        """With each scope that its values and effects have rewritten."""

        def rewritten(node: Node) -> Node | None:
            match node:
                case Exists():
                    return self._inside(node)
                case Aggregate():
                    return self._aggregate(node)
                case nodes.ForEach(conditions, effects, outer):
                    conditions, effects = self._inner(outer).with_values(conditions, effects)
                    return node.replace(conditions=conditions, effects=effects)
            return None

        return mapped_in_scope(tree, rewritten)

    def _aggregate(self, node: Aggregate) -> Aggregate:
        if not self._is_fluent(node):
            return node
        conditions, element = self._inner(node.outer).with_values(node.conditions, node.element)
        return node.replace(conditions=conditions, element=element)


def _is_copy(bind: Bind) -> bool:
    value, form = bind.value, bind.variable.form
    return isinstance(value, Variable) and form in (value.form, nodes.NumberForm.DEFINITION)


def _form(scope: Aggregate, name: str) -> nodes.Form:
    return next(each.form for each in walk(scope) if isinstance(each, Variable) and each.name == name)


def _may_repeat(condition: Condition) -> bool:
    """Whether a second of its kind changes nothing. A pattern with `_` would multiply the matches."""
    return not isinstance(condition, Pattern) or None not in condition.arguments
