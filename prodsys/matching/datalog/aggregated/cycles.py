"""The values of cells that may depend on each other.

Every node that holds rests on a witness, and goes with all that rests on it once that has gone. So nothing keeps itself
alive, and no distance counts to infinity.
"""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable, Mapping
from heapq import heappop, heappush
from itertools import count
from typing import Any, TypeVar

from prodsys.errors import RunError
from prodsys.graphs import components, is_cycle
from prodsys.language.values import FALSE, TRUE, Row, Value, written, written_fact
from prodsys.matching.datalog.aggregated.graph import (
    EXTREMES,
    Cell,
    Graph,
    Group,
    Instance,
    Node,
    Work,
    raise_any,
    tidy,
)
from prodsys.matching.datalog.delta_rules import origin_of
from prodsys.matching.runtime import NoValue, sort_key

_MOST_NAMED = 12
_PASSES_FOR_A_GROUP = 4
_INNOCENCE = {"min": 1, "max": 1, "": 2}  # an error names the aggregate that has the least
Tally = Callable[[int, Row], None]
Vertex = TypeVar("Vertex", Node, Cell)


def settle_cycle(graph: Graph, work: Work, tally: Tally | None) -> None:
    assert work.cycle is not None
    solver = ShortestPaths(graph, work, tally, work.cycle.sign) if work.cycle.sign else Rounds(graph, work, tally)
    solver.solve()
    _require_a_start(work)
    raise_any(work)
    for node in solver.seen:
        tidy(node)


class _Solver:
    def __init__(self, graph: Graph, work: Work, tally: Tally | None) -> None:
        self.seen: dict[Node, None] = {}
        self._graph, self._work, self._tally = graph, work, tally
        self._groups: dict[Group, None] = {}  # whose supports have changed
        self._emptied: list[Group] = []

    def _retract_lost(self) -> None:
        work = self._work
        while work.lost:
            node = work.lost.pop()
            work.touched[node] = None
            if node.holds:
                self._graph.retract(node)
                if isinstance(node, Group):
                    self._emptied.append(node)

    def _derive(self) -> list[Instance]:
        """Bring the facts in line with the groups as they are. Returns the new instances."""
        graph, work = self._graph, self._work
        self._retract_lost()
        while work.due or work.touched:
            graph.instantiate(work)
            touched, work.touched = work.touched, {}
            self.seen.update(touched)
            fresh, last = 0, None
            for node in touched:
                if isinstance(node, Group):
                    self._groups[node] = None
                elif node.supports and not node.holds:
                    node.witness = next(iter(node.supports))
                    graph.affirm(node)
                    fresh, last = fresh + 1, node
            if self._tally and last:
                self._tally(fresh, last.row)
        offers, work.offers = work.offers, []
        return offers


class Rounds(_Solver):
    """For a cycle that is allowed only while no facts take it, as when a test on a value fails.

    It starts from nothing, and all groups change at once, so neither the order of the facts nor their history counts.
    """

    def solve(self) -> None:
        assert self._work.cycle is not None
        self._work.lost += [node for cell in self._work.cycle.cells for node in cell.nodes.values()]
        read: dict[Node, dict[Node, None]] = {}  # in any round
        for rounds in count():
            for instance in self._derive():
                for head in instance.heads:
                    read.setdefault(head, {}).update(dict.fromkeys(instance.premises))
            groups, self._groups = self._groups, {}
            rows = [(group, *group.folded()) for group in groups if group.opener]
            changed = [(group, row, error) for group, row, error in rows if not group.has(row, error)]
            if not changed or rounds & (rounds - 1) == 0:
                _require_no_cycle(read)
            if not changed:
                return
            self._work.lost += [group for group, _, _ in changed]
            self._retract_lost()
            for group, row, error in changed:
                if group.opener:
                    group.witness = group.opener
                    self._graph.give(group, row, error)


def _require_no_cycle(read: dict[Node, dict[Node, None]]) -> None:
    for nodes in components(read):
        groups = [node for node in nodes if isinstance(node, Group)]
        if groups and is_cycle(nodes, read):
            start = min(groups, key=lambda group: (_INNOCENCE.get(group.cell.shape.function(), 0), _in_order(group)))
            trail = _way_round(start, read, set(nodes))
            hint = "the data may have a cycle only through `min` alone or `max` alone, with no value negated on the way"
            raise _cycle_error(start, trail, f"depends on itself through `{_function(start)}`", hint)


def _require_a_start(work: Work) -> None:
    """Name the cycle, if a group that had to have a value has none as it waits for the fact that it would give."""
    if work.cycle is None or not work.failed:
        return
    failed = (each for each in work.failed if each.error and isinstance(each.error.__cause__, NoValue))
    groups = [node for each in failed for node in each.premises if isinstance(node, Group) and not node.supports]
    empty = dict.fromkeys(filter(_has_no_value, work.cycle.cells))
    waits = {cell: [each for link in cell.inputs for each in link.premises if each in empty] for cell in empty}
    circling = {cell for cells in components(waits) if is_cycle(cells, waits) for cell in cells}
    if group := min((each for each in groups if each.cell in circling), key=_in_order, default=None):
        trail = [Node(cell, _blank_row(cell)) for cell in _way_round(group.cell, waits, circling)]
        hint = "no fact on this cycle in the data has a value to start from"
        raise _cycle_error(group, trail, f"depends on itself through `{_function(group)}`", hint)


def _way_round(start: Vertex, read: Mapping[Vertex, Iterable[Vertex]], inside: Container[Vertex]) -> list[Vertex]:
    """A shortest cycle from one that is on a cycle. Each reads the next."""
    reader, pending = dict[Vertex, Vertex](), [start]
    for each in pending:
        for premise in read[each]:
            if premise in inside and premise not in reader:
                reader[premise] = each
                pending.append(premise)
    trail = [reader[start]]
    while trail[-1] is not start:
        trail.append(reader[trail[-1]])
    return trail[::-1]


def _has_no_value(cell: Cell) -> bool:
    return not any(
        node.holds and not (isinstance(node, Group) and node.row[-2] is FALSE) for node in cell.nodes.values()
    )


def _blank_row(cell: Cell) -> Row:
    known = dict(zip(cell.shape.key, cell.key, strict=True))
    return tuple(map(known.get, range(cell.shape.width)))


class ShortestPaths(_Solver):
    """The best offer goes first, as in Dijkstra's algorithm. A group takes one value in a pass, as in Bellman-Ford, so
    negative lengths cost no more than there. A value that is bettered goes with all that rests on it: if that includes
    the better one, it came round a cycle (Tarjan's subtree disassembly, 1981)."""

    def __init__(self, graph: Graph, work: Work, tally: Tally | None, sign: int) -> None:
        super().__init__(graph, work, tally)
        self._badness: Callable[[Value], Any] = sort_key if sign > 0 else _reversed_key
        self._heap: list[tuple[int, Any, int, Group, Instance, Value]] = []
        self._serial, self._pass = count(), 0
        self._passes: dict[Group, int] = {}  # the last in which it took a value
        # Of a group that has bettered itself: it must do as well in some other way, or this is the cycle to name.
        self._bounds: dict[Group, tuple[Any, list[Node]]] = {}

    def solve(self) -> None:
        while True:
            self._gather()
            if self._take_best():
                continue
            for group, (_, trail) in self._bounds.items():
                if group.opener and not group.holds:
                    hint = "no way round a cycle may give a better value than it started from"
                    raise _cycle_error(group, trail, f"improves for ever through `{_function(group)}`", hint)
            empty = [group for group in self._groups if group.opener and not group.holds]
            if not empty:
                break
            for group in empty:
                self._give(group, group.opener, FALSE, 0)
        for group in self._groups:
            if group.opener and (error := group.folded()[1]):
                raise error

    def _gather(self) -> None:
        for instance in self._derive():
            for group in instance.heads:
                if isinstance(group, Group):
                    if group.opener is instance:
                        self._emptied.append(group)
                    else:
                        self._offer(group, (instance,))
        for group in dict.fromkeys(self._emptied):
            self._offer(group, group.supports)
        self._emptied = []

    def _offer(self, group: Group, instances: Iterable[Instance]) -> None:
        turn = max(self._pass, self._passes.get(group, -1) + 1)
        for instance in instances:
            for value in group.supports[instance]:
                badness = self._badness(value)
                if self._would_take(group, badness):
                    heappush(self._heap, (turn, badness, next(self._serial), group, instance, value))

    def _would_take(self, group: Group, badness: Any) -> bool:
        if group.holds and group.row[-2] is TRUE:
            return bool(badness < self._badness(group.row[-1]))
        return group.opener is not None and not (group in self._bounds and self._bounds[group][0] < badness)

    def _take_best(self) -> bool:
        """Returns whether there was one."""
        while self._heap:
            self._pass, badness, _, group, instance, value = heappop(self._heap)
            if instance not in group.supports or not self._would_take(group, badness):
                continue
            if self._passes.get(group) == self._pass:
                heappush(self._heap, (self._pass + 1, badness, next(self._serial), group, instance, value))
                continue
            if group.holds:
                self._graph.retract(group)
                self._retract_lost()
            if instance in group.supports and group.opener:
                self._give(group, instance, TRUE, value)
            else:
                self._bounds[group] = badness, _trail(group, instance)
                self._emptied.append(group)
            return True
        return False

    def _give(self, group: Group, witness: Instance | None, has_value: Value, value: Value) -> None:
        group.witness, self._passes[group] = witness, self._pass
        if self._pass > _PASSES_FOR_A_GROUP * (len(self._groups) + 1):
            hint = "round a cycle, a better value must not lead to a worse one"
            raise _cycle_error(group, _around(group), f"never settles through `{_function(group)}`", hint)
        self._graph.give(group, (*group.outer, has_value, value), None)


class _Reversed:
    def __init__(self, value: Value) -> None:
        self.value = value

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Reversed) and bool(self.value == other.value)

    def __lt__(self, other: _Reversed) -> bool:
        return bool(other.value < self.value)


def _reversed_key(value: Value) -> tuple[int, Any]:
    kind, ordered = sort_key(value)
    return kind, -ordered if hasattr(ordered, "__neg__") else _Reversed(ordered)


def _trail(group: Group, instance: Instance) -> list[Node]:
    """The nodes that have just gone, from an instance back to the group that it rested on."""
    readers: dict[Node, Node | None] = {each: None for each in instance.premises if not each.holds}
    pending = list(readers)
    for node in pending:
        reasons = (node.witness, node.opener if isinstance(node, Group) else None)
        for premise in [each for reason in reasons if reason for each in reason.premises]:
            if not premise.holds and premise not in readers:
                readers[premise] = node
                pending.append(premise)
    trail: list[Node] = []
    step: Node | None = group if group in readers else None
    while step:
        trail.append(step)
        step = readers[step]
    return trail[::-1] or _around(group)


def _around(group: Group) -> list[Node]:
    """Some of the facts of a group's cycle."""
    assert group.cell.cycle is not None
    return [node for cell in group.cell.cycle.cells for node in cell.nodes.values()]


def _function(group: Group) -> str:
    assert group.cell.cycle is not None
    return group.cell.shape.function() or EXTREMES.get(group.cell.cycle.sign, "exists")


def _in_order(node: Node) -> list[tuple[int, Value]]:
    return [sort_key(value) for value in (node.cell.shape.name, *node.cell.key)]


def _cycle_error(group: Group, trail: list[Node], fault: str, hint: str) -> RunError:
    """Each node of the trail reads the next. The fact that reads the group is named first."""
    facts = [node for node in trail if node.cell.shape.is_written]
    names = list(dict.fromkeys(map(_name, facts[-1:] + facts[:-1])))
    others = ", ".join(names[1:_MOST_NAMED])
    if len(names) > _MOST_NAMED:
        others += f" and {len(names) - _MOST_NAMED:,} more"
    reason = group.opener or group.witness
    assert reason is not None
    owner, position, *_ = origin_of(reason.link.split.clause.derivation)
    error = RunError(f"{names[0]} {fault}{', by way of ' if others else ''}{others}, in {owner}", position, hint)
    error.statement = owner
    return error


def _name(node: Node) -> str:
    """Its values are left out, as they are not final."""
    shape = node.cell.shape
    if not node.row:
        return written_fact(shape.name, ())
    fields = (written(value) if column in shape.key else "_" for column, value in enumerate(node.row))
    return f"{shape.name}({', '.join(fields)})"
