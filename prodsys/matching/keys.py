"""The error for two facts that have one key, with where each comes from."""

from __future__ import annotations

from contextlib import suppress
from typing import NamedTuple

from prodsys.errors import Diagnostic, Position, RunError
from prodsys.language.nodes import Pattern
from prodsys.language.program import Relation
from prodsys.language.values import Fact, Row, written, written_fact
from prodsys.matching.datalog.delta_rules import origin_of
from prodsys.matching.failing_condition import first_match, giving, with_named_facts
from prodsys.matching.queries import Matcher


class Claim(NamedTuple):
    """A fact, and how it came: "given", say, or "asserted by rule good". Its `premises` are those of the match."""

    row: Row
    how: str
    position: Position | None = None
    premises: tuple[Fact, ...] = ()


def two_facts(relation: Relation, first: Claim, second: Claim, hint: str) -> Diagnostic:
    """Where one statement gave both, their premises tell them apart."""
    is_one_statement = first.position == second.position and first.premises != second.premises

    def shown(claim: Claim) -> str:
        where = f" at {claim.position.place}" if claim.position else ""
        if is_one_statement and claim.premises:
            where += f" from {' and '.join(written_fact(*fact) for fact in claim.premises)}"
        return f"{written_fact(relation.name, claim.row)}, {claim.how}{where}"

    key = ", ".join(f"{relation.fields[column].name} = {written(second.row[column])}" for column in relation.key)
    message = f"{relation.name} has two facts for the key {key}: {shown(first)}, and {shown(second)}"
    return Diagnostic(message, second.position or first.position, hint)


def derived_error(matcher: Matcher, name: str, first: Row, second: Row) -> RunError:
    """Both are in the matcher's database."""
    relation = matcher.program.relations[name]
    claims = _derived(matcher, relation, first), _derived(matcher, relation, second)
    hint = "add conditions that tell the cases apart, or choose one value with an aggregate such as min"
    return RunError(*two_facts(relation, *claims, hint)[:3])


def _derived(matcher: Matcher, relation: Relation, row: Row) -> Claim:
    derivations = matcher.program.derived()[relation.name].derivations
    for derivation in derivations:
        if (head := giving(derivation, relation, dict(enumerate(row)))) is not None:
            conditions = with_named_facts(derivation.conditions)
            with suppress(RunError):  # the head's values lead it where deriving never went
                if (found := first_match(matcher, origin_of(derivation), (*conditions, *head), {})) is not None:
                    patterns = (each for each in conditions if type(each) is Pattern)
                    premises = tuple((each.relation, found[each.alias.name]) for each in patterns if each.alias)
                    return Claim(row, "derived", derivation.position, premises)
    return Claim(row, "derived", next(each.position for each in derivations if each.relation == relation.name))
