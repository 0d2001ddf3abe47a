"""The arcs of circuits as local search sees them: which decisions take each, and what each costs.

A successor may be a decision, or follow from others: a visit's presence, its van, or a 0/1 variable for each arc.
"""

from __future__ import annotations

from array import array
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from prodsys.constraints.clauses import Clauses, variable_of
from prodsys.constraints.model import Circuit, Element, Predicate, Sum, TableConstraint
from prodsys.constraints.structure import Structure

FORBIDDEN = 1e30
_MOST_VALUES_TRIED = 4096
_MOST_ROOTS_PRICED = 3
_MOST_NODES_RANKED = 10

Settings = dict[int, int]  # values for decision variables


class Switch(NamedTuple):
    """What to set when an arc is taken, and when it is left."""

    on: Settings
    off: Settings


def fleets(circuits: Sequence[Circuit]) -> list[list[Circuit]]:
    """The circuits with optional nodes may hand those to each other. Any other stands alone."""
    partial = [each for each in circuits if each.is_partial]
    return [[each] for each in circuits if not each.is_partial] + [partial] * bool(partial)


class Arcs:
    """Those of a fleet, whose circuits have `count` nodes between them. A stop is a node of one circuit, and is
    numbered `circuit * count + node`. An arc is numbered `stop * count + node`.

    `successors` and `codes` have each stop's variable, or -1 if its circuit lacks that node, and its value.
    `switches` lacks the arcs that are taken by setting just the successor. `led` has the decisions that the arcs set.
    """

    def __init__(self, structure: Structure, fleet: Sequence[Circuit], domains: Sequence[Sequence[int]]) -> None:
        self._structure, self.fleet, self._domains = structure, fleet, domains
        members = dict.fromkeys(member for circuit in fleet for member in circuit.members)
        numbers = {member: node for node, member in enumerate(members)}
        self.count = count = len(numbers)
        self.nodes = [[numbers[member] for member in circuit.members] for circuit in fleet]
        self.successors, self.codes = array("i", [-1]) * (count * len(fleet)), array("q", [0]) * (count * len(fleet))
        self.prices = array("d", [FORBIDDEN]) * (count * count * len(fleet))
        self.switches: dict[int, Switch] = {}
        self._inverse = _Inverse(structure, domains)
        self.led = self._inverse.roots(successor for circuit in fleet for successor in circuit.inputs)
        self._terms_of: dict[int, list[int]] = {}
        for term in structure.terms:
            if len(roots := structure.roots[term]) <= _MOST_ROOTS_PRICED:
                self._terms_of.setdefault(max(roots, default=-1), []).append(term)
        for number, (circuit, nodes) in enumerate(zip(fleet, self.nodes, strict=True)):
            for node, successor, code in zip(nodes, circuit.inputs, circuit.nodes, strict=True):
                stop = number * count + node
                self.successors[stop], self.codes[stop] = successor, code
                heads = dict(zip(circuit.nodes, nodes, strict=True))
                if not circuit.is_partial:
                    del heads[code]
                self._add(stop, heads)
        self.hubs = [self._hub(number) for number in range(len(fleet))]

    def nearest(self) -> list[list[int]]:
        """For each node, a few others that are cheapest to go to; or shortest, where only a limit has the lengths."""
        count, nearest = self.count, []
        tables = {
            each.inputs[0]: each.rows
            for each in self._structure.definitions.values()
            if type(each) is TableConstraint and len(each.inputs) == 1 and len(set(each.rows.values())) > 2
        }
        for node in range(count):
            self._structure.meter.spend(10 * count)
            stop = next(each for each in range(node, len(self.successors), count) if self.successors[each] >= 0)
            row, rows = self.prices[stop * count : (stop + 1) * count], tables.get(self.successors[stop], {})
            lengths = {other: price for other, price in enumerate(row) if price < FORBIDDEN and other != node}
            if len(set(lengths.values())) < 2:
                lengths = {other: rows[(self.codes[stop - node + other],)] for other in lengths if rows}
            nearest.append(sorted(lengths, key=lengths.__getitem__)[:_MOST_NODES_RANKED])
        return nearest

    def first_tours(self) -> Settings | None:
        """The nodes are dealt out, and each tour goes on to the nearest each time. None if one gets stuck."""
        count, settings = self.count, Settings()
        for number, (nodes, hub) in enumerate(zip(self.nodes, self.hubs, strict=True)):
            base, left = number * count, []
            for node in nodes:
                is_dealt = node % len(self.nodes) == number and node not in self.hubs
                if node != hub and (is_dealt or self._price(base + node, node) == FORBIDDEN):
                    left.append(node)
                elif node != hub:
                    settings = self._taking(base + node, node) | settings
            here = hub
            for _ in range(len(left) + 1):
                self._structure.meter.spend(10 * count)
                row = self.prices[(base + here) * count : (base + here + 1) * count]
                head = min(left, key=row.__getitem__, default=hub)
                if row[head] == FORBIDDEN:
                    return None
                settings |= self._taking(base + here, head)
                left, here = [node for node in left if node != head], head
        values = {variable: self._domains[variable][0] for variable in self.led} | settings
        successors = {each: self._inverse.value(each, values) for each in self.successors if each >= 0}
        return settings if all(each.evaluate(successors) for each in self.fleet) else None  # type: ignore[arg-type]

    def _price(self, stop: int, head: int) -> float:
        return self.prices[stop * self.count + head]

    def _taking(self, stop: int, head: int) -> Settings:
        switch = self.switches.get(stop * self.count + head)
        return switch.on if switch else {self.successors[stop]: self.codes[stop - stop % self.count + head]}

    def _add(self, stop: int, heads: Mapping[int, int]) -> None:
        structure, successor = self._structure, self.successors[stop]
        if successor not in structure.definitions and successor not in self._inverse.links:
            structure.meter.spend(10 * len(heads))
            own, domain = structure.prices.get(successor, {}), self._domains[successor]
            for code in filter((domain if isinstance(domain, range) else set(domain)).__contains__, heads):
                self.prices[stop * self.count + heads[code]] = own.get(code, 0)
            return
        structure.meter.spend(1000 * len(heads))
        for code, head in heads.items():
            if switch := self._inverse.switch(successor, code):
                self.switches[stop * self.count + head] = switch
                self.prices[stop * self.count + head] = self._cost(switch.on)
                self.led.update(*switch)

    def _cost(self, settings: Settings) -> int:
        """Of the terms that these values settle."""
        structure, values = self._structure, dict(settings)
        terms = [term for variable in settings for term in self._terms_of.get(variable, ())]
        settled = [term for term in terms if all(root in settings for root in structure.roots[term])]
        return sum([structure.terms[term] * self._inverse.value(term, values) for term in settled])

    def _hub(self, number: int) -> int:
        """A node that seems to be the circuit's depot."""
        base, definitions = number * self.count, self._structure.definitions
        return max(
            self.nodes[number],
            key=lambda node: (
                self._price(base + node, node) == FORBIDDEN,
                self.successors[base + node] not in definitions,
            ),
        )


class _Inverse:
    """Finds the decisions that give a variable a value. Where several would, it sets none of them.

    `links` has, for a variable and a value, the equations that tie its having that value to another truth.
    """

    def __init__(self, structure: Structure, domains: Sequence[Sequence[int]]) -> None:
        self._definitions, self._domains = structure.definitions, domains
        self._clauses = Clauses(structure.model)
        self._preimages: dict[int, dict[int, list[int]]] = {}
        self.links: dict[int, dict[int, list[tuple[int, Sum]]]] = {}
        for each in structure.requirements:
            if type(each) is Sum and each.relation == "==" and len(each.inputs) <= 2:
                for literal in each.inputs if all(map(self._clauses.is_boolean.__getitem__, each.inputs)) else ():
                    match self._definitions.get(literal):
                        case Sum((variable,), (1,), constant, "=="):
                            self.links.setdefault(variable, {}).setdefault(-constant, []).append((literal, each))

    def roots(self, variables: Iterable[int]) -> set[int]:
        reached = list(variables)
        seen = set(reached)
        for variable in reached:
            fresh = set(self._definitions[variable].inputs if variable in self._definitions else ()) - seen
            reached += fresh
            seen |= fresh
        return seen.difference(self._definitions)

    def value(self, variable: int, values: Settings) -> int:
        """Given those of the decisions that it rests on. Python code is not run: it may raise an error."""
        pending = [variable]
        while pending:
            if pending[-1] in values:
                pending.pop()
            elif unknown := [each for each in self._definitions[pending[-1]].inputs if each not in values]:
                pending += unknown
            else:
                relation = self._definitions[pending[-1]]
                values[pending.pop()] = 0 if type(relation) is Predicate else int(relation.evaluate(values))  # type: ignore[arg-type]
        return values[variable]

    def switch(self, successor: int, code: int) -> Switch | None:
        """None if the arc cannot be."""
        parts, off = [self._giving(successor, code)], Settings()
        for literal, equation in self.links.get(successor, {}).get(code, ()):
            parts.append(self._meeting(equation, literal, 1))
            off |= self._meeting(equation, literal, 0) or {}
        return None if (on := _joined(parts)) is None else Switch(on, off)

    def _meeting(self, equation: Sum, literal: int, truth: int) -> Settings | None:
        other = next((each for each in equation.inputs if each != literal), literal)
        for value in 0, 1:
            if equation.evaluate({other: value, literal: truth}):  # type: ignore[arg-type]
                return {} if other == literal else self._giving(other, value)
        return None

    def _giving(self, variable: int, value: int, depth: int = 8) -> Settings | None:
        """None if it cannot have that value."""
        relation = self._definitions.get(variable)
        if value not in self._domains[variable]:
            return None
        if relation is None:
            return {variable: value}
        if not depth or type(relation) is Predicate:
            return {}
        if len(relation.inputs) == 1 and len(self._domains[relation.inputs[0]]) <= _MOST_VALUES_TRIED:
            options = self._preimage(variable).get(value)
            return (
                None if not options else {} if options[1:] else self._giving(relation.inputs[0], options[0], depth - 1)
            )
        if (gate := self._clauses.gate_of(variable if value else ~variable)) and not gate.is_or:
            return _joined([self._giving(variable_of(each), int(each >= 0), depth - 1) for each in gate.literals])
        if type(relation) is Element and len(relation.inputs) == 3:
            test, *options = relation.inputs
            found = [self._giving(each, value, depth - 1) for each in options]
            for place in 0, 1:
                # The other option gets the value too: a node that is left out is often said to be its own successor.
                if found[place] is not None:
                    return _joined([found[1 - place] or {}, found[place], self._giving(test, place, depth - 1)])
            return None
        return {}

    def _preimage(self, variable: int) -> dict[int, list[int]]:
        if variable not in self._preimages:
            relation = self._definitions[variable]
            found = self._preimages[variable] = {}
            for each in self._domains[relation.inputs[0]]:
                found.setdefault(int(relation.evaluate({relation.inputs[0]: each})), []).append(each)  # type: ignore[arg-type]
        return self._preimages[variable]


def _joined(parts: Sequence[Settings | None]) -> Settings | None:
    return None if None in parts else {variable: value for part in parts for variable, value in (part or {}).items()}
