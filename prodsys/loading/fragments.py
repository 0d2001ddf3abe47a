"""Reads further text against a finished program: conditions to query, tasks to do, and rules to add."""

from __future__ import annotations

import re
from collections.abc import Iterator
from textwrap import dedent

from prodsys.database.types import field_checker
from prodsys.errors import Diagnostic, InputError, Position, Source
from prodsys.language.analysis import changed_relations, simple_effects
from prodsys.language.forms import FormAssigner
from prodsys.language.nodes import Ask, Bind, Conditions, Constant, Effects, Literal, Member
from prodsys.language.program import Compiled, Derivation, FrozenDict, Method, Program
from prodsys.language.resolve.draft import Draft
from prodsys.language.resolve.scopes import Scope
from prodsys.language.resolve.statements import StatementResolver
from prodsys.language.resolve.stratification import stratify
from prodsys.language.resolve.symbols import SymbolTable
from prodsys.language.resolve.typos import misspelt_variables
from prodsys.language.syntax.parser import parse_file, parse_fragment
from prodsys.language.syntax.tree import ParseNode
from prodsys.language.transform import Tree, walk
from prodsys.language.typecheck.checks import check_added
from prodsys.language.values import WrongType
from prodsys.limits import Budget

_BINDERS = frozenset({Bind, Member})


def source_of(name: str, text: str) -> Source:
    """Text from the embedding program, which may be indented along with the code around it."""
    return Source(name, dedent(re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff"))).strip())


def read_conditions(program: Program, source: Source, given: tuple[str, ...] = ()) -> Conditions:
    return _conditions(program, source, parse_fragment(source, "items"), given, Draft())


def read_effects(program: Program, source: Source, given: tuple[str, ...] = ()) -> Effects:
    """Effects such as an operator may have."""
    return _effects(program, source, parse_fragment(source, "items"), given, Draft())


def read_sections(
    program: Program, source: Source, given: ParseNode | None, expect: ParseNode
) -> tuple[Effects, Conditions]:
    """The items of a test. As in any statement, a literal must fit its field."""
    effects: Effects = ()
    conditions: Conditions = ()
    errors: list[Diagnostic] = []
    drafts = Draft(), Draft()
    try:
        effects = _effects(program, source, given, (), drafts[0]) if given else ()
    except InputError as error:
        errors += error.diagnostics
    try:
        conditions = _conditions(program, source, expect, (), drafts[1])
    except InputError as error:
        errors += error.diagnostics
    if errors := errors or [found for draft in drafts for found in _unfit_values(program, draft)]:
        raise InputError.of(errors)
    return effects, conditions


def _unfit_values(program: Program, draft: Draft) -> Iterator[Diagnostic]:
    """A program that has only been analysed lacks the members of its computed types, and its constants' values."""
    for typed, position in draft.typed_values:
        term, relation = typed.value, program.relations[typed.relation]
        value = term.value if isinstance(term, Literal) else None
        if isinstance(term, Constant) and (value := program.constants[term.name]) is None:
            continue
        field = relation.fields[typed.column]
        if field.type != "any" and (not field.has_members or program.types.get(field.type)):
            try:
                field_checker(relation, typed.column, program.types)(value)
            except (WrongType, OverflowError) as error:
                yield Diagnostic(str(error), position, error.hint if isinstance(error, WrongType) else "")


def _conditions(program: Program, source: Source, items: ParseNode, given: tuple[str, ...], draft: Draft) -> Conditions:
    resolver = StatementResolver(SymbolTable.of(program, draft.diagnostics), draft, source)
    conditions, _ = resolver.conditions(items.children, Scope(dict.fromkeys(given)))
    if draft.failed:
        raise InputError.of(draft.diagnostics)
    _check_statically(
        program, source, [items], given, conditions, check_added(program, conditions=conditions, given=given)
    )
    return _assigner(program, draft, conditions, given, True).conditions(conditions, given)


def _effects(program: Program, source: Source, items: ParseNode, given: tuple[str, ...], draft: Draft) -> Effects:
    resolver = StatementResolver(SymbolTable.of(program, draft.diagnostics), draft, source)
    effects = resolver.effects(items.children, Scope(dict.fromkeys(given)), "operator")
    if draft.failed:
        raise InputError.of(draft.diagnostics)
    _check_statically(program, source, [items], given, effects, check_added(program, effects=effects, given=given))
    return _assigner(program, draft, effects, given, False).formed(effects, given)


def read_tasks(program: Program, source: Source) -> Method:
    """A top network, as after `tasks`. For PDDL it may also be written as in (deliver p1) (deliver p2)."""
    from prodsys.language.resolve.tasks import top_network

    if program.from_pddl and source.text.lstrip().startswith("("):
        from prodsys.language.pddl.networks import listed_tasks

        return listed_tasks(program, source)
    draft = Draft()
    resolver = StatementResolver(SymbolTable.of(program, draft.diagnostics), draft, source)
    items = parse_fragment(source, "items")
    tasks = top_network(resolver, items, items, None)
    if draft.failed:
        raise InputError.of(draft.diagnostics)
    _check_statically(program, source, [items], (), tasks, check_added(program, tasks=tasks))
    return _assigner(program, draft, tasks, (), False).formed(tasks)


def _assigner(
    program: Program, draft: Draft, piece: Tree, given: tuple[str, ...], are_conditions: bool
) -> FormAssigner:
    if not (program.has_decimals or draft.has_decimals):
        if not (given or program.functions) or _BINDERS.isdisjoint(map(type, walk(piece))):
            return FormAssigner(program)
    from prodsys.language.typecheck.decimal_flow import decimals_in

    program = program.replace(has_decimals=True) if draft.has_decimals else program
    return FormAssigner(program, decimals_in(program, piece, given, are_conditions))


def _mark_decimals(program: Program, draft: Draft, added: Tree) -> list[tuple[str, int]]:
    """Marks the draft's fields that the added statements give decimals. Returns those that the program has unmarked."""
    if draft.program.has_decimals:
        from prodsys.language.typecheck.decimal_flow import DecimalFlow

        flow = DecimalFlow(draft.program)
        flow.functions(program.functions)
        flow.visit((added, tuple(draft.program.relations.values())), {})
        draft.program = draft.program.replace(relations=flow.relations())
    return [
        (name, column)
        for name, relation in program.relations.items()
        for column, field in enumerate(relation.fields)
        if draft.program.relations[name].fields[column].is_decimal != field.is_decimal
    ]


def _check_statically(
    program: Program,
    source: Source,
    statements: list[ParseNode],
    given: tuple[str, ...],
    resolved: Tree,
    mismatches: list[Diagnostic],
) -> None:
    found = [*misspelt_variables(((source, node) for node in statements), program, given), *mismatches]
    if program.repeats:
        from prodsys.language.lost_records import lost_records

        found += lost_records(program, resolved)
    if found:
        raise InputError.of(found)


def with_rules(program: Program, source: Source, budget: Budget) -> Program:
    """The program with the text's rules and derivations after its own, and with the relations that it brings in."""
    from prodsys.loading.initialization import Initializer  # to read a test needs no matcher

    file = parse_file(source)
    draft = Draft()
    draft.diagnostics += file.errors
    strata, derivations = program.strata, tuple[Derivation, ...]()
    if not (file.statements or file.errors):
        raise InputError("there is no rule in this text", Position(source, 0), "write: rule name if ... then ...")
    taken = {"rule": {rule.name for rule in program.rules}, "relation": {*program.relations, *program.functions}}
    for statement in file.statements:
        position = Position(source, statement.offset)
        if statement.kind == "derive":
            continue
        if statement.kind not in taken:
            message = f"a `{statement.kind}` statement cannot be added to a live engine"
            draft.diagnostics.append(Diagnostic(message, position, "only rules, derivations and new relations can"))
        elif (name := statement.children[0].text) in taken[statement.kind]:
            hint = "remove it first, or choose another name" if statement.kind == "rule" else "choose another name"
            draft.diagnostics.append(Diagnostic(f"there is already a {statement.kind} {name}", position, hint))
    if not draft.failed:
        names = SymbolTable.of(program, draft.diagnostics)
        names.gather([file])
        resolver = StatementResolver(names, draft, source)
        resolver.statements((file, statement) for statement in file.statements)
        draft.program = Program(
            constants=program.constants,
            types=program.types,
            relations=names.relations,
            functions=program.functions,
            float_types=program.float_types,
            decimal_types=program.decimal_types,
            has_decimals=program.has_decimals or draft.has_decimals,
        )
        draft.diagnostics += _asserted_too(program, resolver.derivations)
        if not draft.failed:
            statements = (*resolver.rules, *resolver.derivations)
            if reached := _mark_decimals(program, draft, statements):
                from prodsys.loading.widening import widened

                return with_rules(widened(program, reached), source, budget)
            formed = _assigner(draft.program, draft, statements, (), False).formed
            draft.program = draft.program.replace(rules=formed(tuple(resolver.rules)))
            derivations = formed(tuple(resolver.derivations))
        if not draft.failed and derivations:
            earlier = [each for stratum in program.strata for each in stratum.derivations]
            strata = stratify([*earlier, *derivations], program.functions, draft.diagnostics)
        draft.tested_strings.clear()  # the embedding program may produce any of them
        added = Initializer(draft, budget).program()
    if draft.failed:
        raise InputError.of(draft.diagnostics)
    extended = program.replace(
        relations=FrozenDict(added.relations),
        rules=program.rules + added.rules,
        definitions=program.definitions + added.definitions,
        strata=strata,
        written_floats=program.written_floats | added.written_floats,
        has_decimals=added.has_decimals,
        compiled=Compiled(),
    )
    if derivations and program.signatures:  # what was inferred of the derived facts may no longer hold
        extended = extended.replace(signatures=program.signatures.replace(derived={}))
    mismatches = [found for each in resolver.derivations for found in check_added(extended, each.conditions)]
    mismatches += check_added(extended, rules=resolver.rules)
    _check_statically(extended, source, file.statements, (), (), mismatches)
    return extended


def _asserted_too(program: Program, derivations: list[Derivation]) -> list[Diagnostic]:
    if not derivations:
        return []
    asserted = {name for name, _ in program.facts} | {each.question.relation for each in program.askables}
    for effects in [each.effects for each in program.rules] + [each.effects for each in program.operators]:
        asserted |= changed_relations(effects)
        asserted |= {effect.relation for _, effect in simple_effects(effects) if isinstance(effect, Ask)}
    return [
        Diagnostic(f"{each.relation} is asserted, so it cannot be derived", each.position, "choose another name")
        for each in derivations
        if each.relation in asserted
    ]
