"""The page and the graph of what `solve` found."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from prodsys.constraints.results import Solution, SolveResult
from prodsys.constraints.views.costs import Breakdown, breakdowns
from prodsys.constraints.views.evaluation import Evaluation
from prodsys.constraints.views.intervals import Schedule
from prodsys.constraints.views.routes import routes
from prodsys.constraints.views.shapes import Shape, shapes_of
from prodsys.errors import Error, LimitReached
from prodsys.language.values import written
from prodsys.pictures.markup import Content, left_out, tag
from prodsys.pictures.page import Picture, RenderBudget, Section, printed
from prodsys.pictures.solving.conflicts import conflict_sections, draw_conflict
from prodsys.pictures.solving.grids import grids
from prodsys.pictures.solving.objectives import objective_table
from prodsys.pictures.solving.routes import route_figures
from prodsys.pictures.solving.schedules import schedule_chart
from prodsys.pictures.stepper import Frame, stepper
from prodsys.report.solutions import solve_ending

if TYPE_CHECKING:
    from networkx import DiGraph

MOST_SOLUTIONS = 100


class SolvePicture(Picture):
    def __init__(self, result: SolveResult, mode: str = "", output: Sequence[str] = ()) -> None:
        is_listing = result.objective is None and (result.complete or result.count > 1)
        ending = solve_ending(result, mode or ("list" if is_listing else "one"))
        super().__init__(result.status, ending.partition("\n")[0], result.stats)
        self._result, self._output = result, output

    def still_sections(self) -> Iterator[Section]:
        return self._sections(is_still=True)

    def sections(self) -> Iterator[Section]:
        return self._sections(is_still=False)

    def _sections(self, is_still: bool) -> Iterator[Section]:
        result, total = self._result, len(self._result.solutions)
        views = _Views(result)
        if total > 1 and not is_still:
            first = enumerate(result.solutions[:MOST_SOLUTIONS], 1)
            frames = (Frame(str(at), f"solution {at}", [part for _, part in views.of(each)]) for at, each in first)
            yield Section("Solutions", stepper(frames, total, "solutions"))
        elif total:
            *others, (title, last) = views.of(result.solutions[0])
            yield from (*others, Section(title, [last, left_out(1, total, "solutions")]))
        yield from conflict_sections(result)
        yield from printed(self._output)

    def draw(self, graph: DiGraph) -> None:
        graph.graph["rankdir"] = "LR"
        draw_conflict(graph, self._result.conflict)
        for label, value in self._result.solutions[0].items() if self._result.solutions else ():
            target = f"= {written(value)}"
            graph.add_node(label, label=label, kind="variable", value=value)
            graph.add_node(target, label=written(value), kind="value", value=value)
            graph.add_edge(label, target, label="", kind="link")


class _Views:
    """The sections of each solution. Those that evaluate the program again share one budget."""

    def __init__(self, result: SolveResult) -> None:
        self._result = result
        self._failure: Content = None

    @cached_property
    def _shapes(self) -> dict[str, Shape]:
        return shapes_of(self._result.solutions[0])

    @cached_property
    def _readers(self) -> tuple[Evaluation, Schedule] | None:
        if (setting := self._result.solutions[0].labels.setting) is None:
            return None
        evaluation = Evaluation(setting, RenderBudget())
        return evaluation, Schedule(evaluation, self._shapes)

    def of(self, solution: Solution) -> Iterator[Section]:
        shapes, sums = dict(self._shapes), list[Breakdown]()
        try:
            if not self._failure and self._readers:
                evaluation, schedule = self._readers
                evaluation.take(solution)
                sums = breakdowns(evaluation) if solution.terms else []
                if tours := list(routes(evaluation, sums)):
                    shapes |= {name: shapes[name]._replace(is_board=False) for _, name, *_ in tours if name in shapes}
                    yield Section("Routes" if tours[1:] else "Route", route_figures(tours))
                if resources := schedule.resources():
                    labels = (label for own in solution.labels.values() for label in own)
                    yield Section("Schedule", schedule_chart(resources, labels))
        except Error as error:
            cause = "it took too long to find" if isinstance(error, LimitReached) else error.message
            self._failure = tag("p.left-out", f"Any schedule or route is left out: {cause}.")
        if solution.terms:
            yield Section("Objective", objective_table(self._result, solution, sums))
        yield Section("Solution", [grids(solution, shapes), self._failure])


def solution_picture(solution: Solution) -> Picture:
    picture = SolvePicture(SolveResult("solved", [solution], 1, False, None, False, "", (), False, {}))
    picture.verdict = "A solution" + ("." if solution.objective is None else f", with objective {solution.objective}.")
    return picture
