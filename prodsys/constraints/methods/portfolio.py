"""The method `builtin`: our own searches take turns, each for a share of the work that follows what it has gained."""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from math import exp, inf, log2
from typing import TYPE_CHECKING

from prodsys.constraints.incumbent import NO_CEILING, Incumbent, Search
from prodsys.constraints.methods.base import Trace
from prodsys.constraints.methods.restarts import DomWdegWithRestarts
from prodsys.constraints.methods.tree_searches import Bounding, BranchAndBound, Roaming
from prodsys.constraints.model import Circuit, Model, Precedes, Values
from prodsys.constraints.resources import comparisons
from prodsys.constraints.solver.posting import solver_for
from prodsys.constraints.solver.search import Solver
from prodsys.errors import LimitReached
from prodsys.limits import Meter

if TYPE_CHECKING:
    from prodsys.constraints.local_search.annealing import LocalSearch
    from prodsys.constraints.neighbourhoods.search import NeighbourhoodSearch
    from prodsys.constraints.structure import Structure

_TURN = 1_000_000  # work: about a hundredth of a second
_TURN_FOR_A_CONSTRAINT = 100  # a turn may end with the check of a solution
_OPENING, _OPENING_IF_SMALL = 2, 50  # turns that the tree search has to itself
_SMALL = 100  # bits that the decisions take
_SHORT_TOUR = 12
_HEAD_START = 300  # of local search, in work for each arc of a tour
_NOWHERE = 1e-9  # of the tree, covered
_TURNS_BEFORE_BOUNDING = 20
_FAILURES_OF_A_STEP = 20
_NEAR, _NEAR_TURNS = 5, 500  # the end of the tree is near within so many times the work so far, or so many turns
_NEAR_SHARE = 12.0
_REWARD = 4.0  # the share that all of the credit adds
_FORGETTING = 2.0
_TURNS_BEFORE_RELAXING = 4


class _Member:
    """`clock` is its work over its share. The member that is furthest behind has the next turn."""

    def __init__(self, search: Search, share: float) -> None:
        self.search, self.share = search, share
        self.clock = self.credit = 0.0


class _Stepping(Search):
    def __init__(self, step: Callable[[], None], meter: Meter, best: Incumbent) -> None:
        self._step, self._meter, self._best = step, meter, best

    def turn(self, work: int) -> None:
        end = self._meter.spent + work
        while self._meter.spent < end and not self._best.is_final:
            self._step()


class Portfolio(DomWdegWithRestarts):
    """Listing and counting are the tree search's alone, and so is a trace."""

    def __init__(self, model: Model, meter: Meter, seed: int, trace: Trace | None) -> None:
        super().__init__(model, meter, seed, trace)
        self._best = Incumbent(model, -1)
        self._turn = _TURN + _TURN_FOR_A_CONSTRAINT * len(model.constraints)
        bits = sum([log2(len(domain)) for domain in model.domains[: len(model.slots)]])
        self._opening = self._turn * (_OPENING_IF_SMALL if bits <= _SMALL else _OPENING)
        if any(type(each) is Circuit and len(each.nodes) > _SHORT_TOUR for each, *_ in model.constraints):
            self._opening = 0  # the bound of a tour is dear, and of little use until there is a good one
        self._members: list[_Member] = []
        self._spare: Solver | None = None
        self._proving: BranchAndBound | None = None
        self._local: LocalSearch | None = None
        self._large: NeighbourhoodSearch | None = None
        self._relaxing: Search | None = None  # until it joins
        self._work = 0
        self._is_relaxed = False

    def counters(self) -> dict[str, int]:
        counters = super().counters()
        if spare := self._spare:
            counters["choices"] += spare.choices
            counters["backtracks"] += spare.failures
            counters["propagations"] += spare.propagations
        counters["moves"] = self._local.moves if self._local else 0
        counters["neighbourhoods"] = self._large.searches if self._large else 0
        return counters

    def least(self) -> int | None:
        return self._best.least if self._best.cost >= 0 else super().least()

    def first(self) -> Values | None:
        with closing(self._run(_Stepping(self._satisfy, self.meter, self._best))) as found:
            return next(found, None)

    def improving(self) -> Iterator[Values]:
        if not isinstance(self.model.objective, int):
            return super().improving()
        best = self._best = Incumbent(self.model, self.model.objective)
        self._proving = BranchAndBound(self.model, self.meter, best, lambda: self._solver, self._restart)
        self._proving.review_at = self._opening
        return self._run(self._proving)

    def _satisfy(self) -> None:
        if values := self._go_on(_FAILURES_OF_A_STEP):
            self._best.offer(values)
        elif self._solver.is_exhausted:
            self._best.rule_out(NO_CEILING)

    def _run(self, first: Search) -> Generator[Values, None, None]:
        """The best solution after each turn that has brought one, and after a turn that is cut short."""
        best, given = self._best, None
        self._members = [_Member(first, 1.0)]
        if values := self._dive():
            best.offer(values)
            best.least = max(best.least, self._solver.least)
        try:
            while True:
                if best.values is not None and best.values is not given:
                    yield best.values
                    given = best.values
                if best.is_final:
                    return
                self._advance()
        except (LimitReached, KeyboardInterrupt):
            self._finish()
            if best.values is not None and best.values is not given:
                yield best.values
            raise
        finally:
            self._finish()

    def _finish(self) -> None:
        """End any search that runs beside ours, and take what it has found."""

    @property
    def _is_near_the_end(self) -> bool:
        return self._remaining < max(_NEAR * self._work, _NEAR_TURNS * self._turn)

    @property
    def _remaining(self) -> float:
        return self._proving.remaining if self._proving else inf

    def _advance(self) -> None:
        best, members = self._best, self._members
        if self._work >= _OPENING * self._turn and self._solver.covered < _NOWHERE and best.cost >= 0:
            self._opening = min(self._opening, self._work)
        if len(members) == 1 and self._work >= self._opening:
            self._widen()
        if self._relaxing and self._work >= self._opening + _TURNS_BEFORE_BOUNDING * self._turn:
            members.append(_Member(self._relaxing, 0.3))
            members[-1].clock, self._relaxing = members[0].clock, None
        is_overdue = self._work >= self._opening + _TURNS_BEFORE_RELAXING * self._turn
        if best.values is None and is_overdue and not self._is_relaxed:
            self._relax()
            return
        member = min((each for each in members if each.search.is_ready), key=lambda each: each.clock)
        if member is not members[0] and self._spare is None:
            self._make_spare()  # which may show that there is no solution
            return
        for each in members:  # one that has had nothing to do is owed nothing
            each.clock = max(each.clock, member.clock)
        started, before, least = self.meter.spent, best.ceiling, best.least
        member.search.turn(self._turn)
        work = max(self.meter.spent - started, self._turn // 10)
        self._work += work
        member.credit *= exp(-_FORGETTING * work / self._work)
        if best.ceiling < before and len(members) > 1:
            # A small step takes little of the credit from one that has made a large one.
            part = 0.1 + 0.4 * min(1.0, 20 * (before - best.ceiling) / max(before - best.least, 1))
            for each in members:
                each.credit += part * ((each is member) - each.credit)
        share = member.share + _REWARD * member.credit + (best.least > least)
        member.clock += work / (_NEAR_SHARE if member is members[0] and self._is_near_the_end else share)

    def _relax(self) -> None:
        from prodsys.constraints.relaxation.farkas import refutation

        self._is_relaxed = True
        if refutation(self.model, self.meter) is not None:
            self._best.rule_out(NO_CEILING)

    def _widen(self) -> None:
        """The problem is not a small one, so the other searches are worth importing."""
        from prodsys.constraints.local_search.annealing import LocalSearch
        from prodsys.constraints.methods.relaxing import Relaxing
        from prodsys.constraints.neighbourhoods.search import NeighbourhoodSearch
        from prodsys.constraints.structure import Structure

        self._structure: Structure = Structure(self.model, self.meter)
        structure, best, spare = self._structure, self._best, self._spare_at_root
        self._local = LocalSearch(structure, spare, best, self.seed)
        if best.cost >= 0 or structure.resources:
            self._members.append(_Member(Roaming(self.model, self.meter, best, spare, self._restart), 0.3))
        self._members.append(_Member(self._local, 0.5 if structure.resources else 3.0))
        if best.cost >= 0:
            self._large = NeighbourhoodSearch(structure, spare, best, self.seed)
            bounding = Bounding(self.model, self.meter, best, spare, self._restart)
            self._members += [_Member(self._large, 1.0), _Member(bounding, 0.15)]
            if not structure.resources and all(each.is_partial for each in structure.circuits):
                self._relaxing = Relaxing(structure, best, spare)
        if structure.resources or (structure.circuits and not self._work):
            self._steer(self._solver)
        for member in self._members:
            if member.search is not self._local:
                member.clock += _HEAD_START * sum(len(circuit.nodes) ** 2 for circuit in structure.circuits)
        # On a schedule, the tree search improves about as well as any other.
        self._members[0].share = 1.5 if structure.resources else 0.6 if best.cost >= 0 else 2.0

    def _make_spare(self) -> None:
        """One solver serves all the searches that leave nothing half done."""
        spare = self._spare = solver_for(self.model, self.meter)
        self._steer(spare)
        if not spare.settle():
            self._best.rule_out(NO_CEILING)
        self._best.least = max(self._best.least, spare.least)

    def _spare_at_root(self) -> Solver:
        assert self._spare
        self._spare.restart(0)
        self._spare.is_guided, self._spare.is_chronological = True, False
        return self._spare

    def _steer(self, solver: Solver) -> None:
        from prodsys.constraints.solver.timeline import Timeline

        structure = self._structure
        ranked = {variable: sorted(own, key=own.__getitem__) for variable, own in structure.prices.items()}
        columns = [(each.starts, each.lengths, each.presences) for each in structure.resources]
        intervals = list(dict.fromkeys(interval for own in columns for interval in zip(*own, strict=True)))
        orders = {target: each.inputs for target, each in structure.definitions.items() if type(each) is Precedes}
        starting = {interval[0]: interval for interval in intervals}
        for literal, one, other in comparisons(self.model, starting):
            orders[literal] = (*starting[one], *starting[other])
        solver.steer(ranked, structure.terms, Timeline(solver.domains, intervals, orders) if intervals else None)
