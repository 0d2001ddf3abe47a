"""Names that nothing uses, groups and tasks that nothing reaches, and relations that look misspelt."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator

from prodsys.authoring.lint.findings import Finding, listing, name_span, span_of, title
from prodsys.authoring.lint.misspellings import Spellings
from prodsys.authoring.lint.subject import Subject
from prodsys.language import nodes
from prodsys.language.analysis import simple_effects
from prodsys.language.node_base import Node, Span
from prodsys.language.pddl.vocabulary import TOTAL_COST
from prodsys.language.program import (
    TOTAL_TIME,
    Derivation,
    Function,
    Method,
    Operator,
    Program,
    Relation,
    Rule,
    Subtask,
)
from prodsys.language.resolve.draft import ConstantDefinition, Load
from prodsys.language.resolve.typos import vocabulary
from prodsys.language.transform import walk
from prodsys.text import suggest


class Usage:
    def __init__(self, program: Program) -> None:
        self._program = program
        self._constants: set[str] = set()
        self._functions: set[str] = set()
        self._read: set[str] = set()
        self._written: Counter[str] = Counter()
        for node in walk((program.statements(), tuple(node for _, node in program.definitions))):
            self._note(node)

    def findings(self) -> Iterator[Finding]:
        program = self._program
        if (
            not self._written
            and not program.facts
            and all(isinstance(s, Relation | Function) for s in program.statements())
        ):
            return  # a vocabulary, for other files to use
        unmentioned = [name for name in program.relations if name not in self._read]
        if any(name not in self._written or not program.relations[name].declared for name in unmentioned):
            self._written.update(relation for relation, _ in program.facts)
        yield from self._unused_relations(unmentioned)
        if not program.from_pddl:
            yield from self._unused_definitions()
            yield from self._misspelt([name for name in unmentioned if not program.relations[name].declared])

    def _note(self, node: Node) -> None:
        if type(node) is nodes.Pattern:
            self._read.add(node.relation)
        elif type(node) is nodes.Constant:
            self._constants.add(node.name)
        elif type(node) is nodes.Call:
            self._functions.add(node.function)
        elif isinstance(node, nodes.Assert | nodes.Ask | Derivation | Load):
            self._written[node.relation] += 1
        elif type(node) is ConstantDefinition and node.value.span is None:  # set from outside: only its text is left
            words = re.findall(r"\w+", span_of(node).text.partition("=")[2])
            for names in (self._constants, self._functions, self._read):
                names.update(words)

    def _unused_definitions(self) -> Iterator[Finding]:
        for name, node in self._program.definitions:
            if isinstance(node, ConstantDefinition) and name not in self._constants:
                yield Finding(
                    "unused-constant", f"the constant {name} is never used", name_span(node, name), "remove it"
                )
        for name, function in self._program.functions.items():
            if name not in self._functions:
                yield Finding(
                    "unused-function", f"the function {name} is never called", name_span(function), "remove it"
                )

    def _unused_relations(self, unread: list[str]) -> Iterator[Finding]:
        """One that is only read is an input, and one that is only written an output."""
        program = self._program
        unused = [program.relations[name] for name in unread if name not in self._written]
        if program.from_pddl and unused:  # its translation leaves out what cannot matter, such as costs with no metric
            text = re.sub(r";.*", "", span_of(unused[0]).source.text).lower()
            words = Counter(re.findall(r"[^\s()]+", text))
            unused = [each for each in unused if words[each.name] == 1 and each.name not in (TOTAL_COST, TOTAL_TIME)]
        for relation in unused:
            if relation.name not in program.decisions and (relation.declared or program.from_pddl):
                message = f"{relation.name} is declared, and neither read nor given facts"
                yield Finding("unused-relation", message, name_span(relation), "remove it")

    def _misspelt(self, unread: list[str]) -> Iterator[Finding]:
        relations = self._program.relations
        if not unread:
            return
        doubtful = set(unread)
        sure = {name: each for name, each in relations.items() if name not in doubtful}
        spellings = Spellings(relations, vocabulary(self._program.replace(relations=sure)))

        def standing(name: str) -> tuple[bool, int, int]:
            return name in sure, self._written[name], -relations[name].position.offset

        for name in unread:
            fields = len(relations[name].fields)
            for other in spellings.meant_by(name):
                least = sum(field.default is None for field in relations[other].fields)
                if standing(other) > standing(name) and least <= fields <= len(relations[other].fields):
                    at = relations[name].position
                    message = f"{name} is asserted and never read, and looks like a misspelling of {other}"
                    hint = f"write {other}, or declare {name} with `relation` if it is an output"
                    yield Finding("misspelt-relation", message, Span(at.source, at.offset, at.offset + len(name)), hint)
                    break


def unfocused_groups(subject: Subject) -> Iterator[Finding]:
    groups: dict[str, list[Rule]] = {}
    for rule in subject.program.rules:
        groups.setdefault(rule.group, []).append(rule)
    reached = {"main": None}
    pending = ["main"]
    for group in pending:  # which grows
        for _, effect in (each for rule in groups.get(group, ()) for each in simple_effects(rule.effects)):
            if isinstance(effect, nodes.Command) and effect.verb == "focus":
                if (target := subject.fixed.value(effect.arguments[0])) is None:
                    return  # it may be any group
                if target.value not in reached:
                    reached[target.value] = None
                    pending.append(target.value)
    for group, rules in groups.items():
        if group not in reached:
            names = f"rule{'s' if rules[1:] else ''} {listing([rule.name for rule in rules])}"
            message = f"the group {group} never gets the focus, so {names} can never fire"
            hint = f"have a rule do focus({group})"
            if not rules[1:] and (
                meant := suggest(group, filter(reached.__contains__, groups))
            ):  # a slip is seldom made twice
                hint = f"{meant} Otherwise, {hint}"
            yield Finding("unfocused-group", message, _group_span(rules[0]), hint)


def unreached_tasks(subject: Subject) -> Iterator[Finding]:
    """An HDDL domain serves many problems, and one with no `tasks` is a library."""
    program = subject.program
    if program.tasks is None or program.from_pddl:
        return
    methods: dict[str, list[Method]] = {}
    for method in program.methods:
        methods.setdefault(method.task, []).append(method)
    pending, reached = [program.tasks], set[str]()
    for method in pending:  # which grows
        for name in {each.name for each in walk(method.subtasks) if isinstance(each, Subtask)} - reached:
            reached.add(name)
            pending += methods.get(name, ())
    statements: list[Method | Operator] = [*program.methods, *program.operators]
    for statement in statements:
        task = statement.task if isinstance(statement, Method) else statement.name
        if task not in reached and id(statement) not in subject.dead:
            subject.dead.add(id(statement))
            message = f"{title(statement)} can never apply: nothing in `tasks` leads to {task}"
            yield Finding("never-applies", message, name_span(statement), "make it a subtask, or remove it")


def _group_span(rule: Rule) -> Span:
    span = span_of(rule)
    found = re.search(rf"(?i:group)\s+[\"']?({re.escape(rule.group)})", span.text)
    return Span(span.source, span.start + found.start(1), span.start + found.end(1)) if found else name_span(rule)
