"""Checks of `duration`, `uses` and `capacity` that need only the text."""

from __future__ import annotations

from collections.abc import Iterator

from prodsys.errors import Diagnostic, Position
from prodsys.language import nodes
from prodsys.language.analysis import binds, reads
from prodsys.language.decimals import Decimal
from prodsys.language.fluents import basic_fluents, fluent_strata
from prodsys.language.program import ConditionStatement, Operator, Program, ValueStatement
from prodsys.language.resolve.draft import Draft
from prodsys.language.syntax.hints import MOST_SUGGESTIONS
from prodsys.language.transform import walk
from prodsys.language.values import written
from prodsys.text import suggest

UNITS_HINT = "a capacity is a whole number of 0 or more"
_MAKESPAN = ("makespan", "total_time")
_NUMERIC = frozenset(("<", "<=", ">", ">=", "+", "-", "*", "/"))


def is_units(value: object) -> bool:
    """Whether a value can be a capacity."""
    is_number = isinstance(value, int | float | Decimal) and not isinstance(value, bool)
    return is_number and 0 <= value < 1e300 and value == int(value)  # type: ignore[operator, call-overload]


def check_durations(draft: Draft) -> Iterator[Diagnostic]:
    program = draft.program
    timed = [each for each in program.operators if each.duration is not None or each.uses]
    if program.players:
        for operator in timed[:1]:
            message = f"{operator.name} {'uses a resource' if operator.duration is None else 'has a duration'}"
            yield Diagnostic(f"{message}, and a game's moves take no time", operator.position, "remove that option")
        for statement in program.capacities[:1]:
            yield Diagnostic("`capacity` belongs to a plan, and this is a game", statement.position, "remove it")
        return
    yield from _capacities(program)
    if timed:
        yield from _makespans(program)
        yield from _counted_resources(program)
    if draft.failed:  # a statement may be missing
        return
    if timed and all(each.duration is None for each in timed):
        message = f"{timed[0].name} uses a resource, but no operator has a duration"
        yield Diagnostic(message, timed[0].position, "add one, as in: duration 5", "warning")
    yield from _options_as_effects(program)
    yield from _unused_capacities(program)
    yield from _mistaken_resources(draft)


def _capacities(program: Program) -> Iterator[Diagnostic]:
    fluents = basic_fluents(program).union(*(stratum.relations for stratum in fluent_strata(program)))
    for statement in program.capacities:
        for name in [name for name in reads(statement, program.functions) if name in fluents][:1]:
            hint = "a capacity is fixed; for a stock that steps use up, test and change a number"
            yield Diagnostic(f"this capacity reads {name}, which operators change", statement.position, hint)
        units = statement.units
        if isinstance(units, nodes.Literal) and units.value is not None and not is_units(units.value):
            yield Diagnostic(f"a capacity cannot be {written(units.value)}", statement.position, UNITS_HINT)


def _is_bare(node: object, *names: str) -> bool:
    return isinstance(node, nodes.Literal) and node.value in names and bool(node.span and node.span.text == node.value)


def _makespans(program: Program) -> Iterator[Diagnostic]:
    """The word is only a string, and where a number belongs it is an error in any case."""
    message = "a program cannot read the makespan"
    if (objective := program.objective) and _is_bare(objective.value, *_MAKESPAN):
        yield Diagnostic(message, objective.position, "remove this statement: the least makespan is the default aim")
    statements: list[ConditionStatement | Operator | ValueStatement] = [objective] if objective else []
    statements += [*program.constraints, *program.goals, *program.operators]
    for statement in statements:
        chains = (each for each in walk(statement) if isinstance(each, nodes.OperatorChain))
        for chain in (each for each in chains if not _NUMERIC.isdisjoint(each.operators)):
            others = [each for each in chain.operands if not _is_bare(each, *_MAKESPAN)]
            if len(others) < len(chain.operands) and ("+" not in chain.operators or statement is objective):
                hint = "the least makespan is the default aim; to check a deadline, compare it with the plan's"
                yield Diagnostic(message, statement.position, hint)
                break


def _counted_resources(program: Program) -> Iterator[Diagnostic]:
    """A number beside a resource looks like its units, as it is in a `capacity` statement."""
    pools = {each.resource.value for each in program.capacities if isinstance(each.resource, nodes.Literal)}
    for operator in program.operators:
        parts = [
            part
            for each in operator.uses
            for part in (
                each.operands if isinstance(each, nodes.OperatorChain) and each.operators == ("*",) else [each]
            )
        ]
        values = [each.value for each in parts if isinstance(each, nodes.Literal)]
        names = [value for value in values if isinstance(value, str)]
        numbers = [value for value in values if type(value) is int and value not in pools]
        if numbers and (names or len(operator.uses) > len(values) == len(parts) - 1 > 0):
            name = written(names[0]) if names else "?r"
            hint = f"for several units, list a resource several times, as in: uses {name}, {name}"
            message = f"in `uses`, {numbers[0]} is no count of units, but names a resource"
            if any(isinstance(p, nodes.Literal) and p.value in names and p not in operator.uses for p in parts):
                yield Diagnostic("a resource cannot be multiplied", operator.position, hint)
            else:
                yield Diagnostic(message, operator.position, hint, "warning")


def _options_as_effects(program: Program) -> Iterator[Diagnostic]:
    """Facts with an option's name, which nothing declares or reads."""
    names = [
        name for name in ("duration", "uses") if name in program.relations and not program.relations[name].declared
    ]
    read = reads(tuple(program.statements()), program.functions) if names else {}
    for operator in program.operators if names else ():
        for effect in operator.effects:
            if isinstance(effect, nodes.Assert) and effect.relation in names and effect.relation not in read:
                if len(effect.arguments) == 1:
                    name, example = effect.relation, "5" if effect.relation == "duration" else "crane"
                    message = f"this only asserts a fact named {name}, which nothing reads"
                    hint = (
                        f"the option goes before `if` and `then`, as in: operator {operator.name} {name} {example} if"
                    )
                    yield Diagnostic(message, effect.position, f"{hint} ...", "warning")


def _unused_capacities(program: Program) -> Iterator[Diagnostic]:
    """A resource that is computed may be any, so beside one only a likely misspelling counts."""
    used = [resource for operator in program.operators for resource in operator.uses]
    named = {each.value for each in used if isinstance(each, nodes.Literal)}
    given = {each.resource.value: each for each in program.capacities if isinstance(each.resource, nodes.Literal)}
    without = sorted(name for name in named - given.keys() if isinstance(name, str))
    for resource in [each for each in given if each not in named][:MOST_SUGGESTIONS]:
        hint = suggest(resource, without) if isinstance(resource, str) else ""
        if hint or all(isinstance(each, nodes.Literal) for each in used):
            hint = hint or f"write `uses {written(resource)}` after an operator's parameters"
            yield Diagnostic(f"no operator uses {written(resource)}", given[resource].position, hint, "warning")


def _mistaken_resources(draft: Draft) -> Iterator[Diagnostic]:
    """A bare name is one resource for all of an operator's steps, which is seldom meant by a type's or a variable's."""
    resources = [each.resource for each in draft.program.capacities]
    pools = {each.value for each in resources if isinstance(each, nodes.Literal)}
    for operator in draft.program.operators:
        for resource in operator.uses:
            if not (isinstance(resource, nodes.Literal) and resource.span and resource.span.text == resource.value):
                continue
            name, position = str(resource.value), Position(resource.span.source, resource.span.start)
            is_variable = f"?{name}" in binds(operator.conditions)
            if name not in pools and (is_variable or name in draft.types):
                meant = f"write ?{name}" if is_variable else f"use a parameter of type {name}"
                hint = f'{meant} for one of several, or write "{name}" if it is meant'
                message = f"{name} is a single resource here, which all steps of {operator.name} share"
                yield Diagnostic(message, position, hint, "warning")
