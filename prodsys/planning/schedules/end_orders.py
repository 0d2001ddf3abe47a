"""An order for steps that end at one instant, in which the invariants hold after each."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from prodsys.errors import LimitReached
from prodsys.graphs import components

if TYPE_CHECKING:
    from prodsys.language.values import Fact
    from prodsys.limits import Budget
    from prodsys.planning.objectives.checks import InvariantChecker
    from prodsys.planning.schedules.schedules import Happening
    from prodsys.simulator import Simulator

    _Nets = Mapping[Happening, tuple[list[Fact], list[Fact]]]

_MOST_DEAD_ENDS = 20_000


def end_orders(
    simulator: Simulator, invariants: InvariantChecker, nets: _Nets, budget: Budget
) -> list[list[Happening]]:
    """Groups that do not bear on each other, each in such an order, or as given if it has none. The state is kept."""
    facts = [fact for gone, added in nets.values() for fact in (*gone, *added)]
    if len(set(facts)) < len(facts):  # they interfere, which is reported later
        return [list(nets)]
    links: dict[object, list[object]] = {}
    for happening, (gone, added) in nets.items():
        links[happening] = list(invariants.instances(gone + added))
        for instance in links[happening]:
            links.setdefault(instance, []).append(happening)
    places = {happening: place for place, happening in enumerate(nets)}
    listed = list(nets)
    groups = sorted(sorted(places[each] for each in group if each in places) for group in components(links, listed))
    return [_ordered(simulator, invariants, nets, [listed[place] for place in group], budget) for group in groups]


def _ordered(
    simulator: Simulator, invariants: InvariantChecker, nets: _Nets, group: list[Happening], budget: Budget
) -> list[Happening]:
    if len(group) == 1:
        return group
    gone, added = ([fact for each in group for fact in nets[each][side]] for side in (0, 1))
    simulator.change(gone, added, False)
    is_hopeless = invariants.is_broken_after(gone + added)
    simulator.change(added, gone, False)
    path: list[int] = []
    dead_ends: set[int] = set()
    taken = following = 0  # a bit for each that has ended, and the next to try
    while not is_hopeless and len(path) < len(group):
        budget.check()
        place = next(
            (p for p in range(following, len(group)) if not taken >> p & 1 and taken | 1 << p not in dead_ends), -1
        )
        if place >= 0:
            gone, added = nets[group[place]]
            simulator.change(gone, added, False)
            path.append(place)
            taken, following = taken | 1 << place, 0
            if not invariants.is_broken_after(gone + added):
                continue
        if not path:
            return group
        dead_ends.add(taken)
        if len(dead_ends) > _MOST_DEAD_ENDS:
            raise LimitReached(f"{len(group)} steps end together, and no order was found that keeps the constraints")
        place = path.pop()
        gone, added = nets[group[place]]
        simulator.change(added, gone, False)
        taken, following = taken ^ 1 << place, place + 1
    for place in reversed(path):
        gone, added = nets[group[place]]
        simulator.change(added, gone, False)
    return [group[place] for place in path] or group
