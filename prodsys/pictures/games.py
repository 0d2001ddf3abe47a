"""Pictures of a game's analysis."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import groupby, pairwise
from math import isclose
from typing import TYPE_CHECKING, NamedTuple

from prodsys.errors import Error
from prodsys.games.options import MoveResult
from prodsys.games.protocol import CHANCE
from prodsys.games.referee import Referee
from prodsys.games.search.tracing import MAX_NODES, TreeNode
from prodsys.language.values import written
from prodsys.pictures.markup import Content, Html, chips, clipped, field, tag
from prodsys.pictures.page import Picture, RenderBudget, Section, printed
from prodsys.report.games import analysis_data, analysis_report, basis, number
from prodsys.text import counted

if TYPE_CHECKING:
    from networkx import DiGraph

_MOST_IN_VIEW = 70  # at first, besides the best line
_PRUNED_NAMED = 3
_MOST_FIRST_MOVES = 200
_LONGEST_TRUNK = 3  # moves down the expected line at which a plain search may start
_LEGEND = {
    "max": "{} to move, maximising",
    "min": "{} to move, minimising",
    "chance": "chance moves",
    "pruned": "pruned",
}
_TOO_LARGE = (
    f"no plain search of up to {MAX_NODES:,} positions arrives at this answer. "
    "With --trace and a small --depth, the whole tree is that of the answer."
)
_BOUNDS = {"=": "=", "<=": "≤", ">=": "≥"}


class GamePicture(Picture):
    def __init__(self, result: MoveResult) -> None:
        move = "No move to choose" if result.move is None else f"Best move: {result.move}"
        verdict = f"{move}, with value {number(result.value)} for the first player ({basis(result)})."
        super().__init__("analysed", verdict, result.stats)
        self._line, self._tree = result.line, result.tree
        if analysis_data(result._replace(tree=None))["status"] == "gave_up":  # its move is only a stand-in
            self.status, self.verdict, self._line, self._tree = "gave_up", f"Gave up: {result.reason}.", (), None
        self._remark = self._board = self._turn = ""
        self._first = "the first player"
        self._output: Sequence[str] = ()

    def sections(self) -> Iterator[Section]:
        line = chips([str(move) for move in self._line], "step", 100)
        if self._board or self._line:
            board = tag("pre.scroll", self._board) if self._board else None
            moves = self._tree.children if self._tree else ()
            values = chips([f"{_name(move)} {_value(move)}" for move in moves if move.value is not None], "test")
            rows = {"now": board, "to move": self._turn, "expected line": line, "each move": values}
            yield Section("Position", [field(*row) for row in rows.items()])
        remark = tag("p.left-out", self._remark) if self._remark else None
        if self._tree or remark:
            yield Section("Game tree", [remark, self._view(self._tree) if self._tree else None])
        yield from printed(self._output)

    def _view(self, tree: TreeNode) -> Content:
        nodes = list(_walk(tree))
        pruned = sum(node.kind == "pruned" for node in nodes)
        players = {node.kind: clipped(written(node.player)) for node in nodes if node.kind in _LEGEND}
        legend = (tag(f"span.position.{k}", words.format(players[k])) for k, words in _LEGEND.items() if k in players)
        said = f"It shows {counted(len(nodes) - pruned, 'position')} and {counted(pruned, 'pruned move')}. "
        said += "A box has a move and the position after it, whose colour says who is to move next. "
        said += f"Values are for {self._first}, and the expected line is outlined, also where another move ties. "
        outlined = self._outlined()
        if any(node.kind == "pruned" and id(node) in outlined for node in nodes):
            said += "This search tries moves in another order, and prunes the rest of that line as no better. "
        root = self._branch(tree, outlined, _unfolded(tree))
        hint = tag("span.on-screen", "Click a box to fold or unfold it.")
        return tag("p.note", said, hint), tag("div.game.legend", legend), tag("div.game.scroll.tall", tag("ul", root))

    def _outlined(self) -> set[int]:
        return set(map(id, _along(self._tree, self._line))) if self._tree else set()

    def _branch(self, node: TreeNode, outlined: set[int], unfolded: set[int]) -> Html:
        is_best = id(node) in outlined
        selector = f"position.{node.kind}.{'best' if is_best else ''}"
        label = clipped(_name(node)), tag("b", _value(node)), tag("small", _detail(node))
        if not node.children:
            return tag("li", tag(f"span.{selector}", label))
        branches = list[Html]()
        for is_pruned, run in groupby(
            node.children, lambda child: child.kind == "pruned" and id(child) not in outlined
        ):
            if is_pruned:
                moves = [clipped(_name(child)) for child in run]
                rest = f" and {len(moves) - _PRUNED_NAMED} more" if len(moves) > _PRUNED_NAMED else ""
                text = f"✂ {', '.join(moves[:_PRUNED_NAMED])}{rest}"
                branches.append(
                    tag("li.pruned", tag("span.position.pruned", text, title=clipped(", ".join(moves), 300)))
                )
            else:
                branches += (self._branch(child, outlined, unfolded) for child in run)
        fold = tag("details", tag(f"summary.{selector}", label), open=is_best or id(node) in unfolded)
        return tag("li", fold, tag("ul", branches))

    def draw(self, graph: DiGraph) -> None:
        graph.graph["rankdir"] = "LR"
        if self._remark:
            graph.graph["left_out"] = self._remark
        if self._tree is None:
            graph.add_node(0, label="start", kind="start")
            for place, move in enumerate(self._line, 1):
                graph.add_node(place, label=str(move), kind="step", move=move)
            graph.add_edges_from(pairwise(list(graph)), label="", kind="best")
            return
        outlined = self._outlined()
        queue = [(self._tree, -1)]
        for place, (node, parent) in enumerate(queue):  # level by level, so that trimming takes the deepest
            label = f"{_name(node)} {_value(node)}\n{_detail(node)}".strip()
            graph.add_node(place, label=label, kind=node.kind, move=node.move, value=node.value, bound=node.bound)
            if parent >= 0:
                kind = "pruned" if node.kind == "pruned" else "best" if id(node) in outlined else "link"
                graph.add_edge(parent, place, label="", kind=kind)
            queue += ((child, place) for child in node.children)


class AnalysisPicture(GamePicture):
    """Where the search kept no tree, a plain search traces one that bears the answer out.

    If that is too large, the first moves have the answer's own values, and the plain search starts a little way down
    the expected line or not at all: a shallower one from the start could prefer another move.
    """

    def __init__(self, result: MoveResult, referee: Referee, method: str) -> None:
        super().__init__(result)
        self.verdict = analysis_report(result._replace(tree=None, line=()), referee.turn, referee.game.players[0]).text
        self._output, self._first = list(referee.output), clipped(written(referee.game.players[0]))
        self._turn = "" if referee.turn is None else clipped(written(referee.turn))
        with suppress(Error):
            self._board = referee.show()
        if self._tree is None and referee.turn is not None and self.status != "gave_up":
            self._grow(result, referee, "minimax" if method in ("minimax", "greedy") else "alpha-beta")

    def _grow(self, result: MoveResult, referee: Referee, method: str) -> None:
        root = referee.searched_root()  # before the plain searches take its place
        traced = _traced(result, referee, method)
        plain = f"the tree of a plain {method} search to {traced.reach}" if traced else ""
        if traced and len(traced.trunk) == 1:
            self._tree, self._remark = traced.trunk[0], f"This is {plain}."
        elif root:
            self._tree = _grafted(root, result.line[0], traced.trunk[1:] if traced else ())
            self._remark = "The first moves are as the answer's search found them; ≤ or ≥ marks one that was only "
            self._remark += "shown to be no better. "
            if left := len(root.children) - len(self._tree.children):
                self._remark += f"{left:,} of them are left out. "
            if traced:
                self._remark += f"After {counted(len(traced.trunk) - 1, 'move')} of the expected line comes {plain}."
                self._remark += " Other replies before it are left out." * (len(traced.trunk) > 2)
            else:
                self._remark += f"Below them, {_TOO_LARGE}"
        else:
            self._remark = f"Left out: {_TOO_LARGE}"


class _Traced(NamedTuple):
    trunk: list[TreeNode]  # the positions of the line from the start; the last has the tree
    depth: int

    @property
    def reach(self) -> str:
        is_cut_off = any(node.kind == "estimate" for node in _walk(self.trunk[-1]))
        return f"depth {self.depth}" if is_cut_off else "the end of the game"


def _traced(result: MoveResult, referee: Referee, method: str) -> _Traced | None:
    """The largest tree that bears the answer out. It tries ever nearer the start."""
    depth, budget = max(result.depth, len(result.line) * result.exact), RenderBudget()
    trunk: list[TreeNode] = []
    for move in [None, *result.line[:-1][:_LONGEST_TRUNK]]:
        if move is not None:
            referee.play(move)
        kind = "chance" if referee.turn == CHANCE else "max" if referee.turn == referee.game.players[0] else "min"
        trunk.append(TreeNode(move, kind, referee.turn))
    largest = None
    while trunk:
        here, seconds, found = trunk.pop(), budget.time_limit - budget.elapsed, None
        left = max(depth - len(trunk), 1)
        with suppress(Error):  # the tree has grown too large, or the evaluation has no value here
            if seconds > 0:
                found = referee.best_move(method=method, depth=left, trace=True, time_limit=seconds)
        if found is None or found.tree is None or found.reason:
            break
        value = None if any(node.kind == "chance" for node in trunk) else result.value
        if _bears_out(found.tree, result.line[len(trunk) :], value):
            largest = _Traced([*trunk, found.tree._replace(move=here.move)], left)
        referee.undo(bool(trunk))
    referee.undo(len(trunk))
    return largest


def _grafted(root: TreeNode, best: object, trunk: Sequence[TreeNode]) -> TreeNode:
    """The trunk starts with the position after the best move."""
    below: tuple[TreeNode, ...] = ()
    for node in reversed(trunk):
        below = (node._replace(children=below or node.children),)
    children = []
    for place, child in enumerate(root.children):
        if child.move == best and len(trunk) == 1:
            children.append(trunk[0]._replace(probability=child.probability))
        elif child.move == best:
            children.append(child._replace(children=below[0].children if below else ()))
        elif place < _MOST_FIRST_MOVES:
            children.append(child)
    return root._replace(children=tuple(children))


def _along(tree: TreeNode, line: Sequence[object]) -> Iterator[TreeNode]:
    """The root, and the positions of the line as far as the tree has them."""
    yield tree
    for child in tree.children if line else ():
        if child.move == line[0]:
            yield from _along(child, line[1:])


def _bears_out(tree: TreeNode, line: Sequence[object], value: float | None) -> bool:
    """Whether it has the value, if one is known, and shows no move as better than the line's."""
    pairs = [(a.value, b.value) for a, b in pairwise(_along(tree, line)) if a.kind != "chance"]
    return all(a is None or b is None or isclose(a, b, abs_tol=1e-9) for a, b in [(value, tree.value), *pairs])


def _unfolded(tree: TreeNode) -> set[int]:
    """The identities of the nodes that start open: those with a cut-off first, and level by level."""
    found, in_view, closed = set(), 1, [tree]
    while closed and in_view < _MOST_IN_VIEW:
        node = next((each for each in closed if any(child.kind == "pruned" for child in each.children)), closed[0])
        closed = [each for each in (*closed, *node.children) if each is not node and each.children]
        found.add(id(node))
        in_view += len(node.children)
    return found


def _walk(node: TreeNode) -> Iterator[TreeNode]:
    yield node
    for child in node.children:
        yield from _walk(child)


def _name(node: TreeNode) -> str:
    return "start" if node.move is None else str(node.move)


def _value(node: TreeNode) -> str:
    return "" if node.value is None else f"{_BOUNDS[node.bound]} {node.value + 0.0:.4g}"


def _detail(node: TreeNode) -> str:
    parts = [] if node.probability is None else [f"p {node.probability:.3g}"]
    if not node.children and node.kind not in ("max", "min", "chance"):
        parts.append(node.kind)
    elif node.alpha is not None and node.beta is not None:
        parts.append(f"α {node.alpha:.4g}, β {node.beta:.4g}".replace("inf", "∞"))
    return ", ".join(parts)
