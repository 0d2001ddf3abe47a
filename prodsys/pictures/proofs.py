"""The picture of a proof: its questions, what each was for, and the derivations that came of them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from prodsys.pictures.explanations import derivation_diagram, draw_explanations
from prodsys.pictures.graphviz import trimmed
from prodsys.pictures.layered_layout import diagram
from prodsys.pictures.markup import chips, clipped, left_out, table, tag
from prodsys.pictures.page import Picture, Section, printed
from prodsys.report.proofs import proof_text
from prodsys.rules.asking import UNKNOWN
from prodsys.rules.explain.results import Why, WhyNot
from prodsys.rules.proofs import ProofResult
from prodsys.rules.questions import answer_text

if TYPE_CHECKING:
    from networkx import DiGraph

_MOST_QUESTIONS = 300
_MOST_SUBGOALS = 8
_MOST_DRAWN = 80
_MOST_QUESTIONS_DRAWN = 6  # side by side; the table tells of more
_STATUSES = {"proved": "solved", "refuted": "unsolvable"}


class ProofPicture(Picture):
    """With `explanations` of the facts that were proved, the graph is the proof; or else it is the search for one."""

    def __init__(
        self, result: ProofResult, explanations: Sequence[Why | WhyNot] = (), output: Sequence[str] = ()
    ) -> None:
        super().__init__(_STATUSES.get(result.status, "gave_up"), proof_text(result))
        self._result, self._explanations, self._output = result, explanations, output
        self._whys = [each for each in explanations if isinstance(each, Why)]

    def sections(self) -> Iterator[Section]:
        if self._whys and len(self.graph) <= _MOST_DRAWN:
            yield Section("Proof", derivation_diagram(self._whys))
        if answers := self._result.answers:
            rows = [
                [
                    str(place),
                    clipped(prompt),
                    clipped(answer_text(answer)),
                    chips(facts, "test", _MOST_SUBGOALS),
                ]
                for place, (prompt, answer, subgoals) in enumerate(answers[:_MOST_QUESTIONS], 1)
                for facts in [[subgoal.fact for subgoal in subgoals]]
            ]
            listed = table(["", "question", "answer", "asked for"], rows)
            search = ProofPicture(self._result).graph
            drawn = (
                diagram(trimmed(search))
                if len(answers) <= _MOST_QUESTIONS_DRAWN and len(search) <= _MOST_DRAWN
                else None
            )
            yield Section("Questions", [drawn, listed, left_out(len(rows), len(answers), "questions")])
        if self._explanations:
            yield Section("In words", [tag("pre.scroll", str(each)) for each in self._explanations])
        yield from printed(self._output)

    def draw(self, graph: DiGraph) -> None:
        if self._whys:
            draw_explanations(graph, self._whys)
            return
        result = self._result
        graph.add_node(
            "goal", label=result.goal, kind={"proved": "goal", "refuted": "failure"}.get(result.status, "cut")
        )
        for place, (prompt, answer, subgoals) in enumerate(result.answers, 1):
            node = f"question {place}"
            graph.add_node(node, label=f"{place}. {prompt}\n{answer_text(answer)}", kind=_kind(answer))
            for subgoal in subgoals:
                above = f"subgoal {subgoal.fact}"
                graph.add_node(above, label=subgoal.fact, kind="subgoal")
                if above != node:
                    graph.add_edge(node, above, label="", kind="premise")
                node = above
            graph.add_edge(node, "goal", label="", kind="premise")


def _kind(answer: object) -> str:
    return "cut" if answer is UNKNOWN else "failure" if answer is False else "answered"
