"""Explanations: a store that a page unfolds on a click, a graph, and trees for a notebook."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from prodsys.pictures.graphviz import trimmed
from prodsys.pictures.layered_layout import diagram
from prodsys.pictures.markup import Html, clipped, joined, more, tag, within
from prodsys.pictures.page import Picture, Section
from prodsys.report.explanations import origin_text, remarks_on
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
        self._nodes: dict[Why, int] = {}  # in a graph, steps are one even if their omissions differ
        drawn: dict[object, int] = {}
        alike: dict[object, int] = {}
        for why in Why.bottom_up(roots):
            premises = tuple(self.numbers[premise] for premise in why.premises)
            origin = why.how, why.holds, why.cycle, why.position
            key = str(why.fact), origin, premises, tuple(remarks_on(why)), why if why.others else None
            self.numbers[why] = alike.setdefault(key, len(self.steps))
            below = tuple(self._nodes[premise] for premise in why.premises)
            outline = key[0], origin, below, tuple(why.conditions), key[-1]
            self._nodes[why] = drawn.setdefault(outline, self.numbers[why])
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
        remarks = (tag("div", tag("span.chip.test", clipped(each, 1000))) for each in remarks_on(why))
        rest = joined([more(_PREMISES_SHOWN, len(why.premises)), remarks])
        return tag("div", line, tag("div.tests", rest) if rest else None, data_premises=premises)

    def draw(self, graph: DiGraph, why: Why, first: Why | None = None, with_conditions: bool = False) -> int:
        """Add a fact with the firing that made it, but not what lies behind its premises.

        For a further reason, the fact is that of the `first`.
        """
        node = self._nodes[first or why]
        if first is None:
            graph.add_node(node, label=_label(why), kind=why.how, fact=why.fact)
        target: object = node
        if why.rule and why.cycle:
            target = draw_firing(graph, why.cycle, why.rule, why.description)
        elif why.how == "derived" and (first or why.others or why.description):
            target = f"derivation {self._nodes[why]}"
            graph.add_node(target, label=_titled(f"derive {why.fact._relation}", why.description), kind="firing")
        if target != node:
            graph.add_edge(target, node, label="", kind="adds")
        for premise in why.premises:
            if (below := self._nodes[premise]) not in graph:
                graph.add_node(below, label=_label(premise), kind=premise.how, fact=premise.fact)
            graph.add_edge(below, target, label="", kind="premise")
        if with_conditions and why.conditions:
            tests = f"conditions {self._nodes[why]}"
            graph.add_node(tests, label="\n".join(why.conditions), kind="test")
            graph.add_edge(tests, target, label="", kind="premise")
        return node


def _label(why: Why) -> str:
    omitted = (line for reason in (why, *why.others) for line in reason.omitted)
    return "\n".join((str(why.fact) if why.holds else f"{why.fact} (gone)", *omitted))


def _titled(statement: str, description: str) -> str:
    return f"{statement}\n{description}" if description else statement


def draw_firing(graph: DiGraph, cycle: int, rule: str, description: str) -> str:
    node = f"cycle {cycle}"
    graph.add_node(node, label=_titled(f"{node}: {rule}", description), kind="firing", rule=rule, cycle=cycle)
    return node


def draw_explanations(graph: DiGraph, roots: list[Why], with_conditions: bool = False) -> None:
    """The facts in question come first, so that a trimmed graph keeps them."""
    steps = [step for root in roots for step in root.walk()]
    derivations = Derivations([*roots, *steps])
    firsts = {derivations.numbers[other]: why for why in steps for other in why.others}
    for why in dict.fromkeys([*roots, *reversed(derivations.steps)]):
        derivations.draw(graph, why, firsts.get(derivations.numbers[why]), with_conditions)


def derivation_diagram(roots: list[Why]) -> Html:
    """Besides the facts of their graph, it has the other conditions that they rest on, such as a `not`."""
    import networkx

    graph = networkx.DiGraph()
    draw_explanations(graph, roots, with_conditions=True)
    return diagram(trimmed(graph))


class WhyPicture(Picture):
    def __init__(self, why: Why) -> None:
        super().__init__("solved", f"{clipped(str(why.fact))} {origin_text(why)}")
        self._why = why

    def sections(self) -> Iterator[Section]:
        if (self._why.premises or self._why.others) and len(self.graph) <= _MOST_DRAWN:
            yield Section("Derivation", derivation_diagram([self._why]))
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
                node,
                label="\n".join(
                    (_titled(f"{why_not.subject} {why_not.summary}", why_not.description), *why_not.omitted)
                ),
                kind="failure",
            )
            graph.add_edges_from([] if parent is None else [(node, parent)], label="", kind="premise")
            for attempt in why_not.attempts:
                outcome = f"fails at {attempt.condition}" if attempt.condition else attempt.outcome
                way = len(graph)
                graph.add_node(
                    way,
                    label="\n".join((_titled(attempt.statement, attempt.description), outcome, *attempt.omitted)),
                    kind="step",
                )
                graph.add_edge(way, node, label="", kind="premise")
                pending += [(attempt.because, way)] if attempt.because else []
