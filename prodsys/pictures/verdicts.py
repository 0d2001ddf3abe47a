"""The picture of a program's tests."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from prodsys.pictures.explanations import WhyNotPicture, draw_explanations
from prodsys.pictures.markup import clipped, left_out, table, tag, with_marks
from prodsys.pictures.page import Picture, Section
from prodsys.report.verdicts import OUTCOMES, coverage_lines, summary, verdict_text
from prodsys.rules.explain.verdicts import SuiteResult

if TYPE_CHECKING:
    from networkx import DiGraph

_MOST_FAILURES = 50
_MOST_TESTS = 2_000


class SuitePicture(Picture):
    def __init__(self, result: SuiteResult) -> None:
        super().__init__(result.status, summary(result))
        self._result = result
        self._failures = [each for each in result.tests if each.status != "passed"]

    def sections(self) -> Iterator[Section]:
        tests, shown = self._result.tests, self._failures[:_MOST_FAILURES]
        if shown:
            texts = [tag("pre.scroll", with_marks(verdict_text(each))) for each in shown]
            yield Section("Failures", [texts, left_out(len(shown), len(self._failures), "failures")])
        if self._result.coverage:
            yield Section(
                "Coverage", tag("pre.scroll", (f"{line}\n" for line in coverage_lines(self._result.coverage)))
            )
        rows = [
            [tag("code", clipped(each.name)), each.description, each.position.place, OUTCOMES[each.status]]
            for each in tests[:_MOST_TESTS]
        ]
        yield Section(
            "Tests", [table(["test", "about", "at", "result"], rows), left_out(len(rows), len(tests), "tests")]
        )

    def draw(self, graph: DiGraph) -> None:
        """The explanation of the first expectation that is not met."""
        for unmet in [unmet for each in self._failures for unmet in each.unmet][:1]:
            if unmet.why_not:
                WhyNotPicture(unmet.why_not).draw(graph)
            else:
                draw_explanations(graph, list(unmet.why))
