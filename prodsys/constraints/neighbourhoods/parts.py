"""Ways to choose a part of a solution. Each gives variables that belong together, for as long as more are wanted."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property, partial
from random import Random

from prodsys.constraints.model import Circuit, Values
from prodsys.constraints.structure import DecisionArray, Structure
from prodsys.language.values import Value

Part = Callable[[Values, int], Iterable[int]]  # of a solution, and of how many variables are wanted
_Axis = Sequence[tuple[DecisionArray, int]]  # the dimensions that have one index set

_MOST_TERMS_DRAWN = 200
_NEIGHBOURS_A_VISIT = 4


class Parts:
    """Those that suit a model, over the decision variables `among`."""

    def __init__(self, structure: Structure, among: Sequence[int], random: Random) -> None:
        self._structure, self._among, self._random = structure, among, random
        self._members = set(among)

    def all(self) -> dict[str, Part]:
        structure = self._structure
        parts: dict[str, Part] = {}
        for number, circuit in enumerate(structure.circuits):
            if not self._members.isdisjoint(circuit.inputs):
                parts[f"segments {number}"] = partial(self._segments, circuit)
                parts[f"near nodes {number}"] = partial(self._near_nodes, circuit, structure.nearest(circuit))
        if parts:
            return parts
        axes: dict[tuple[Value, ...], list[tuple[DecisionArray, int]]] = {}
        for array in structure.arrays:
            if not self._members.isdisjoint(array.variables):
                for dimension, members in enumerate(array.dimensions):
                    # A square array has two axes, whatever its index sets.
                    axes.setdefault((array.dimensions[:dimension].count(members), *members), []).append(
                        (array, dimension)
                    )
                if len(array.dimensions) > 1:
                    parts[f"block {array.variables[0]}"] = partial(self._block, array)
        for number, axis in enumerate(axes.values()):
            parts[f"lines {number}"] = partial(self._lines, axis)
        if any(len(structure.model.domains[variable]) > 2 for variable in self._among):
            parts["values"] = self._same_values
        return parts | {"graph": self._connected, "cost": self._costly, "any": self._any}

    def _any(self, _: Values, size: int) -> Iterable[int]:
        return self._random.sample(self._among, min(size, len(self._among)))

    def _lines(self, axis: _Axis, _: Values, size: int) -> Iterator[int]:
        """Rows or columns, of all arrays that share an index set: any, or a run of them."""
        count = len(axis[0][0].dimensions[axis[0][1]])
        first = self._random.randrange(count)
        places = self._random.sample(range(count), min(count, size))
        for place in places if self._random.random() < 0.5 else [(first + step) % count for step in range(len(places))]:
            for array, dimension in axis:
                yield from array.line(dimension, place)

    def _block(self, array: DecisionArray, _: Values, size: int) -> Iterator[int]:
        """A run of indexes in one dimension, for some of those in another."""
        random = self._random
        along, across = random.sample(range(len(array.dimensions)), 2)
        length, count = len(array.dimensions[along]), len(array.dimensions[across])
        depth = len(array.variables) // (length * count)
        width = min(length, 1 + int((size / depth) ** random.uniform(0.35, 0.65)))
        first, stride = random.randrange(length - width + 1), array.stride(along)
        for place in random.sample(range(count), count):
            for variable in array.line(across, place):
                if first <= (variable - array.variables[0]) // stride % length < first + width:
                    yield variable

    def _same_values(self, values: Values, _: int) -> Iterator[int]:
        """All that share a few values, as the items of some bins do; at times starting with a costly one."""
        holders: dict[int, list[int]] = {}
        for variable in self._among:
            holders.setdefault(values[variable], []).append(variable)
        order = self._random.sample(list(holders), len(holders))
        if self._random.random() < 0.5:
            order[:0] = [values[variable] for variable in self._culprits(values)[:1] if variable in self._members]
        for value in order:
            yield from holders[value]

    def _connected(self, _: Values, size: int) -> Iterator[int]:
        return self._spread([self._random.choice(self._among)], size)

    def _costly(self, values: Values, size: int) -> Iterator[int]:
        seeds = [variable for _ in range(self._random.randint(1, 3)) for variable in self._culprits(values)]
        return self._spread(seeds or [self._random.choice(self._among)], size)

    def _culprits(self, values: Values) -> Sequence[int]:
        """What a term of the cost rests on. It is drawn by how far it is above its least."""
        structure, random = self._structure, self._random
        if structure.bottleneck:
            top, inputs = structure.bottleneck
            return structure.roots[random.choice([each for each in inputs if values[each] == values[top]])]
        terms = random.sample(self._terms, min(len(self._terms), _MOST_TERMS_DRAWN))
        excesses = [float(weight * (values[variable] - best)) for variable, weight, best in terms]
        return structure.roots[random.choices(terms, excesses)[0][0]] if any(excesses) else ()

    @cached_property
    def _terms(self) -> list[tuple[int, int, int]]:
        domains = self._structure.model.domains
        return [(v, weight, domains[v][0 if weight > 0 else -1]) for v, weight in self._structure.terms.items()]

    def _spread(self, seeds: Sequence[int], size: int) -> Iterator[int]:
        """Outwards through the constraint graph, a few neighbours at a time."""
        random, reached = self._random, list(seeds)
        yield from seeds
        for _ in range(4 * size):
            # The earlier ones are the more likely, which keeps the part compact.
            variable = reached[int(len(reached) * random.random() ** 2)]
            scope = random.choice(self._structure.scopes_of[variable] or [self._among])
            found = [random.choice(scope) for _ in range(_NEIGHBOURS_A_VISIT)]
            reached += dict.fromkeys(found)
            yield from found

    def _segments(self, circuit: Circuit, values: Values, size: int) -> Iterator[int]:
        """One stretch of the tour, or a few."""
        successor_of = dict(zip(circuit.nodes, circuit.inputs, strict=True))
        length = 1 + size // self._random.randint(1, 4)
        for variable in self._random.sample(circuit.inputs, len(circuit.inputs)):
            for _ in range(length):
                yield variable
                variable = successor_of[values[variable]]

    def _near_nodes(self, circuit: Circuit, nearest: Sequence[Sequence[int]], values: Values, _: int) -> Iterator[int]:
        """The arcs into and out of the nodes around one."""
        arriving = {values[variable]: variable for variable in circuit.inputs}
        count = len(circuit.nodes)
        for first in self._random.sample(range(count), count):
            reached, seen = [first], {first}
            for node in reached:
                yield from (circuit.inputs[node], arriving[circuit.nodes[node]])
                reached += [other for other in nearest[node] if other not in seen]
                seen.update(nearest[node])
