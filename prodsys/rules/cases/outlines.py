"""Outlines of rules: enough of one to tell whether it has changed, and to explain its firings once it has."""

from __future__ import annotations

from collections.abc import Sequence
from enum import Enum
from hashlib import blake2b

from prodsys.errors import Position, Source
from prodsys.language import nodes
from prodsys.language.analysis import binds, called
from prodsys.language.askables import is_guard
from prodsys.language.decimals import Decimal
from prodsys.language.node_base import Node
from prodsys.language.printing import Printer
from prodsys.language.program import Program, Rule
from prodsys.language.transform import Tree, rewrite
from prodsys.language.values import written
from prodsys.loading.widening import unformed
from prodsys.rules.cases.model import fields_of
from prodsys.rules.cycle.compiled_rule import CompiledRule
from prodsys.rules.cycle.former_rules import Former, Outline, PatternOutline

_CHANGED = "and anything else that it read, as the rule has changed since it fired"
_UNFIT = "and facts that the present program has no place for"


def outline_of(compiled: CompiledRule, program: Program) -> Outline:
    """The rule has been laid out."""
    if compiled.former is not None:
        return compiled.former.outline
    rule, printer = compiled.rule, Printer(program)
    names = [name for name in compiled.names if compiled.registers[name][1] < 0]
    computed = binds([each for each in rule.conditions if type(each) is nodes.Bind])
    reading = binds([each for each in compiled.volatile if type(each) is nodes.Bind])
    return Outline(
        rule.name,
        rule.description,
        rule.position.file,
        rule.position.line,
        digest(rule.conditions, program),
        digest(rule.effects, program),
        [printer.condition(each) for each in rule.conditions if not (type(each) is nodes.Pattern or is_guard(each))],
        [_pattern_outline(pattern, program) for pattern in compiled.patterns],
        names,
        [name for name in names if name in compiled.free and name not in computed],
        [name for name in names if name in compiled.free and name in reading],
    )


def recorded_names(compiled: CompiledRule, outline: Outline) -> list[str]:
    """The variables that the record of fired matches has."""
    deferred = {each.variable.name for each in compiled.deferred}
    return [name for name in outline.variables if name not in deferred and (compiled.volatile or name in compiled.free)]


def has_same_conditions(saved: Outline, present: Outline) -> bool:
    return (
        saved.if_digest == present.if_digest
        and [each.relation for each in saved.patterns] == [each.relation for each in present.patterns]
        and sorted(saved.variables) == sorted(present.variables)
    )


def with_former_effects(compiled: CompiledRule, outline: Outline, program: Program) -> CompiledRule:
    """For firings of a rule whose conditions are as they were."""
    rule = compiled.rule.replace(effects=(), description=outline.description, position=_position(outline))
    former = CompiledRule(program, rule, -1)
    former.patterns, former.blocks, former.registers = compiled.patterns, compiled.blocks, compiled.registers
    former.former = Former(outline, True, (_CHANGED,))
    return former


def former_rule(outline: Outline, relations: Sequence[str | None], program: Program) -> CompiledRule:
    """For firings of a rule that has changed or gone. Their facts are now in `relations`, or have no place."""
    position = _position(outline)
    kept = [each._replace(relation=name) for each, name in zip(outline.patterns, relations, strict=True) if name]
    widths = [len(program.relations[each.relation].fields) for each in kept]
    patterns = [nodes.Pattern(each.relation, (None,) * n, position) for each, n in zip(kept, widths, strict=True)]
    rule = Rule(outline.name, nodes.Literal(0), "main", tuple(patterns), (), position, outline.description)
    former, blocks = CompiledRule(program, rule, -1), [0]
    for width in widths:
        blocks.append(blocks[-1] + 2 + width)
    former.blocks, former.names = tuple(blocks[:-1]), tuple(outline.variables)
    former.registers = {name: (blocks[-1] + place, -1) for place, name in enumerate(outline.variables)}
    lacks_facts = outline.lacks_facts or len(kept) < len(relations)
    omitted = (_CHANGED, _UNFIT) if lacks_facts else (_CHANGED,)
    former.former = Former(outline._replace(patterns=kept, lacks_facts=lacks_facts), False, omitted)
    return former


def _position(outline: Outline) -> Position:
    return Position(Source(outline.file, "\n" * (outline.line - 1) + f"rule {outline.name}"), outline.line - 1)


def _pattern_outline(pattern: nodes.Pattern, program: Program) -> PatternOutline:
    printer, terms = Printer(program), {}
    for field, term in zip(fields_of(program.relations[pattern.relation]), pattern.arguments, strict=True):
        if term is not None and (type(term) is not nodes.Variable or term.name.startswith("?")):
            terms[field] = printer.expression(term)
    return PatternOutline(pattern.relation, terms, pattern.alias.name if pattern.alias else "")


def digest(tree: Tree, program: Program) -> str:
    """Of what it means: whatever its layout and the order of fields, and with the constants, types and functions.

    The forms of its numbers are left out, as they change when a field is widened.
    """
    functions = sorted(called(tree, program.functions), key=lambda function: function.name)
    words: list[str] = []
    pending: list[object] = list(rewrite((tree, *functions), lambda node: unformed(node, program)))
    while pending:
        part = pending.pop()
        if isinstance(part, tuple | list):
            own = [each for each in part if not is_guard(each)]
            words.append(f"[{len(own)}")
            pending += own
        elif isinstance(part, Node):
            words.append(type(part).__name__)
            pending += _parts(part, program)
        elif not isinstance(part, Position):
            words.append(part.name if isinstance(part, Enum) else repr(part))
    return blake2b(" ".join(words).encode(errors="surrogatepass"), digest_size=12).hexdigest()


def _parts(node: Node, program: Program) -> list[object]:
    def named(relation: str, terms: dict[int, nodes.Expression | None]) -> list[object]:
        names = list(fields_of(program.relations[relation]))
        given = {names[column]: term for column, term in terms.items() if term is not None}
        return [relation, [(name, given[name]) for name in sorted(given)]]

    match node:
        case nodes.Literal(value):
            is_converted = type(value) is Decimal and not (node.span and node.span.text.startswith("decimal"))
            return [written(value.plain() if is_converted else value)]
        case nodes.Variable():
            node = node.replace(form=nodes.NumberForm.UNTYPED)
        case nodes.Constant(name):
            return [written(program.constants[name])]
        case nodes.TypeSet(name):
            return [name, " ".join(map(written, program.types.get(name, ())))]
        case nodes.Pattern(relation, arguments, _, alias):
            return [named(relation, dict(enumerate(arguments))), alias]
        case nodes.Assert(relation, arguments):
            return named(relation, dict(enumerate(arguments)))
        case nodes.Modify(fact, relation, changes):
            return [fact, named(relation, dict(changes))]
        case nodes.FieldOf(term, relation, int(column)) | nodes.Coercion(term, relation, column):
            return named(relation, {column: term})
    # Empty fields are left out, so that a release may give a node another without changing every digest.
    parts = {name: part for name in node.field_names if (part := getattr(node, name))}
    return [(name, sorted(part) if name == "outer" else part) for name, part in parts.items()]
