"""Query parsing: what an explanation is asked about."""

from __future__ import annotations

from prodsys.errors import InputError, Source
from prodsys.language.nodes import Conditions, Literal, Pattern
from prodsys.language.program import Program
from prodsys.loading.fragments import read_conditions
from prodsys.rules.argument_checks import checked_values, unexpected
from prodsys.rules.facts import Fact
from prodsys.text import suggest

_EXAMPLE = 'fever("Omar")'


def fact_in_question(subject: Fact | str, program: Program) -> Pattern:
    if isinstance(subject, str) and subject.strip() not in program.relations:
        if any(rule.name == subject.strip() for rule in program.rules):
            raise InputError(f"{subject} is a rule, not a fact", hint="ask why a fact that it asserts holds")
    first, *others = _conditions(subject, program)
    if others or not isinstance(first, Pattern):
        raise InputError(f"{subject} is not one fact", hint=f"write it as in {_EXAMPLE}")
    return first


def rule_or_conditions(subject: Fact | str, program: Program) -> str | Conditions:
    """A rule is known by its name."""
    if isinstance(subject, str) and (name := subject.strip()).isidentifier():
        rules = [rule.name for rule in program.rules]
        if name in rules:
            return name
        if name not in program.relations:
            hint = suggest(name, [*rules, *program.relations], f"name a rule, or a fact as in {_EXAMPLE}")
            raise InputError(f"there is no rule or relation {name}", hint=hint)
    return _conditions(subject, program)


def _conditions(subject: Fact | str, program: Program) -> Conditions:
    if isinstance(subject, str):
        if relation := program.relations.get(subject.strip()):  # a bare name stands for any of its facts
            return (Pattern(relation.name, (None,) * len(relation.fields), relation.position),)
        return read_conditions(program, Source("<question>", subject.strip()))
    if not isinstance(subject, Fact):
        raise unexpected("a fact or its text", subject, "take one from facts()")
    relation = program.relations.get(subject._relation)
    if relation is None or len(relation.fields) != len(subject):
        raise InputError(f"{subject} is a fact of another program")
    return (Pattern(relation.name, tuple(map(Literal, checked_values(subject))), relation.position),)
