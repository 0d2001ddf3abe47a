"""Partial plans: steps, causal links and orderings, with the flaws that remain and the ways to resolve each.

Step 0 is the start and step 1 the finish. A set of steps is an integer with a bit for each.

A step that needs or gives a mutex of a link's literal threatens the link, as one that undoes the literal does. Every
complete plan has such a step outside the link anyway, so this finds a clash sooner and loses no plan.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple, TypeGuard, cast

from prodsys.planning.classical.achievers import Achievers

START, FINISH = 0, 1

Need = tuple[int, int]  # an open condition: a literal, and the step that needs it
Link = tuple[int, int, int]  # the step that gives a literal, the literal, and the step that needs it
Threat = tuple[int, Link]  # a step that a link's literal cannot last through, and that could come between its ends
Flaw = Threat | Need


class Choice(NamedTuple):
    """One way to resolve a flaw."""

    kind: Literal["link", "add", "branch", "demote", "promote"]
    what: int = -1  # the step to link from, the operator to add, or the axiom of a disjunction's branch


class PartialPlan(NamedTuple):
    operators: tuple[int, ...]  # for each step
    later: tuple[int, ...]  # for each step, all that must come after it
    givers: dict[int, int]  # for each literal, the steps that make it true; the start is not among them
    undoers: dict[int, int]  # for each literal that a step needs, the steps that it cannot last through
    used_up: dict[int, int]  # for each literal, the givers that are linked to a step which undoes it
    links: tuple[Link, ...]
    needs: tuple[Need, ...]  # newest last
    threats: tuple[Threat, ...]


_DEMOTE, _PROMOTE = Choice("demote"), Choice("promote")


def is_threat(flaw: Flaw) -> TypeGuard[Threat]:
    return isinstance(flaw[1], tuple)


def ordering(threat: Threat, remedy: Choice) -> tuple[int, int]:
    step, (giver, _, consumer) = threat
    return (step, giver) if remedy.kind == "demote" else (consumer, step)


def steps_in(mask: int) -> Iterator[int]:
    while mask:
        lowest = mask & -mask
        yield lowest.bit_length() - 1
        mask ^= lowest


def ordered(later: tuple[int, ...], first: int, second: int) -> tuple[int, ...]:
    """With `first` before `second`, which must be possible."""
    if later[first] >> second & 1:
        return later
    gained, bit = later[second] | 1 << second, 1 << first
    return tuple([mask | gained if step == first or mask & bit else mask for step, mask in enumerate(later)])


class Refiner:
    def __init__(self, achievers: Achievers, initial: set[int], derived_from: int, by_mutexes: bool) -> None:
        """`initial` has the literals of the first state. Those from `derived_from` on are disjunctions.

        Unless it goes `by_mutexes`, only a step that undoes a link's literal is a threat.
        """
        self._clashes = achievers.clashes if by_mutexes else achievers.undoes
        self._achievers = achievers
        self._initial = initial
        self._derived_from = derived_from

    def first_plan(self, goal: tuple[int, ...]) -> PartialPlan:
        return self._needing(PartialPlan((-1, -1), (1 << FINISH, 0), {}, {}, {}, (), (), ()), goal, FINISH)

    def suppliers(self, plan: PartialPlan, literal: int, consumer: int) -> int:
        """The steps that a link could come from, leaving out those where a threat would have no remedy."""
        mask = plan.givers.get(literal, 0) | (literal in self._initial)
        if not mask:
            return 0
        later, bit = plan.later, 1 << consumer
        not_after = ~(later[consumer] | bit)
        mask &= not_after
        undoers = plan.undoers[literal]
        if undoers & bit:
            mask &= ~plan.used_up.get(literal, 0)
        undoers &= not_after
        givers = mask if undoers else 0
        while givers:  # not by `steps_in`, as the search spends most of its time here
            giver = givers.bit_length() - 1
            givers ^= 1 << giver
            between = undoers & later[giver]
            while between:
                step = between.bit_length() - 1
                if later[step] & bit:
                    mask ^= 1 << giver
                    break
                between ^= 1 << step
        return mask

    def live_threats(self, plan: PartialPlan) -> list[Threat]:
        later = plan.later
        return [t for t in plan.threats if not (later[t[0]] >> t[1][0] & 1 or later[t[1][2]] >> t[0] & 1)]

    def remedies(self, plan: PartialPlan, threat: Threat) -> list[Choice]:
        """Demotion puts the threat before the link, and promotion after it: those that are possible."""
        step, (giver, _, consumer) = threat
        demotion = [] if plan.later[giver] >> step & 1 else [_DEMOTE]
        return demotion if plan.later[step] >> consumer & 1 else [*demotion, _PROMOTE]

    def is_unsafe(self, plan: PartialPlan, need: Need) -> bool:
        """Whether some step could threaten a link for it."""
        literal, consumer = need
        return bool(plan.undoers[literal] & ~plan.later[consumer] & ~(1 << consumer))

    def count_supports(self, plan: PartialPlan, need: Need) -> int:
        if need[0] >= self._derived_from:
            return len(self._branches(plan, need))
        return self.suppliers(plan, *need).bit_count() + len(self._achievers.of(need[0]))

    def choices(self, plan: PartialPlan, flaw: Flaw) -> list[Choice]:
        """An open condition is closed by a link from a step that is there, or from a new one."""
        if is_threat(flaw):
            return self.remedies(plan, flaw)
        need = cast(Need, flaw)
        if need[0] >= self._derived_from:
            return [Choice("branch", axiom) for axiom in self._branches(plan, need)]
        return [
            *(Choice("link", giver) for giver in steps_in(self.suppliers(plan, *need))),
            *(Choice("add", operator) for operator in self._achievers.of(need[0])),
        ]

    def refined(self, plan: PartialPlan, flaw: Flaw, choice: Choice) -> PartialPlan:
        """Its `threats` may include some that its orderings have ended."""
        if is_threat(flaw):
            return plan._replace(later=ordered(plan.later, *ordering(flaw, choice)))
        literal, consumer = need = cast(Need, flaw)
        needs = tuple([other for other in plan.needs if other != need])
        if choice.kind == "link":
            return self._linked(plan, needs, choice.what, literal, consumer)
        if choice.kind == "add":
            step = len(plan.operators)
            needs += tuple([(each, step) for each in self._achievers.needs(choice.what)])
            return self._linked(self._with_step(plan, choice.what, consumer), needs, step, literal, consumer)
        plan = plan._replace(needs=needs)
        taken = self._taken(plan, consumer)
        return self._needing(plan, [each for each in self._achievers.needs(choice.what) if each not in taken], consumer)

    def _taken(self, plan: PartialPlan, consumer: int) -> set[int]:
        return {each for each, step in (*plan.needs, *(link[1:] for link in plan.links)) if step == consumer}

    def _branches(self, plan: PartialPlan, need: Need) -> list[int]:
        """Those of a disjunction that fit its step's other needs. One that adds nothing to them settles it."""
        needs, mutexes, taken = self._achievers.needs, self._achievers.mutexes, self._taken(plan, need[1])
        branches = [
            axiom
            for axiom in self._achievers.of(need[0])
            if all(each ^ 1 not in taken and taken.isdisjoint(mutexes.of(each)) for each in needs(axiom))
        ]
        return [axiom for axiom in branches if taken.issuperset(needs(axiom))][:1] or branches

    def _with_step(self, plan: PartialPlan, operator: int, consumer: int) -> PartialPlan:
        """It comes before the consumer. Its open conditions are left to the caller."""
        step, bit = len(plan.operators), 1 << len(plan.operators)
        givers, undoers, clashes = plan.givers.copy(), plan.undoers.copy(), self._clashes(operator)
        for literal in self._achievers.undoes(operator):
            givers[literal ^ 1] = givers.get(literal ^ 1, 0) | bit
        for literal in clashes.intersection(undoers):
            undoers[literal] |= bit
        operators = (*plan.operators, operator)
        self._watch(self._achievers.needs(operator), operators, undoers)
        return PartialPlan(
            operators,
            (plan.later[START] | bit, *plan.later[1:], plan.later[consumer] | 1 << consumer),
            givers,
            undoers,
            plan.used_up,
            plan.links,
            plan.needs,
            plan.threats + tuple([(step, link) for link in plan.links if link[1] in clashes]),
        )

    def _needing(self, plan: PartialPlan, literals: Sequence[int], consumer: int) -> PartialPlan:
        undoers = plan.undoers.copy()
        self._watch(literals, plan.operators, undoers)
        return plan._replace(undoers=undoers, needs=plan.needs + tuple([(literal, consumer) for literal in literals]))

    def _watch(self, literals: Sequence[int], operators: tuple[int, ...], undoers: dict[int, int]) -> None:
        """Give `undoers` an entry for each literal."""
        for literal in literals:
            if literal not in undoers:
                steps = enumerate(map(self._clashes, operators[2:]), 2)
                undoers[literal] = sum([1 << step for step, clashes in steps if literal in clashes])

    def _linked(
        self, plan: PartialPlan, needs: tuple[Need, ...], giver: int, literal: int, consumer: int
    ) -> PartialPlan:
        """`needs` are the open conditions that it then has."""
        link, undoers, used_up = (giver, literal, consumer), plan.undoers[literal], plan.used_up
        if undoers >> consumer & 1:
            used_up = {**used_up, literal: used_up.get(literal, 0) | 1 << giver}
        later = ordered(plan.later, giver, consumer)
        between = undoers & ~(1 << consumer | 1 << giver | later[consumer])
        threats = tuple([(step, link) for step in steps_in(between) if not later[step] >> giver & 1])
        return PartialPlan(
            plan.operators,
            later,
            plan.givers,
            plan.undoers,
            used_up,
            (*plan.links, link),
            needs,
            plan.threats + threats,
        )
