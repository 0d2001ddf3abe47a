"""The symbol table: what each name stands for. Statements come in any order, so it is filled first."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import chain

from prodsys.errors import Diagnostic, Position
from prodsys.language.nodes import AGGREGATES, BUILTINS
from prodsys.language.program import BUILTIN_TYPES, HIDEABLE_TYPES, Field, Program, Relation
from prodsys.language.syntax.hints import suggest_early
from prodsys.language.syntax.parser import ParsedFile
from prodsys.language.syntax.tree import ParseNode

COMMANDS = ("print", "focus")
# Kinds of name that may not share a spelling.
_NAMESPACES = {"function": "relation", "decision variable": "constant", "type": "constant"}
_KINDS = {"const": "constant", "relation": "relation", "function": "function", "rule": "rule", "operator": "operator"}
_KINDS["method"] = "method"


class SymbolTable:
    def __init__(self, diagnostics: list[Diagnostic]) -> None:
        self.constants: set[str] = set()
        self.types: set[str] = set()
        self.functions: dict[str, int] = {}  # the number of parameters
        self.decisions: dict[str, int] = {}  # the number of indexes
        self.operators: dict[str, list[int]] = {}  # the number of parameters; PDDL's actions may share a name
        self.compound_tasks: dict[str, int] = {}  # the number of arguments in the first method of each
        self.has_hierarchy = False
        self.relation_names: dict[str, Position] = {}  # all that are declared, asserted or derived
        self.relations: dict[str, Relation] = {}  # those whose fields are known so far
        self.derived: set[str] = set()
        self.poisoned: set[str] = set()
        self._diagnostics = diagnostics
        self._defined: dict[tuple[str, str], tuple[str, Position]] = {}

    @classmethod
    def of(cls, program: Program, diagnostics: list[Diagnostic]) -> SymbolTable:
        """The names of a finished program, for reading further text against it."""
        names = cls(diagnostics)
        names.constants.update(program.constants)
        names.types.update(program.types)
        names.functions = {name: len(function.parameters) for name, function in program.functions.items()}
        for operator in program.operators:
            names.operators.setdefault(str(operator.name), []).append(len(operator.parameters))
        names.compound_tasks.update(program.compound_tasks)
        names.relations.update(program.relations)
        names.relation_names = {name: relation.position for name, relation in program.relations.items()}
        names.derived.update(program.derived())
        return names

    def gather(self, files: Sequence[ParsedFile]) -> None:
        for file in files:
            self.poisoned |= file.poisoned_names
            self.has_hierarchy |= not file.poisoned_names.isdisjoint(("tasks", "method"))
            for statement in file.statements:
                self._gather_definition(statement, file)
        for file in files:
            for statement in file.statements:
                for name in _asserted_by(statement):
                    if name.text not in self.relation_names and name.text not in self.functions:
                        if name.text.lower() not in COMMANDS or statement.kind not in ("rule", "operator"):
                            self.relation_names[name.text] = Position(file.source, name.offset)
                    if statement.kind == "derive":
                        self.derived.add(name.text)
        self._refuse_case_twins()

    def is_builtin(self, name: str) -> bool:
        return (name in BUILTINS or name in AGGREGATES) and not (name in self.relation_names or name in self.functions)

    def relation(self, name: str, arity: int, position: Position) -> Relation:
        """The relation; its first use fixes the arity of one that is not declared."""
        if name not in self.relations:
            self.relations[name] = Relation(name, (Field(""),) * arity, False, position)
        return self.relations[name]

    def report_unknown(self, name: str, position: Position, is_asserted: bool = False) -> None:
        """Only a change to a live engine can assert a relation that is unknown."""
        if name in self.decisions:
            form = f"its indexes stand in square brackets: {name}[...]" if self.decisions[name] else "write it alone"
            self._diagnostics.append(Diagnostic(f"{name} is a decision variable", position, form))
        elif self._is_task(name):
            hint = "a task is done, not tested: list it after `tasks`, a method's `then` or `plan --tasks`"
            self._diagnostics.append(Diagnostic(f"{name} is a task, not a relation", position, hint))
        elif name not in self.poisoned:
            callables = () if is_asserted else chain(self.functions, BUILTINS, AGGREGATES)
            fix = f"declare it with `relation {name}(...)`"
            if not is_asserted:
                fix = f"assert it somewhere, or {fix}"
            hint = suggest_early(self._diagnostics, name, chain(self.relation_names, callables), fix)
            message = f"{name} is neither declared nor asserted anywhere"
            self._diagnostics.append(Diagnostic(message, position, hint))

    def report_unknown_call(self, name: str, position: Position) -> None:
        """In a value, where a function is likelier than a relation."""
        if name in self.decisions or name in self.poisoned or self._is_task(name):
            self.report_unknown(name, position)
            return
        from prodsys.language.resolve.absent_functions import INSTEAD

        own = [*self.functions, *self.relation_names]
        fix = f"define it with `function {name}(...) = ...`, or declare it with `relation {name}(...)`"
        if name.lower() in INSTEAD:
            hint = suggest_early(self._diagnostics, name, own, INSTEAD[name.lower()])
        else:
            hint = suggest_early(self._diagnostics, name, chain(own, BUILTINS, AGGREGATES), fix)
        self._diagnostics.append(Diagnostic(f"there is no function or relation {name}", position, hint))

    def _is_task(self, name: str) -> bool:
        is_step = name in self.operators and bool(self.has_hierarchy or self.compound_tasks)
        return name not in self.poisoned and (is_step or name in self.compound_tasks)

    def _gather_definition(self, statement: ParseNode, file: ParsedFile) -> None:
        self.has_hierarchy |= statement.kind in ("tasks", "method")
        if statement.kind == "var":
            for decision in statement.children[:-1]:
                name, *indexes = decision.children
                self._define("decision variable", name, file)
                self.decisions[name.text] = len(indexes[0].children) if indexes else 0
        elif statement.kind == "type":
            name = statement.children[0]
            if name.text not in self.types:
                self._define("type", name, file)
            self.types.add(name.text)
        elif statement.kind in _KINDS:
            name = statement.children[0]
            self._define(_KINDS[statement.kind], name, file)
            if statement.kind == "const":
                self.constants.add(name.text)
            elif statement.kind == "relation":
                self.relation_names.setdefault(name.text, Position(file.source, name.offset))
            elif statement.kind == "function":
                self.functions[name.text] = len(statement.children[1].children)
            elif statement.kind == "operator":
                self.operators.setdefault(name.text, []).append(len(statement.children[1].children))
            elif statement.kind == "method":
                task, *terms = next(part for part in statement.children if part.kind == "head").children
                self.compound_tasks.setdefault(task.text, len(terms))

    def _define(self, kind: str, name: ParseNode, file: ParsedFile) -> None:
        position = Position(file.source, name.offset)
        earlier_kind, earlier = self._defined.setdefault((_NAMESPACES.get(kind, kind), name.text), (kind, position))
        if earlier is not position and {kind, earlier_kind} != {"type", "decision variable"}:
            message = f"{name.text} is already the name of the {earlier_kind} at {earlier}"
            self._diagnostics.append(Diagnostic(message, position, "rename one of them, or remove one"))
        elif kind == "type" and name.text in BUILTIN_TYPES and name.text not in HIDEABLE_TYPES:
            self._diagnostics.append(Diagnostic(f"{name.text} is a built-in type", position, "choose another name"))

    def _refuse_case_twins(self) -> None:
        spellings: dict[str, str] = {}
        for name, position in self.relation_names.items():
            first = spellings.setdefault(name.casefold(), name)
            if first != name:
                message = f"the relations {name} and {first} differ only in letter case"
                self._diagnostics.append(Diagnostic(message, position, f"write {first}, or rename one"))


def _asserted_by(statement: ParseNode) -> list[ParseNode]:
    if statement.kind in ("derive", "askable"):
        return _asserted(statement.children[:1])
    return _asserted(statement.children[-1:]) if statement.kind in ("facts", "rule", "operator") else []


def _asserted(effects: Sequence[ParseNode]) -> list[ParseNode]:
    names = []
    for effect in effects:
        kind = effect.kind
        if kind == "call":
            names.append(effect.children[0])
        elif kind == "NAME":
            names.append(effect)
        elif kind == "ask":
            names += _asserted(effect.children[:1])
        elif kind == "forall":
            names += _asserted(effect.children[1:])
        elif kind in ("items", "group", "conjunction"):
            names += _asserted(effect.children)
    return names
