"""Translates a statement's conditions and values to formulas and terms."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from typing import NamedTuple

from prodsys.authoring.lint.logic.fixed_values import FixedValues
from prodsys.authoring.lint.logic.formulas import (
    COUNT,
    NEVER,
    OPAQUE,
    Absent,
    Among,
    App,
    Atom,
    Compare,
    Const,
    Either,
    Formula,
    OfKind,
    Term,
    Var,
    compare,
    either,
    is_partial,
    opposite,
    substituted,
    terms_of,
)
from prodsys.language import nodes
from prodsys.language.analysis import called, variables, within_branches
from prodsys.language.forms import ARITHMETIC
from prodsys.language.node_base import Node
from prodsys.language.nodes import NumberForm
from prodsys.language.transform import walk
from prodsys.language.values import TRUE

ANYTHING = App("_", ())  # in a retraction
_MAY_FAIL = frozenset({"min", "max", "mean", "the"})
_LONGEST_CHAIN = 12
_DEEPEST_INLINED = 2
_LARGEST_INLINED = 30  # nodes


class Scope:
    """The terms of the variables in sight. One that names a fact has a term for each field."""

    def __init__(self, calls: int = 0) -> None:
        self.calls = calls  # how many function bodies it is within
        self.values: dict[str, Term] = {}
        self.facts: dict[str, tuple[Term, ...]] = {}


class Change(NamedTuple):
    """An effect. Those of a `modify` are the fact's terms, and then the new ones for `columns`."""

    verb: str  # assert, retract, modify, that of a command, or other
    relation: str
    terms: tuple[Term, ...]
    columns: tuple[int, ...] = ()

    @property
    def made(self) -> tuple[Term, ...]:
        """The fact that it asserts, or that a `modify` leaves."""
        width = len(self.terms) - len(self.columns)
        new = dict(zip(self.columns, self.terms[width:], strict=True))
        return tuple(new.get(column, self.terms[column]) for column in range(width))


class Translator:
    """For one statement. `free` has the variables so far that no negation owns."""

    def __init__(self, fixed: FixedValues) -> None:
        self.fixed = fixed
        self.free: list[Var] = []
        self.is_repeatable = True  # it calls no supplied function, which may answer differently each time
        self._calls = 0

    def conjunction(self, conditions: nodes.Conditions, scope: Scope) -> Formula:
        return tuple(literal for part in self.parts(conditions, scope) for literal in part)

    def parts(self, conditions: nodes.Conditions, scope: Scope) -> list[Formula]:
        """A formula for each condition."""
        visible = variables(conditions).keys() - scope.facts
        for each in within_branches(conditions):
            if isinstance(each, nodes.Pattern) and each.alias and each.alias.name in visible:
                visible.remove(each.alias.name)
                fields = self.fixed.program.relations[each.relation].fields
                forms = (_FORMS.get(f.type, f.type) if not f.is_decimal else ("places", f.places) for f in fields)
                scope.facts[each.alias.name] = tuple(self._variable("_", form) for form in forms)
        return [self._condition(condition, scope) for condition in conditions]

    def within(self, outer: tuple[str, ...], scope: Scope) -> Scope:
        inner = Scope(scope.calls)
        for name in outer:
            if name in scope.facts:
                inner.facts[name] = scope.facts[name]
            else:
                inner.values[name] = self._named(name, scope)
        return inner

    def atom(self, relation: str, terms: tuple[Term, ...]) -> Formula:
        return (Atom(relation, terms),)

    def term(self, node: nodes.Expression, scope: Scope) -> Term:
        match node:
            case nodes.Variable(name, form):
                term = self._named(name, scope)
                if isinstance(term, Var) and term.form is None:
                    term.form = NumberForm.COMPUTED if form is NumberForm.DEFINITION else form
                return term
            case nodes.Coercion(value):
                return self.term(value, scope)
            case nodes.FieldOf(fact, _, int(column)):
                if fact.name in scope.facts:
                    return scope.facts[fact.name][column]
                return App("field", (self._named(fact.name, scope),), column)  # of a fact that is bound further out
        if fixed := self.fixed.value(node):
            return fixed
        match node:
            case nodes.OperatorChain(signs, operands) if signs[0] in ARITHMETIC and _is_left_to_right(signs):
                result = self.term(operands[0], scope)
                for sign, operand in zip(signs, operands[1:], strict=True):
                    result = _applied(sign, result, self.term(operand, scope))
                return result
            case nodes.Unary(sign, operand):
                return _applied(sign, self.term(operand, scope))
            case nodes.Call(name, arguments, True):
                return _applied(name, *(self.term(each, scope) for each in arguments))
            case nodes.Call() if inlined := self._body(node, scope):
                return self.term(*inlined)
        return self._opaque(node, scope)

    def change(self, effect: nodes.Effect, scope: Scope) -> Change:
        match effect:
            case nodes.Assert(relation, arguments):
                return Change("assert", relation, tuple(self.term(each, scope) for each in arguments))
            case nodes.Retract(pattern):
                terms = tuple(ANYTHING if each is None else self.term(each, scope) for each in pattern.arguments)
                return Change("retract", pattern.relation, terms)
            case nodes.RetractFact(fact, relation):
                return Change("retract", relation, scope.facts[fact.name])
            case nodes.Modify(fact, relation, changes):
                columns = tuple(sorted(column for column, _ in changes))
                values = (self.term(dict(changes)[column], scope) for column in columns)
                return Change("modify", relation, (*scope.facts[fact.name], *values), columns)
        return Change(effect.verb if isinstance(effect, nodes.Command) else "other", "", (self._opaque(effect, scope),))

    def _variable(self, name: str, form: Hashable = None) -> Var:
        self.free.append(variable := Var(name, form))
        return variable

    def _named(self, name: str, scope: Scope) -> Term:
        if name not in scope.values:
            scope.values[name] = self._variable(name)
        return scope.values[name]

    def _condition(self, node: nodes.Condition, scope: Scope) -> Formula:
        match node:
            case nodes.Pattern(relation, arguments, _, None):
                terms = (self._variable("_") if each is None else self.term(each, scope) for each in arguments)
                return self.atom(relation, tuple(terms))
            case nodes.Pattern(relation, arguments, _, nodes.Variable(name)):
                pairs = zip(scope.facts[name], arguments, strict=True)
                same = (Compare("==", self.term(each, scope), field) for field, each in pairs if each is not None)
                return *self.atom(relation, scope.facts[name]), *same
            case nodes.Exists(conditions, outer):
                return self.conjunction(conditions, self.within(outer, scope))
            case nodes.Or(branches, outer):
                scopes = [self.within(outer, scope) for _ in branches]
                return either(map(self.conjunction, branches, scopes))
            case nodes.Not(conditions, outer):
                inner, first = self.within(outer, scope), len(self.free)
                return self._negated(self.conjunction(conditions, inner), first)
            case nodes.Forall(conditions, consequences, outer):
                inner, first = self.within(outer, scope), len(self.free)
                left, second = self.conjunction(conditions, inner), len(self.free)
                return self._negated(left + self._negated(self.conjunction(consequences, inner), second), first)
            case nodes.Bind(variable, value):
                return (Compare("==", self.term(variable, scope), self.term(value, scope)),)
            case nodes.Member() if not self._is_switch(node):
                return self._member(node, scope)
            case nodes.Test(expression) if not self._is_switch(expression):
                return self._truth(expression, scope)
        subject = node.expression if isinstance(node, nodes.Test) else node
        return (Compare("==", self._opaque(subject, scope), Const(TRUE)),)

    def _is_switch(self, node: Node) -> bool:
        """A test of constants alone is there to be turned by `--set`."""
        if variables(node):
            return False
        kinds = {type(each) for each in walk(self._with_bodies(node))}
        return nodes.Constant in kinds and nodes.Pattern not in kinds

    def _negated(self, body: Formula, first: int) -> Formula:
        """The variables from `first` on are the body's own."""
        if len(self.free) == first:
            match body:
                case (Absent(inner, own),):
                    renamed = {variable: self._variable(variable.name, variable.form) for variable in own}
                    return substituted(inner, renamed)
                case (Either(branches),):
                    return tuple(literal for branch in branches for literal in self._negated(branch, len(self.free)))
            tests = [each for each in body if isinstance(each, Compare | Among)]
            if len(tests) == len(body) and not any(is_partial(term) for each in tests for term in terms_of(each)):
                return either((opposite(each),) for each in tests)
        own = frozenset(self.free[first:])
        del self.free[first:]
        if len(body) == 1 and isinstance(body[0], Either):
            return tuple(Absent(branch, own) for branch in body[0].branches)
        return (Absent(body, own),)

    def _member(self, node: nodes.Member, scope: Scope) -> Formula:
        is_new = isinstance(node.element, nodes.Variable) and node.element.name not in scope.values
        element, collection = self.term(node.element, scope), node.collection
        if isinstance(collection, nodes.TypeSet):
            return self.fixed.membership(element, collection.name) or (Atom(f"in {collection.name}", (element,)),)
        if isinstance(collection, nodes.ListOf):
            items = [self.term(item, scope) for item in collection.items]
            values = [item.value for item in items if isinstance(item, Const)]
            if len(values) == len(items):
                return (Among(element, frozenset(values)),)
            if any(map(is_partial, items)):
                return (Compare("==", self._opaque(node, scope), Const(TRUE)),)
            return either((Compare("==", element, item),) for item in items)
        low, high = self.term(collection.low, scope), self.term(collection.high, scope)
        if is_new and not node.dense and self._is_switch(collection) and _is_descending(low, high):  # `1..n`, n = 0
            return (Atom("in range", (element, low, high)),)
        kind = OfKind(element, "number" if node.dense else "int")
        return kind, Compare("<=", low, element), Compare("<=", element, high)

    def _truth(self, node: nodes.Expression, scope: Scope) -> Formula:
        match node:
            case nodes.OperatorChain(signs, operands) if signs[0] in nodes.COMPARISONS:
                terms = [self.term(operand, scope) for operand in operands]
                if len(signs) == 1:
                    return self._comparison(compare(signs[0], *terms), operands, scope)
                return tuple(map(compare, signs, terms, terms[1:]))
            case nodes.Exists():
                return self._condition(node, scope)
            case nodes.Call(_, _, False) if inlined := self._body(node, scope):
                return self._truth(*inlined)
            case nodes.OperatorChain(signs, operands) if _is_logical(node) and not self._may_fail(node):
                parts = [self._truth(operand, scope) for operand in operands]
                return either(parts) if signs[0] == "or" else tuple(literal for part in parts for literal in part)
            case nodes.Unary("not", operand) if _is_logical(node) and not self._may_fail(node):
                first = len(self.free)
                return self._negated(self._truth(operand, scope), first)
        term = self.term(node, scope)
        if isinstance(term, Const):
            return () if term.value is TRUE else NEVER
        return (Compare("==", term, Const(TRUE)),)

    def _comparison(self, test: Compare, operands: tuple[nodes.Expression, ...], scope: Scope) -> Formula:
        """A count that is compared with a number also says whether there is a match."""
        counts = [each for each in operands if isinstance(each, nodes.Aggregate) and each.function == "count"]
        bounds = [each.value for each in (test.left, test.right) if isinstance(each, Const) and type(each.value) is int]
        if len(counts) != 1 or not bounds:
            return (test,)
        (bound,), is_above = bounds, isinstance(test.left, Const)
        least = bound + (test.sign == "<")
        most = bound - (test.sign == "<")
        is_none = bound == 0 if test.sign == "==" else test.sign != "!=" and not is_above and most == 0
        is_any = bound == 0 if test.sign == "!=" else test.sign != "==" and is_above and least == 1
        is_some = bound > 0 if test.sign == "==" else test.sign != "!=" and is_above and least > 1
        if not (is_none or is_any or is_some):
            return (test,)
        inner, first = self.within(counts[0].outer, scope), len(self.free)
        body = self.conjunction(counts[0].conditions, inner)
        return self._negated(body, first) if is_none else body if is_any else self.several(test, body)

    def several(self, test: Compare, match: Formula) -> Formula:
        """A test of a count that implies a match."""
        return test, *match

    def _body(self, call: nodes.Call, scope: Scope) -> tuple[nodes.Expression, Scope] | None:
        """That of the program's function, with its parameters. The limits keep nested calls from multiplying out."""
        function = self.fixed.program.functions[call.function]
        if function.body is None or scope.calls == _DEEPEST_INLINED or len([*walk(function.body)]) > _LARGEST_INLINED:
            return None
        inner, terms = Scope(scope.calls + 1), [self.term(each, scope) for each in call.arguments]
        for term in terms:
            if isinstance(term, App) and (term.is_partial or any(isinstance(each, App) for each in term.arguments)):
                return None
        inner.values.update(zip(function.parameters, terms, strict=True))
        return function.body, inner

    def _with_bodies(self, node: Node) -> tuple[object, ...]:
        return node, *(function.body for function in called(node, self.fixed.program.functions))

    def _may_fail(self, node: Node) -> bool:
        parts = walk(self._with_bodies(node))
        return any(type(each) is nodes.Aggregate and each.function in _MAY_FAIL for each in parts)

    def _opaque(self, node: Node, scope: Scope) -> App:
        """Two nodes that differ only in the names of their variables give one function."""
        numbers: dict[str, int] = {}
        shape = shape_of(node, numbers)
        visible = variables(node)
        for each in walk(node):
            if type(each) is nodes.Variable and each.name in visible and each.name not in scope.facts:
                self.term(each, scope)  # which notes its form
        outer = [name for name in numbers if name in visible]
        terms = tuple(term for name in outer for term in scope.facts.get(name) or (self._named(name, scope),))
        call = 0
        if None in self._with_bodies(node):
            self._calls = call = self._calls + 1
            self.is_repeatable = False
        operator = COUNT if isinstance(node, nodes.Aggregate) and node.function == "count" else OPAQUE
        detail = shape, tuple(numbers[name] for name in outer), tuple(map(_form, terms)), call
        return App(operator, terms, detail, self._may_fail(node))


def shape_of(part: object, numbers: dict[str, int]) -> Hashable:
    """The same for two nodes that differ only in the names of their variables, which it numbers as it meets them."""
    if isinstance(part, nodes.Variable):
        return numbers.setdefault(part.name, len(numbers)), part.form
    if isinstance(part, nodes.Literal):
        return type(part.value).__name__, part.value
    if isinstance(part, tuple):
        return tuple([shape_of(item, numbers) for item in part])
    if not isinstance(part, Node):
        return part
    return type(part), *(shape_of(each, numbers) for each in _significant(part))


_FORMS = {"float": NumberForm.FLOAT, **dict.fromkeys(("int", "any", "string"), NumberForm.UNTYPED)}


def _significant(node: Node) -> Iterator[object]:
    for name in node.field_names:
        if name == "conditions" and not isinstance(node, nodes.ForEach):  # whose order is that of its effects
            yield tuple(sorted(getattr(node, name), key=lambda c: (type(c).__name__, getattr(c, "relation", ""))))
        elif name not in ("position", "outer"):
            yield getattr(node, name)


def _form(term: Term) -> Hashable:
    if isinstance(term, Const):
        return type(term.value).__name__
    return term.form if isinstance(term, Var) else (term.operator, term.detail)


def _applied(operator: str, *arguments: Term) -> App:
    first = arguments[0] if arguments else None
    if operator in ("+", "*") and isinstance(first, Const) and type(first.value) in (int, float):
        arguments = arguments[::-1]
    return App(operator, arguments, tuple(map(_form, arguments)))


def _is_left_to_right(signs: tuple[str, ...]) -> bool:
    return len(signs) <= (1 if signs[0] == "**" else _LONGEST_CHAIN)


def _is_descending(low: Term, high: Term) -> bool:
    ends = [end.value for end in (low, high) if isinstance(end, Const) and type(end.value) is int]
    return len(ends) == 2 and bool(ends[0] > ends[1])


def _is_logical(node: nodes.Expression) -> bool:
    """Whether its value is plainly true or false."""
    match node:
        case nodes.OperatorChain(signs, operands):
            return signs[0] in nodes.COMPARISONS or (signs[0] in ("and", "or") and all(map(_is_logical, operands)))
        case nodes.Unary("not", operand):
            return _is_logical(operand)
    return isinstance(node, nodes.Exists)
