"""What an explanation is asked about."""

from __future__ import annotations

from prodsys.errors import InputError, Source
from prodsys.language.nodes import Conditions, Literal, Pattern
from prodsys.loading.fragments import read_conditions
from prodsys.rules.facts import Fact
from prodsys.rules.relations import Relations


def conditions_of(subject: Fact | str, relations: Relations) -> Conditions:
    if isinstance(subject, str):
        return read_conditions(relations.program, Source("<question>", subject))
    if not isinstance(subject, Fact):
        raise InputError(f"expected a fact or its text, not a {type(subject).__name__}", hint="take one from facts()")
    position = relations[subject._relation].maker.relation.position
    return (Pattern(subject._relation, tuple(map(Literal, subject)), position),)
