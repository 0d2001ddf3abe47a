"""Pictures of a game's analysis."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import groupby, pairwise
from typing import TYPE_CHECKING

from prodsys.errors import Error
from prodsys.games.options import MoveResult
from prodsys.games.referee import Referee
from prodsys.games.search.tracing import MAX_NODES, TreeNode
from prodsys.pictures.markup import Content, Html, chips, clipped, field, note, tag
from prodsys.pictures.page import Picture, RenderBudget, Section, printed
from prodsys.report.games import analysis_report, basis, number
from prodsys.text import counted

if TYPE_CHECKING:
    from networkx import DiGraph

_DEEPEST = 16
_MOST_IN_VIEW = 70  # at first, besides the best line
_PRUNED_NAMED = 3
_BOUNDS = {"=": "=", "<=": "≤", ">=": "≥"}


class GamePicture(Picture):
    def __init__(self, result: MoveResult) -> None:
        move = "No move to choose" if result.move is None else f"Best move: {result.move}"
        verdict = f"{move}, with value {number(result.value)} for the first player ({basis(result)})."
        super().__init__("analysed", verdict, result.stats)
        self._result, self._tree = result, result.tree
        self._remark = self._board = ""
        self._output: Sequence[str] = ()

    def sections(self) -> Iterator[Section]:
        line = chips([str(move) for move in self._result.line], "step", 100)
        if self._board or self._result.line:
            board = tag("pre.scroll", self._board) if self._board else None
            yield Section("Position", [field("now", board), field("expected line", line)])
        if self._tree:
            yield Section(
                "Game tree", [tag("p.left-out", self._remark) if self._remark else None, self._view(self._tree)]
            )
        elif self._remark:
            yield Section("Game tree", tag("p.left-out", self._remark))
        yield from printed(self._output)

    def _view(self, tree: TreeNode) -> Content:
        nodes = list(_walk(tree))
        kinds, pruned = {node.kind for node in nodes}, sum(node.kind == "pruned" for node in nodes)
        names = {"max": "maximiser moves", "min": "minimiser moves", "chance": "chance moves", "pruned": "pruned"}
        legend = (tag(f"span.position.{kind}", name) for kind, name in names.items() if kind in kinds)
        said = f"{counted(len(nodes) - pruned, 'position')} searched and {counted(pruned, 'move')} pruned. "
        said += "Values are for the first player, and the best line is outlined. Click a position to fold or unfold it."
        root = self._branch(tree, True, _unfolded(tree))
        return note(said), tag("div.game.legend", legend), tag("div.game.scroll.tall", tag("ul", root))

    def _best(self, node: TreeNode) -> TreeNode | None:
        if node.kind == "chance":
            return max(node.children, key=lambda child: child.probability or 0)
        equal = [child for child in node.children if child.value == node.value]
        chosen = [child for child in equal if node.move is None and child.move == self._result.move]
        return next(iter(chosen + [child for child in equal if child.bound == "="] + equal), None)

    def _branch(self, node: TreeNode, is_best: bool, unfolded: set[int]) -> Html:
        selector = f"position.{node.kind}.{'best' if is_best else ''}"
        label = clipped(_name(node), 60), tag("b", _value(node)), tag("small", _detail(node))
        if not node.children:
            return tag("li", tag(f"span.{selector}", label))
        best, branches = self._best(node) if is_best else None, list[Html]()
        for is_pruned, run in groupby(node.children, lambda child: child.kind == "pruned"):
            if is_pruned:
                moves = [clipped(_name(child), 40) for child in run]
                rest = f" and {len(moves) - _PRUNED_NAMED} more" if len(moves) > _PRUNED_NAMED else ""
                text = f"✂ {', '.join(moves[:_PRUNED_NAMED])}{rest}"
                branches.append(
                    tag("li.pruned", tag("span.position.pruned", text, title=clipped(", ".join(moves), 300)))
                )
            else:
                branches += (self._branch(child, child is best, unfolded) for child in run)
        fold = tag("details", tag(f"summary.{selector}", label), open=is_best or id(node) in unfolded)
        return tag("li", fold, tag("ul", branches))

    def draw(self, graph: DiGraph) -> None:
        graph.graph["rankdir"] = "LR"
        if self._remark:
            graph.graph["left_out"] = self._remark
        if self._tree is None:
            graph.add_node(0, label="start", kind="start")
            for place, move in enumerate(self._result.line, 1):
                graph.add_node(place, label=str(move), kind="step", move=move)
            graph.add_edges_from(pairwise(list(graph)), label="", kind="best")
            return
        queue: list[tuple[TreeNode, int | None, bool]] = [(self._tree, None, True)]
        for place, (node, parent, is_best) in enumerate(queue):  # level by level, so that trimming takes the deepest
            label = f"{_name(node)} {_value(node)}\n{_detail(node)}".strip()
            graph.add_node(place, label=label, kind=node.kind, move=node.move, value=node.value, bound=node.bound)
            if parent is not None:
                kind = "pruned" if node.kind == "pruned" else "best" if is_best else "link"
                graph.add_edge(parent, place, label="", kind=kind)
            best = self._best(node) if is_best and node.children else None
            queue += ((child, place, child is best) for child in node.children)


class AnalysisPicture(GamePicture):
    """Where the search kept no tree, a search of its own traces the deepest one that fits."""

    def __init__(self, result: MoveResult, referee: Referee, method: str) -> None:
        super().__init__(result)
        self.verdict = analysis_report(result._replace(tree=None, line=()), referee.turn, referee.game.players[0]).text
        self._output = referee.output
        with suppress(Error):
            self._board = referee.show()
        if self._tree is None and referee.turn is not None:
            self._trace(referee, "minimax" if method in ("minimax", "greedy") else "alpha-beta")

    def _trace(self, referee: Referee, method: str) -> None:
        budget, reached, traced = RenderBudget(), 0, None
        for depth in range(1, min(max(self._result.depth, 1), _DEEPEST) + 1):
            seconds = budget.time_limit - budget.elapsed
            if seconds <= 0:
                break
            try:
                found = referee.best_move(method=method, depth=depth, trace=True, time_limit=seconds)
            except Error:  # the tree has grown too large, or the evaluation has no value here
                break
            if found.tree is None:
                break
            reached, traced = depth, found
            if found.exact:
                break
        if traced is None:
            self._remark = f"Left out: not even one move could be traced, within {MAX_NODES:,} positions."
            return
        self._tree = traced.tree
        self._remark = f"This is the tree of a plain {method} search to depth {reached}"
        if not traced.exact and reached < self._result.depth:
            self._remark += ", so its values may differ from the answer's; the deeper levels are left out"
        self._remark += "."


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
    if not node.children:
        parts.append(node.kind)
    elif node.alpha is not None and node.beta is not None:
        parts.append(f"α {node.alpha:.4g}, β {node.beta:.4g}".replace("inf", "∞"))
    return ", ".join(parts)
