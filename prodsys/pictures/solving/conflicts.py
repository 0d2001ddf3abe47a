"""A conflict, statement by statement, with the facts that each came from."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from prodsys.constraints.conflicts.results import ConflictingConstraint, Premise
from prodsys.constraints.results import SolveResult
from prodsys.pictures.markup import Content, Html, chip, clipped, left_out, more, table, tag, within
from prodsys.pictures.page import Section
from prodsys.report.conflicts import Statement, by_statement, case_text, missing_facts_text, origin_text

if TYPE_CHECKING:
    from networkx import DiGraph

_MOST_LINES, _MOST_FACTS = 200, 50
_MOST_CHARACTERS = 800_000


def conflict_sections(result: SolveResult) -> Iterator[Section]:
    if statements := by_statement(result.conflict):
        shown = list(within(_MOST_CHARACTERS, map(_statement, statements)))
        yield Section("Conflict", [shown, left_out(len(shown), len(statements), "statements")])
    if result.domains:
        rows = [
            [tag("code", name), clipped(values, 600), at.place, _facts(facts, True)]
            for name, values, at, facts in result.domains
        ]
        yield Section("Variables", tag("div.conflict", table(["variable", "takes only", "at", "from"], rows)))


def _statement(statement: Statement) -> Html:
    text, position, number, cases = statement
    rows = (
        tag("tr", tag("td", tag("code", clipped(each.text, 600))), tag("td", _facts(each.facts, each.has_all_facts)))
        for each in cases[:_MOST_LINES]
    )
    shown = list(within(_MOST_CHARACTERS // 4, rows))
    heading = tag("p.note", position.place + (f", in {number:,} cases" if number > 1 else ""))
    written = tag("pre", (f"{clipped(line, 600)}\n" for line in text.expandtabs().splitlines()[:30]))
    return tag("div.conflict", heading, written, tag("table", shown), left_out(len(shown), len(cases), "lines"))


def _facts(facts: Sequence[Premise], are_all: bool) -> Content:
    def fact(premise: Premise) -> Content:
        kind = "gone" if premise.excludes else "" if premise.how == "given" else "derived"
        return chip(premise.fact, kind), tag("span.how", f"{origin_text(premise)} ")

    lines = (
        tag("div", fact(each), tag("span.how", "from ") if each.sources else None, map(fact, each.sources))
        for each in facts[:_MOST_FACTS]
    )
    return lines, more(_MOST_FACTS, len(facts)), None if are_all else tag("span.more", missing_facts_text(facts))


def draw_conflict(graph: DiGraph, conflict: Sequence[ConflictingConstraint]) -> None:
    def add(premise: Premise, to: object) -> None:
        text = f"not {premise.fact}" if premise.how == "absent" else premise.fact
        graph.add_node(text, label=text, kind="given" if premise.how == "given" else "derived")
        graph.add_edge(text, to, label="rules out" if premise.excludes else "", kind="premise")
        for source in premise.sources:
            add(source, text)

    for number, case in enumerate(conflict):
        graph.add_node("the conflict", label="cannot all hold", kind="failure")
        graph.add_node(number, label=f"{case_text(case)}\n{case.position.place}", kind="step")
        graph.add_edge(number, "the conflict", label="", kind="premise")
        for premise in case.facts:
            add(premise, number)
