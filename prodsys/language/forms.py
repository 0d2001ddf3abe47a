# cython: wraparound=True, boundscheck=True
"""Decides which condition gives each variable its value, so that the order of a join can change no answer.

That condition is the first pattern that has the variable; or else the first `=`, `in` or `or` that can bind it, and a
range only if nothing else can. It settles the variable's `NumberForm`. Every other range of the variable is a test.
"""

from __future__ import annotations

from collections.abc import Iterable, Set
from heapq import heappop, heappush
from typing import Any, Protocol, TypeAlias, TypeVar

from prodsys.language import nodes
from prodsys.language.analysis import binds, needs, variables, within_branches
from prodsys.language.decimals import Decimal
from prodsys.language.node_base import Node
from prodsys.language.nodes import (
    Condition,
    Conditions,
    DecimalForm,
    Expression,
    Form,
    Literal,
    Member,
    NumberForm,
    Pattern,
    Variable,
)
from prodsys.language.program import (
    BoardStatement,
    Capacity,
    ConditionStatement,
    Derivation,
    Field,
    ForEachSubtask,
    FrozenDict,
    Function,
    Method,
    Operator,
    Program,
    Rule,
    ValueStatement,
)
from prodsys.language.resolve.draft import Draft, Load, TypePart
from prodsys.language.tasks import given_variables
from prodsys.language.transform import Tree
from prodsys.language.values import EXACT_IN_FLOAT

Forms: TypeAlias = dict[str, Form]  # of the variables in sight
Piece = TypeVar("Piece", bound=Tree)
Maker: TypeAlias = nodes.Assert | nodes.Ask | Derivation

ARITHMETIC = frozenset({"+", "-", "*", "/", "//", "%", "**"})
_BINDERS = frozenset({nodes.Bind, Member, nodes.Or})
_LEAVES = frozenset({Literal, nodes.Constant, nodes.TypeSet, nodes.FieldOf})
_STATEMENTS = frozenset(
    {Rule, Operator, Method, Capacity, Derivation, ConditionStatement, ValueStatement, BoardStatement}
)
_SCOPES = frozenset({nodes.Not, nodes.Exists, nodes.Aggregate, nodes.ForEach, ForEachSubtask})
_ONE_PART = {nodes.Test: "expression", nodes.OperatorChain: "operands", nodes.Coercion: "value"}
_UNTYPED, _FLOAT, _COMPUTED = NumberForm.UNTYPED, NumberForm.FLOAT, NumberForm.COMPUTED  # an Enum's look-up is slow


class Decimals(Protocol):
    """What a program that may meet decimals needs besides: `typecheck.decimal_forms`."""

    def prepared(self, node: Any, forms: Forms) -> Any: ...

    def bound_form(self, binder: Condition, name: str, written: Form, forms: Forms) -> Form: ...

    def definition(self, bind: nodes.Bind, formed: Any, conditions: Conditions) -> Any: ...

    def places(self, statement: ValueStatement, forms: Forms) -> int | None: ...


def assign_forms(draft: Draft, decimals: Decimals | None) -> None:
    program = _with_float_types(draft)
    formed = FormAssigner(program, decimals).formed
    draft.constants = {name: formed(definition) for name, definition in draft.constants.items()}
    draft.types = {name: list(map(formed, parts)) for name, parts in draft.types.items()}
    draft.initial = [item if isinstance(item, Load) else formed(item, is_initial=True) for item in draft.initial]
    draft.program = with_forms(program, decimals)


def with_forms(program: Program, decimals: Decimals | None) -> Program:
    formed = FormAssigner(program, decimals).formed
    return program.replace(
        relations={name: formed(relation) for name, relation in program.relations.items()},
        functions=FrozenDict({name: formed(function) for name, function in program.functions.items()}),
        decisions=FrozenDict({name: formed(decision) for name, decision in program.decisions.items()}),
        strata=formed(program.strata),
        rules=formed(program.rules),
        askables=tuple([formed(each, variables(each.question.arguments)) for each in program.askables]),
        operators=formed(program.operators),
        methods=formed(program.methods),
        tasks=formed(program.tasks),
        capacities=formed(program.capacities),
        goals=formed(program.goals),
        heuristic=formed(program.heuristic),
        constraints=formed(program.constraints),
        objective=formed(program.objective),
        utilities=formed(program.utilities),
        evaluation=formed(program.evaluation),
        unsettled=formed(program.unsettled),
        board=formed(program.board),
    )


def _with_float_types(draft: Draft) -> Program:
    """The members are not known yet, so this goes by how they are written."""
    program = draft.program
    while True:
        assigner = FormAssigner(program)
        found = frozenset([name for name, parts in draft.types.items() if assigner.may_be_floats(parts)])
        found -= program.decimal_types
        if found == program.float_types:
            return program
        program = program.replace(float_types=found)


class FormAssigner:
    def __init__(self, program: Program, decimals: Decimals | None = None) -> None:
        self._program, self._decimals = program, decimals
        self._relations = program.relations
        self._field_forms: dict[str, list[Form]] = {}
        self._is_initial = False

    def formed(self, piece: Piece, given: Iterable[str] = (), is_initial: bool = False) -> Piece:
        """A statement, effects or a value, with `given` variables. Initial facts get their form as they are loaded."""
        self._is_initial = is_initial
        forms: Forms = dict.fromkeys(given, _COMPUTED)
        formed: Piece = self._part(piece, forms)
        return formed

    def conditions(self, conditions: Conditions, given: Iterable[str]) -> Conditions:
        """Of a query. A variable that is given still has the form of a pattern that binds it."""
        matched = binds([condition for condition in conditions if isinstance(condition, Pattern)])
        return self._conditions(conditions, {name: _COMPUTED for name in given if name not in matched})

    def may_be_floats(self, parts: Iterable[TypePart]) -> bool:
        for members in [part.members for part in parts]:
            if isinstance(members, nodes.Aggregate):
                forms: Forms = {}
                self._conditions(members.conditions, forms)
                if self._form_of(members.element, forms) is not _UNTYPED:
                    return True
            elif self._members_form(members, {}) is not _UNTYPED:
                return True
        return False

    def _part(self, part: Any, forms: Forms) -> Any:
        """Whatever a node's field holds, with its forms; the same object if none changes."""
        kind = type(part)
        if kind is Variable:
            form = forms.get(part.name, _UNTYPED)
            return part if form is part.form else Variable(part.name, form, span=part.span)
        if kind is tuple:
            items, is_changed = [], False
            for item in part:
                formed = self._part(item, forms)
                items.append(formed)
                is_changed = is_changed or formed is not item
            return tuple(items) if is_changed else part
        if part is None or kind in _LEAVES or not isinstance(part, Node):
            return part
        return self._node(part, forms)

    def _parts(self, node: Any, forms: Forms, changes: dict[str, object]) -> Any:
        """The node with the `changes`, and with the forms in its other fields."""
        for name in node.child_fields:
            if name not in changes:
                part = getattr(node, name)
                formed = self._part(part, forms)
                if formed is not part:
                    changes[name] = formed
        return node.replace(**changes) if changes else node

    def _node(self, node: Any, forms: Forms) -> Any:
        kind = type(node)
        if self._decimals is not None and self._program.has_decimals:
            node = self._decimals.prepared(node, forms)
        if kind in _ONE_PART:  # the commonest, so they are spared the general way
            part = getattr(node, _ONE_PART[kind])
            formed = self._part(part, forms)
            return node if formed is part else node.replace(**{_ONE_PART[kind]: formed})
        if kind is Pattern:
            return self._with_floats(self._parts(node, forms, {}))
        if kind is nodes.Assert and self._is_initial and _is_literal(node.arguments):
            return node
        if kind is nodes.Assert or kind is nodes.Ask:
            return self._stored(self._parts(node, forms, {}), forms)
        if kind is Function:
            return self._parts(node, dict.fromkeys(node.parameters, _COMPUTED), {})
        if kind is nodes.Forall:
            inner = {name: forms[name] for name in node.outer}
            left = self._conditions(node.conditions, inner)
            return node.replace(conditions=left, consequences=self._conditions(node.consequences, inner))
        if kind in _SCOPES or kind in _STATEMENTS:
            inner = {name: forms[name] for name in node.outer} if kind in _SCOPES else {}
            if kind is Method or kind is Operator:
                inner = dict.fromkeys(given_variables(node), _COMPUTED)
            conditions = self._conditions(node.conditions, inner)
            formed = self._parts(node, inner, {"conditions": conditions})
            if kind is ValueStatement and self._decimals is not None:
                return formed.replace(places=self._decimals.places(node, inner))
            return self._stored(formed, inner) if kind is Derivation else formed
        return self._parts(node, forms, {})

    def _with_floats(self, pattern: Pattern) -> Pattern:
        """A float field rounds a large integer, and so must a look-up of it."""
        for column, term in enumerate(pattern.arguments):
            if type(term) is Literal and type(term.value) is int and EXACT_IN_FLOAT < abs(term.value) < 1e308:
                if self._field_form(pattern.relation, column) is _FLOAT and float(term.value) != term.value:
                    arguments = list(pattern.arguments)
                    arguments[column] = term.replace(value=float(term.value))
                    pattern = pattern.replace(arguments=tuple(arguments))
        return pattern

    def _stored(self, maker: Maker, forms: Forms) -> Maker:
        """What goes into a relation that is not declared must take the untyped form too."""
        if self._is_initial or self._relations[maker.relation].declared:
            return maker
        fields = self._relations[maker.relation].fields
        arguments = [
            term
            if term is None or (self._form_of(term, forms) is _UNTYPED and not fields[column].is_decimal)
            else nodes.Coercion(term, maker.relation, column, span=term.span)
            for column, term in enumerate(maker.arguments)
        ]
        return maker.replace(arguments=tuple(arguments))

    def _conditions(self, conditions: Conditions, forms: Forms, agreed: Forms | None = None) -> Conditions:
        """`forms` gains the variables that they bind. In a branch of an `or`, some have their form `agreed`."""
        agreed = agreed or {}
        whole: set[str] = set()  # a range may as well bind these, which can be quicker
        may_test_ranges = Member in [type(condition) for condition in conditions]
        for pattern in [condition for condition in conditions if type(condition) is Pattern]:
            for column, term in enumerate(pattern.arguments):
                if type(term) is Variable:
                    if term.name not in forms:
                        forms[term.name] = agreed.get(term.name) or self._field_form(pattern.relation, column)
                    if may_test_ranges and self._relations[pattern.relation].fields[column].type == "int":
                        whole.add(term.name)
            if pattern.alias:
                forms.setdefault(pattern.alias.name, _UNTYPED)
        own: dict[int, Forms] = {}
        for place, names in binder_order(conditions, forms.keys()):
            own[place] = {name: agreed.get(name) or self._bound_form(conditions[place], name, forms) for name in names}
            forms.update(own[place])
            if _is_range(conditions[place]):
                whole.update(names)
        formed = [self._condition(each, forms, own.get(place, {}), whole) for place, each in enumerate(conditions)]
        if self._decimals is not None:
            for place in own:
                binder = conditions[place]
                if type(binder) is nodes.Bind and _COMPUTED in own[place].values():
                    formed[place] = self._decimals.definition(binder, formed[place], conditions)
        return tuple(formed)

    def _condition(self, condition: Condition, forms: Forms, own: Forms, whole: Set[str]) -> Condition:
        """`own` has the variables that get their value from this condition."""
        if type(condition) is nodes.Or:
            outer = {name: forms[name] for name in condition.outer if name not in own}
            return condition.replace(
                branches=tuple([self._conditions(b, dict(outer), own) for b in condition.branches])
            )
        changed: Condition = self._node(condition, forms)
        if own and _COMPUTED in own.values():
            if type(changed) is nodes.Bind:
                return changed.replace(variable=changed.variable.replace(form=NumberForm.DEFINITION))
            if type(changed) is Member:
                return changed.replace(element=changed.element.replace(form=NumberForm.DEFINITION))
        if type(changed) is Member and _is_range(changed) and not changed.is_type:
            return changed.replace(dense=not (type(changed.element) is Variable and changed.element.name in whole))
        return changed

    def _bound_form(self, binder: Condition, name: str, forms: Forms) -> Form:
        form = self._written_form(binder, name, forms)
        return form if self._decimals is None else self._decimals.bound_form(binder, name, form, forms)

    def _written_form(self, binder: Condition, name: str, forms: Forms) -> Form:
        if isinstance(binder, nodes.Bind):
            return self._form_of(binder.value, forms)
        if isinstance(binder, Member):
            return self._members_form(binder.collection, forms)
        # The branches of an `or` may give equal values, which are one match and so need one form.
        options = set()
        for condition in within_branches((binder,)):
            if isinstance(condition, Pattern):
                for column, term in enumerate(condition.arguments):
                    if type(term) is Variable and term.name == name:
                        return self._field_form(condition.relation, column)
            elif name in binds([condition]):
                is_float = isinstance(condition, nodes.Bind) and self._is_float(condition.value, forms)
                options.add(_FLOAT if is_float else self._written_form(condition, name, forms))
        return _FLOAT if options == {_FLOAT} else _UNTYPED

    def _field_form(self, relation: str, column: int) -> Form:
        found = self._field_forms.get(relation)
        if found is None:
            fields = self._relations[relation].fields
            found = self._field_forms[relation] = [_form_in(self._program, field) for field in fields]
        return found[column]

    def _members_form(self, collection: nodes.ValueSet, forms: Forms) -> Form:
        if isinstance(collection, nodes.TypeSet):
            return _type_form(self._program, collection.name)
        if isinstance(collection, nodes.Range):
            return _UNTYPED
        found = {self._form_of(item, forms) for item in collection.items} or {_UNTYPED}
        return found.pop() if len(found) == 1 else _COMPUTED

    def _form_of(self, value: Expression, forms: Forms) -> Form:
        if type(value) is Literal:
            if type(value.value) is Decimal:
                return DecimalForm(value.value.least)
            return _FLOAT if type(value.value) is float and value.value.is_integer() else _UNTYPED
        if type(value) is Variable:
            return forms.get(value.name, _COMPUTED)
        if type(value) is nodes.FieldOf:
            return _UNTYPED if value.column is None else self._field_form(value.relation, value.column)
        if type(value) is nodes.Exists or type(value) is nodes.Format:
            return _UNTYPED
        if type(value) is nodes.Aggregate and value.function in ("count", "join"):
            return _UNTYPED
        if type(value) is nodes.OperatorChain and value.operators[0] in nodes.COMPARISONS:
            return _UNTYPED
        if type(value) is nodes.OperatorChain and value.operators[0] in ARITHMETIC:
            if "/" in value.operators:
                return _FLOAT
            for operand in value.operands:
                if self._is_float(operand, forms):
                    return _FLOAT
        return _COMPUTED

    def _is_float(self, value: Expression, forms: Forms) -> bool:
        return type(value.value) is float if type(value) is Literal else self._form_of(value, forms) is _FLOAT


def field_form(program: Program, relation: str, column: int) -> Form:
    return _form_in(program, program.relations[relation].fields[column])


def _form_in(program: Program, field: Field) -> Form:
    return DecimalForm(field.places or 0) if field.is_decimal else _type_form(program, field.type)


def _type_form(program: Program, name: str) -> Form:
    if name in program.decimal_types:
        return DecimalForm(0)
    return _FLOAT if name == "float" else name if name in program.float_types else _UNTYPED


def binder_order(conditions: Conditions, given: Iterable[str]) -> list[tuple[int, list[str]]]:
    """The place of each condition that binds what is not `given`, with those variables; each after its inputs'."""
    targets = {place: binds([each]) for place, each in enumerate(conditions) if type(each) in _BINDERS}
    found: list[tuple[int, list[str]]] = []
    if not targets:
        return found
    bound = set(given)
    others = {name for place, names in targets.items() if not _is_range(conditions[place]) for name in names}
    # A range waits for whatever else could bind its variable, unless that in turn waits for the range.
    late = {place for place, names in targets.items() if _is_range(conditions[place]) and not others.isdisjoint(names)}
    due = sorted([(place in late, place) for place in targets])
    waiters: dict[str, list[int]] = {}
    while due:
        _, place = heappop(due)
        names = [name for name in targets[place] if name not in bound]
        if names and (missing := needs(conditions[place], bound)):
            # Any of its variables may free an `or`; anything else needs them all.
            for name in variables(conditions[place]) if type(conditions[place]) is nodes.Or else missing[-1:]:
                waiters.setdefault(name, []).append(place)
        elif names:
            bound.update(names)
            found.append((place, names))
            for waiter in {waiter for name in names for waiter in waiters.pop(name, ())}:
                heappush(due, (waiter in late, waiter))
    return found


def _is_literal(terms: Iterable[Expression]) -> bool:
    return not [term for term in terms if type(term) is not Literal]


def _is_range(condition: Condition) -> bool:
    return type(condition) is Member and type(condition.collection) is nodes.Range
