"""Non-linear planning: partial-order causal-link (POCL) search, guided as VHPOP is (Younes and Simmons, 2003).

A partial plan is ranked by its steps plus the additive cost of each open condition that no step in it could
supply. No one order of resolving flaws suits every problem, so four take turns, each with a queue of its own.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from heapq import heappop, heappush
from itertools import cycle
from math import inf
from typing import NamedTuple

from prodsys.graphs import components, is_cycle
from prodsys.language.printing import Printer
from prodsys.planning.classical.achievers import Achievers
from prodsys.planning.classical.partial_plan import FINISH, START, Need, PartialPlan, Refiner, Threat, ordered
from prodsys.planning.options import Event, Unhandled
from prodsys.planning.plans.partial_order_plan import CausalLink, PartialOrder
from prodsys.planning.spaces.problems import GroundProblem
from prodsys.search.algorithm import Search
from prodsys.search.space import Heuristic
from prodsys.text import counted

MAX_PLANS = 1_000_000
_TURN = 500  # plans that one flaw order generates before the next has its turn

Queue = list[tuple[float, float, int, PartialPlan]]


class _FlawOrder(NamedTuple):
    """Threats always come first. Then, among the newest step's open conditions, the one with the most work or
    the fewest ways; and perhaps, before those, any that is unsafe."""

    name: str
    by_work: bool
    unsafe_first: bool


_FLAW_ORDERS = (
    _FlawOrder("most work", by_work=True, unsafe_first=False),
    _FlawOrder("fewest ways", by_work=False, unsafe_first=False),
    _FlawOrder("most work, unsafe first", by_work=True, unsafe_first=True),
    _FlawOrder("fewest ways, unsafe first", by_work=False, unsafe_first=True),
)


class POCLSearch(Search):
    def __init__(self, problem: GroundProblem, trace: Callable[[Event], object] | None) -> None:
        super().__init__(problem.space, Heuristic(), problem.meter)
        _require_plain(problem)
        self._problem = problem
        self._report = trace
        self._achievers = Achievers(problem, "partial-order")
        basic = range(2 * problem.task.basic_count)
        self._refiner = Refiner(self._achievers, {each for each in basic if problem.space.holds(0, each)}, len(basic))
        self._distances = self._achievers.additive.distances(0, ())
        self._cost_anew = cache(self._find_cost_anew)
        self.order: PartialOrder | None = None
        self._queues: dict[_FlawOrder, Queue] = {order: [] for order in _FLAW_ORDERS}
        self._turns = cycle(_FLAW_ORDERS)
        self._flaw_order, self._end_of_turn = _FLAW_ORDERS[0], 0

    def initialize(self) -> None:
        for queue in self._queues.values():
            self._enqueue(queue, self._refiner.first_plan(tuple(self._problem.task.goal)))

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
        plan = heappop(queue)[-1]
        threats = self._refiner.live_threats(plan)
        if threats or plan.needs:
            self._refine(plan._replace(threats=tuple(threats)), self._flaw_order, queue)
            self.count_lists(sum(map(len, self._queues.values())), self.expanded)
        else:
            self.succeed(self._finish(plan))

    def _refine(self, plan: PartialPlan, flaw_order: _FlawOrder, queue: Queue) -> None:
        refiner = self._refiner
        self.expanded += 1
        flaw: Threat | Need
        if plan.threats:
            flaw = threat = min(reversed(plan.threats), key=lambda each: len(refiner.remedies(plan, each)))
            children = [plan._replace(later=ordered(plan.later, *pair)) for pair in refiner.remedies(plan, threat)]
        else:
            flaw = need = self._open_condition(plan, flaw_order)
            children = list(refiner.supported(plan, need))
        self.dead_ends += not children
        if self._report:
            self._report(self._event(plan, flaw, len(children), flaw_order))
        for child in children:
            self._enqueue(queue, child)

    def _open_condition(self, plan: PartialPlan, flaw_order: _FlawOrder) -> Need:
        refiner = self._refiner
        candidates = [need for need in plan.needs if refiner.is_unsafe(plan, need)] if flaw_order.unsafe_first else []
        candidates = candidates or [need for need in plan.needs if need[1] == plan.needs[-1][1]]
        if flaw_order.by_work:
            return max(reversed(candidates), key=lambda need: self._distances[need[0]])
        return min(reversed(candidates), key=lambda need: refiner.count_supports(plan, need))

    def _enqueue(self, queue: Queue, plan: PartialPlan) -> None:
        self.generated += 1
        self.states += 1
        self.meter.spend(500)
        suppliers, cost_anew = self._refiner.suppliers, self._cost_anew
        estimate = sum([cost_anew(literal) for literal, step in plan.needs if not suppliers(plan, literal, step)])
        if estimate < inf:
            heappush(queue, (len(plan.operators) + estimate, estimate + len(plan.needs), -self.generated, plan))
        else:
            self.dead_ends += 1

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

    def _event(self, plan: PartialPlan, flaw: Threat | Need, ways: int, flaw_order: _FlawOrder) -> Event:
        printer, literal = Printer(self._problem.program), self._problem.literal
        names = ["the start", "the goal", *(printer.fact(*self._problem.step(each)) for each in plan.operators[2:])]
        details = {"ways": ways, "open": len(plan.needs), "order": flaw_order.name, "steps": names[2:]}
        first, second = flaw
        if isinstance(second, int):
            return Event("support", f"{literal(first)} for {names[second]}", details)
        giver, condition, consumer = second
        link = f"{literal(condition)} from {names[giver]} to {names[consumer]}"
        return Event("promote or demote", f"{names[first]}, which threatens {link}", details)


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
