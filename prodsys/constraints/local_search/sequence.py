"""Moves in the order of a schedule's tasks, each of which then starts as soon as those before it allow."""

from __future__ import annotations

from array import array

from prodsys.constraints.local_search.network import Network
from prodsys.constraints.local_search.waits import Waits
from prodsys.containers import ints

_ALWAYS = -(1 << 30)


class TaskSequence:
    """A task's fixed waits come before its others. A cell for each task has the one that it last had to wait for."""

    def __init__(self, network: Network, waits: Waits) -> None:
        self._network, self.count = network, len(waits.starts)
        self._starts = array("i", waits.starts)
        tasks = {start: task for task, start in enumerate(waits.starts)}
        listed = sorted(waits.lags, key=lambda wait: (wait.later, not wait.is_fixed))
        self._earlier = array("i", [tasks[wait.earlier] for wait in listed])
        self._lengths = array("i", [wait.length for wait in listed])
        self._lags = array("q", [waits.lags[wait] for wait in listed])
        self._conditions = array("i", [each for wait in listed for each in (*wait.conditions, _ALWAYS, _ALWAYS)[:2]])
        self._first, self._first_free = ints(self.count + 1), ints(self.count)
        for wait in listed:
            self._first[tasks[wait.later] + 1] += 1
            self._first_free[tasks[wait.later]] += wait.is_fixed
        for task in range(self.count):
            self._first_free[task] += self._first[task]
            self._first[task + 1] += self._first[task]
        self._causes = network.reserve(self.count)
        self._order, self._trial, self._place = ints(self.count), ints(self.count), ints(self.count)
        self._is_carried, self._carried = ints(self.count), ints(self.count)

    def load(self) -> None:
        """Read the order from the network's starts."""
        network = self._network
        times = sorted([(network.cells[self._starts[task]], task) for task in range(self.count)])
        self._order = array("i", [task for _, task in times])
        if not self.follow():
            network.undo(0)
        network.commit()

    def follow(self) -> bool:
        """Keep the order, where other decisions have changed. False if a task would start too late."""
        self._reset()
        return self._lay(0)

    def propose(self) -> bool:
        """Move a task past another that it may wait for, or swap the two."""
        dice, task = self._network.dice, self._network.dice.below(self.count)
        self._reset()
        count = self._first[task + 1] - self._first_free[task]
        if count == 0:
            return False
        other = self._earlier[self._first_free[task] + dice.below(count)]
        if dice.below(4):
            other = task
            for _ in range(1 + dice.below(2) * dice.below(4)):
                other = self._network.cells[self._causes + other]
        first, last = min(self._place[task], self._place[other]), max(self._place[task], self._place[other])
        one, style = self._trial[last], dice.below(3)
        if first == last or not (self._advance(first, last) if style == 0 else self._delay(first, last)):
            return False
        if style == 2 and self._place[one] > first and not self._advance(first, self._place[one]):
            return False
        return self._lay(first)

    def commit(self) -> None:
        for place in range(self.count):
            self._order[place] = self._trial[place]

    def _reset(self) -> None:
        for place in range(self.count):
            self._put(place, self._order[place])
        self._network.work += self.count >> 2

    def _put(self, place: int, task: int) -> None:
        self._trial[place], self._place[task], self._is_carried[task] = task, place, False

    def _delay(self, first: int, last: int) -> bool:
        """The first goes after the last, with those between that must follow it."""
        count, is_carried = 0, False
        for place in range(first, last + 1):
            task = self._trial[place]
            is_carried = place == first
            for wait in range(self._first[task], self._first_free[task]):
                is_carried = is_carried or self._is_carried[self._earlier[wait]] != 0
            if is_carried:
                self._is_carried[task], self._carried[count] = True, task
                count += 1
            else:
                self._put(place - count, task)
        for place in range(count):
            self._put(last + 1 - count + place, self._carried[place])
        return not is_carried

    def _advance(self, first: int, last: int) -> bool:
        """The last goes before the first, with those between that it must follow."""
        count, is_carried = 0, False
        self._is_carried[self._trial[last]] = True
        for place in range(last, first - 1, -1):
            task = self._trial[place]
            is_carried = self._is_carried[task] != 0
            if is_carried:
                self._carried[count] = task
                count += 1
                for wait in range(self._first[task], self._first_free[task]):
                    self._is_carried[self._earlier[wait]] = True
            else:
                self._put(place + count, task)
        for place in range(count):
            self._put(first + count - 1 - place, self._carried[place])
        return not is_carried

    def _lay(self, first: int) -> bool:
        network, is_in_time = self._network, True
        for place in range(first, self.count):
            task = cause = self._trial[place]
            time = network.low[self._starts[task]]
            for wait in range(self._first[task], self._first[task + 1]):
                other = self._earlier[wait]
                if self._place[other] < place and self._holds(2 * wait) and self._holds(2 * wait + 1):
                    end = network.cells[self._starts[other]] + self._lags[wait]
                    end += network.cells[self._lengths[wait]] if self._lengths[wait] >= 0 else 0
                    if end > time:
                        time, cause = end, other
            network.work += 1 + (self._first[task + 1] - self._first[task] >> 2)
            if time > network.high[self._starts[task]]:
                is_in_time = False
                break
            network.assign(self._starts[task], time)
            if network.cells[self._causes + task] != cause:
                network.store(self._causes + task, cause)
        network.settle()
        return is_in_time

    def _holds(self, condition: int) -> bool:
        literal = self._conditions[condition]
        return literal == _ALWAYS or self._network.cells[max(literal, ~literal)] == (literal >= 0)
