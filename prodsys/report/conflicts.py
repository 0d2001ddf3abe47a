"""A conflict as text and as JSON. Cases of one statement are gathered into lines that a person can read."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import groupby
from math import prod
from typing import NamedTuple

from prodsys.constraints.conflicts.results import ConflictingConstraint, ConflictingDomain, Premise, listed
from prodsys.database.rows import plain_row
from prodsys.errors import Position
from prodsys.language.values import Row
from prodsys.report.report import JsonObject
from prodsys.text import counted

_CASES_SPELT_OUT = 6
_MOST_STATEMENTS, _MOST_LINES, _MOST_FACTS, _MOST_SOURCES = 30, 20, 20, 5
_LONGEST_STATEMENT = 600

_Products = dict[tuple[Row, ...], list[ConflictingConstraint]]  # the cases, by some values for each variable


class Cases(NamedTuple):
    """One case with its values filled in, or the values of the variables in many."""

    text: str
    facts: Sequence[Premise]
    has_all_facts: bool


class Statement(NamedTuple):
    text: str
    position: Position
    number: int  # of cases
    cases: Sequence[Cases]


def by_statement(conflict: Sequence[ConflictingConstraint]) -> list[Statement]:
    by_condition: dict[Position, list[ConflictingConstraint]] = {}
    for case in conflict:
        by_condition.setdefault(case.position, []).append(case)

    def statement_of(cases: list[ConflictingConstraint]) -> tuple[str, str]:
        text, position = cases[0].statement, cases[0].position
        return text, position.file if "\n" in text else position.place

    found = []
    for (text, _), group in groupby(by_condition.values(), statement_of):
        parts = list(group)
        lines = [line for cases in parts for line in _gathered(cases)]
        found.append(Statement(text, parts[0][0].position, sum(map(len, parts)), lines))
    return found


def _gathered(cases: Sequence[ConflictingConstraint]) -> Iterator[Cases]:
    """Many cases become products of their variables' values, each of which has just cases of the conflict."""
    if len(cases) <= _CASES_SPELT_OUT or any(case.among for case in cases) or not cases[0].bindings:
        yield from (Cases(case_text(case), case.facts, case.has_all_facts) for case in cases)
        return
    names = list(cases[0].bindings)
    products = _products(cases, names)
    # The last variables are often amounts that the first ones settle, and the facts show those anyway.
    while len(products) > _CASES_SPELT_OUT and names[1:] and all(case.facts for case in cases):
        fewer = _products(cases, names[:-1])
        if any(len(members) != prod(map(len, sets)) for sets, members in fewer.items()):
            break
        names, products = names[:-1], fewer
    yield Cases(f"such as {cases[0].constraint}", (), True)
    for sets, members in products.items():
        pairs = zip(names, sets, strict=True)
        text = "; ".join(f"?{name} {'in' if values[1:] else '='} {_in_order(values)}" for name, values in pairs)
        facts = dict.fromkeys(fact for case in members for fact in case.facts)
        yield Cases(
            f"for {text}",
            sorted(facts, key=lambda each: not each.excludes),
            all(case.has_all_facts for case in members),
        )


def _in_order(values: Row) -> str:
    return listed(sorted(values) if all(type(each) is int for each in values) else values, 30)


def _products(cases: Sequence[ConflictingConstraint], names: Sequence[str]) -> _Products:
    products: _Products = {}
    for case in cases:
        values = plain_row(tuple(map(case.bindings.get, names)))
        products.setdefault(tuple((value,) for value in values), []).append(case)
    while len(fewest := min((_merged(products, at) for at in range(len(names))), key=len)) < len(products):
        products = fewest
    return products


def _merged(products: _Products, at: int) -> _Products:
    """Those that differ in just this variable become one."""
    alike: dict[tuple[Row, ...], list[tuple[Row, ...]]] = {}
    for sets in products:
        alike.setdefault(sets[:at] + sets[at + 1 :], []).append(sets)
    return {
        (*rest[:at], tuple(value for sets in group for value in sets[at]), *rest[at:]): [
            case for sets in group for case in products[sets]
        ]
        for rest, group in alike.items()
    }


def case_text(case: ConflictingConstraint) -> str:
    return case.constraint + (f", even among just {', '.join(case.among)}" if case.among else "")


def origin_text(premise: Premise) -> str:
    """What follows a fact: where it is from, and what it does."""
    if premise.how == "absent":
        return "is not a fact"
    how = {"derived": "derived at ", "fired": "made at ", "answered": "asked at "}.get(premise.how, "")
    where = f"({how}{premise.position.place})" if premise.position else "(added)" if premise.how == "added" else ""
    return f"{where}{' rules something out' if premise.excludes else ''}".strip()


def conflict_heading(conflict: Sequence[ConflictingConstraint], is_minimal: bool) -> str:
    if len(conflict) == 1:
        return "No solution: this constraint cannot hold:"
    number = f"{len(conflict):,} " if len(conflict) > _CASES_SPELT_OUT else ""
    doubt = "" if is_minimal else " (some of them may not be needed for that)"
    return f"No solution: these {number}constraints cannot all hold{doubt}:"


def conflict_lines(conflict: Sequence[ConflictingConstraint], domains: Sequence[ConflictingDomain]) -> Iterator[str]:
    statements = by_statement(conflict)
    for text, position, number, cases in statements[:_MOST_STATEMENTS]:
        yield f"  {position.place}{f', in {number:,} cases' if number > _CASES_SPELT_OUT else ''}:"
        cut = text if len(text) <= _LONGEST_STATEMENT else f"{text[:_LONGEST_STATEMENT]} ..."
        yield from (f"  {line}" for line in cut.splitlines())
        for at, each in enumerate(cases[:_MOST_LINES]):
            if not is_repeat(each, text):
                yield f"    {each.text}"
            if at and len(each.facts) > 1 and each[1:] == cases[at - 1][1:]:
                yield "      with the same facts"
            else:
                yield from _fact_lines(each.facts, each.has_all_facts, "      ")
        if len(cases) > _MOST_LINES:
            yield f"    and {counted(len(cases) - _MOST_LINES, 'more line')} like these"
    if len(statements) > _MOST_STATEMENTS:
        yield f"  and {counted(len(statements) - _MOST_STATEMENTS, 'more statement')}"
    for name, values, position, facts in domains[:_MOST_STATEMENTS]:
        yield f"  {position.place}: {name} takes only {values}"
        yield from _fact_lines(facts, True, "      ")


def is_repeat(cases: Cases, statement: str) -> bool:
    return statement.split()[1:] == cases.text.split()


def _fact_lines(facts: Sequence[Premise], are_all: bool, indent: str) -> Iterator[str]:
    for premise in facts[:_MOST_FACTS]:
        sources = [f"{each.fact} {origin_text(each)}" for each in premise.sources[:_MOST_SOURCES]]
        more = " and more" if len(premise.sources) > _MOST_SOURCES else ""
        behind = f", from {', '.join(sources)}{more}" if sources else ""
        yield f"{indent}{premise.fact} {origin_text(premise)}{behind}"
    if len(facts) > _MOST_FACTS and are_all:
        yield f"{indent}and {counted(len(facts) - _MOST_FACTS, 'more fact')}"
    elif not are_all:
        yield indent + missing_facts_text(facts)


def missing_facts_text(facts: Sequence[Premise]) -> str:
    return "and perhaps more facts" if facts else "its facts could not be looked up"


def case_data(case: ConflictingConstraint) -> JsonObject:
    return _data(case) | {
        "statement": case.statement,
        "among": list(case.among),
        "facts": list(map(_premise_data, case.facts)),
        "has_all_facts": case.has_all_facts,
    }


def domain_data(domain: ConflictingDomain) -> JsonObject:
    return _data(domain) | {"facts": list(map(_premise_data, domain.facts))}


def _premise_data(premise: Premise) -> JsonObject:
    return _data(premise) | {"sources": list(map(_premise_data, premise.sources))}


def _data(record: ConflictingConstraint | ConflictingDomain | Premise) -> JsonObject:
    data, at = record._asdict(), record.position
    del data["position"]
    return data | {"file": at and at.file, "line": at and at.line}
