"""Pictures of a method comparison, and of a heuristic audit."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from prodsys.language.printing import Printer
from prodsys.language.program import Program
from prodsys.pictures.charts import progress_charts
from prodsys.pictures.markup import Content, chips, clipped, field, note, table, tag
from prodsys.pictures.page import Picture, Section
from prodsys.planning.comparison import Trial
from prodsys.report.comparisons import TEXT_COLUMNS, comparison_rows
from prodsys.report.plans import worth
from prodsys.search.heuristic_audit import Audit, CounterExample
from prodsys.text import counted

if TYPE_CHECKING:
    from networkx import DiGraph

_RESULTS = ("cost", "objective", "makespan")  # lines of progress that are no search's
_TONES = {"solved": "new", "unsolvable": "gone", "gave_up": "derived"}


class ComparisonPicture(Picture):
    def __init__(self, trials: Sequence[Trial], program: Program | None) -> None:
        found = sum(result.plan is not None for _, result in trials)
        is_unsolvable = any(result.status == "unsolvable" for _, result in trials)
        status = "compared" if found else "unsolvable" if is_unsolvable else "gave_up"
        super().__init__(status, f"{found} of {counted(len(trials), 'method')} found a plan.")
        self._trials, self._printer = trials, Printer(program or Program())

    def sections(self) -> Iterator[Section]:
        header, *rows = comparison_rows(self._trials)
        columns = [_with_bars(column) for column in list(zip(*rows, strict=True))[TEXT_COLUMNS:]]
        cells = [
            [row[0], row[1], tag(f"span.chip.{_TONES.get(trial.result.status, '')}", row[2]), *figures]
            for trial, row, *figures in zip(self._trials, rows, *columns, strict=True)
        ]
        reasons = [note(f"{name}: {result.reason.splitlines()[0]}") for name, result in self._trials if result.reason]
        yield Section("Methods", [tag("div.sortable", table(header, cells, TEXT_COLUMNS)), reasons])
        progress = {
            name if len(searches) == 1 else f"{name}: {search}": points
            for name, result in self._trials
            if (
                searches := {
                    key: points for key, points in result.stats.get("progress", {}).items() if key not in _RESULTS
                }
            )
            for search, points in searches.items()
        }
        if charts := progress_charts(progress):
            yield Section("The heuristics' progress", charts)

    def draw(self, graph: DiGraph) -> None:
        paths = (
            ([self._printer.fact(*step) for step in result.plan or ()], name, result) for name, result in self._trials
        )
        ends = [
            (steps, name, f"{name}\n{result.status.replace('_', ' ')}", "failure")
            if result.plan is None
            else (steps, name, f"{name}\n{worth(result, len(steps))}", "solved")
            for steps, name, result in paths
        ]
        _draw_paths(graph, ends)


def _draw_paths(graph: DiGraph, paths: Iterable[tuple[Sequence[str], str, str, str]]) -> None:
    """Each path has its steps, and its last node's name, label and kind. Paths are one while their steps agree."""
    graph.add_node("start", label="start", kind="start")
    following: dict[tuple[object, str], int] = {}
    for steps, name, label, kind in paths:
        here: object = "start"
        for step in steps:
            there = following.setdefault((here, step), len(following))
            graph.add_node(there, label=step, kind="step")
            graph.add_edge(here, there, label="", kind="link")
            here = there
        graph.add_node(name, label=label, kind=kind)
        graph.add_edge(here, name, label="", kind="order")


def _with_bars(column: Sequence[str]) -> list[Content]:
    values = [max(-1e300, min(float(text.replace(",", "")), 1e300)) if text else 0.0 for text in column]
    highest = max(map(abs, values)) or 1
    return [
        tag("span.bar", clipped(text), style=f"--share: {abs(value) / highest:.0%}", data_value=repr(value))
        if text
        else ""
        for text, value in zip(column, values, strict=True)
    ]


def _as_text(example: CounterExample) -> CounterExample:
    """A program's state is a list of facts, but that of a Python space may be anything."""
    facts = example.state if isinstance(example.state, list) else [example.state]
    return example._replace(state=list(map(str, facts)), path=tuple(map(str, example.path)))


class AuditPicture(Picture):
    def __init__(self, result: Audit, heuristic: str = "", against: str | None = None) -> None:
        claims = {"admissible": "admissible", "monotonic": "monotonic"}
        if against or result.more_informed is not None:
            claims["more_informed"] = f"more informed than {against or 'the other'}"
        answers = {True: "yes", False: "no", None: "not known"}
        said = "; ".join(f"{words}: {answers[getattr(result, claim)]}" for claim, words in claims.items())
        verdict = f"The heuristic {heuristic}".strip() + f", on {counted(result.states, 'state')}: {said}."
        if result.status == "gave_up":
            verdict += f"\nGave up: {result.reason}."
        super().__init__(result.status, verdict)
        self._examples = {claims[claim]: _as_text(example) for claim, example in result.counter_examples.items()}

    def sections(self) -> Iterator[Section]:
        for claim, example in self._examples.items():
            after = chips(example.path, "step", 200) if example.path else "no step"
            rows = (
                field("after", after),
                field("facts", chips(example.state, most=200)),
                field("there", example.explanation),
            )
            yield Section(f"Not {claim}", rows)

    def draw(self, graph: DiGraph) -> None:
        examples = self._examples.items()
        _draw_paths(graph, ((e.path, claim, f"not {claim}\n{e.explanation}", "failure") for claim, e in examples))
