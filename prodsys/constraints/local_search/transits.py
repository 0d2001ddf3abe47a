"""Finds the quantities that build up along a tour, such as the time of day and the load."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from prodsys.constraints.arc_conditions import ArcConditions
from prodsys.constraints.model import Circuit, Relation, Sum
from prodsys.constraints.structure import Structure


class Transit(NamedTuple):
    """The `target` is at least the `source` plus the `amount`. A source of -1 stands for 0."""

    source: int
    target: int
    amount: int


class Sweep(NamedTuple):
    """One round of a tour from its node `start`, which meets the transits of each arc, by its two nodes in turn."""

    start: int
    is_backward: bool
    transits: Mapping[tuple[int, int], Sequence[Transit]]

    @property
    def variables(self) -> list[int]:
        return sorted({v for own in self.transits.values() for each in own for v in each[:2]} - {-1})

    def in_fleet(self, first_stop: int, nodes: Sequence[int]) -> Sweep:
        """From a stop, and with each arc as a stop and a node. `nodes` has the fleet's number for each of its own."""
        transits = {(first_stop + nodes[one], nodes[other]): own for (one, other), own in self.transits.items()}
        return Sweep(first_stop + nodes[self.start], self.is_backward, transits)


def sweeps_of(
    structure: Structure, circuit: Circuit, conditions: Mapping[Sum, ArcConditions], taken: set[int]
) -> tuple[list[Sweep], set[Relation]]:
    """The sweeps of a tour, and the requirements that they see to. They leave the `taken` variables alone."""
    tails = {successor: node for node, successor in enumerate(circuit.inputs)}
    heads = {code: node for node, code in enumerate(circuit.nodes)}
    asked = {
        requirement: [
            (tails[each.successor], heads[code], _transit(structure, inequality, taken))
            for code, own in each.inequalities.items()
            if heads.get(code, tails[each.successor]) != tails[each.successor]
            for inequality in own
        ]
        for requirement, each in conditions.items()
        if each.successor in tails
    }
    arcs = [(tail, head, transit) for own in asked.values() for tail, head, transit in own if transit]
    sweeps, met = [], set[tuple[int, int, Transit]]()
    for is_backward, own in enumerate(_by_direction(structure, arcs)):
        steps = [(head, tail, each) if is_backward else (tail, head, each) for tail, head, each in own]
        if sweep := _sweep(structure, len(circuit.nodes), steps, bool(is_backward), taken):
            sweeps.append(sweep)
            met.update(own)
            taken = taken.union(sweep.variables)
    settled = [each for each, own in asked.items() if conditions[each].is_close and met.issuperset(own)]
    return sweeps, {*settled, *(served for each in settled for served in conditions[each].served)}


_Arcs = Sequence[tuple[int, int, Transit]]


def _transit(structure: Structure, inequality: Sum, taken: set[int]) -> Transit | None:
    terms = sorted(zip(inequality.weights, inequality.inputs, strict=True))
    if not all(_is_plain(structure, variable) and variable not in taken for _, variable in terms):
        return None
    match terms:
        case [(weight, target)] if weight < 0:
            return Transit(-1, target, -(inequality.constant // weight))
        case [(weight, target), (other, source)] if weight == -other:
            return Transit(source, target, -(inequality.constant // weight))
    return None


def _is_plain(structure: Structure, variable: int) -> bool:
    return variable < len(structure.model.slots) and isinstance(structure.model.domains[variable], range)


def _by_direction(structure: Structure, arcs: _Arcs) -> tuple[_Arcs, _Arcs]:
    """A transit runs forward if its source belongs to the arc's tail. An equation gives one each way, and each
    declaration goes the way in which it grows."""
    at_tail = Counter([(each.source, tail) for tail, _, each in arcs])
    at_head = Counter([(each.source, head) for _, head, each in arcs])
    are_backward = [at_head[each.source, head] > at_tail[each.source, tail] for tail, head, each in arcs]
    slots, growth = structure.model.slots, Counter[str]()
    for (_, _, (source, target, amount)), is_backward in zip(arcs, are_backward, strict=True):
        growth[slots[target].name] += 0 if source < 0 else -amount if is_backward else amount
    ways: tuple[list[tuple[int, int, Transit]], ...] = [], []
    for arc, is_backward in zip(arcs, are_backward, strict=True):
        source, target, _ = arc[2]
        way = growth[slots[target].name] < 0
        if source < 0 or is_backward == way:
            ways[way].append(arc)
    return ways[0], ways[1]


def _sweep(structure: Structure, count: int, steps: _Arcs, is_backward: bool, taken: set[int]) -> Sweep | None:
    """None unless some node, such as a depot, takes nothing over from those before it."""
    targets = {each.target for _, _, each in steps}
    sources = {each.source for _, _, each in steps}
    if not targets or not taken.isdisjoint(targets | sources):
        return None
    within: dict[int, list[Transit]] = {}  # such as from the arrival at a node to the departure
    for each in _unconditional(structure, taken):
        if each.source in targets and each.target in sources and each.target not in targets:
            within.setdefault(each.source, []).append(each)
    targets.update(each.target for own in within.values() for each in own)
    carrying = {node for node, _, each in steps if each.source in targets}
    transits: dict[tuple[int, int], list[Transit]] = {}
    for node, other, each in steps:
        transits.setdefault((node, other), []).extend([each, *within.get(each.target, ())])
    return next((Sweep(node, is_backward, transits) for node in range(count) if node not in carrying), None)


def _unconditional(structure: Structure, taken: set[int]) -> Iterator[Transit]:
    for each in structure.requirements:
        if type(each) is Sum and len(each.inputs) == 2 and each.relation != "!=":
            for sign in (1, -1) if each.relation == "==" else (1,):
                side = Sum(each.inputs, tuple([sign * weight for weight in each.weights]), sign * each.constant, "<=")
                yield from filter(None, [_transit(structure, side, taken)])
