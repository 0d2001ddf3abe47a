"""The components of a portfolio: searches that take turns on one task.

Turns are measured in work, about a nanosecond each unit, and never in time: so every run takes the same course.
"""

from __future__ import annotations

from math import inf

from prodsys.planning.ground_space import AmbiguousPath, AmbiguousStep
from prodsys.planning.portfolio.analyses import TaskAnalyses
from prodsys.planning.portfolio.outcomes import SearchOutcome
from prodsys.search.algorithm import Search, Status
from prodsys.search.best_first import BestFirst
from prodsys.search.space import Heuristic

TURN = 2_000_000
STEPS = 4  # of a search, between looks at the work
BYTES_FOR_AN_ATOM = 1000  # a search with a few states for each atom is small
_PROBES_SHARE = 0.1
_FAIR_SHARE = 0.02


class Component:
    """A search with states of its own. Make the search after its component, and hand it to `begin`."""

    search: Search

    def __init__(self, name: str, analyses: TaskAnalyses) -> None:
        self.name = name
        self.analyses = analyses
        self.spent = 0
        self.share = 1.0
        self.charged = 0.0  # its work over its share: the component with the least goes next
        self._states = analyses.space.restart()

    def begin(self, search: Search) -> Component:
        self.search = search
        self.analyses.statistics.searches.append(search)
        return self

    def resume(self) -> None:
        self.analyses.space.resume(self._states)

    def turn(self) -> Status:
        statistics = self.analyses.statistics
        before, status = statistics.spent, Status.IN_PROGRESS
        self.resume()
        with statistics.watching(self.name, self.search):
            while status is Status.IN_PROGRESS and statistics.spent < before + TURN:
                try:
                    status = self.search.run(STEPS)
                except AmbiguousStep as ambiguity:
                    state, move = ambiguity.args
                    raise AmbiguousPath(self._original([*self.search.path_to(state), move])) from None
        self.spent += statistics.spent - before
        self.charged += (statistics.spent - before) / self.share
        return status

    def plan(self, is_proved: bool) -> SearchOutcome:
        assert self.search.solution is not None
        return SearchOutcome(self._original(self.search.solution), is_proved, self.name)

    def _original(self, moves: list[int]) -> list[int]:
        return [self.analyses.origins[move] for move in moves]

    def proof_of_none(self) -> SearchOutcome:
        return SearchOutcome(None, True, self.name, self.search.states, self.search.pruned, self.analyses.is_reduced)


class BlindProbe(Component):
    """Uniform-cost search, with a small share of the work for as long as it is small.

    An estimate takes time in proportion to the task. So where the states are hardly more than the atoms, as on a map,
    an informed search takes quadratic time and this one linear. With numbers the states may never end, and a greedy
    search may follow them for ever: there this one always keeps a smaller share.
    """

    search: BestFirst

    def __init__(self, analyses: TaskAnalyses, bound: float = inf) -> None:
        super().__init__("blind search", analyses)
        self.begin(BestFirst(analyses.space, Heuristic(), analyses.meter, bound=bound))

    def is_due(self, others_work: int) -> bool:
        held = self.search.states * (44 + 4 * self.analyses.space.state_size)
        is_small = held < BYTES_FOR_AN_ATOM * self.analyses.task.atom_count
        share = _FAIR_SHARE if self.analyses.task.numbers else _PROBES_SHARE if is_small else 0
        return self.spent + TURN < share * others_work
