"""Pattern databases (Culberson and Schaeffer, 1998; Edelkamp, 2001).

The projection of a task onto a pattern, a few of its variables, is a small graph whose distances are lower bounds.
A node's number has a digit for each variable. Operators that do the same to all of them share a label, and each
label has its arcs. Costs are whole numbers, by operator.
"""

from __future__ import annotations

from array import array

from prodsys.containers import BatchedMeter, BucketQueue, IntVector, JaggedArray, ints
from prodsys.planning.analysis.mutex_groups import FiniteDomainVariable

_UNREACHED = 2**31 - 1
_MOST_ARCS = 150_000


def _arcs_by(ends: IntVector, nodes: int) -> JaggedArray:
    starts = ints(ends.size + 1)
    for arc in range(ends.size + 1):
        starts[arc] = arc
    return JaggedArray(starts, ends.to_array()).inverted(nodes)


class PatternDatabase:
    """`is_whole` is false if there were too many arcs, and then it is of no use."""

    def __init__(self, variables: list[FiniteDomainVariable], meter: BatchedMeter) -> None:
        self._meter = meter
        self.size = 1
        self.start = 0
        goals = [0]
        for variable in variables:
            self.start += self.size * variable.start
            goals = [
                node + self.size * value for value in range(variable.size) if variable.is_goal[value] for node in goals
            ]
            self.size *= variable.size
        self._goals = array("i", goals)
        self._operators, self._labels = IntVector(), IntVector()
        self._sources, self._targets, self._arc_labels = IntVector(), IntVector(), IntVector()
        self.is_whole = self._connect(variables)
        if self.is_whole:
            self._keep_reachable()
            self._arriving = _arcs_by(self._targets, self.size)
            self.work = 4 * (self._sources.size + self._operators.size) + 20 * self.size + 500
            self._queue = BucketQueue(2 * self.size)
            self._meter.spend(20_000 + 10 * self.work)

    def _connect(self, variables: list[FiniteDomainVariable]) -> bool:
        numbers: dict[int, int] = {}
        variable = variables[0]
        width, operators = len(variables), variable.operator_count
        labels, seen, own = ints(width * operators), ints(operators), ints(width)
        for digit in range(width):
            variable = variables[digit]
            for place in range(variable.mentions.size // 2):
                labels[width * variable.mentions.data[2 * place] + digit] = variable.mentions.data[2 * place + 1]
        self._meter.spend(width * operators // 2)
        for variable in variables:
            for entry in range(variable.changers.size):
                operator = variable.changers.data[entry]
                if seen[operator]:
                    continue
                seen[operator] = True
                key = 0
                for digit in range(width):
                    other = variables[digit]
                    own[digit] = labels[width * operator + digit]
                    key = key * other.moves.count + own[digit]
                if key not in numbers:
                    numbers[key] = len(numbers)
                    if not self._add_arcs(variables, own, len(numbers) - 1):
                        return False
                self._operators.push(operator)
                self._labels.push(numbers[key])
        self._label_costs = ints(len(numbers))
        return True

    def _add_arcs(self, variables: list[FiniteDomainVariable], own: array[int], label: int) -> bool:
        """The product of the moves under each variable's `own` label. Each digit multiplies the arcs so far."""
        sources, targets = self._sources, self._targets
        first, count = sources.size, 1
        for digit in range(len(own)):
            variable = variables[digit]
            count *= variable.moves.length(own[digit]) // 2
            if first + count > _MOST_ARCS:
                return False
        self._meter.spend(50 + 10 * count)
        if count == 0:
            return True
        sources.push(0)
        targets.push(0)
        unit = 1
        for digit in range(len(own)):
            variable = variables[digit]
            moves, end = variable.moves, sources.size
            head = moves.start[own[digit]]
            for pair in range(1, moves.length(own[digit]) // 2):
                for arc in range(first, end):
                    sources.push(sources.data[arc] + unit * moves.items[head + 2 * pair])
                    targets.push(targets.data[arc] + unit * moves.items[head + 2 * pair + 1])
            for arc in range(first, end):
                sources.data[arc] += unit * moves.items[head]
                targets.data[arc] += unit * moves.items[head + 1]
            unit *= variable.size
        for _ in range(count):
            self._arc_labels.push(label)
        return True

    def _keep_reachable(self) -> None:
        """Arcs that no plan takes would only use up costs."""
        sources, targets = self._sources, self._targets
        leaving = _arcs_by(sources, self.size)
        is_reached, pending = ints(self.size), IntVector()
        self._sources, self._targets, labels = IntVector(), IntVector(), IntVector()
        is_reached[self.start] = True
        pending.push(self.start)
        while pending.size > 0:
            node = pending.pop()
            for place in range(leaving.start[node], leaving.start[node + 1]):
                target = targets.data[leaving.items[place]]
                if target != node:
                    self._sources.push(node)
                    self._targets.push(target)
                    labels.push(self._arc_labels.data[leaving.items[place]])
                if not is_reached[target]:
                    is_reached[target] = True
                    pending.push(target)
        self._arc_labels = labels

    def distances(self, costs: array[int]) -> array[int]:
        self._meter.spend(self.work)
        for label in range(len(self._label_costs)):
            self._label_costs[label] = _UNREACHED
        for entry in range(self._operators.size):
            label = self._labels.data[entry]
            self._label_costs[label] = min(self._label_costs[label], costs[self._operators.data[entry]])
        found = ints(self.size, _UNREACHED)
        self._queue.clear()
        for place in range(len(self._goals)):
            found[self._goals[place]] = 0
            self._queue.push(0, self._goals[place])
        while (node := self._queue.pop()) >= 0:
            if self._queue.key == found[node]:
                for place in range(self._arriving.start[node], self._arriving.start[node + 1]):
                    arc = self._arriving.items[place]
                    distance = min(found[node] + self._label_costs[self._arc_labels.data[arc]], _UNREACHED // 2)
                    if distance < found[self._sources.data[arc]]:
                        found[self._sources.data[arc]] = distance
                        self._queue.push(distance, self._sources.data[arc])
        return found

    def saturate(self, distances: array[int], costs: array[int]) -> int:
        """Take from the costs just what these distances need, and return how much that is in all."""
        self._meter.spend(self.work // 2)
        for label in range(len(self._label_costs)):
            self._label_costs[label] = 0
        for arc in range(self._sources.size):
            if distances[self._targets.data[arc]] < _UNREACHED:
                label = self._arc_labels.data[arc]
                need = distances[self._sources.data[arc]] - distances[self._targets.data[arc]]
                self._label_costs[label] = max(self._label_costs[label], need)
        taken = 0
        for entry in range(self._operators.size):
            costs[self._operators.data[entry]] -= self._label_costs[self._labels.data[entry]]
            taken += self._label_costs[self._labels.data[entry]]
        return taken
