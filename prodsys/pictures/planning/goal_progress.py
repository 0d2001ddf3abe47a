"""The parts of a goal, and the states of a replay in which each holds."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Set
from contextlib import suppress

from prodsys.errors import RunError
from prodsys.graphs import components
from prodsys.language import nodes
from prodsys.language.analysis import reads, variables
from prodsys.language.printing import Printer
from prodsys.language.program import Program
from prodsys.language.transform import walk
from prodsys.language.values import Fact
from prodsys.matching.context import ONCE, Origin, Query
from prodsys.pictures.markup import Content, chip, clipped, more, tag
from prodsys.planning.verdicts import Validation
from prodsys.simulator import Simulator

_MOST_SHOWN = 100
_MOST_MATCHED = 300


def misses_goal(verdict: Validation, program: Program) -> bool:
    """Whether that is why the plan is invalid."""
    places = (getattr(node, "position", None) for node in walk(program.goals))
    return verdict.step is None and verdict.position is not None and verdict.position in places


def _parts(conditions: nodes.Conditions) -> Iterator[nodes.Conditions]:
    """Conditions that share a variable hold or fail together."""
    links: dict[object, list[object]] = {place: [*variables(each)] for place, each in enumerate(conditions)}
    for place, each in enumerate(conditions):
        for name in variables(each):
            links.setdefault(name, []).append(place)
    for places in sorted(sorted(each for each in group if isinstance(each, int)) for group in components(links)):
        yield tuple(conditions[place] for place in places)


def _literal(part: nodes.Conditions) -> tuple[Fact, bool] | None:
    """The one fact that it is about, and whether that must hold."""
    match part:
        case (nodes.Pattern(relation, arguments),):
            row = tuple(each.value for each in arguments if isinstance(each, nodes.Literal))
            return ((relation, row), True) if len(row) == len(arguments) else None
        case (nodes.Not(inner),) if found := _literal(inner):
            return found[0], not found[1]
    return None


class GoalProgress:
    """A literal follows its fact. Any other part is matched again after a change to what it reads."""

    def __init__(self, program: Program) -> None:
        self._program = program
        self._parts = [(part, _literal(part)) for goal in program.goals for part in _parts(goal.conditions)]
        self._queries: dict[int, tuple[Query, Set[str]]] = {}
        self._spans: dict[int, list[int]] = {}

    def begin(self, world: Simulator) -> None:
        for place, (part, literal) in enumerate(self._parts):
            if literal is None and len(self._queries) < _MOST_MATCHED:
                query = world.matcher.query(Origin("the goal", part[0].position), (), part, ())
                self._queries[place] = query, reads(part, self._program.functions).keys()
        self.note(0, None)

    def note(self, frame: int, changed: Set[str] | None) -> None:
        for place, (query, relations) in self._queries.items():
            if changed is None or not changed.isdisjoint(relations):
                spans, holds = self._spans.setdefault(place, []), False
                with suppress(RunError):  # that counts only in the last state
                    holds = next(query(ONCE), None) is not None
                if holds != len(spans) % 2:
                    spans.append(frame)

    def chips(self, spans_of: Callable[[Fact], list[int]]) -> Content:
        """Of many parts, those that fail in the last state are the first to be kept."""
        spans = dict(self._spans)
        for place, (_, literal) in enumerate(self._parts):
            if literal:
                own = spans_of(literal[0])
                spans[place] = own if literal[1] else own[1:] if own[:1] == [0] else [0, *own]
        kept = sorted(range(len(self._parts)), key=lambda place: len(spans.get(place, [0])) % 2)[:_MOST_SHOWN]
        printer = Printer(self._program)
        shown = [
            tag("span.chip.aim", clipped(text), data_spans=" ".join(map(str, spans[place])))
            if place in spans
            else chip(text)
            for place in sorted(kept)
            for text in [printer.conditions(self._parts[place][0])]
        ]
        return shown, more(len(shown), len(self._parts))
