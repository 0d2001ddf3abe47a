"""Builds the network and the moves of a model."""

from __future__ import annotations

from array import array
from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from math import prod

from prodsys.constraints import model as kinds
from prodsys.constraints.arc_conditions import arc_conditions
from prodsys.constraints.local_search import invariants
from prodsys.constraints.local_search.arcs import Arcs, fleets
from prodsys.constraints.local_search.cumuls import Cumuls
from prodsys.constraints.local_search.followers import Followers
from prodsys.constraints.local_search.fusion import fused
from prodsys.constraints.local_search.moves import Moves
from prodsys.constraints.local_search.network import AT_MOST, KINDS, OTHER, Dice, Invariant, Network, Node
from prodsys.constraints.local_search.sequence import TaskSequence
from prodsys.constraints.local_search.tours import Tours
from prodsys.constraints.local_search.transits import Sweep, sweeps_of
from prodsys.constraints.local_search.waits import Waits
from prodsys.constraints.model import LIMIT, Relation, Sum
from prodsys.constraints.structure import Structure

_MOST_CELLS = 1 << 16  # of a tally or a load profile
_MOST_CELLS_IN_ALL = 1 << 22
_MOST_ARCS, _MOST_SWITCHED_ARCS = 9_000_000, 200_000  # of all circuits; the second where successors are no decisions
_SPARSEST_TABLE = 16


def is_suited(structure: Structure) -> bool:
    """Neighbourhoods shorten a schedule better than moves do. A fleet's moves must be free to set its successors."""
    groups = fleets(structure.circuits)
    roots = [{root for each in own for v in each.inputs for root in structure.roots[v] or (v,)} for own in groups]
    successors = [successor for circuit in structure.circuits for successor in circuit.inputs]
    arcs = sum([len(own) * len({node for each in own for node in each.members}) ** 2 for own in groups])
    return (
        not (structure.resources and structure.bottleneck)
        and len(set(successors)) == len(successors)
        and len(set().union(*roots)) == sum(map(len, roots))
        and all(len(circuit.nodes) > 3 for circuit in structure.circuits)
        and arcs <= (_MOST_ARCS if structure.definitions.keys().isdisjoint(successors) else _MOST_SWITCHED_ARCS)
    )


class Landscape:
    """The `network` and `moves` of a model, whose decision variables have been narrowed to `narrowed`.

    Of the model's other variables, it keeps only those that are `defined`.
    It has more variables than the model: those that some decision variables follow, and
    `ceiling`, which bounds the `goal`. That is the cost, or its bottleneck. What builds up along a tour follows that,
    and has a variable for its excess in place of the requirements that say so.
    """

    def __init__(
        self, structure: Structure, narrowed: Sequence[Sequence[int]], dice: Dice, waits: Waits | None
    ) -> None:
        self._structure = structure
        self._tables: dict[tuple[object, ...], array[int]] = {}
        self.domains = [*narrowed, *structure.model.domains[len(narrowed) :]]
        tallies = sum([isinstance(each, kinds.Global) for each in structure.requirements])
        self._most_cells = min(_MOST_CELLS, _MOST_CELLS_IN_ALL // max(tallies, 1))
        self.ceiling = self._variable(range(-LIMIT, LIMIT + 1))
        self.goal, capped = structure.bottleneck or (structure.cost, [structure.cost] * (structure.cost >= 0))
        led = {successor for circuit in structure.circuits for successor in circuit.inputs}
        successors = sorted(led)
        sweeps, requirements = self._sweeps(led)
        requirements = waits.requirements if waits else requirements
        excesses = {variable: self._variable(range(LIMIT)) for variable in sorted(led.difference(successors))}
        self._arcs = [Arcs(structure, fleet, self.domains) for fleet in fleets(structure.circuits)]
        led.update(*(each.led for each in self._arcs), waits.starts if waits else ())
        followers = Followers(structure, requirements, self.domains, led, self._variable)
        requirements = [*requirements, *(Sum((excess,), (1,), 0, "<=") for excess in excesses.values())]
        needed = [each for relation in requirements for each in self._node(relation, -1).inputs]
        definitions = fused(
            structure, [*needed, *successors, *(waits.variables if waits else ()), *capped, self.goal, structure.cost]
        )
        rows: list[tuple[Relation | int, int]] = [*self._ordered(definitions, followers)]
        rows += [(each, -1) for each in requirements if not isinstance(each, kinds.Circuit)]
        nodes = [self._node(relation, target) for relation, target in rows]
        self.defined = [target for _, target in rows if target >= 0]
        nodes += [Node(AT_MOST, (variable, self.ceiling), (1, -1), 0, -1) for variable in capped]
        self.network = network = Network(self.domains, nodes, dice)
        for number, (relation, target) in enumerate(rows):
            structure.meter.spend(20 + 2 * len(nodes[number].inputs))
            if nodes[number].kind == OTHER:
                network.invariants[number] = self._invariant(relation, nodes[number].inputs, target)
        network.pin(self.ceiling)
        self.units = [1 / _typical_step(node) for node in nodes[: len(rows)]]
        self.units += [1 / _typical_step(self._defining(variable)) for variable in capped]
        bound = {*self.defined, *led}
        self.free = {v: domain for v, domain in enumerate(narrowed) if len(domain) > 1 and v not in bound}
        grids = [
            [each.variables[0], len(each.variables), *map(len, each.dimensions)]
            for each in structure.arrays
            if len(each.dimensions) > 1 and not self.free.keys().isdisjoint(each.variables)
        ]
        groups = [own for group in self._groups() if len(own := [v for v in group if v in self.free]) > 1]
        orders = [
            (run[0], len(run))
            for each in structure.requirements
            if type(each) is kinds.AllDifferent and len(run := [v for v in each.inputs if v in self.free]) > 3
            if run == list(range(run[0], run[0] + len(run))) and not any(each.offsets)
        ]
        tours = [self._tours(*pair, excesses) for pair in zip(self._arcs, sweeps, strict=True)]
        self.moves = Moves(
            network, self.free, groups, grids, orders, tours, TaskSequence(network, waits) if waits else None
        )

    def first_tours(self) -> dict[int, int] | None:
        """Values for the decisions that make tours. None if there are no obvious ones."""
        settings: dict[int, int] = {}
        for arcs in self._arcs:
            if (own := arcs.first_tours()) is None:
                return None
            settings |= own
        return settings

    def _sweeps(self, led: set[int]) -> tuple[list[list[list[Sweep]]], list[Relation]]:
        """Those of each tour of each fleet, whose variables join the `led`; and the requirements that are left."""
        structure, found, settled = self._structure, list[list[list[Sweep]]](), set[Relation]()
        conditions = arc_conditions(structure.model, structure.meter)
        for fleet in fleets(structure.circuits):
            found.append([])
            for circuit in fleet:
                sweeps, own = sweeps_of(structure, circuit, conditions, led)
                found[-1].append(sweeps)
                settled |= own
                for successor in circuit.inputs if sweeps else ():  # a late tour may lead on to one that is in time
                    self.domains[successor] = structure.model.domains[successor]
            led.update(*(each.variables for own in found[-1] for each in own))
        return found, [each for each in structure.requirements if type(each) is not Sum or each not in settled]

    def _variable(self, domain: Sequence[int]) -> int:
        self.domains.append(domain)
        return len(self.domains) - 1

    def _defining(self, variable: int) -> Node:
        return self._node(self._structure.definitions.get(variable, variable), variable)

    def _node(self, relation: Relation | int, target: int) -> Node:
        """A number in place of a relation is a variable that the target follows, within its own bounds."""
        if isinstance(relation, Sum):
            return Node(KINDS.index(relation.relation), relation.inputs, relation.weights, relation.constant, target)
        if isinstance(relation, kinds.NoOverlap):
            inputs = (*relation.starts, *relation.lengths, *relation.presences, *relation.presences)
        else:
            inputs = (relation,) if isinstance(relation, int) else relation.inputs
        if isinstance(relation, kinds.Cumulative) and self._times(relation):
            inputs = inputs[:-1]
        return Node(OTHER, inputs, range(len(inputs)), 0, target)

    def _ordered(self, definitions: dict[int, Relation], found: Followers) -> Iterator[tuple[Relation | int, int]]:
        """In an order of evaluation. Of decisions that follow each other in a cycle, the narrowest is left free."""
        if not (followers := dict(sorted(found.sums.items(), key=lambda each: -len(self.domains[each[0]])))):
            yield from ((relation, target) for target, relation in definitions.items())
            return
        definitions |= found.definitions | followers
        users: dict[int, list[int]] = {target: [] for target in definitions}
        waiting = dict.fromkeys(definitions, 0)
        for target, relation in definitions.items():
            for variable in users.keys() & relation.inputs:
                users[variable].append(target)
                waiting[target] += 1
        ready = [target for target, count in waiting.items() if not count]
        while ready or followers:
            target = ready.pop() if ready else followers.popitem()[0]
            if waiting[target] == 0 and target in followers:
                del followers[target]
                total = self._variable(range(-LIMIT, LIMIT + 1))
                yield from ((definitions[target], total), (total, target))
            elif waiting[target] == 0:
                yield definitions[target], target
            waiting[target] = -1
            for user in users[target]:
                waiting[user] -= 1
                if waiting[user] == 0:
                    ready.append(user)

    def _invariant(self, relation: Relation | int, inputs: Sequence[int], target: int) -> Invariant:
        network, domains = self.network, self.domains
        match relation:
            case int():
                return invariants.Clamp(network, inputs, domains[target][0], domains[target][-1])
            case kinds.Element():
                return invariants.Pick(network, inputs)
            case kinds.Maximum():
                return invariants.Greatest(network, inputs)
            case kinds.Product():
                return invariants.Times(network, inputs)
            case kinds.Quotient():
                return invariants.Over(network, inputs)
            case kinds.TableConstraint() if self._is_dense(relation):
                return invariants.Lookup(network, inputs, self._entries(relation, target < 0))
            case kinds.AllDifferent(_, offsets) if values := self._span(inputs, offsets, offsets):
                return invariants.Clashes(network, inputs, offsets, values)
            case kinds.NoOverlap() if times := self._times(relation):
                return invariants.Overload(network, inputs, 1, times)
            case kinds.Cumulative() if times := self._times(relation):
                return invariants.Overload(network, inputs, domains[relation.capacity][0], times)
        if target >= 0:
            return invariants.Opaque(network, inputs, relation.evaluate, domains[target][0])
        if isinstance(relation, kinds.Global):
            return invariants.Opaque(network, inputs, lambda values: min(relation.violation(values), LIMIT), 1)
        return invariants.Opaque(network, inputs, lambda values: not relation.evaluate(values), 1)

    def _is_dense(self, table: kinds.TableConstraint) -> bool:
        size = prod([self.domains[variable][-1] - self.domains[variable][0] + 1 for variable in table.inputs])
        return size <= _SPARSEST_TABLE * (len(table.rows) + _SPARSEST_TABLE)

    def _entries(self, table: kinds.TableConstraint, is_required: bool) -> array[int]:
        spans = [range(self.domains[variable][0], self.domains[variable][-1] + 1) for variable in table.inputs]
        if (key := (id(table.rows), is_required, *spans)) not in self._tables:
            self._structure.meter.spend(10 * prod(map(len, spans)))
            rows = product(*spans)
            entries = [
                row not in table.rows if is_required else table.rows.get(row, invariants.MISSING) for row in rows
            ]
            self._tables[key] = array("q", entries)
        return self._tables[key]

    def _span(self, variables: Sequence[int], least: Sequence[int], most: Sequence[int]) -> range | None:
        """The values of the variables, each with so much added. None if they are too many to have a cell each."""
        low = min((self.domains[v][0] + more for v, more in zip(variables, least, strict=True)), default=0)
        high = max((self.domains[v][-1] + more for v, more in zip(variables, most, strict=True)), default=0)
        return range(low, high + 1) if high - low < self._most_cells else None

    def _times(self, resource: kinds.NoOverlap | kinds.Cumulative) -> range | None:
        if isinstance(resource, kinds.Cumulative):
            demands = sum(self.domains[demand][-1] for demand in resource.demands)
            if len(self.domains[resource.capacity]) > 1 or demands * _MOST_CELLS >= LIMIT:
                return None
        lengths = [self.domains[length][-1] for length in resource.lengths]
        if sum(lengths) > _MOST_CELLS_IN_ALL:  # each unit of each is laid, and noted on the trail
            return None
        return self._span(resource.starts, [0] * len(lengths), lengths)

    def _groups(self) -> Iterator[Sequence[int]]:
        for each in self._structure.arrays:
            for dimension, members in enumerate(each.dimensions):
                stride = each.stride(dimension)
                yield from (range(first, first + stride * len(members), stride) for first in each.line(dimension, 0))
        yield from (each.inputs for each in self._structure.requirements if isinstance(each, kinds.AllDifferent))

    def _tours(self, arcs: Arcs, sweeps: Sequence[Sequence[Sweep]], excesses: Mapping[int, int]) -> Tours:
        placed = [each.in_fleet(at * arcs.count, arcs.nodes[at]) for at, own in enumerate(sweeps) for each in own]
        ways = [[each for each in placed if each.is_backward == way] for way in (False, True)]
        return Tours(self.network, arcs, [Cumuls(self.network, own, arcs, excesses) for own in ways if own])


def _typical_step(node: Node) -> float:
    if node.kind == OTHER or not node.weights or KINDS[node.kind] == "!=":
        return 1.0
    return sum(map(abs, node.weights)) / len(node.weights)
