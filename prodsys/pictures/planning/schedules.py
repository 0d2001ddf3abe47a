"""Pictures of plans that have times."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING

from prodsys.errors import Error
from prodsys.instance import Instance
from prodsys.language import nodes
from prodsys.language.printing import Printer
from prodsys.language.program import Program
from prodsys.language.values import Value
from prodsys.limits import Budget
from prodsys.matching.runtime import sort_key
from prodsys.pictures.charts import progress_charts
from prodsys.pictures.gantt import MOST_BARS, MOST_GROUPS, Bar, Moment, Row, gantt
from prodsys.pictures.markup import Content, chips, clipped, field, left_out, note, table, tag
from prodsys.pictures.page import Picture, RenderBudget, Section, printed
from prodsys.pictures.planning.agents import agents_of
from prodsys.pictures.planning.schedule_stepper import schedule_stepper
from prodsys.planning.schedules.critical_path import CriticalPath, critical_path_of
from prodsys.planning.schedules.replay import Replay
from prodsys.planning.schedules.schedules import Schedule, brief_text, end_of
from prodsys.planning.schedules.validation import replayed
from prodsys.planning.schedules.whole_steps import WholeSteps
from prodsys.report.report import JsonObject
from prodsys.report.schedules import why_no_sooner
from prodsys.steps import Step

if TYPE_CHECKING:
    from networkx import DiGraph

    from prodsys.pictures.planning.decompositions import Tree

_MOST_ROWS = 500


class SchedulePicture(Picture):
    """With a `start`, the steps are replayed, and those of a valid plan get their critical path."""

    def __init__(
        self,
        status: str,
        verdict: str,
        stats: JsonObject,
        steps: Sequence[Step],
        schedule: Schedule | None,
        start: Instance | None,
    ) -> None:
        super().__init__(status, verdict, stats)
        self.findings: list[Section] = []  # to follow the chart
        self.tree: Tree | None = None  # of a plan for tasks, and then its graph
        self.edited: int | None = None  # the step at which a repair first differs
        self._steps, self._start = steps, start
        self._has_tasks = bool(start and start.program.is_hierarchical)  # then each step waits for the last
        self._printer = Printer(start.program if start else Program())
        self._operators = {each.name: each for each in start.program.operators} if start else {}
        self._texts = [self._printer.fact(*step) for step in steps]
        self._replay: Replay | None = None
        self._failed: int | None = None
        with suppress(Error):
            budget = Budget() if status == "invalid" else RenderBudget()  # the check has got to the failure once
            self._replay = start and replayed(start._replace(budget=budget), steps, schedule)
        if self._replay:
            self._failed = (self._replay.verdict.step or 0) - 1 if self._replay.verdict.step else None
            schedule = list(zip(self._replay.starts or (), self._replay.durations, strict=True))
        # One plan may have both decimals and floats, which Python does not subtract from each other.
        self._spans = [(float(begin), end_of(float(begin), duration or 0)) for begin, duration in schedule or ()]

    @cached_property
    def _critical(self) -> CriticalPath | None:
        with suppress(Error):
            if self._replay and self._replay.verdict.status == "valid" and not self._has_tasks:
                return critical_path_of(self._replay)
        return None

    def sections(self) -> Iterator[Section]:
        critical = self._critical  # first, as it shares the replay's budget
        if self._spans:
            selected = self.edited if self.edited is not None else critical.path[-1] if critical else self._failed
            shown = sorted(range(len(self._spans)), key=lambda index: (index != selected, self._spans[index][0]))
            details = {index: self._details(index) for index in shown[:MOST_BARS]}
            chart = gantt(self._rows(), details, self._moments(), selected, groups=list(self._operators))
            is_short = self._start and self.status != "invalid" and not (critical or self._has_tasks)
            remark = note("The critical path is left out: the plan is too long to work it out quickly.")
            yield Section("Schedule", [chart, remark if is_short else None])
        if self.tree:
            yield self.tree.section(has_stepper=False)
        yield from self.findings
        if self._replay:
            yield Section("Through time", schedule_stepper(self._replay, self._texts, self.edited))
        if self._spans:
            yield Section("Steps", self._table())
        if charts := progress_charts(self.stats.get("progress", {})):
            yield Section("The search's progress", charts)
        yield from printed(self._start.output if self._start else ())

    def _held(self, index: int) -> Sequence[Value]:
        """Of a step that the replay did not reach, those that its text settles."""
        if isinstance(self._replay, WholeSteps) and index in self._replay.resources:
            return list(self._replay.resources[index])
        name, arguments = self._steps[index]
        if (operator := self._operators.get(name)) is None:
            return ()
        given = dict(zip(operator.parameters, arguments, strict=False))
        named = [given[each.name] for each in operator.uses if isinstance(each, nodes.Variable) and each.name in given]
        return list(dict.fromkeys(named + [each.value for each in operator.uses if isinstance(each, nodes.Literal)]))

    def _rows(self) -> list[Row]:
        """One for each resource, and for each agent of the steps that hold none; then one for each operator."""
        path, waits = (self._critical.critical, self._critical.waits) if self._critical else (set(), None)
        agents = agents_of({n: step for n, step in enumerate(self._steps) if not self._held(n)}, self._spans)
        known = {agent for agent in agents.values() if isinstance(agent, str)}
        has_legend = len({step.name for step in self._steps}) <= MOST_GROUPS
        rows: dict[tuple[bool, Value], list[Bar]] = {}
        for index, (step, span) in enumerate(zip(self._steps, self._spans, strict=True)):
            related = tuple(each.step for each in waits[index] if each.step is not None) if waits else ()
            bar = Bar(self._texts[index], *span, index, str(step.name), index in path, index == self._failed, related)
            own = [agents[index]] if index in agents else [each for each in step.arguments if each in known][:1]
            for key in [(False, owner) for owner in dict.fromkeys([*self._held(index), *own])] or [(True, step.name)]:
                # The row tells whose the step is, and the colour its operator.
                others = [each for each in step.arguments if (False, each) != key]
                briefer = [self._printer.fact(step.name, tuple(others))] if len(others) < len(step.arguments) else []
                if others and has_legend:
                    briefer.append(", ".join(map(self._printer.value, others)))
                rows.setdefault(key, []).append(bar._replace(briefer=tuple(briefer)))

        is_cascade = all(len(bars) == 1 for bars in rows.values())  # as a project's chart is

        def place(key: tuple[bool, Value]) -> tuple[object, ...]:
            is_rest, owner = key
            stem = owner.rstrip("0123456789") if isinstance(owner, str) else owner
            return rows[key][0].start if is_cascade else 0, is_rest, sort_key(stem), len(str(owner)), str(owner)

        return [Row(key[1] if key[0] else self._printer.value(key[1]), rows[key]) for key in sorted(rows, key=place)]

    def _moments(self) -> list[Moment]:
        said: dict[float, list[str]] = {}
        for timed in self._start.program.timed_effects if self._start else ():
            for effect in timed.effects:
                if isinstance(effect, nodes.Assert):
                    fact = nodes.Pattern(effect.relation, effect.arguments, effect.position)
                    said.setdefault(timed.time, []).append(self._printer.condition(fact))
                elif isinstance(effect, nodes.Retract) and None not in effect.pattern.arguments:
                    said.setdefault(timed.time, []).append(f"not {self._printer.condition(effect.pattern)}")
        return [Moment(time, ", ".join(texts)) for time, texts in said.items()]

    def _details(self, index: int) -> Content:
        (start, end), critical = self._spans[index], self._critical
        operator = self._operators.get(self._steps[index].name)
        parts = [
            field("step", tag("code", clipped(f"{index + 1}. {self._texts[index]}"))),
            field(
                "runs", f"from {brief_text(start)} to {brief_text(end)}" if end > start else f"at {brief_text(start)}"
            ),
            field("about", clipped(operator.description, 700) if operator else None),
            field("holds", chips([self._printer.value(each) for each in self._held(index)])),
        ]
        if self._replay and index == self._failed:
            parts.append(field("fails", self._replay.verdict.reason))
        if critical:
            others = (f"not before {brief_text(each.until)}: {each.reason}" for each in critical.waits[index][1:4])
            parts += (
                field("why then", clipped(why_no_sooner(critical, index, start), 400)),
                field("also", (tag("div", clipped(each, 400)) for each in others)),
                field("slack", brief_text(critical.slack[index])),
            )
        return parts

    def _table(self) -> Content:
        critical, rows = self._critical, []
        path = critical.critical if critical else set()
        for index, (start, end) in enumerate(self._spans[:_MOST_ROWS]):
            step = tag("code", clipped(self._texts[index]))
            cells: list[Content] = [tag("b", "▸ ", step) if index in path else step]
            cells += [clipped(why_no_sooner(critical, index, start), 400)] if critical else []
            times = [start, end, *([critical.slack[index]] if critical else [])]
            rows.append(cells + [tag("span", brief_text(each), data_value=repr(float(each))) for each in times])
        header = ["step", "why then", "start", "end", "slack"] if critical else ["step", "start", "end"]
        listed = table(header, rows, header.index("start"))
        return listed, left_out(len(rows), len(self._spans), "steps")

    def draw(self, graph: DiGraph) -> None:
        """An edge leads to a step from one that it waits for; or, where that is not known, from the last to end."""
        if self.tree:
            self.tree.draw(graph)
            return
        critical = self._critical
        path = critical.critical if critical else set()
        graph.add_node("start", label="start", kind="start")
        for index, (start, end) in enumerate(self._spans):
            label = f"{index + 1}. {self._texts[index]}\n{brief_text(start)} to {brief_text(end)}"
            kind = "failure" if index == self._failed else "step"
            graph.add_node(index, step=self._texts[index], label=label, kind=kind, start=float(start), end=float(end))
        for index, own in enumerate(critical.waits if critical else ()):
            graph.nodes[index].update(critical=index in path, slack=float(critical.slack[index]) if critical else None)
            for wait in reversed(own):
                is_critical = wait is own[0] and index in path
                tail = "start" if wait.step is None else wait.step
                graph.add_edge(tail, index, label="", reason=wait.reason, kind="best" if is_critical else "link")
        if not critical:
            graph.add_edges_from(self._successions(), label="", kind="order")
        graph.add_node("goal", label="goal", kind="failure" if self.status == "invalid" else "goal")
        for index in range(len(self._spans)):
            loose = [("start", index)] * (not graph.in_degree(index)) + [(index, "goal")] * (
                not graph.out_degree(index)
            )
            graph.add_edges_from(loose, label="", kind="order")

    def _successions(self) -> Iterator[tuple[int, int]]:
        last = None
        starts = [(start, start < end, index, False) for index, (start, end) in enumerate(self._spans)]
        ends = [(end, False, index, True) for index, (_, end) in enumerate(self._spans)]
        for _, _, index, is_end in sorted(starts + ends):
            if is_end:
                last = index
            elif last is not None:
                yield last, index
