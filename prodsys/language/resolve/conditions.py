# cython: wraparound=True, boundscheck=True
"""Resolves the parse trees of conditions."""

from __future__ import annotations

from collections.abc import Sequence

from prodsys.errors import Diagnostic
from prodsys.language.analysis import binds, settle, shared, variables
from prodsys.language.nodes import (
    Bind,
    Coercion,
    Condition,
    Conditions,
    Constant,
    Exists,
    Expression,
    Forall,
    Literal,
    Member,
    Not,
    OperatorChain,
    Or,
    Pattern,
    Test,
    Variable,
)
from prodsys.language.program import Relation
from prodsys.language.records import record_of
from prodsys.language.resolve.expressions import PLACEHOLDER, ExpressionResolver, has_condition_sign
from prodsys.language.resolve.scopes import Scope, flattened, unbracketed
from prodsys.language.syntax.tree import ParseNode
from prodsys.text import counted

_NEVER_TRUE = frozenset({"NUMBER", "STRING", "format", "none", "sum", "product", "power", "signed"})
_SCOPED = frozenset({"not", "exists", "forall", "disjunction"})


class ConditionResolver(ExpressionResolver):
    def conditions(self, items: Sequence[ParseNode], scope: Scope) -> tuple[Conditions, Scope]:
        reported = len(self.draft.diagnostics)
        inner = scope.extended(items, self.is_pattern)
        found: list[Condition] = []
        for item in flattened(items):
            self._add_condition(item, inner, found)
        resolved = tuple(found)
        if reported == len(self.draft.diagnostics) and not self.unbound and not _is_all_matched(resolved, scope):
            for condition, missing in settle(resolved, set(shared(resolved, scope)))[1][:1]:
                message = f"{missing[0]} has no value here: what would bind it needs it first"
                hint = "bind it with a pattern or `in`, or with `=` from variables that are bound"
                self.draft.diagnostics.append(Diagnostic(message, condition.position, hint))
        return resolved, inner

    def pattern(self, node: ParseNode, scope: Scope) -> Pattern | None:
        """The pattern that a name or a call spells; None after reporting why it is none."""
        placed = self.placed_arguments(node, True)
        if placed is None:
            return None
        relation, arguments = placed
        values: list[Expression | None] = []
        for column, argument in enumerate(arguments):
            if argument is None or argument.kind == "_":
                values.append(None)
            elif argument.kind == "VARIABLE":
                values.append(self.expression(argument, scope))
            else:
                # In a field of another type, a misspelling is an error already.
                value = self.tested(argument, scope, relation.fields[column].type in ("any", "string"))
                self.note_typed(value, relation, column, argument)
                values.append(value)
        return record_of(Pattern, (relation.name, tuple(values), self.at(node), None, self.span(node)))

    def note_typed(self, value: Expression, relation: Relation, column: int, node: ParseNode) -> None:
        if type(value) is Literal:
            may_not_fit = value is not PLACEHOLDER and (value.value is None or relation.fields[column].type != "any")
        else:
            may_not_fit = type(value) is Constant
        if may_not_fit and relation.declared:
            self.draft.typed_values.append((Coercion(value, relation.name, column), self.at(node)))

    def placed_arguments(self, node: ParseNode, partial: bool) -> tuple[Relation, Sequence[ParseNode | None]] | None:
        """The relation, and the argument for each field, or None where it is left out.

        A `partial` use may leave out any field once it names one; another may leave out those with defaults.
        """
        name, arguments = node.children[0] if node.children else node, list(node.children[1:])
        if name.text not in self.names.relation_names:
            if name.text in self.names.functions:
                self.error(node, f"{name.text} is a function, not a relation", "give the relation another name")
            else:
                self.names.report_unknown(name.text, self.at(node), is_asserted=not partial)
            return None
        if name.text in self.names.poisoned and name.text not in self.names.relations:
            return None
        named = [argument for argument in arguments if argument.kind == "named"]
        if named and self.column(name.text, named[0].children[0]) is None:
            return None
        relation = self.names.relations.get(name.text) or self.names.relation(name.text, len(arguments), self.at(node))
        fields = relation.fields
        if len(arguments) == len(fields) and not named:
            return relation, arguments
        ordered = len(arguments) - len(named)
        if ordered > len(fields) or not (named or (relation.declared and not partial)):
            hint = f"see {relation.position}"
            if relation.declared and ordered < len(fields):
                hint = f"write _ for a field that may be anything, or name the fields, as in {fields[0].name}=?x"
            self.error(node, f"{name.text} has {counted(len(fields), 'field')}, not {len(arguments)}", hint)
            return None
        if arguments[ordered:] != named:
            self.error(named[0], "a named field stands before one without a name", "put the named fields last")
            return None
        placed: list[ParseNode | None] = [None] * len(fields)
        placed[:ordered] = arguments[:ordered]
        for argument in named:
            field, value = argument.children
            column = self.column(name.text, field)
            if column is None:
                return None
            if placed[column] is not None:
                self.error(field, f"field {field.text} is given twice", "remove one")
            placed[column] = value
        return relation, placed

    def is_pattern(self, name: str) -> bool:
        """Whether a call in a condition's place is a pattern. An unknown name is taken for a misspelt one."""
        names = self.names
        return name not in names.functions and (name in names.relation_names or not names.is_builtin(name))

    def _add_condition(self, node: ParseNode, scope: Scope, found: list[Condition]) -> None:
        kind, parts = node.kind, node.children
        if self._spells_pattern(node):
            pattern = self.pattern(node, scope)
            if pattern is not None:
                found.append(pattern)
        elif kind == "comparison" and has_condition_sign(node):
            for index in range(1, len(parts), 2):
                found.append(self._comparison(parts[index - 1], parts[index].kind, parts[index + 1], scope))
        elif kind == "named":
            found.append(self._comparison(parts[0], "=", parts[1], scope))
        elif kind == "alias":
            alias = self.variable(parts[1], scope)
            pattern = self.pattern(parts[0], scope)
            if pattern is not None:
                if scope.bound.get(alias.name, pattern.relation) != pattern.relation:
                    self.error(parts[1], f"{alias.name} already stands for something else", "rename it")
                found.append(pattern.replace(alias=alias, span=self.span(node)))
        elif kind in _SCOPED:
            found.append(self._scoped(node, scope))
        elif kind not in _NEVER_TRUE:
            found.append(record_of(Test, (self.expression(node, scope), self.at(node), self.span(node))))
        elif not self.has_hyphenated_name(node):
            self.error(node, "this value is neither true nor false", "compare it with something")

    def _scoped(self, node: ParseNode, scope: Scope) -> Condition:
        parts, position, span = node.children, self.at(node), self.span(node)
        if node.kind == "forall":
            left, within = self.conditions(parts[0].children, scope)
            right, _ = self.conditions(parts[1].children, within)
            return Forall(left, right, shared((left, right), scope), position, span=span)
        if node.kind == "disjunction":
            branches = tuple([self.conditions([part], scope.inside(node))[0] for part in parts])
            return Or(branches, shared(branches, scope), position, span=span)
        inner, _ = self.conditions(parts, scope)
        quantifier = Not if node.kind == "not" else Exists
        return quantifier(inner, shared(inner, scope), position, span=span)

    def _spells_pattern(self, node: ParseNode) -> bool:
        if node.kind == "call":
            return self.is_pattern(node.children[0].text) and node.children[-1].kind != "generator"
        names, text = self.names, node.text
        return node.kind == "NAME" and (
            text in names.relation_names or not (text in names.constants or text in names.decisions)
        )

    def _comparison(self, left: ParseNode, sign: str, right: ParseNode, scope: Scope) -> Condition:
        position, span = self.at(left), self.span(left, right)
        subject = self.tested(unbracketed(left), scope)
        may_bind = isinstance(subject, Variable) and subject.name not in scope.matched and sign != "not_in"
        if sign in ("in", "not_in"):
            is_tested = not may_bind and not isinstance(subject, Literal)
            member = Member(subject, self.value_set(right, scope, is_tested), position, span=span)
            if sign == "in":
                return member
            return Not((member,), shared(member, scope), position, span=span)
        if sign == "=" and isinstance(subject, Variable):
            value = self.expression(right, scope) if may_bind else self.tested(right, scope)
            return Bind(subject, value, position, span=span)
        operands = subject, self.tested(right, scope)
        return Test(OperatorChain(("==" if sign == "=" else sign,), operands, span=span), position, span=span)


def _is_all_matched(conditions: Conditions, scope: Scope) -> bool:
    """Whether patterns and the scope around them bind every variable, so that no condition waits for another."""
    patterns = []
    for condition in conditions:
        if type(condition) is Or:
            return False
        if type(condition) is Pattern:
            patterns.append(condition)
    matched = binds(patterns)
    return not [name for name in variables(conditions) if name not in matched and name not in scope.bound]
