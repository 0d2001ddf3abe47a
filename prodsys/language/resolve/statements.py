"""Resolves parsed files into a draft of a program."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from typing import Any

from prodsys.errors import Diagnostic, Position, Source
from prodsys.language import nodes
from prodsys.language.analysis import binds
from prodsys.language.decimals import MAX_PLACES
from prodsys.language.node_base import Span
from prodsys.language.program import (
    BUILTIN_TYPES,
    STRATEGIES,
    Askable,
    BoardStatement,
    Capacity,
    ConditionStatement,
    DecisionVariable,
    Derivation,
    Field,
    FrozenDict,
    Function,
    Method,
    Operator,
    Program,
    Relation,
    Rule,
    ValueStatement,
)
from prodsys.language.resolve.checks import check_program
from prodsys.language.resolve.draft import ConstantDefinition, Draft, Load, TypePart
from prodsys.language.resolve.expressions import PLACEHOLDER
from prodsys.language.resolve.parameters import ParameterResolver
from prodsys.language.resolve.scopes import Scope, unbracketed
from prodsys.language.resolve.stratification import stratify
from prodsys.language.resolve.symbols import SymbolTable
from prodsys.language.syntax.parser import ParsedFile
from prodsys.language.syntax.resource_lists import OPERATOR_OPTIONS
from prodsys.language.syntax.tree import ParseNode
from prodsys.text import suggest

_SINGLE = {"heuristic": "heuristic", "minimize": "objective", "maximize": "objective", "evaluate": "evaluation"}
_FOREIGN_TYPES = {"str": "string", "text": "string", "integer": "int", "number": "float", "boolean": "bool"}
_FOREIGN_TYPES |= {"money": "decimal", "numeric": "decimal", "timestamp": "datetime", "time": "datetime"}


def resolve(files: Sequence[ParsedFile], order: Sequence[tuple[ParsedFile, ParseNode]]) -> Draft:
    """`order` has every statement, with those of an included file in the place of its `include`."""
    draft = Draft()
    draft.diagnostics += (error for file in files for error in file.errors)
    names = SymbolTable(draft.diagnostics)
    names.gather(files)
    resolver = StatementResolver(names, draft, Source("", ""))
    resolver.statements(order)
    draft.program = resolver.program(files)
    draft.poisoned = names.poisoned
    draft.diagnostics += check_program(draft)
    return draft


class StatementResolver(ParameterResolver):
    def __init__(self, names: SymbolTable, draft: Draft, source: Source) -> None:
        super().__init__(names, draft, source)
        self.functions: dict[str, Function] = {}
        self.derivations: list[Derivation] = []
        self.rules: list[Rule] = []
        self.askables: list[Askable] = []
        self.operators: list[Operator] = []
        self.methods: list[Method] = []
        self.tasks: Method | None = None
        self.tests: list[Position] = []
        self.capacities: list[Capacity] = []
        self.goals: list[ConditionStatement] = []
        self.constraints: list[ConditionStatement] = []
        self.utilities: list[ValueStatement] = []
        self.unsettled: list[ConditionStatement] = []
        self.board: list[BoardStatement] = []
        self.decisions: dict[str, DecisionVariable] = {}
        self._singles: dict[str, Any] = {}

    def program(self, files: Sequence[ParsedFile]) -> Program:
        return Program(
            files=tuple(file.source.path for file in files),
            comments=tuple(Span(file.source, each.offset, each.end) for file in files for each in file.comments),
            relations=self.names.relations,
            functions=FrozenDict(self.functions),
            strata=stratify(self.derivations, self.functions, self.draft.diagnostics),
            rules=tuple(self.rules),
            askables=tuple(self.askables),
            operators=tuple(self.operators),
            methods=tuple(self.methods),
            compound_tasks=FrozenDict(self.names.compound_tasks),
            tasks=self.tasks,
            capacities=tuple(self.capacities),
            goals=tuple(self.goals),
            decisions=FrozenDict(self.decisions),
            constraints=tuple(self.constraints),
            utilities=tuple(self.utilities),
            unsettled=tuple(self.unsettled),
            board=tuple(self.board),
            tests=tuple(self.tests),
            **self._singles,
        )

    def statements(self, order: Iterable[tuple[ParsedFile, ParseNode]]) -> None:
        """Relations come first, as every other statement may need their fields."""
        for file, statement in sorted(order, key=lambda entry: entry[1].kind != "relation"):
            self.source = file.source
            self._statement(statement)

    def _statement(self, node: ParseNode) -> None:
        parts, position, span, top = node.children, self.at(node), self.span(node), Scope()
        self.unbound.clear()
        match node.kind:
            case "const":
                value = self.expression(parts[1], top)
                self.draft.constants[parts[0].text] = ConstantDefinition(value, position, span=span)
            case "type":
                self._type(parts[0].text, parts[1:])
            case "relation":
                self._relation(parts[0], parts[1:], span)
            case "function":
                self._function(node)
            case "facts" if parts:
                self.draft.initial += self.effects(parts[0].children, top, "facts")
            case "load":
                self._load(node)
            case "derive":
                self._derive(node)
            case "askable":
                self._askable(node)
            case "rule":
                self._rule(node)
            case "operator":
                self._operator(node)
            case "tasks" | "method":
                self._network(node)
            case "test":  # it is read against the finished program
                self.tests.append(position)
            case "capacity":
                self._capacity(node)
            case "strategy":
                if parts[0].text.lower() not in STRATEGIES:
                    hint = suggest(parts[0].text, STRATEGIES, f"choose from: {', '.join(STRATEGIES)}")
                    self.error(parts[0], f"there is no strategy {parts[0].text}", hint)
                self._set_once("strategy", parts[0].text.lower(), node)
            case "goal" | "constraint" | "unsettled":
                requirement = ConditionStatement(self.conditions(parts[0].children, top)[0], position, span=span)
                kept = {"goal": self.goals, "constraint": self.constraints, "unsettled": self.unsettled}
                kept[node.kind].append(requirement)
            case "board":
                conditions, scope = self.conditions(parts[1].children, top)
                if len(parts[0].children) != 3:
                    self.error(node, "`board` takes three values", "the form is: board row, column, text if conditions")
                values = self.expressions(parts[0].children, scope)
                self.board.append(BoardStatement(values, conditions, position, span=span))
            case "utility":
                conditions, scope = self.conditions(parts[1].children, top)
                value = self.expression(parts[0], scope)
                self.utilities.append(ValueStatement(node.kind, value, conditions, position, span=span))
            case "var":
                self._decisions(parts[:-1], self.value_set(parts[-1], top), span)
            case "players":
                self._players(node)
            case keyword if keyword in _SINGLE:
                statement = ValueStatement(keyword, self.expression(parts[0], top), (), position, span=span)
                self._set_once(_SINGLE[keyword], statement, node)
            case "facts" | "include":  # no facts; and the included statements follow
                pass
            case _:
                raise AssertionError(f"nothing resolves a {node.kind} statement")

    def _set_once(self, what: str, value: object, node: ParseNode) -> None:
        if self._singles.setdefault(what, value) != value:
            self.error(node, f"the program already states its {what}", "keep one of the statements")

    def _type(self, name: str, definition: Sequence[ParseNode]) -> None:
        parts = self.draft.types.setdefault(name, [])
        if not definition:
            self.draft.open_types.add(name)
        if definition and definition[0].kind == "generator":
            element, items = definition[0].children
            span = self.span(definition[0])
            aggregate = self.aggregate("type", element, items.children, Scope(), span)
            parts.append(TypePart(aggregate, self.at(element), span=span))
            return
        for item in definition[0].children if definition else ():
            members: nodes.ValueSet
            if unbracketed(item).kind in ("range", "list") or (item.kind == "NAME" and item.text in self.names.types):
                members = self.value_set(item, Scope())
            else:
                if item.kind in ("NAME", "STRING") and item.text in self.names.constants:
                    hint = f"rename one of them; for the constant's value as a member, write ({item.text})"
                    self.error(item, f"{item.text} is both a constant and a member of {name}", hint)
                members = nodes.ListOf((self.expression(item, Scope()),), span=self.span(item))
            parts.append(TypePart(members, self.at(item), span=self.span(item)))

    def _relation(self, name: ParseNode, parts: Sequence[ParseNode], span: Span) -> None:
        fields: list[Field] = []
        labels: set[str] = set()
        for part in (part for part in parts if part.kind == "field"):
            label, annotation, *default = part.children
            if label.text in labels:
                self.error(label, f"{name.text} already has a field {label.text}", "rename one")
            labels.add(label.text)
            value = self.expression(default[0], Scope()) if default else None
            fields.append(self._field_of_type(Field(label.text, "any", value, span=self.span(part)), annotation))
        key = self._key(name.text, fields, parts[-1]) if len(parts) > len(fields) else ()
        relation = Relation(name.text, tuple(fields), True, self.at(name), key, span=span)
        self.names.relations[name.text] = relation
        for column, field in enumerate(fields):
            if field.default is not None:
                self.note_typed(field.default, relation, column, parts[column].children[-1])

    def _key(self, relation: str, fields: Sequence[Field], node: ParseNode) -> tuple[int, ...]:
        word, *labels = node.children
        if word.text.lower() != "key":
            self.error(word, f"unexpected `{word.text}`", "the form is: relation name(field, ...) key field, ...")
            return ()
        columns = {field.name: column for column, field in enumerate(fields)}
        key: list[int] = []
        for label in labels:
            if label.text not in columns:
                hint = suggest(label.text, columns, f"its fields are: {', '.join(columns) or 'none'}")
                self.error(label, f"{relation} has no field {label.text}", hint)
            elif columns[label.text] in key:
                self.error(label, f"{label.text} is already in the key", "remove one")
            else:
                key.append(columns[label.text])
        return tuple(sorted(key))

    def _field_of_type(self, field: Field, annotation: ParseNode) -> Field:
        for kind in annotation.children:
            if kind.kind == "call" and kind.children[0].text == "decimal":
                self.draft.has_decimals = True
                return field.replace(type="decimal", is_decimal=True, places=self._places(kind))
        name = self._field_type(annotation)
        if name in BUILTIN_TYPES and name in self.names.types:
            return field.replace(type=name, hides=True)
        self.draft.has_decimals |= name == "decimal"
        self.draft.has_times |= name == "datetime"
        return field.replace(type=name, is_decimal=name == "decimal")

    def _places(self, kind: ParseNode) -> int | None:
        _, *arguments = kind.children
        digits = arguments[0].text if len(arguments) == 1 and arguments[0].kind == "NUMBER" else ""
        if "decimal" in self.names.types:
            self.error(kind, "the program's own type decimal hides the built-in one", "rename it")
        elif not (digits.isdigit() and len(digits) < 10 and int(digits) <= MAX_PLACES):
            hint = "write it as in decimal(2), or as decimal for any number of places"
            self.error(kind, f"decimal takes one number of places, from 0 to {MAX_PLACES:,}", hint)
        else:
            return int(digits)
        return None

    def _field_type(self, annotation: ParseNode) -> str:
        for kind in annotation.children:
            if kind.kind != "NAME":
                self.error(kind, "a field's type is a name", "name the set in a `type` statement")
            elif kind.text in BUILTIN_TYPES or kind.text in self.names.types:
                return kind.text
            elif kind.text not in self.names.poisoned:
                meant = _FOREIGN_TYPES.get(kind.text.lower())
                otherwise = f"choose from {', '.join(BUILTIN_TYPES)}, or declare it with `type`"
                hint = (
                    f"did you mean {meant}?"
                    if meant
                    else self.suggest(kind.text, chain(BUILTIN_TYPES, self.names.types), otherwise)
                )
                self.error(kind, f"there is no type {kind.text}", hint)
        return "any"

    def _parameters(self, node: ParseNode) -> tuple[str, ...]:
        names: list[str] = []
        for variable, _ in (parameter.children for parameter in node.children):
            if variable.text in names:
                self.error(variable, f"{variable.text} is already a parameter", "rename one")
            names.append(variable.text)
        return tuple(names)

    def _function(self, node: ParseNode) -> None:
        name, parameters, *body = node.children
        names = self._parameters(parameters)
        for _, annotation in (parameter.children for parameter in parameters.children):
            if annotation.children:
                self.error(annotation, "a function's parameters have no types", "remove the type")
        value = self.expression(body[0], Scope(dict.fromkeys(names))) if body else None
        self.functions[name.text] = Function(name.text, names, value, self.at(node), span=self.span(node))

    def _load(self, node: ParseNode) -> None:
        name, word, path, *more = node.children
        keyword, sheet = more[0].children if more else (None, None)
        relation = self.names.relations.get(name.text)
        if word.text.lower() != "from":
            self.error(word, f"unexpected `{word.text}`", 'the form is: load relation from "file"')
        elif keyword and keyword.text.lower() != "sheet":
            self.error(keyword, f"unexpected `{keyword.text}`", 'the form is: load relation from "file" sheet "name"')
        elif relation and relation.declared:
            self._refuse_derived(name.text, name)
            beside = os.path.join(os.path.dirname(self.source.path), path.text)
            load = Load(name.text, beside, self.at(path), sheet.text if sheet else "", span=self.span(node))
            self.draft.initial.append(load)
        elif name.text not in self.names.poisoned:
            hint = self.suggest(
                name.text, self.names.relations, f"name its fields: relation {name.text}(field: type, ...)"
            )
            self.error(name, f"{name.text} is not declared, so it cannot be loaded", hint)

    def _derive(self, node: ParseNode) -> None:
        head, *_, body = node.children
        conditions, scope = self.conditions(body.children, Scope())
        if head.kind not in ("NAME", "call"):
            if not self.has_hyphenated_name(head):
                self.error(head, "`derive` makes one fact", "the form is: derive head(?x) if conditions")
        elif fact := self.assertion(head, scope, "derive"):
            parts = fact.relation, fact.arguments, conditions, self.at(node), self._description(node)
            self.derivations.append(Derivation(*parts, span=self.span(node)))

    def _askable(self, node: ParseNode) -> None:
        terms = [term.children[1] if term.kind == "named" else term for term in node.children[0].children[1:]]
        scope = Scope(dict.fromkeys(term.text for term in terms if term.kind == "VARIABLE"))
        if question := self.question(node, scope):
            self.askables.append(Askable(question, self.at(node), span=self.span(node)))

    def _description(self, node: ParseNode) -> str:
        texts = [part.children[0] for part in node.children if part.kind == "description"]
        if len(texts) > 1:
            self.error(texts[1], "there is already a description", "join the two into one string")
        return texts[0].text if texts else ""

    def _options(self, node: ParseNode, allowed: tuple[str, ...]) -> Mapping[str, Sequence[ParseNode]]:
        """The values of each. Only `uses` can have several."""
        found: dict[str, Sequence[ParseNode]] = {}
        for word, *values in (option.children for option in node.children if option.kind == "option"):
            keyword = word.text.lower()
            if keyword not in allowed and keyword in ("duration", "uses"):
                self.error(word, f"`{keyword}` belongs to an operator: a rule fires in no time", "write `operator`")
            elif keyword not in allowed:
                hint = suggest(keyword, (*allowed, "if", "then"), f"expected {', '.join(allowed)}, `if` or `then`")
                self.error(word, f"unexpected `{word.text}`", hint if keyword != "when" else "write `if`")
            elif found.setdefault(keyword, values) is not values:
                self.error(word, f"{keyword} is given twice", "write one list" if keyword == "uses" else "remove one")
        return found

    def _rule(self, node: ParseNode) -> None:
        name, header, body, *actions = node.children
        options = self._options(header, ("priority", "group"))
        priority = self.expression(options["priority"][0], Scope()) if "priority" in options else nodes.Literal(0)
        group = options["group"][0] if "group" in options else None
        if group and group.kind not in ("NAME", "STRING") and not self.has_hyphenated_name(group):
            self.error(group, "a group is a name", "write it as in: group diagnosis")
        conditions, scope = self.conditions(body.children, Scope())
        effects = self.effects(actions[0].children, scope, "rule") if actions else ()
        label = group.text if group else "main"
        parts = name.text, priority, label, conditions, effects, self.at(node), self._description(header)
        self.rules.append(Rule(*parts, span=self.span(node)))

    def _operator(self, node: ParseNode) -> None:
        name, parameters, header, body, actions = node.children
        pairs = [parameter.children for parameter in parameters.children]
        given = self.unbound_parameters(pairs, body.children) if self.names.has_hierarchy else ()
        conditions, scope = self.typed_conditions(pairs, body.children, Scope(dict.fromkeys(given)))
        for variable, _ in pairs:
            if variable.text not in scope and variable.text not in binds(conditions):
                if variable.text not in self.unbound:
                    hint = self.suggest(variable.text, scope.bound, "give it a declared type, or use it in a pattern")
                    self.error(variable, f"nothing binds the parameter {variable.text}", hint)
                scope.bound[variable.text] = None
            elif scope.bound.get(variable.text):
                self.error(variable, f"{variable.text} is a fact, and a parameter is a value", "use its fields")
        options = {key: self.expressions(each, scope) for key, each in self._options(header, OPERATOR_OPTIONS).items()}
        cost, weight = [options[key][0] if key in options else nodes.Literal(1) for key in ("cost", "weight")]
        timing = options["duration"][0] if "duration" in options else None, options.get("uses", ())
        effects = self.effects(actions.children, scope, "operator")
        parts = name.text, self._parameters(parameters), conditions, effects, cost, weight, self.at(node)
        self.operators.append(Operator(*parts, self._description(header), *timing, given, span=self.span(node)))

    def _network(self, node: ParseNode) -> None:
        from prodsys.language.resolve.tasks import method, top_network

        if node.kind == "method":
            self.methods.append(method(self, node, self._description(node)))
        else:
            self.tasks = top_network(self, node, node.children[0], self.tasks)

    def _capacity(self, node: ParseNode) -> None:
        values, body = node.children
        conditions, scope = self.conditions(body.children, Scope())
        if len(values.children) == 2:
            resource, units = self.expressions(values.children, scope)
            self.capacities.append(Capacity(resource, units, conditions, self.at(node), span=self.span(node)))
        elif values.children[0].kind == "group" and values.offset == node.offset + len("capacity"):
            hint = "indent this line if it continues the statement above, or leave out the brackets"
            self.error(node, "in column 1, `capacity` starts a statement", hint)
        else:
            self.error(node, "`capacity` takes two values", "the form is: capacity resource, units if conditions")

    def _decisions(self, declarations: Sequence[ParseNode], domain: nodes.ValueSet, span: Span) -> None:
        for name, *index in (declaration.children for declaration in declarations):
            sets = tuple(self.value_set(item, Scope()) for items in index for item in items.children)
            self.decisions[name.text] = DecisionVariable(name.text, sets, domain, self.at(name), span=span)

    def _players(self, node: ParseNode) -> None:
        values = self.expressions(node.children[0].children, Scope())
        if any(value is PLACEHOLDER for value in values):
            self.names.poisoned.add("players")
            return
        players = tuple(value.value for value in values if isinstance(value, nodes.Literal))
        if len(set(players)) != len(values) or len(players) > 2 or "chance" in players:
            hint = "name one or two different players; `chance` needs no naming"
            self.draft.diagnostics.append(Diagnostic("these cannot be a game's players", self.at(node), hint))
        self._set_once("players", players, node)
