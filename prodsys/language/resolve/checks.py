"""Semantic checks that need the whole of a resolved program."""

from __future__ import annotations

from collections.abc import Iterator, Set
from itertools import chain

from prodsys.errors import Diagnostic, Position
from prodsys.graphs import components, is_cycle
from prodsys.language import nodes
from prodsys.language.analysis import calls, reads, simple_effects
from prodsys.language.askables import check_askables
from prodsys.language.program import Program
from prodsys.language.resolve.draft import Draft, Load
from prodsys.language.syntax.hints import suggest_early
from prodsys.language.tasks import networks
from prodsys.language.transform import Tree, walk
from prodsys.language.values import is_amount, text_of

_MAX_CALL_DEPTH = 40


def check_program(draft: Draft) -> Iterator[Diagnostic]:
    program, poisoned = draft.program, draft.poisoned
    yield from _function_depths(program)
    yield from _misplaced_decisions(draft)
    yield from _unknown_groups(program, poisoned)
    if program.askables:
        types = (part for parts in draft.types.values() for part in parts)
        priorities = (rule.priority for rule in program.rules)
        yield from check_askables(program, (*draft.constants.values(), *types, *draft.initial, *priorities))
    for relation in program.relations.values():
        if relation.declared and reads(relation.fields, program.functions):
            message = f"a default of {relation.name} reads the database"
            yield Diagnostic(message, relation.position, "give a fixed value, or a constant")
    for operator in program.operators:
        for word, amount in (("cost", operator.cost), ("weight", operator.weight), ("duration", operator.duration)):
            if isinstance(amount, nodes.Literal) and amount.value is not None and not is_amount(amount.value):
                message = f"the {word} of {operator.name} must be a number, not negative and below 1e300"
                yield Diagnostic(message, operator.position, "give 0 or more")
    if program.capacities or program.is_temporal or "duration" in program.relations or "uses" in program.relations:
        from prodsys.language.resolve.durations import check_durations

        yield from check_durations(draft)
    if networks(program):
        from prodsys.language.resolve.tasks import check_hierarchy

        yield from check_hierarchy(program)
    if not program.players and "players" not in poisoned:
        for measure in filter(None, (*program.utilities[:1], program.evaluation)):
            message = f"`{measure.keyword}` belongs to a game, and this program has no players"
            yield Diagnostic(message, measure.position, "add a `players` statement")
        for word, statements in (("unsettled", program.unsettled), ("board", program.board)):
            for statement in statements[:1]:
                message = f"`{word}` belongs to a game, and this program has no players"
                yield Diagnostic(message, statement.position, "indent this line if it continues the statement above")
        for operator in program.operators:
            if operator.weight != nodes.Literal(1):
                message = f"the weight of {operator.name} has no effect, as this program has no players"
                yield Diagnostic(message, operator.position, "a plan adds up `cost`", "warning")


def _function_depths(program: Program) -> Iterator[Diagnostic]:
    callees = {name: calls(function.body) for name, function in program.functions.items()}
    depth: dict[str, int] = {}
    for component in components(callees):
        name = component[0]
        position = program.functions[name].position
        depth[name] = 1 + max((depth.get(callee, 0) for callee in callees[name]), default=0)
        if is_cycle(component, callees):
            via = f", by way of {', '.join(component[1:])}" if component[1:] else ""
            yield Diagnostic(f"function {name} calls itself{via}", position, "write recursion with `derive`")
        elif depth[name] == _MAX_CALL_DEPTH + 1:
            message = f"calls are nested more than {_MAX_CALL_DEPTH} deep in function {name}"
            yield Diagnostic(message, position, "merge some of the functions")


def _misplaced_decisions(draft: Draft) -> Iterator[Diagnostic]:
    program = draft.program
    if not program.decisions:
        return
    statements = (
        *draft.constants.values(),
        *(part for parts in draft.types.values() for part in parts),
        *(item for item in draft.initial if not isinstance(item, Load)),
        *(derivation for stratum in program.strata for derivation in stratum.derivations),
        *program.relations.values(),
        *program.decisions.values(),
        *program.rules,
        *program.askables,
        *program.operators,
        *networks(program),
        *program.capacities,
        *program.goals,
        *program.utilities,
        *program.unsettled,
        *program.board,
        *filter(None, (program.heuristic, program.evaluation)),
    )
    in_function: dict[str, str | None] = {}

    def first_decision(root: Tree) -> str | None:
        own = (node.name for node in walk(root) if type(node) is nodes.Decision)
        return next(filter(None, chain(own, map(in_function.get, calls(root)))), None)

    for component in components({name: calls(function.body) for name, function in program.functions.items()}):
        in_function |= {name: first_decision(program.functions[name].body) for name in component}
    for statement in statements:
        position: Position = statement.position
        if decision := first_decision(statement):
            message = f"the decision variable {decision} has a value only in constraints and objectives"
            yield Diagnostic(message, position, f'write "{decision}" if you mean the string')


def _unknown_groups(program: Program, poisoned: Set[str]) -> Iterator[Diagnostic]:
    groups = {"main", *(rule.group for rule in program.rules)}
    unknown: list[str] = []
    for rule in program.rules:
        for _, effect in simple_effects(rule.effects):
            match effect:
                case nodes.Command("focus", (nodes.Literal(group),), position):
                    if group not in groups and group not in poisoned:
                        hint = suggest_early(
                            unknown, text_of(group), groups, f"write `group {text_of(group)}` after a rule's name"
                        )
                        unknown.append(group)
                        yield Diagnostic(f"no rule is in the group {text_of(group)}", position, hint)
