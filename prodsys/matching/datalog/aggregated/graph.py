"""The dependency graph of a stratum: its cells and links, and the facts and groups that those hold.

Each cell has a rank, which is the same round a cycle and otherwise rises along every link. A change leaves work with
the ranks that it bears on, and the lowest goes first. So what a cell reads from outside its cycle is final by its turn.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from heapq import heappop, heappush
from itertools import chain, product
from typing import TYPE_CHECKING, NamedTuple

from prodsys.errors import RunError
from prodsys.graphs import components, is_cycle
from prodsys.language.values import FALSE, TRUE, Fact, Row, Value
from prodsys.matching import runtime
from prodsys.matching.datalog.aggregated.lifting import Role
from prodsys.matching.datalog.delta_rules import origin_of
from prodsys.matching.runtime_errors import run_error

if TYPE_CHECKING:
    from prodsys.database.tables import Database
    from prodsys.matching.context import Query
    from prodsys.matching.datalog.aggregated.skeleton import Shape, SplitClause

_FAILED = "failed"  # in place of whether a group has a value: to test it is an error
_WORK_OF_AN_INSTANCE = 100  # in rows visited
_FEW_LINKS = 200
EXTREMES = {1: "min", -1: "max"}  # by a cycle's sign
_GROUP, _ELEMENT = Role.GROUP, Role.ELEMENT  # an Enum's look-up is slow


class Cycle(NamedTuple):
    """Cells that may depend on each other. `sign` is 1 for shortest paths by `min`, -1 by `max`, and else 0."""

    cells: list[Cell]
    sign: int


class Cell:
    __slots__ = ("cycle", "inputs", "key", "nodes", "outputs", "rank", "shape")

    def __init__(self, shape: Shape, key: Row) -> None:
        self.shape, self.key = shape, key
        self.nodes: dict[Row, Node] = {}
        self.inputs: dict[Link, None] = {}
        self.outputs: dict[Link, None] = {}
        self.rank = -1
        self.cycle: Cycle | None = None


class Link:
    __slots__ = ("head", "instances", "premises", "residue", "row", "split")

    def __init__(self, split: SplitClause, residue: Query, row: Row, premises: tuple[Cell, ...], head: Cell) -> None:
        self.split, self.residue, self.row, self.premises, self.head = split, residue, row, premises, head
        self.instances: dict[tuple[Node, ...], Instance] = {}


class Instance:
    """A link with a node of each of its premises, and the nodes that it supports. It lasts while those all hold."""

    __slots__ = ("error", "heads", "link", "premises")

    def __init__(self, link: Link, premises: tuple[Node, ...]) -> None:
        self.link, self.premises = link, premises
        self.heads: tuple[Node, ...] = ()
        self.error: RunError | None = None


class Node:
    """A fact, or a group. `supports` has a group's elements. In a cycle, a node rests on its `witness`."""

    __slots__ = ("cell", "holds", "key", "row", "supports", "uses", "witness")

    def __init__(self, cell: Cell, key: Row) -> None:
        self.cell, self.key, self.row, self.holds = cell, key, key, False
        self.supports: dict[Instance, Sequence[Value]] = {}
        self.uses: dict[Instance, None] = {}
        self.witness: Instance | None = None


class Group(Node):
    """It is wanted while it has an `opener`, which gives the `outer` values and then any separator."""

    __slots__ = ("error", "failures", "opener", "outer")

    def __init__(self, cell: Cell, key: Row) -> None:
        super().__init__(cell, key)
        self.opener: Instance | None = None
        self.outer: Row = ()
        self.failures = 0  # of its supports
        self.error: RunError | None = None  # that its row stands for

    def folded(self) -> tuple[Row, RunError | None]:
        """The row that its elements give it, and any error. That counts only if the value is read."""
        aggregate, width = self.cell.shape.aggregate, self.cell.shape.width - 2
        assert aggregate is not None and self.opener is not None
        outer = self.outer[:width]
        if self.failures:
            errors = [each.error for each in self.supports if each.error]
            grave = [each for each in errors if not isinstance(each.__cause__, runtime.NoValue)]
            return (*outer, _FAILED if grave else FALSE, 0), (grave or errors)[0]
        try:
            values = list(chain.from_iterable(self.supports.values()))
            return (*outer, TRUE, runtime.AGGREGATES[aggregate.function](values, *self.outer[width:])), None
        except runtime.NoValue:
            return (*outer, FALSE, 0), None
        except (ArithmeticError, TypeError, ValueError) as cause:
            clause = self.opener.link.split.clause
            names = [getattr(term, "name", "") for term in clause.terms[:width]]
            owner, position, *_ = origin_of(clause.derivation)
            return (*outer, _FAILED, 0), run_error(cause, owner, position, dict(zip(names, outer, strict=True)))

    def has(self, row: Row, error: RunError | None) -> bool:
        """Whether it holds just so. A number's form counts."""
        is_alike = self.holds and self.row == row and _form(self.row[-1]) == _form(row[-1])
        return is_alike and (error and error.message) == (self.error and self.error.message)


class Work:
    """What is to be done at one rank."""

    __slots__ = ("cycle", "due", "failed", "lost", "offers", "touched")

    def __init__(self, cycle: Cycle | None) -> None:
        self.cycle = cycle
        self.due: list[tuple[Link, Node | None]] = []  # to instantiate with that new node, or with all
        self.touched: dict[Node, None] = {}  # whose supports have changed
        self.lost: list[Node] = []  # whose witness has gone
        self.offers: list[Instance] = []  # in a cycle, those that are new
        self.failed: dict[Instance, None] = {}  # whose errors count, if they last


class Graph:
    """`changes` has 1 for each written fact that has come, and -1 for each that has gone."""

    def __init__(self, database: Database) -> None:
        self.changes: dict[Fact, int] = {}
        self._database = database
        self._cells: dict[tuple[str, Row], Cell] = {}
        self._ranks = 0
        self._work: dict[int, Work] = {}
        self._turns: list[int] = []

    def link(self, split: SplitClause, residue: Query, row: Row) -> Link:
        """`restructure` must hear of it."""
        premises = tuple([self._cell(shape, pick(row)) for shape, pick in split.premises])
        link = Link(split, residue, row, premises, self._cell(split.head[0], split.head[1](row)))
        link.head.inputs[link] = None
        for cell in premises:
            cell.outputs[link] = None
        self._database.spend(_WORK_OF_AN_INSTANCE)
        return link

    def node_of(self, shape: Shape, row: Row) -> Node | None:
        cell = self._cells.get((shape.name, tuple([row[column] for column in shape.key])))
        return cell.nodes.get(row) if cell else None

    def restructure(self, gone: Sequence[Link], new: Sequence[Link], stale: Iterable[Link]) -> None:
        """A link is `stale` if something else that its residue reads has changed."""
        roots: dict[Cell, None] = {}
        for link in gone:
            del link.head.inputs[link]
            for cell in link.premises:
                cell.outputs.pop(link, None)
            if link.head.cycle and not link.head.cycle.sign:  # it does no harm to take too much for the other kind
                roots.update(dict.fromkeys(link.head.cycle.cells))
            for cell in (link.head, *link.premises):
                if not (cell.inputs or cell.outputs):
                    self._cells.pop((cell.shape.name, cell.key), None)
        joined = [cell for link in new if link.head.cycle for cell in _take_in(link)]
        for link in new:
            head = link.head
            if head.rank < 0:
                roots[head] = None
            for cell in link.premises:
                is_inside = cell.rank == head.rank and head.cycle and head.cycle.sign and not link.split.reverses
                if cell.rank >= head.rank and not is_inside:
                    roots[head] = None
        self._rank_from(roots)
        for cell in joined:
            self.work_at(cell).lost += cell.nodes.values()
        for link in gone:
            self._drop_instances(link)
        for link in chain(stale, new):
            self._drop_instances(link)
            if all(cell.nodes for cell in link.premises):
                self.work_at(link.head).due.append((link, None))

    def turns(self) -> Iterator[Work]:
        while self._turns:
            rank = heappop(self._turns)
            yield self._work[rank]
            del self._work[rank]

    def settle(self, work: Work) -> None:
        """Of a cell that is in no cycle."""
        self.instantiate(work)
        raise_any(work)
        for node in work.touched:
            if isinstance(node, Group):
                if node.opener:
                    self.give(node, *node.folded())
                    continue
            elif node.supports:
                if not node.holds:
                    self.affirm(node)
                continue
            if node.holds:
                self.retract(node)
            tidy(node)

    def instantiate(self, work: Work) -> None:
        due, work.due = work.due, []
        for link, node in due:
            if node is not None and not node.holds:
                continue
            if node is not None and len(link.premises) == 1:
                self._instantiate(link, (node,), work)
                continue
            for place in [at for at, cell in enumerate(link.premises) if cell is node.cell] if node else (-1,):
                choices = [
                    [node] if node and at == place else [each for each in cell.nodes.values() if each.holds]
                    for at, cell in enumerate(link.premises)
                ]
                for premises in product(*choices):
                    self._instantiate(link, premises, work)

    def give(self, group: Group, row: Row, error: RunError | None) -> None:
        if not group.has(row, error):
            if group.holds:
                self.retract(group)
            group.row, group.error = row, error
            self.affirm(group)

    def affirm(self, node: Node) -> None:
        node.holds = True
        self._note(node, 1)
        for link in node.cell.outputs:
            self.work_at(link.head).due.append((link, node))

    def retract(self, node: Node) -> None:
        node.holds = False
        self._note(node, -1)
        for instance in list(node.uses):
            self._drop(instance)

    def work_at(self, cell: Cell) -> Work:
        work = self._work.get(cell.rank)
        if work is None:
            work = self._work[cell.rank] = Work(cell.cycle)
            heappush(self._turns, cell.rank)
        return work

    def _cell(self, shape: Shape, key: Row) -> Cell:
        cell = self._cells.get((shape.name, key))
        if cell is None:
            cell = self._cells[shape.name, key] = Cell(shape, key)
        return cell

    def _rank_from(self, roots: Iterable[Cell]) -> None:
        """These, and all that they lead to, move above the rest."""
        edges: dict[Cell, list[Cell]] = {}
        pending = list(roots)
        for cell in pending:
            if cell not in edges:
                edges[cell] = [link.head for link in cell.outputs]
                pending += edges[cell]
                self._database.spend(_WORK_OF_AN_INSTANCE)
        for cells in reversed(components(edges)):
            self._ranks += 1
            cycle = Cycle(cells, _sign(cells)) if is_cycle(cells, edges) else None
            for cell in cells:
                had_witnesses = cell.cycle and cell.cycle.sign
                cell.rank, cell.cycle = self._ranks, cycle
                if cycle and cell.nodes and not (had_witnesses and cycle.sign):
                    self.work_at(cell).lost += cell.nodes.values()

    def _note(self, node: Node, sign: int) -> None:
        if node.cell.shape.is_written:
            fact = node.cell.shape.name, node.row
            if self.changes.pop(fact, None) is None:
                self.changes[fact] = sign

    def _instantiate(self, link: Link, premises: tuple[Node, ...], work: Work) -> None:
        if premises in link.instances:
            return
        instance = link.instances[premises] = Instance(link, premises)
        self._database.spend(_WORK_OF_AN_INSTANCE)
        given = link.row
        for node in premises:
            node.uses[instance] = None
            given += node.row
        if link.split.has_aliases:
            given += tuple([node.row for node in premises])
        try:
            rows = list(link.residue((given,)))
        except RunError as error:
            rows, instance.error = [], _original(error, premises)
        role = link.split.clause.role
        if role is _ELEMENT or (role is _GROUP and rows):
            self._join_group(instance, rows, work)
            return
        if instance.error:
            work.failed[instance] = None
        heads, nodes = [], link.head.nodes
        for row in rows:
            head = nodes.get(row)
            if head is None:
                head = nodes[row] = Node(link.head, row)
            if instance not in head.supports:
                head.supports[instance] = ()
                work.touched[head] = None
                heads.append(head)
        instance.heads = tuple(heads)
        if work.cycle:
            work.offers.append(instance)

    def _join_group(self, instance: Instance, rows: list[Row], work: Work) -> None:
        """A cell has several groups only if values tell them apart. Their demand is then the first premise."""
        if not (rows or instance.error):
            return
        cell = instance.link.head
        key = instance.premises[0].row if len(cell.shape.key) < cell.shape.width - 2 else ()
        group = cell.nodes.get(key)
        if not isinstance(group, Group):
            group = cell.nodes[key] = Group(cell, key)
        if instance.link.split.clause.role is _GROUP:
            group.opener, group.outer = instance, rows[0]
        else:
            group.supports[instance] = rows[0] if len(rows) == 1 else [value for (value,) in rows]
            group.failures += instance.error is not None
        instance.heads = (group,)
        work.touched[group] = None
        if work.cycle:
            work.offers.append(instance)

    def _drop_instances(self, link: Link) -> None:
        for instance in list(link.instances.values()):
            self._drop(instance)

    def _drop(self, instance: Instance) -> None:
        del instance.link.instances[instance.premises]
        for node in instance.premises:
            node.uses.pop(instance, None)
        if instance.heads or instance.error:
            work = self.work_at(instance.link.head)
            work.failed.pop(instance, None)
            for node in instance.heads:
                work.touched[node] = None
                if isinstance(node, Group) and node.opener is instance:
                    node.opener = None
                    work.lost.append(node)
                    continue
                del node.supports[instance]
                if instance.error and isinstance(node, Group):
                    node.failures -= 1
                if node.witness is instance:
                    work.lost.append(node)


def raise_any(work: Work) -> None:
    for instance in work.failed:
        assert instance.error is not None
        raise instance.error


def tidy(node: Node) -> None:
    if not (node.holds or node.supports or (isinstance(node, Group) and node.opener)):
        node.cell.nodes.pop(node.key, None)


def _take_in(link: Link) -> list[Cell]:
    """The few cells before a link into a cycle of `min` or `max`, which join that: to rank it again would cost more."""
    rank, cycle = link.head.rank, link.head.cycle
    assert cycle is not None
    found: dict[Cell, None] = {}
    links = [link] if cycle.sign else []
    for each in links:
        for cell in each.premises:
            if each.split.reverses:
                return []
            if not 0 <= cell.rank <= rank and cell not in found:
                is_alike = cell.shape.function() in ("", EXTREMES[cycle.sign])
                if not is_alike or (cell.cycle and not cell.cycle.sign) or len(links) + len(cell.inputs) > _FEW_LINKS:
                    return []
                found[cell] = None
                links += cell.inputs
    for cell in found:
        cell.rank, cell.cycle = rank, cycle
    return list(found)


def _form(value: Value) -> object:
    return runtime.form_rank(value), getattr(value, "places", None)


def _sign(cells: list[Cell]) -> int:
    functions = {cell.shape.function() for cell in cells} - {""}
    inside = set(cells)
    if any(link.split.reverses and link.head in inside for cell in cells for link in cell.outputs):
        return 0
    return 1 if functions <= {"min"} else -1 if functions == {"max"} else 0


def _original(error: RunError, premises: tuple[Node, ...]) -> RunError:
    """The error of a group that the residue could not read, or else its own."""
    status = FALSE if isinstance(error.__cause__, runtime.NoValue) else _FAILED
    for node in premises:
        if isinstance(node, Group) and node.error and node.row[-2] is status:
            return node.error
    return error
