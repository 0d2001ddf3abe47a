"""Explanations: a store that a page unfolds on a click, a graph, and trees for a notebook."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from prodsys.pictures.graphviz import trimmed
from prodsys.pictures.layered_layout import diagram
from prodsys.pictures.markup import Html, chips, clipped, more, tag, within
from prodsys.pictures.page import Picture, Section
from prodsys.report.explanations import origin_text
from prodsys.rules.explain.results import Why, WhyNot

if TYPE_CHECKING:
    from networkx import DiGraph

_PREMISES_SHOWN = 30
_MOST_CHARACTERS = 1_500_000
_MOST_DRAWN = 60


class Derivations:
    """Numbers explanations. Those of a derived fact at several times are one, if they say the same."""

    def __init__(self, roots: Iterable[Why]) -> None:
        self.steps: list[Why] = []  # each after its premises
        self.numbers: dict[Why, int] = {}
        alike: dict[object, int] = {}
        pending = list(roots)[::-1]
        while pending:
            why = pending.pop()
            if waiting := [premise for premise in why.premises if premise not in self.numbers]:
                pending += (why, *reversed(waiting))
            elif why not in self.numbers:
                premises = tuple(self.numbers[premise] for premise in why.premises)
                key = (
                    str(why.fact),
                    why.how,
                    why.holds,
                    why.cycle,
                    why.position,
                    premises,
                    (*why.conditions, *why.omitted),
                )
                self.numbers[why] = alike.setdefault(key, len(self.steps))
                if self.numbers[why] == len(self.steps):
                    self.steps.append(why)

    def button(self, why: Why, kind: str = "") -> Html:
        return tag(f"button.chip.{kind}", clipped(str(why.fact)), type="button", data_why=self.numbers[why])

    def store(self) -> Html:
        """Hidden; page.js copies from it into the drawer."""
        entries = list(within(_MOST_CHARACTERS, map(self._entry, self.steps)))
        close = tag("button.close", "Close", type="button")
        drawer = tag("aside", close, tag("h2", "Derivation"), tag("div.tree"), id="drawer", hidden=True)
        return tag("div", tag("div", entries, id="derivations", hidden=True), drawer)

    def _entry(self, why: Why) -> Html:
        premises = " ".join(str(self.numbers[premise]) for premise in why.premises[:_PREMISES_SHOWN])
        line = tag(
            "span", tag(f"span.chip.{why.how}", clipped(str(why.fact))), tag("span.how", clipped(origin_text(why), 300))
        )
        notes = chips(why.conditions, "test", 10), chips(why.omitted, "test", 10)
        rest = tag("div.tests", more(_PREMISES_SHOWN, len(why.premises)), *notes)
        has_rest = why.conditions or why.omitted or why.premises[_PREMISES_SHOWN:]
        return tag("div", line, rest if has_rest else None, data_premises=premises)

    def draw(self, graph: DiGraph, why: Why) -> int:
        """Add a fact with the firing that made it, but not what lies behind its premises."""
        node = self.numbers[why]
        graph.add_node(node, label=_label(why), kind=why.how, fact=why.fact)
        target: object = node
        if why.rule and why.cycle:
            target = draw_firing(graph, why.cycle, why.rule)
            graph.add_edge(target, node, label="", kind="adds")
        for premise in why.premises:
            graph.add_node(self.numbers[premise], label=_label(premise), kind=premise.how, fact=premise.fact)
            graph.add_edge(self.numbers[premise], target, label="", kind="premise")
        return node


def _label(why: Why) -> str:
    return "\n".join((str(why.fact) if why.holds else f"{why.fact} (gone)", *why.omitted))


def draw_firing(graph: DiGraph, cycle: int, rule: str) -> str:
    node = f"cycle {cycle}"
    graph.add_node(node, label=f"{node}: {rule}", kind="firing", rule=rule, cycle=cycle)
    return node


def draw_explanations(graph: DiGraph, roots: list[Why]) -> None:
    """The facts in question come first, so that a trimmed graph keeps them."""
    derivations = Derivations(roots)
    for why in reversed(derivations.steps):
        derivations.draw(graph, why)


class WhyPicture(Picture):
    def __init__(self, why: Why) -> None:
        super().__init__("solved", f"{clipped(str(why.fact))} {origin_text(why)}")
        self._why = why

    def sections(self) -> Iterator[Section]:
        if self._why.premises and len(self.graph) <= _MOST_DRAWN:
            yield Section("Derivation", diagram(trimmed(self.graph)))
        yield Section("In words", tag("pre.scroll", str(self._why)))

    def draw(self, graph: DiGraph) -> None:
        draw_explanations(graph, [self._why])


class WhyNotPicture(Picture):
    def __init__(self, why_not: WhyNot) -> None:
        super().__init__("unsolvable", str(why_not))
        self._why_not = why_not

    def draw(self, graph: DiGraph) -> None:
        pending: list[tuple[WhyNot, int | None]] = [(self._why_not, None)]
        while pending:
            why_not, parent = pending.pop()
            node = len(graph)
            graph.add_node(
                node, label="\n".join((f"{why_not.subject} {why_not.summary}", *why_not.omitted)), kind="failure"
            )
            graph.add_edges_from([] if parent is None else [(node, parent)], label="", kind="premise")
            for attempt in why_not.attempts:
                outcome = f"fails at {attempt.condition}" if attempt.condition else attempt.outcome
                way = len(graph)
                graph.add_node(way, label="\n".join((attempt.statement, outcome, *attempt.omitted)), kind="step")
                graph.add_edge(way, node, label="", kind="premise")
                pending += [(attempt.because, way)] if attempt.because else []
