"""Non-linear planning: partial-order causal-link (POCL) search, guided as VHPOP is (Younes and Simmons, 2003).

A partial plan is ranked by its steps plus the additive cost of each open condition that no step in it could
supply. No one order of resolving flaws suits every problem, so five take turns, each with a queue of its own.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from heapq import heappop, heappush
from itertools import cycle
from math import inf
from typing import NamedTuple

from prodsys.graphs import components, is_cycle
from prodsys.planning.classical.achievers import Achievers
from prodsys.planning.classical.partial_plan import FINISH, START, Choice, Flaw, Need, PartialPlan, Refiner, is_threat
from prodsys.planning.classical.refinements import Narrator
from prodsys.planning.options import Event, Unhandled
from prodsys.planning.plans.partial_order_plan import CausalLink, PartialOrder
from prodsys.planning.spaces.problems import GroundProblem
from prodsys.search.algorithm import Search
from prodsys.search.space import Heuristic
from prodsys.text import counted

MAX_PLANS = 1_000_000
_FROM_THE_START = Choice("link", START)
_TURN = 500  # plans that one flaw order generates before the next has its turn


class _Lineage(NamedTuple):
    """The last decision on the way to a partial plan, and those before it. The plans on that way are not kept."""

    flaw: Flaw
    choice: Choice
    before: _Lineage | None


Queue = list[tuple[float, float, int, PartialPlan, _Lineage | None]]


class _FlawOrder(NamedTuple):
    """Threats always come first. Then, among the newest step's open conditions, the one with the most work or
    the fewest ways; and perhaps, before those, any that is unsafe. Looking `anywhere` for the fewest ways is
    least-cost flaw repair (Joslin and Pollack, 1994), which suits tasks whose goals get in each other's way."""

    name: str
    by_work: bool
    unsafe_first: bool
    anywhere: bool = False
    by_mutexes: bool = True


_FLAW_ORDERS = (
    _FlawOrder("fewest ways anywhere", by_work=False, unsafe_first=False, anywhere=True),
    _FlawOrder("most work", by_work=True, unsafe_first=False),
    _FlawOrder("fewest ways", by_work=False, unsafe_first=False),
    _FlawOrder("most work, unsafe first", by_work=True, unsafe_first=True),
    # Threats by mutexes commit to orderings early, which on some tasks leads every other order astray.
    _FlawOrder("fewest ways, unsafe first", by_work=False, unsafe_first=True, by_mutexes=False),
)


class POCLSearch(Search):
    """The trace has the refinements that led to the plan; with `traces_all`, each that is tried."""

    def __init__(
        self, problem: GroundProblem, trace: Callable[[Event], object] | None, traces_all: bool = False
    ) -> None:
        super().__init__(problem.space, Heuristic(), problem.meter)
        _require_plain(problem)
        self._problem = problem
        self._report = trace
        self._traces_all = traces_all
        self._achievers = Achievers(problem, "partial-order")
        basic = range(2 * problem.task.basic_count)
        initial = {each for each in basic if problem.space.holds(0, each)}
        self._refiner = Refiner(self._achievers, initial, len(basic), by_mutexes=True)
        self._narrator = Narrator(problem, self._achievers, self._refiner)
        self._plain_refiner = Refiner(self._achievers, initial, len(basic), by_mutexes=False)
        self._reteller = Narrator(problem, self._achievers, self._plain_refiner)
        self._first = self._refiner.first_plan(tuple(problem.task.goal))
        self._distances = self._achievers.additive.distances(0, ())
        self._cost_anew = cache(self._find_cost_anew)
        self._keepable: dict[frozenset[int], bool] = {}
        self.order: PartialOrder | None = None
        self._queues: dict[_FlawOrder, Queue] = {order: [] for order in _FLAW_ORDERS}
        self._turns = cycle(_FLAW_ORDERS)
        self._flaw_order, self._end_of_turn = _FLAW_ORDERS[0], 0

    def initialize(self) -> None:
        goal, literal = self._problem.task.goal, self._problem.literal
        for one in goal:
            if clashing := self._achievers.mutexes.of(one).intersection(goal):
                pair = literal(one) if one in clashing else f"both {literal(one)} and {literal(min(clashing))}"
                self.give_up(f"partial-order has nowhere to start, as no state that can be reached has {pair}")
                return
        for queue in self._queues.values():
            self._enqueue(queue, self._first, None)

    def step(self) -> None:
        """Resolve one flaw of one partial plan."""
        if self.generated >= self._end_of_turn:
            self._flaw_order, self._end_of_turn = next(self._turns), self.generated + _TURN
            if self._flaw_order == _FLAW_ORDERS[0] and self.generated >= MAX_PLANS:
                self.give_up(f"none of {counted(self.generated, 'partial plan')} could be completed")
                return
        queue = self._queues[self._flaw_order]
        if not queue:
            self.give_up("every partial plan has a flaw that cannot be resolved")
            return
        *_, negated_number, plan, lineage = heappop(queue)
        threats = self._refiner.live_threats(plan)
        if threats or plan.needs:
            self._refine(plan._replace(threats=tuple(threats)), -negated_number, lineage, queue)
            self.count_lists(sum(map(len, self._queues.values())), self.expanded)
        else:
            self.succeed(self._finish(plan))
            self._retrace(plan, -negated_number, lineage)

    def _refine(self, plan: PartialPlan, number: int, lineage: _Lineage | None, queue: Queue) -> None:
        refiner = self._refiner if self._flaw_order.by_mutexes else self._plain_refiner
        self.expanded += 1
        flaw: Flaw
        if plan.threats:
            flaw = min(reversed(plan.threats), key=lambda each: len(refiner.remedies(plan, each)))
        else:
            flaw = self._open_condition(plan, self._flaw_order)
        first = self.generated + 1
        kept = [
            self._enqueue(queue, refiner.refined(plan, flaw, choice), _Lineage(flaw, choice, lineage))
            for choice in refiner.choices(plan, flaw)
        ]
        self.dead_ends += not kept
        if self._report and self._traces_all:
            figures = {"plan": number, "ways": len(kept), "open": len(plan.needs), "order": self._flaw_order.name}
            fates = [f"plan {child}" if is_kept else "a dead end" for child, is_kept in enumerate(kept, first)]
            self._report(self._narrator.expansion(plan, flaw, figures, fates))

    def _open_condition(self, plan: PartialPlan, flaw_order: _FlawOrder) -> Need:
        refiner = self._refiner
        candidates = [need for need in plan.needs if refiner.is_unsafe(plan, need)] if flaw_order.unsafe_first else []
        candidates = candidates or [need for need in plan.needs if flaw_order.anywhere or need[1] == plan.needs[-1][1]]
        if flaw_order.by_work:
            return max(reversed(candidates), key=lambda need: self._distances[need[0]])
        return min(reversed(candidates), key=lambda need: refiner.count_supports(plan, need))

    def _enqueue(self, queue: Queue, plan: PartialPlan, lineage: _Lineage | None) -> bool:
        """False for a dead end."""
        self.generated += 1
        self.states += 1
        self.meter.spend(10_000 + 100 * len(plan.operators) * len(plan.needs))
        suppliers, cost_anew = self._refiner.suppliers, self._cost_anew
        estimate = sum([cost_anew(literal) for literal, step in plan.needs if not suppliers(plan, literal, step)])
        if lineage and lineage.choice == _FROM_THE_START and lineage.flaw[1] == FINISH and not self._can_keep(plan):
            estimate = inf
        if estimate < inf:
            heappush(
                queue, (len(plan.operators) + estimate, estimate + len(plan.needs), -self.generated, plan, lineage)
            )
        else:
            self.dead_ends += 1
        return estimate < inf

    def _can_keep(self, plan: PartialPlan) -> bool:
        """A goal that is linked from the start holds throughout, so the others must be reached without its mutexes."""
        kept = frozenset(literal for giver, literal, consumer in plan.links if (giver, consumer) == (START, FINISH))
        if kept not in self._keepable:
            barred = frozenset[int]().union(*map(self._achievers.mutexes.of, kept))
            distances = self._achievers.additive.distances(0, tuple(barred))
            self._keepable[kept] = all(distances[goal] < inf for goal in self._problem.task.goal)
        return self._keepable[kept]

    def _find_cost_anew(self, literal: int) -> float:
        """The additive cost of a literal, even if it holds at the start: the plan may have used that up."""
        achievers = self._achievers
        costs = (
            (achievers.operator(action) >= 0) + sum(self._distances[need] for need in achievers.needs(action))
            for action in achievers.of(literal)
        )
        return min(costs, default=inf)

    def _finish(self, plan: PartialPlan) -> list[int]:
        """The steps in an order that they may take: stage by stage."""
        stages: dict[int, int] = {}
        for step in sorted(range(2, len(plan.operators)), key=lambda step: -plan.later[step].bit_count()):
            stages[step] = max(
                (stage + 1 for other, stage in stages.items() if plan.later[other] >> step & 1), default=0
            )
        steps = sorted(stages, key=stages.__getitem__)
        places: dict[int, int | None] = {START: None, FINISH: None, **{step: place for place, step in enumerate(steps)}}
        self.order = PartialOrder(
            [self._problem.step(plan.operators[step]) for step in steps],
            [CausalLink(places[giver], self._problem.literal(each), places[user]) for giver, each, user in plan.links],
            [
                (a, b)
                for a, first in enumerate(steps)
                for b, second in enumerate(steps)
                if plan.later[first] >> second & 1
            ],
            relaxed=False,
        )
        return [plan.operators[step] for step in steps]

    def _retrace(self, plan: PartialPlan, number: int, lineage: _Lineage | None) -> None:
        """A mutex only brings forward an ordering that a real threat asks for in the end, so it is told there."""
        assert self.order
        decisions = []
        while lineage:
            if not is_threat(lineage.flaw):
                decisions.append((lineage.flaw, lineage.choice))
            lineage = lineage.before
        self.order.refinements = tuple(self._reteller.refinements(self._first, decisions[::-1], plan))
        if self._report:
            for refinement in () if self._traces_all else self.order.refinements:
                self._report(Event(*refinement.event))
            figures = {"plan": number} if self._traces_all else {}
            self._report(Event("finish", "with no flaw left", figures))


def _require_plain(problem: GroundProblem) -> None:
    task = problem.task
    if task.axiom_start > task.operator_count:
        step = problem.step(task.owner[task.operator_count])
        raise Unhandled.by("partial-order", f"conditional effects, which {step.name} has")
    inputs: dict[int, list[int]] = {}
    for axiom in range(task.axiom_start, task.conditions.count):
        inputs.setdefault(task.results.row(axiom)[0], []).extend(task.conditions.row(axiom))
    if any(is_cycle(component, inputs) for component in components(inputs)):
        raise Unhandled.by("partial-order", "recursively derived relations")
