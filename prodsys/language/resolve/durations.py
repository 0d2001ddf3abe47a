"""Checks of `duration`, `uses` and `capacity` that need only the text."""

from __future__ import annotations

from collections.abc import Iterator

from prodsys.errors import Diagnostic, Position
from prodsys.language import nodes
from prodsys.language.analysis import binds, reads
from prodsys.language.decimals import Decimal
from prodsys.language.fluents import basic_fluents, fluent_strata
from prodsys.language.program import Program
from prodsys.language.resolve.draft import Draft
from prodsys.language.syntax.hints import MOST_SUGGESTIONS
from prodsys.language.values import written
from prodsys.text import suggest

UNITS_HINT = "a capacity is a whole number of 0 or more"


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
    if draft.failed:  # a statement may be missing
        return
    if timed and all(each.duration is None for each in timed):
        message = f"{timed[0].name} uses a resource, but no operator has a duration"
        yield Diagnostic(message, timed[0].position, "add one, as in: duration 5", "warning")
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
