# cython: wraparound=True, boundscheck=True
"""Resolves the parse trees of values. Conditions and effects build on this."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence

from prodsys.errors import Diagnostic, Position, Source
from prodsys.language.analysis import merging_disjunction, shared
from prodsys.language.decimals import ROUNDING_MODES, Decimal
from prodsys.language.nodes import (
    AGGREGATES,
    BUILTINS,
    COMPARISONS,
    GLOBAL_CONSTRAINTS,
    PARTS,
    Aggregate,
    Call,
    Conditional,
    Conditions,
    Constant,
    Decision,
    Exists,
    Expression,
    FieldOf,
    Format,
    ListOf,
    Literal,
    NumberForm,
    OperatorChain,
    Range,
    TypeSet,
    Unary,
    ValueSet,
    Variable,
    as_decimal,
)
from prodsys.language.program import BUILTIN_TYPES
from prodsys.language.records import Span, record_of, span_of
from prodsys.language.resolve.draft import Draft
from prodsys.language.resolve.scopes import Scope, unbracketed
from prodsys.language.resolve.symbols import SymbolTable
from prodsys.language.syntax.hints import hyphen_fault, suggest_early
from prodsys.language.syntax.tree import ParseNode
from prodsys.language.values import (
    FALSE,
    TRUE,
    ValueType,
    constructed_types,
    parse_integer,
    quoted,
    value_type_of,
    written,
)
from prodsys.text import counted

PLACEHOLDER = Literal(None)  # stands in for what had an error, so that checking can go on
_CONSTRUCTED = constructed_types()
_UNTYPED = NumberForm.UNTYPED  # an Enum's look-up is slow
_SHORT_NUMBER = 18  # digits, which no limit on an integer's size refuses
_WORDS = {"true": TRUE, "false": FALSE, "none": None}
_JOINERS = {"conjunction": "and", "disjunction": "or", "power": "**"}
_PARTS_OF_A_TIME = ("year", "month", "day", "weekday", "hour", "minute", "date")
_OR_MORE = {2: " or 2", 3: ", 2 or 3"}
_NOT_VALUES = {
    "_": ("_ stands only for an argument of a pattern", "give a value or a ?variable"),
    "range": ("a range is not a value", "use it after `in`, as in ?x in 1..9"),
    "list": ("a list is not a value", "use it after `in`, as in ?x in [a, b]"),
    "named": ("only a relation takes named fields", "give the arguments in order"),
    "generator": ("`for` stands only in an aggregate or a type", "write it as in sum(?x for item(?x))"),
}


def has_condition_sign(comparison: ParseNode) -> bool:
    """Whether it has `=`, `in` or `not in`, which a value cannot have."""
    for index in range(1, len(comparison.children), 2):
        sign = comparison.children[index]
        if sign.kind not in COMPARISONS:
            return True
    return False


def _signs(chain: ParseNode) -> tuple[str, ...]:
    return tuple([sign.kind for sign in chain.children[1::2]])


def _form_of_global(name: str) -> str:
    return f"write {name}({', '.join(GLOBAL_CONSTRAINTS[name])} for conditions)"


class ExpressionResolver:
    """Reports every error to the draft, and goes on."""

    def __init__(self, names: SymbolTable, draft: Draft, source: Source) -> None:
        self.names = names
        self.draft = draft
        self.source = source
        self.unbound: set[str] = set()  # those of this statement that are already reported
        self._columns: dict[str, dict[str, int]] = {}

    def conditions(self, items: Sequence[ParseNode], scope: Scope) -> tuple[Conditions, Scope]:
        """The conditions, and the scope after them."""
        raise NotImplementedError

    def at(self, node: ParseNode) -> Position:
        return Position(self.source, node.offset)

    def span(self, node: ParseNode, last: ParseNode | None = None) -> Span:
        """Of a node, or from it to the end of `last`."""
        return span_of(self.source, node.offset, node.end if last is None else last.end)

    def error(self, node: ParseNode, message: str, hint: str = "") -> Literal:
        self.draft.diagnostics.append(Diagnostic(message, self.at(node), hint))
        return PLACEHOLDER

    def suggest(self, name: str, candidates: Iterable[str], otherwise: str) -> str:
        return suggest_early(self.draft.diagnostics, name, candidates, otherwise)

    def expressions(self, parts: Sequence[ParseNode], scope: Scope) -> tuple[Expression, ...]:
        return tuple([self.expression(part, scope) for part in parts])

    def all_tested(self, parts: Sequence[ParseNode], scope: Scope) -> tuple[Expression, ...]:
        return tuple([self.tested(part, scope) for part in parts])

    def tested(self, node: ParseNode, scope: Scope, warns: bool = True) -> Expression:
        """A value that is compared with, and so cannot itself bring a string into the database."""
        if node.kind == "NAME" and self._is_bare_string(node):
            if warns and node.text not in self.draft.tested_strings:
                self.draft.tested_strings[node.text] = self.at(node)
            return record_of(Literal, (node.text, self.span(node)))
        return self.expression(node, scope)

    def expression(self, node: ParseNode, scope: Scope) -> Expression:
        node = unbracketed(node)
        kind = node.kind
        if kind == "VARIABLE":
            relation = scope.bound.get(node.text)
            variable = self.variable(node, scope)
            return FieldOf(variable, relation, None, span=variable.span) if relation else variable
        if kind == "NAME" and not self._is_bare_string(node):
            if node.text in self.names.constants:
                return Constant(node.text, span=self.span(node))
            if node.text in self.names.decisions:
                return self._decision(node, (), scope, self.span(node))
            return PLACEHOLDER  # it may be a constant whose statement is broken
        if kind in ("NAME", "STRING"):
            self.draft.produced_strings.add(node.text)
            return record_of(Literal, (node.text, self.span(node)))
        if kind == "NUMBER":
            return self._number(node, self.span(node))
        if kind in _WORDS:
            return Literal(_WORDS[kind], span=self.span(node))
        if kind in _NOT_VALUES:
            message, hint = _NOT_VALUES[kind]
            return self.error(node, message, hint)
        if self._reads_as_condition(node):
            return self._exists(node, [node], scope)
        return self._compound(node, scope)

    def _compound(self, node: ParseNode, scope: Scope) -> Expression:
        kind, parts, span = node.kind, node.children, self.span(node)
        if kind == "comparison":
            return record_of(OperatorChain, (_signs(node), self.all_tested(parts[::2], scope), span))
        if kind == "sum" and self.has_hyphenated_name(node):
            return PLACEHOLDER
        if kind in ("sum", "product", "power"):
            for part in parts:
                if part.kind == "NAME" and self._is_bare_string(part):
                    self._check_operand(part, node, scope)
        if kind in ("sum", "product", "prompt"):
            return OperatorChain(_signs(node), self.expressions(parts[::2], scope), span=span)
        if kind in _JOINERS:
            return OperatorChain((_JOINERS[kind],) * (len(parts) - 1), self.expressions(parts, scope), span=span)
        if kind == "call":
            return self.call(node, scope)
        if kind == "field_of":
            return self._field(parts[0], parts[1], scope)
        if kind == "indexed":
            return self._decision(parts[0], parts[1].children, scope, span)
        if kind == "format":
            return self._format(node, scope)
        if kind == "choice":
            test = self._exists(parts[1], parts[1].children, scope)
            return Conditional(test, self.expression(parts[0], scope), self.expression(parts[2], scope), span=span)
        if kind == "signed":
            operand = self.expression(parts[1], scope)
            if isinstance(operand, Literal) and type(operand.value) in (int, float, Decimal):
                return Literal(0 - operand.value if parts[0].kind == "-" else operand.value, span=span)
            return Unary(parts[0].kind, operand, span=span)
        if kind == "not":
            return Unary("not", self.expression(parts[0], scope), span=span)
        return self.error(node, f"`{kind}` is an effect, and cannot stand here", "move it after `then`")

    def _check_operand(self, name: ParseNode, chain: ParseNode, scope: Scope) -> None:
        """A misspelt constant reads as a string, to which only `+` applies."""
        if chain.kind != "sum" or "+" not in _signs(chain):
            if hint := self.suggest(name.text, [*self.names.constants, *self.names.decisions, *scope.bound], ""):
                self.error(name, f"{name.text} is no constant, and a string cannot stand in arithmetic", hint)
        elif hint := self.suggest(name.text, self.names.constants, ""):
            message = f"{name.text} is no constant, so it is the string {quoted(name.text)}"
            self.draft.diagnostics.append(Diagnostic(message, self.at(name), hint, "warning"))

    def variable(self, node: ParseNode, scope: Scope) -> Variable:
        name = node.text
        if name in self.unbound or (name in scope.bound and name not in scope.partial):
            return record_of(Variable, (name, _UNTYPED, self.span(node)))
        self.unbound.add(name)
        if name in scope.partial:
            hint = "bind it in every branch, or outside the `or`"
            self.error(node, f"{name} is bound by only some branches of an `or`", hint)
        elif name[1:] not in self.names.poisoned:
            hint = self.suggest(name, scope.bound, "bind it with a pattern, `=` or `in` among the conditions")
            if name[1:] in self.names.decisions:
                hint = f"a decision variable has no question mark: write {name[1:]}"
            self.error(node, f"nothing binds {name}", hint)
        return Variable(name, span=self.span(node))

    def fact_relation(self, variable: ParseNode, scope: Scope) -> str | None:
        """The relation of the fact that a variable names; None after reporting that it names none."""
        if variable.text not in scope.bound or variable.text in scope.partial:
            self.variable(variable, scope)  # which reports it
        relation = scope.bound.get(variable.text)
        if relation is None and variable.text in scope:
            self.error(variable, f"{variable.text} is a value, not a fact", f"bind a fact with `as {variable.text}`")
        return relation

    def column(self, relation: str, field: ParseNode) -> int | None:
        """Where a named field stands; None after reporting that there is no such field."""
        names = self._columns.get(relation)
        if names is None:
            declaration = self.names.relations.get(relation)
            if declaration and declaration.declared:
                names = self._columns[relation] = {each.name: column for column, each in enumerate(declaration.fields)}
        if names is not None:
            if field.text in names:
                return names[field.text]
            hint = self.suggest(field.text, names, f"its fields are: {', '.join(names)}")
            self.error(field, f"{relation} has no field {field.text}", hint)
        elif relation not in self.names.poisoned and relation in self.names.relation_names:
            hint = f"declare them: relation {relation}({field.text}, ...)"
            self.error(field, f"the fields of {relation} have no names", hint)
        return None

    def value_set(self, node: ParseNode, scope: Scope, is_tested: bool = False) -> ValueSet:
        node = unbracketed(node)
        if node.kind == "range":
            low, high = self.expressions(node.children, scope)
            return Range(low, high, span=self.span(node))
        if node.kind == "list":
            items = self.all_tested(node.children, scope) if is_tested else self.expressions(node.children, scope)
            return ListOf(items, span=self.span(node))
        if node.kind != "NAME":
            hint = "to look inside a string, use contains(text, part)"
            if node.kind in ("NUMBER", "sum", "product"):
                hint = f"a range has both ends, as in 1..{node.text if node.kind == 'NUMBER' else 'n'}"
            elif node.kind == "call" and node.children[0].text == "decimal":
                hint = "only a field has places; a parameter's type is plain decimal"
            self.error(node, "expected a type, a range or a [list]", hint)
        elif node.text in self.names.types:
            return TypeSet(node.text, span=self.span(node))
        elif node.text == "bool":
            return ListOf((Literal(FALSE), Literal(TRUE)), span=self.span(node))
        elif node.text in BUILTIN_TYPES:
            self.error(node, f"{node.text} has no list of members", "give a range such as 0..100, or a [list]")
        elif node.text in self.names.constants:
            self.error(node, f"{node.text} is a constant, not a type", f"a range has both ends, as in 1..{node.text}")
        elif node.text not in self.names.poisoned:
            hint = self.suggest(node.text, self.names.types, f"list its members with `type {node.text} = ...`")
            self.error(node, f"{node.text} is not a declared type", hint)
        return ListOf(())

    def aggregate(
        self, function: str, element: ParseNode | None, items: Sequence[ParseNode], scope: Scope, span: Span
    ) -> Aggregate:
        conditions, inner = self.conditions(items, scope)
        value = Literal(1) if element is None else self.expression(element, inner)
        aggregate = Aggregate(function, value, conditions, shared((conditions, value), scope), span=span)
        if merging := merging_disjunction(aggregate):
            message = f"this `or` would take different facts for one match, so {function} would lose some"
            hint = "in every branch, bind one variable to what tells the facts apart, such as an id"
            self.draft.diagnostics.append(Diagnostic(message, merging.position, hint))
        return aggregate

    def call(self, node: ParseNode, scope: Scope) -> Expression:
        name, arguments = node.children[0].text, node.children[1:]
        if arguments and arguments[-1].kind == "generator":
            return self._call_over_matches(node, scope)
        if name in self.names.functions:
            least = most = self.names.functions[name]
        elif not self.names.is_builtin(name):
            self.names.report_unknown_call(name, self.at(node))
            return PLACEHOLDER
        elif name == "count" and arguments:
            return self.aggregate(name, None, arguments, scope, self.span(node))
        elif name in GLOBAL_CONSTRAINTS:
            return self.error(node, f"{name} needs a `for`", _form_of_global(name))
        elif name not in BUILTINS:
            form = "count(conditions)" if name == "count" else f"{name}(value for conditions)"
            return self.error(node, f"{name} is an aggregate", f"write {form}")
        else:
            least, most = BUILTINS[name]
        if not least <= len(arguments) <= most:
            wanted = counted(least, "argument") + ("" if least == most else _OR_MORE.get(most, " or more"))
            hint = "add or remove an argument"
            if name in AGGREGATES and name not in self.names.functions:
                hint = f"list the values, or write {name}(value for conditions), as in {name}(x[?i] for ?i in 1..n)"
            return self.error(node, f"{name} takes {wanted}, not {len(arguments)}", hint)
        if name in self.names.functions:
            return Call(name, self.expressions(arguments, scope), False, span=self.span(node))
        if name == "round" and len(arguments) == 3:
            values = (*self.expressions(arguments[:2], scope), self._mode(arguments[2], scope))
        else:
            values = self.expressions(arguments, scope)
        self.draft.has_decimals |= name == "decimal"
        self.draft.has_times |= name in ("datetime", "hour", "minute")
        if name in _CONSTRUCTED and isinstance(values[0], Literal) and values[0] is not PLACEHOLDER:
            if name == "decimal" or value_type_of(values[0].value) not in _CONSTRUCTED.values():
                return self._constructed(_CONSTRUCTED[name], values[0], node)
        return Call(name, values, True, span=self.span(node))

    def _constructed(self, made: ValueType, argument: Literal, call: ParseNode) -> Literal:
        value, why = as_decimal(argument).value if made.name == "decimal" else argument.value, ""
        try:
            if isinstance(value, str) or type(value) is made.held_as:
                return Literal(made.parse(value.strip()) if isinstance(value, str) else value, span=self.span(call))
        except ValueError as error:
            why = f": {error}" if str(error).startswith(("a ", "only ")) else ""  # our own words, about a limit
        hint = f'write {made.layout}, as in {made.name}("{made.example}")'
        return self.error(call.children[1], f"this is not a {made.name}{why}", hint)

    def _mode(self, node: ParseNode, scope: Scope) -> Expression:
        """Of rounding. A relation may be called `up` too."""
        if node.kind == "NAME" and node.text in ROUNDING_MODES and node.text not in self.names.constants:
            return Literal(node.text, span=self.span(node))
        mode = self.expression(node, scope)
        if isinstance(mode, Literal) and mode is not PLACEHOLDER and mode.value not in ROUNDING_MODES:
            hint = self.suggest(node.text, ROUNDING_MODES, f"choose from: {', '.join(ROUNDING_MODES)}")
            return self.error(node, f"{written(mode.value)} is not a mode of rounding", hint)
        return mode

    def has_hyphenated_name(self, node: ParseNode) -> bool:
        """Reports `pick-up`, which parses as a subtraction of strings. `n-1` with a constant n is fine."""
        parts = node.children if node.kind == "sum" else ()
        for index in range(1, len(parts), 2):
            if parts[index].kind == "-" and (
                self._is_no_number(parts[index - 1]) or self._is_no_number(parts[index + 1])
            ):
                fault = hyphen_fault(self.source.text, parts[index].offset)
                if fault:
                    self.draft.diagnostics.append(
                        Diagnostic(fault.message, Position(self.source, fault.offset), fault.hint)
                    )
                    return True
        return False

    def _is_no_number(self, node: ParseNode) -> bool:
        if node.kind == "call":
            name = node.children[0].text
            return not (name in self.names.functions or self.names.is_builtin(name))
        return node.kind == "NAME" and self._is_bare_string(node)

    def _is_bare_string(self, name: ParseNode) -> bool:
        names, text = self.names, name.text
        return text not in names.constants and text not in names.decisions and text not in names.poisoned

    def _reads_as_condition(self, node: ParseNode) -> bool:
        """Whether a value is the truth of something that only conditions can say."""
        node = unbracketed(node)
        if node.kind in ("conjunction", "disjunction", "not"):
            return True in [self._reads_as_condition(part) for part in node.children]
        if node.kind == "comparison":
            return has_condition_sign(node)
        if node.kind == "call":
            return node.children[0].text in self.names.relation_names and node.children[-1].kind != "generator"
        if node.kind == "NAME":
            return node.text in self.names.relation_names and self._is_bare_string(node)
        return node.kind in ("group", "forall", "exists", "alias")

    def _exists(self, node: ParseNode, items: Sequence[ParseNode], scope: Scope) -> Exists:
        conditions, _ = self.conditions(items, scope)
        return Exists(conditions, shared(conditions, scope), self.at(node), span=self.span(node))

    def _call_over_matches(self, node: ParseNode, scope: Scope) -> Expression:
        name, *before, generator = node.children
        if name.text not in AGGREGATES:
            hint = self.suggest(name.text, AGGREGATES, f"the aggregates are: {', '.join(sorted(AGGREGATES))}")
            return self.error(node, f"{name.text} is not an aggregate, so it takes no `for`", hint)
        if name.text in GLOBAL_CONSTRAINTS:
            return self._global_constraint(node, scope)
        if len(before) != (name.text == "join"):
            separator = "separator, " if name.text == "join" else ""
            return self.error(
                node, f"wrong arguments for {name.text}", f"write {name.text}({separator}value for conditions)"
            )
        element, items = generator.children
        aggregate = self.aggregate(name.text, element, items.children, scope, self.span(node))
        if name.text == "count" and _may_be_test(aggregate.element):
            hint = "write count(conditions, test) for the matches that pass a test, or sum(value for conditions)"
            return self.error(node, "count counts every match, whatever stands before its `for`", hint)
        if before:
            glue = self.expression(before[0], scope)
            return aggregate.replace(separator=glue, outer=shared((aggregate, glue), scope))
        return aggregate

    def _global_constraint(self, node: ParseNode, scope: Scope) -> Expression:
        name, *before, generator = node.children
        function, given = name.text, [*before, generator.children[0]]
        if len(given) != len(GLOBAL_CONSTRAINTS[function]):
            message = f"{function} takes {len(GLOBAL_CONSTRAINTS[function])} values before `for`, not {len(given)}"
            return self.error(node, message, _form_of_global(function))
        capacity = self.expression(given.pop(0), scope) if function == "cumulative" else None
        conditions, inner = self.conditions(generator.children[1].children, scope)
        parts = Call(PARTS, self.expressions(given, inner), True, span=self.span(given[0], given[-1]))
        outer = shared((conditions, parts, capacity), scope)
        return Aggregate(function, parts, conditions, outer, capacity, span=self.span(node))

    def _number(self, node: ParseNode, span: Span) -> Literal:
        if len(node.text) <= _SHORT_NUMBER and node.text.isdigit():
            return record_of(Literal, (int(node.text), span))
        digits = node.text.replace("_", "")
        try:
            value = parse_integer(digits) if digits.isdigit() else float(digits)
        except ValueError as error:
            return self.error(node, str(error))
        if type(value) is float:
            self.draft.written_floats.add(value)
        return self.error(node, "this is too large for a float") if value == math.inf else Literal(value, span=span)

    def _field(self, variable: ParseNode, field: ParseNode, scope: Scope) -> Expression:
        if variable.text in scope and scope.bound.get(variable.text) is None and field.text in _PARTS_OF_A_TIME:
            message = f"{variable.text} is a value, not a fact"
            return self.error(variable, message, f"write {field.text}({variable.text})")
        relation = self.fact_relation(variable, scope)
        if relation is None:
            return PLACEHOLDER
        fact = Variable(variable.text, span=self.span(variable))
        return FieldOf(fact, relation, self.column(relation, field), span=self.span(variable, field))

    def _decision(self, name: ParseNode, indexes: Sequence[ParseNode], scope: Scope, span: Span) -> Expression:
        wanted = self.names.decisions.get(name.text)
        if wanted is None and name.text not in self.names.poisoned:
            hint = self.suggest(name.text, self.names.decisions, f"declare it with `var {name.text}[...] in ...`")
            return self.error(name, f"{name.text} is not a decision variable", hint)
        if wanted is not None and wanted != len(indexes):
            message = f"{name.text} takes {counted(wanted, 'index', 'indexes')}, not {len(indexes)}"
            return self.error(name, message, "give one value for each set in its `var` statement")
        return Decision(name.text, self.expressions(indexes, scope), span=span)

    def _format(self, node: ParseNode, scope: Scope) -> Expression:
        pieces: list[tuple[Expression, Expression]] = []
        for part in node.children:
            if part.kind == "placeholder":
                value, *specification = part.children
                form = self._format(specification[0], scope) if specification else Literal("")
                pieces.append((self.expression(value, scope), form))
            elif part.text:
                pieces.append((Literal(part.text, span=self.span(part)), Literal("")))
        if not [part for part in node.children if part.kind != "TEXT"]:
            return Literal("".join([part.text for part in node.children]), span=self.span(node))
        return Format(tuple(pieces), span=self.span(node))


def _may_be_test(value: Expression) -> bool:
    if isinstance(value, OperatorChain):
        return value.operators[0] in (*COMPARISONS, "and", "or")
    return isinstance(value, Exists | Decision) or (isinstance(value, Unary) and value.operator == "not")
