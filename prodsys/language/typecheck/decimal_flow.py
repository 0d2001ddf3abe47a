"""Finds where a decimal can reach, from the program's text alone.

A field or a type that one can reach holds all its numbers as decimals. One from Python, through a supplied function
or a given variable, is not known beforehand: it can reach variables, and changes no field until an engine widens that.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias, cast

from prodsys.graphs import components
from prodsys.language import nodes
from prodsys.language.analysis import called, calls
from prodsys.language.decimals import Decimal
from prodsys.language.forms import binder_order
from prodsys.language.node_base import Node
from prodsys.language.nodes import Conditions, Pattern, Variable
from prodsys.language.program import (
    DecisionVariable,
    Derivation,
    Field,
    Function,
    Method,
    Operator,
    Program,
    Relation,
    Subtask,
    ValueStatement,
)
from prodsys.language.resolve.draft import Draft, Load
from prodsys.language.tasks import given_variables
from prodsys.language.transform import Tree, children, walk
from prodsys.language.typecheck.decimal_forms import DecimalForms

Place: TypeAlias = tuple[Any, ...]  # a kind of place, and which one
Sources: TypeAlias = frozenset[Place]  # of a value: it may be a decimal if any of them has one
Variables: TypeAlias = dict[str, Sources]

_NOWHERE: Sources = frozenset()
_DECIMAL: Sources = frozenset({("decimal",)})
_PYTHON: Sources = frozenset({("python",)})
_BINDERS = frozenset({nodes.Bind, nodes.Member})
_OPAQUE = frozenset({nodes.Call, nodes.Constant})
_KEEPING = frozenset({"abs", "min", "max", "sum", "product", "mean", "the", "certainty", "type"})  # they give decimals


def mark_decimals(draft: Draft) -> DecimalForms:
    """Marks the fields and the types of the draft's program."""
    flow = DecimalFlow(draft.program)
    flow.functions(draft.program.functions)
    for name, definition in draft.constants.items():
        flow.lead(flow.visit(definition.value, {}), ("value", 0, name))
    for name, parts in draft.types.items():
        for part in parts:
            flow.lead(flow.visit(part.members, {}), ("type", name))
    flow.follow(tuple(item for item in draft.initial if not isinstance(item, Load)), {})
    for statement in filter(flow.may_matter, draft.program.statements()):
        flow.visit(statement, {})
    if draft.program.has_decimals:
        draft.program = draft.program.replace(relations=flow.relations(), decimal_types=flow.types())
    return flow.forms(draft.program)


class DecimalFlow:
    def __init__(self, program: Program) -> None:
        self._program = program
        self._targets: dict[Place, list[Place]] = {}
        self._results: dict[str, Sources] = {}  # of each function, with its own parameters among them

    def lead(self, sources: Sources, target: Place) -> None:
        for source in sources:
            self._targets.setdefault(source, []).append(target)

    def functions(self, names: Iterable[str]) -> None:
        """Each comes after those that it calls, which must be among them."""
        functions = self._program.functions
        for group in components({name: list(calls(functions[name].body)) for name in names}):
            for name in group:
                parameters = [("parameter", name, place) for place in range(len(functions[name].parameters))]
                known = {n: frozenset({p}) for n, p in zip(functions[name].parameters, parameters, strict=True)}
                self._results[name] = self.visit(functions[name].body, known)

    def conditions(self, conditions: Conditions, known: Variables, agreed: Mapping[str, Place] = {}) -> Variables:
        """Adds what they bind to `known`. The variables of an `or` have one form, in the place that is `agreed`."""

        def bind(name: str, sources: Sources) -> None:
            if name in agreed:
                self.lead(sources, agreed[name])
            known[name] = frozenset({agreed[name]}) if name in agreed else sources

        for pattern in conditions:
            if type(pattern) is Pattern:
                for column, term in enumerate(pattern.arguments):
                    if type(term) is Variable and term.name not in known:
                        bind(term.name, self._field(pattern.relation, column))
                if pattern.alias:
                    known.setdefault(pattern.alias.name, _NOWHERE)
        others = dict(enumerate(conditions))
        for place, names in binder_order(conditions, known.keys()):
            binder = others.pop(place)
            if isinstance(binder, nodes.Or):
                own = {name: agreed.get(name, ("value", id(binder), name)) for name in names}
                for branch in binder.branches:
                    self.conditions(branch, {name: known[name] for name in binder.outer if name in known}, own)
                known.update({name: frozenset({own[name]}) for name in names})
            else:
                bind(names[0], self._noted(binder, self.visit(children(binder)[1], known), names[0]))
        self.follow(tuple(others.values()), known)
        return known

    def may_matter(self, statement: Node) -> bool:
        """Without decimals in the text, one can only come to a variable from a call or a constant."""
        if self._program.has_decimals:
            return True
        binders = tuple([node for node in walk(statement) if type(node) in _BINDERS])
        return bool(binders) and not _OPAQUE.isdisjoint(map(type, walk(binders)))

    def follow(self, parts: tuple[Any, ...], known: Variables) -> None:
        """Those whose values are not wanted. Without decimals in the text, only what binds a variable matters."""
        for part in parts:
            if self._program.has_decimals or not _BINDERS.isdisjoint(map(type, walk((part,)))):
                self.visit(part, known)

    def visit(self, node: Tree, known: Variables) -> Sources:
        """Follows what it stores, and returns the sources of its value."""
        match node:
            case None:
                return _NOWHERE
            case Variable():
                return known.get(node.name, _NOWHERE)
            case nodes.Literal():
                return _DECIMAL if type(node.value) is Decimal else _NOWHERE
            case tuple():
                return _NOWHERE.union(*[self.visit(part, known) for part in children(node)])
            case nodes.Constant(name):
                if type(self._program.constants.get(name)) is Decimal:
                    self.lead(_DECIMAL, ("value", 0, name))
                return frozenset({("value", 0, name)})
            case nodes.TypeSet(name):
                return _DECIMAL if name in self._program.decimal_types else frozenset({("type", name)})
            case nodes.FieldOf(_, relation, column):
                return _NOWHERE if column is None else self._field(relation, column)
            case nodes.OperatorChain(signs, operands):
                found = self.visit(operands, known)
                return _NOWHERE if signs[0] in nodes.COMPARISONS else found
            case nodes.Unary(sign, operand):
                found = self.visit(operand, known)
                return _NOWHERE if sign == "not" else found
            case nodes.Coercion() | nodes.ListOf():
                return self.visit(tuple(children(node)), known)
            case nodes.Conditional():
                return self._noted(node, self.visit(tuple(children(node)), known))
            case nodes.Call():
                return self._call(node, [self.visit(argument, known) for argument in node.arguments])
            case nodes.Aggregate():
                self.visit(node.separator, known)
                found = self.visit(node.element, self._inside(node, known))
                if node.function in ("sum", "product"):  # with no match, these would give an integer
                    return self._noted(node, found)
                return found if node.function in _KEEPING else _NOWHERE
            case nodes.Decision(name, indexes):
                self.visit(indexes, known)
                return frozenset({("decision", name)})
        assert isinstance(node, Node)
        self._statement(node, known)
        return _NOWHERE

    def types(self) -> frozenset[str]:
        return self._program.decimal_types | {place[1] for place in self._reached(_DECIMAL) if place[0] == "type"}

    def reaches_a_task(self) -> bool:
        return any(place[0] == "task" for place in self._reached(_DECIMAL))

    def relations(self) -> dict[str, Relation]:
        """The program's, with the fields marked that a decimal can reach."""
        reached, types = self._reached(_DECIMAL), self.types()

        def marked(name: str, column: int, field: Field) -> Field:
            is_reached = field.type in types if field.has_members else ("field", name, column) in reached
            return field.replace(is_decimal=True) if is_reached else field

        return {
            name: relation.replace(fields=tuple(marked(name, *each) for each in enumerate(relation.fields)))
            for name, relation in self._program.relations.items()
        }

    def forms(self, program: Program) -> DecimalForms:
        known = self._reached(_DECIMAL)
        values = (place for place in known | self._reached(_PYTHON) if place[0] == "value")
        return DecimalForms(program, {place[1:]: place in known for place in values})

    def _reached(self, sources: Sources) -> set[Place]:
        reached, pending = set(sources), list(sources)
        for place in pending:
            for target in self._targets.get(place, ()):
                if target not in reached and (sources is _DECIMAL or target[0] not in ("field", "type")):
                    reached.add(target)
                    pending.append(target)
        return reached

    def _noted(self, node: Node, sources: Sources, name: str = "") -> Sources:
        """A function's argument may be a decimal in one call, and an integer in another."""
        is_generic = any(source[0] == "parameter" for source in sources)
        self.lead(sources - {each for each in sources if each[0] == "parameter"}, ("value", id(node), name))
        self.lead(_PYTHON if is_generic else _NOWHERE, ("value", id(node), name))
        return sources

    def _field(self, relation: str, column: int) -> Sources:
        field = self._program.relations[relation].fields[column]
        if field.is_decimal:
            return _DECIMAL
        if field.has_members:
            return self.visit(nodes.TypeSet(field.type), {})
        return frozenset({("field", relation, column)}) if field.type == "any" else _NOWHERE

    def _call(self, call: nodes.Call, arguments: list[Sources]) -> Sources:
        name = call.function
        if call.builtin:
            if name == "round" and len(arguments) > 1:
                return arguments[0]
            return _DECIMAL if name == "decimal" else _NOWHERE.union(*arguments) if name in _KEEPING else _NOWHERE
        if self._program.functions[name].body is None:  # given a decimal, Python will likely give one back
            return _PYTHON.union(*arguments)
        given = {("parameter", name, place): sources for place, sources in enumerate(arguments)}
        for parameter, sources in given.items():
            self.lead(sources, parameter)
        return _NOWHERE.union(*[given.get(source, {source}) for source in self._results.get(name, ())])

    def _inside(self, scope: Any, known: Variables) -> Variables:
        outer = {name: known[name] for name in getattr(scope, "outer", ()) if name in known}
        if type(scope) is Method or type(scope) is Operator:
            outer = self._given(scope)
        return self.conditions(scope.conditions, outer)

    def _given(self, statement: Method | Operator) -> Variables:
        """A task may also come from Python."""
        if isinstance(statement, Method):
            task, names = statement.task, [getattr(term, "name", "") for term in statement.arguments]
        else:
            task, names = statement.name, list(statement.parameters)
        return {name: _PYTHON | {("task", task, names.index(name))} for name in given_variables(statement)}

    def _statement(self, node: Node, known: Variables) -> None:
        """Or a condition or an effect: anything that has no value."""
        if hasattr(node, "conditions"):
            known = self._inside(node, known)
        match node:
            case nodes.Assert() | nodes.Ask() | Derivation():
                self._store(node.relation, enumerate(node.arguments), known)
                self.visit(getattr(node, "prompt", None), known)
            case nodes.Modify():
                self._store(node.relation, node.changes, known)
            case Relation():
                self._store(node.name, enumerate(field.default for field in node.fields), known)
            case Subtask():
                for column, argument in enumerate(node.arguments):
                    self.lead(self.visit(argument, known), ("task", node.name, column))
            case nodes.Forall():
                self.conditions(node.consequences, known)
            case nodes.Or():
                for branch in node.branches:
                    self.conditions(branch, {name: known[name] for name in node.outer if name in known})
            case DecisionVariable():
                self.visit(node.indexes, known)
                self.lead(self.visit(node.domain, known), ("decision", node.name))
            case ValueStatement():
                self._noted(node, self.visit(node.value, known))
            case Function():
                pass
            case _:
                self.follow(tuple(getattr(node, name) for name in node.child_fields if name != "conditions"), known)

    def _store(self, relation: str, values: Iterable[tuple[int, Tree]], known: Variables) -> None:
        fields = self._program.relations[relation].fields
        for column, value in values:
            sources = self.visit(value, known)
            if fields[column].type == "any" and not fields[column].is_decimal:
                self.lead(sources, ("field", relation, column))


def decimals_in(program: Program, piece: Tree, given: Iterable[str], are_conditions: bool) -> DecimalForms:
    """Of text that is read against a finished program."""
    flow = DecimalFlow(program)
    flow.functions(function.name for function in called(piece, program.functions))
    known = dict.fromkeys(given, _PYTHON)
    if are_conditions:
        flow.conditions(cast(Conditions, piece), known)
    else:
        flow.visit(piece, known)
    return flow.forms(program)
