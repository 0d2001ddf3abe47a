"""The timeline: an incremental simple temporal network over a growing sequence of moves, as in POPF (Coles and
others, 2010). A step waits only for the earlier ones that it conflicts with, so the sequence is deordered as it grows.

Step i has the time points 2i and 2i + 1, its start and its end, each at its earliest. The touches of one quantity form
a chain of groups that commute, and each follows all of the group before its own. Where a step needs windows, it moves
on to the first that fits, as in LPG-td (Gerevini, Saetti and Serina, 2006). Each unit of a resource is a quantity.
"""

from __future__ import annotations

from array import array
from itertools import accumulate
from math import inf

from prodsys import native
from prodsys.containers import BatchedMeter, FloatVector, IntVector, ints
from prodsys.grounding.temporal import activities
from prodsys.grounding.temporal.activities import Activities

_WHOLE, _START, _END, _TIMED = activities.WHOLE, activities.START, activities.END, activities.TIMED
_READ, _ASSIGN = activities.READ, activities.ASSIGN
_AT_START, _AT_END, _DURING = activities.AT_START, activities.AT_END, activities.DURING
_NOISE, _RELATIVE_NOISE = 1e-6, 1e-15  # that rounding may add: as shares of the separation, and of a time
_MOST_TICKS = 1e14
# The parts of a record, which is a touch that has been made. `_BEFORE` is the last of the group before its own.
_POINT, _TOUCH, _PREVIOUS, _BEFORE, _RECORD = range(5)
# The parts of a frame, from which a move is taken back.
_MOVE, _STEP, _RECORDS, _EDGES, _TRAIL, _FRAME = range(6)


class Timeline:
    """`moves` has the first move of each step, and `open` lists the steps that are under way.

    `makespan` is the last end, and `total` the sum of all ends. `misfits` counts the moves that had no room. Edges are
    kept only where a later move can delay an earlier one, unless they are wanted. With no starts among the moves it
    may be made lenient: a step that misses its windows then adds to `overdue`.
    """

    def __init__(self, given: Activities, meter: BatchedMeter, wants_edges: bool = False) -> None:
        self._meter = meter
        self.kinds, self.partners, self.least, self._most = given.kinds, given.partners, given.least, given.most
        self.touches, self.uses, self.windows = given.touches, given.uses, given.windows
        self._window_starts, self._window_times = given.window_starts, given.window_times
        self.separation = given.separation
        self._first_units = array("i", accumulate(given.capacities, initial=given.quantity_count))
        self._last = ints(self._first_units[len(self._first_units) - 1], -1)
        self.has_splits = self.has_deadlines = False
        for move in range(len(self.kinds)):
            self.has_splits |= self.kinds[move] == _START
            self.has_deadlines |= self.kinds[move] != _WHOLE
        self.has_deadlines |= len(self.windows.items) > 0
        self._keeps_edges = wants_edges or self.has_splits
        self._most_raises = 2 if len(self.windows.items) == 0 else 12
        self.moves, self.open, self._step_of = IntVector(), IntVector(), ints(len(self.kinds), -1)
        self.times, self._lengths = FloatVector(), FloatVector()
        self._records, self._frames, self._figures = IntVector(), IntVector(), FloatVector()
        self._first_edges = IntVector()
        self._sources, self._targets, self._next_edges, self._gaps = (
            IntVector(),
            IntVector(),
            IntVector(),
            FloatVector(),
        )
        self._trail, self._old_times, self._queue = IntVector(), FloatVector(), IntVector()
        self.depth = self._work = self.misfits = 0
        self.makespan = self.total = self.overdue = self.fitted_end = 0.0
        self.is_lenient = False

    def push(self, move: int, length: float) -> bool:
        """Add a move, whose step lasts at least so long. If no schedule has room for it, nothing changes."""
        kind = self.kinds[move]
        step = self._step_of[self.partners[move]] if kind == _END else self.moves.size
        self._open_frame(move, step)
        if kind == _END:
            self._close(step)
        else:
            self._add_step(move, length)
        first = self.moves.data[step]
        for place in range(self.touches.start[first], self.touches.start[first + 1]):
            touch = self.touches.items[place]
            if not _START <= kind <= _END or (touch >> 3 & 3 == _AT_END) == (kind == _END):
                self._touch(step, touch)
        for place in range(self.uses.start[move], self.uses.start[move + 1] if length > 0 else 0):
            self._touch(step, self._unit(step, self.uses.items[place]) << 5 | _DURING << 3 | _ASSIGN)
        self._precede_open_ends(step)
        is_consistent = self._propagate(step)
        self._meter.spend(30 + self._work)
        self._work = 0
        if not is_consistent:
            self.misfits += 1
            self.pop()
        return is_consistent

    def pop(self) -> None:
        """Take back the last move."""
        self.depth -= 1
        self._frames.size = frame = _FRAME * self.depth
        self._figures.size = at = 3 * self.depth
        self.makespan, self.total = self._figures.data[at], self._figures.data[at + 1]
        self.overdue = self._figures.data[at + 2]
        while self._records.size > self._frames.data[frame + _RECORDS]:
            self._records.size -= _RECORD
            record = self._records.size
            self._last[self._records.data[record + _TOUCH] >> 5] = self._records.data[record + _PREVIOUS]
        while self._sources.size > self._frames.data[frame + _EDGES]:
            self._first_edges.data[self._sources.pop()] = self._next_edges.pop()
        self._targets.size = self._gaps.size = self._sources.size
        while self._trail.size > self._frames.data[frame + _TRAIL]:
            self._old_times.size -= 1
            self.times.data[self._trail.pop()] = self._old_times.data[self._old_times.size]
        move, step = self._frames.data[frame + _MOVE], self._frames.data[frame + _STEP]
        if self.kinds[move] == _END:
            self._step_of[self.partners[move]] = step
            self.open.push(step)
            return
        if self.kinds[move] == _START:
            self._close(step)
        self.moves.size = self._lengths.size = step
        self.times.size = self._first_edges.size = 2 * step

    def cut(self, depth: int) -> None:
        while self.depth > depth:
            self.pop()

    def move_at(self, depth: int) -> int:
        return self._frames.data[_FRAME * depth + _MOVE]

    def point_at(self, depth: int) -> int:
        """The time point at which a move of the sequence takes place or begins."""
        return 2 * self._frames.data[_FRAME * depth + _STEP] + (self.kinds[self.move_at(depth)] == _END)

    def ready(self, quantity: int) -> float:
        """When a further step could first read it."""
        record, latest = self._last[quantity], 0.0
        if record >= 0 and self._records.data[record + _TOUCH] & 7 == _READ:
            record = self._records.data[record + _BEFORE]
        end = self._records.data[record + _BEFORE] if record >= 0 else record
        while record != end:
            latest = max(latest, self.times.data[self._records.data[record + _POINT]])
            record = self._records.data[record + _PREVIOUS]
        return latest

    def free_at(self, resource: int) -> float:
        earliest = inf
        for unit in range(self._first_units[resource], self._first_units[resource + 1]):
            if self._last[unit] < 0:
                return 0.0
            earliest = min(earliest, self.times.data[self._records.data[self._last[unit] + _POINT]])
        return earliest

    def fitted(self, move: int, start: float, end: float, length: float) -> float:
        """The first start at which a step has all its windows, and neither starts nor ends earlier than given; infinite
        if there is none. Its end is then the `fitted_end`."""
        start, place = self._aligned(move, start, end, length), self.windows.start[move]
        while place < self.windows.start[move + 1] and start < inf:
            window, when = self.windows.items[place] >> 2, self.windows.items[place] & 3
            margin, end, later = 0.0 if when == _DURING else self.separation, self.fitted_end, inf
            for interval in range(self._window_starts[window], self._window_starts[window + 1], 2):
                opens = self._window_times[interval] + margin
                if when == _AT_END:
                    candidate = self._aligned(move, start, max(end, opens), length)
                else:
                    candidate = self._aligned(move, max(start, opens), end, length)
                last = candidate if when == _AT_START else self.fitted_end
                if last + margin <= self._window_times[interval + 1] + self._noise(last):
                    later = candidate
                    break
            place = self.windows.start[move] if later > start or self.fitted_end > end else place + 1
            start = later
        return start

    def _aligned(self, move: int, start: float, end: float, length: float) -> float:
        """As `fitted`, for the duration alone. A step that may last longer does so, rather than start later."""
        longest = length + (self._most[move] - self.least[move])
        is_stretched = longest > length and end > start + length + self._noise(end)
        if is_stretched:
            end = self._on_tick(end)
        start = self._on_tick(max(start, end - longest))
        self.fitted_end = max(end, start + length) if is_stretched else start + length
        return start

    def lateness(self, move: int, start: float, length: float) -> float:
        """Of a step that fits in no window: some, and more the longer after a last window it ends."""
        late = 0.0
        for place in range(self.windows.start[move], self.windows.start[move + 1]):
            window = self.windows.items[place] >> 2
            if self._window_starts[window] < self._window_starts[window + 1]:
                late = max(late, start + length - self._window_times[self._window_starts[window + 1] - 1])
        return late + 0.1 * length + self.separation

    def schedule(self) -> list[tuple[int, float, float]]:
        """Each step's first move, start and duration."""
        found = []
        for step in range(self.moves.size):
            start, end, length = self.times.data[2 * step], self.times.data[2 * step + 1], self._lengths.data[step]
            is_stretched = end > start + length + self._noise(end)
            found.append((self.moves.data[step], start, round(end - start, 9) if is_stretched else length))
        return found

    def points(self) -> list[int]:
        """The time points in the order of the moves."""
        found = []
        for depth in range(self.depth):
            found.append(self.point_at(depth))
            if self.kinds[self.move_at(depth)] == _WHOLE:
                found.append(self.point_at(depth) + 1)
        return found

    def edges(self) -> list[tuple[int, int]]:
        """Pairs of time points, of which the second may not come before the first."""
        return list(zip(self._sources.to_array(), self._targets.to_array(), strict=True))

    def _open_frame(self, move: int, step: int) -> None:
        self._frames.push(move)
        self._frames.push(step)
        self._frames.push(self._records.size)
        self._frames.push(self._sources.size)
        self._frames.push(self._trail.size)
        self._figures.push(self.makespan)
        self._figures.push(self.total)
        self._figures.push(self.overdue)
        self.depth += 1

    def _add_step(self, move: int, length: float) -> None:
        if self.kinds[move] == _START:
            self._step_of[move] = self.moves.size
            self.open.push(self.moves.size)
        self.moves.push(move)
        self._lengths.push(length)
        for _ in range(2):
            self.times.push(length if self.kinds[move] == _TIMED else 0.0)
            self._first_edges.push(-1)

    def _close(self, step: int) -> None:
        last = self.open.pop()
        for place in range(self.open.size):
            if self.open.data[place] == step:
                self.open.data[place] = last

    def _touch(self, step: int, touch: int) -> None:
        when, last = touch >> 3 & 3, self._last[touch >> 5]
        if when == _DURING and self._lengths.data[step] < self.separation:  # it could not keep its neighbours apart
            when, touch = _AT_START, touch ^ (_DURING ^ _AT_START) << 3
        is_joining = last >= 0 and self._records.data[last + _TOUCH] & 7 == touch & 7 != _ASSIGN
        before = self._records.data[last + _BEFORE] if is_joining else last
        self._follow(before, 2 * step + (when & 1), when)
        self._last[touch >> 5] = self._records.size
        self._records.push(2 * step + (when != _AT_START))
        self._records.push(touch)
        self._records.push(last)
        self._records.push(before)

    def _follow(self, record: int, point: int, when: int) -> None:
        """Put a time point after the group that ends with this record."""
        end = self._records.data[record + _BEFORE] if record >= 0 else record
        self._work += 12
        while record != end:
            self._follow_one(record, point, when)
            record = self._records.data[record + _PREVIOUS]

    def _follow_one(self, record: int, point: int, when: int) -> None:
        source = self._records.data[record + _POINT]
        self._work += 6
        if source >> 1 == point >> 1:
            return
        gap = 0.0 if when >= _DURING or self._records.data[record + _TOUCH] >> 3 & 3 >= _DURING else self.separation
        if self._keeps_edges:
            self._next_edges.push(self._first_edges.data[source])
            self._first_edges.data[source] = self._sources.size
            self._sources.push(source)
            self._targets.push(point)
            self._gaps.push(gap)
        self._delay(point, self.times.data[source] + gap)

    def _unit(self, step: int, resource: int) -> int:
        """Of the units that are free in time, the one that is so last; or else the first to be free."""
        best, best_time, wanted = -1, 0.0, self.times.data[2 * step]
        for unit in range(self._first_units[resource], self._first_units[resource + 1]):
            point = self._records.data[self._last[unit] + _POINT] if self._last[unit] >= 0 else -1
            time = self.times.data[point] if point >= 0 else 0.0
            if point >> 1 != step and (
                best < 0 or (time < best_time if best_time > wanted else best_time < time <= wanted)
            ):
                best, best_time = unit, time
            if point < 0:
                break
        return best

    def _precede_open_ends(self, step: int) -> None:
        """The ends that are still to come will follow this move's touches. To know that now saves a search much."""
        first = self._frames.data[self._frames.size - _FRAME + _RECORDS]
        for index in range(self.open.size):
            other = self.open.data[index]
            move = self.moves.data[other]
            self._work += 2 * self.touches.length(move)
            for place in range(self.touches.start[move], self.touches.start[move + 1]):
                touch = self.touches.items[place]
                record = self._last[touch >> 5] if touch >> 3 & 3 == _AT_END else -1
                while record >= first:
                    if not self._records.data[record + _TOUCH] & 7 == touch & 7 != _ASSIGN:
                        self._follow_one(record, 2 * other + 1, _AT_END)
                    record = self._records.data[record + _PREVIOUS]

    def _delay(self, point: int, time: float) -> None:
        if time > self.times.data[point] + self._noise(time):
            self._set(point, time)
            if self._queue.size == 0 or self._queue.data[self._queue.size - 1] != point >> 1:
                self._queue.push(point >> 1)

    def _set(self, point: int, time: float) -> None:
        self._trail.push(point)
        self._old_times.push(self.times.data[point])
        if point & 1 and self.kinds[self.moves.data[point >> 1]] != _TIMED:
            self.total += time - self.times.data[point]
            self.makespan = max(self.makespan, time)
        self.times.data[point] = time

    def _propagate(self, step: int) -> bool:
        """Any new cycle goes through the step, so one that keeps delaying it has no schedule."""
        done, raises, is_consistent = self._queue.size, 0, self._settle(step)
        for place in range(done):
            if self._queue.data[place] != step:
                is_consistent = is_consistent and self._settle(self._queue.data[place])
        most = done + 100 + 50 * self.moves.size
        while is_consistent and done < self._queue.size:
            raises += self._queue.data[done] == step
            is_consistent = raises <= self._most_raises and done < most and self._settle(self._queue.data[done])
            done += 1
        self._queue.size = 0
        return is_consistent

    def _settle(self, step: int) -> bool:
        """Give a step the times that its duration and its windows allow, and pass them on."""
        move, length = self.moves.data[step], self._lengths.data[step]
        start, end = self.times.data[2 * step], self.times.data[2 * step + 1]
        if self.kinds[move] == _TIMED:
            return start == length
        fitted = self.fitted(move, start, end, length)
        if fitted == inf and self.is_lenient:
            fitted = self._aligned(move, start, end, length)
            self.overdue += self.lateness(move, fitted, length)
        start, end = fitted, self.fitted_end
        if self.separation > 0 and not start < _MOST_TICKS * self.separation:
            return False
        self._work += 20
        for point in range(2 * step, 2 * step + 2):
            time = end if point & 1 else start
            if time != self.times.data[point]:
                self._set(point, time)
            edge = self._first_edges.data[point]
            while edge >= 0:
                self._delay(self._targets.data[edge], time + self._gaps.data[edge])
                edge = self._next_edges.data[edge]
                self._work += 5
        return True

    def _noise(self, time: float) -> float:
        return _NOISE * self.separation + _RELATIVE_NOISE * time if self.separation > 0 else 0.0

    def _on_tick(self, time: float) -> float:
        """The first multiple of the separation that is no earlier."""
        if not 0 < time < _MOST_TICKS * self.separation:
            return time
        ticks = native.truncated(time / self.separation)
        return self.separation * (ticks + (time > self.separation * ticks + self._noise(time)))
