"""Pictures of a game's analysis."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import groupby, pairwise
from math import isclose
from typing import TYPE_CHECKING

from prodsys.errors import Error
from prodsys.games.options import MoveResult
from prodsys.games.protocol import CHANCE
from prodsys.games.referee import Referee
from prodsys.games.search.tracing import MAX_NODES, TreeNode
from prodsys.language.values import written
from prodsys.pictures.markup import Content, Html, chips, clipped, field, note, tag
from prodsys.pictures.page import Picture, RenderBudget, Section, printed
from prodsys.report.games import analysis_data, analysis_report, basis, number
from prodsys.text import counted

if TYPE_CHECKING:
    from networkx import DiGraph

_MOST_IN_VIEW = 70  # at first, besides the best line
_PRUNED_NAMED = 3
_LONGEST_TRUNK = 3  # a longer line before the tree stands above it
_LEGEND = {
    "max": "{} to move, maximising",
    "min": "{} to move, minimising",
    "chance": "chance moves",
    "pruned": "pruned",
}
_BOUNDS = {"=": "=", "<=": "≤", ">=": "≥"}


class GamePicture(Picture):
    """The tree may start some way down the expected line. Then `_lead` has the positions before it."""

    def __init__(self, result: MoveResult) -> None:
        move = "No move to choose" if result.move is None else f"Best move: {result.move}"
        verdict = f"{move}, with value {number(result.value)} for the first player ({basis(result)})."
        super().__init__("analysed", verdict, result.stats)
        self._line, self._tree = result.line, result.tree
        if analysis_data(result._replace(tree=None))["status"] == "gave_up":  # its move is only a stand-in
            self.status, self.verdict, self._line, self._tree = "gave_up", f"Gave up: {result.reason}.", (), None
        self._lead: list[TreeNode] = []
        self._remark = self._board = self._turn = ""
        self._first = "the first player"
        self._output: Sequence[str] = ()

    def sections(self) -> Iterator[Section]:
        line = chips([str(move) for move in self._line], "step", 100)
        if self._board or self._line:
            board = tag("pre.scroll", self._board) if self._board else None
            yield Section("Position", [field("now", board), field("to move", self._turn), field("expected line", line)])
        remark = tag("p.left-out", self._remark) if self._remark else None
        if self._tree or remark:
            yield Section("Game tree", [remark, self._view(self._tree) if self._tree else None])
        yield from printed(self._output)

    def _view(self, tree: TreeNode) -> Content:
        nodes = list(_walk(tree))
        pruned = sum(node.kind == "pruned" for node in nodes)
        players = {node.kind: clipped(written(node.player)) for node in (*self._lead, *nodes) if node.kind in _LEGEND}
        legend = (tag(f"span.position.{k}", words.format(players[k])) for k, words in _LEGEND.items() if k in players)
        said = f"{counted(len(nodes) - pruned, 'position')} searched and {counted(pruned, 'move')} pruned. "
        said += "A box has a move and the position after it, whose colour says who is to move next. "
        said += f"Values are for {self._first}, and the expected line is outlined, also where another move ties. "
        said += "Click a box to fold or unfold it."
        lead = [tag(f"span.position.{node.kind}.best", clipped(_name(node))) for node in self._lead]
        root = self._branch(tree, self._outlined(), _unfolded(tree))
        while 0 < len(lead) <= _LONGEST_TRUNK:
            root = tag("li", lead.pop(), tag("ul", root))
        return (
            note(said),
            tag("div.game.legend", legend),
            tag("div.game.lead", ((each, "→ ") for each in lead)) if lead else None,
            tag("div.game.scroll.tall", tag("ul", root)),
        )

    def _outlined(self) -> set[int]:
        return set(map(id, _along(self._tree, self._line[len(self._lead) :]))) if self._tree else set()

    def _branch(self, node: TreeNode, outlined: set[int], unfolded: set[int]) -> Html:
        is_best = id(node) in outlined
        selector = f"position.{node.kind}.{'best' if is_best else ''}"
        label = clipped(_name(node)), tag("b", _value(node)), tag("small", _detail(node))
        if not node.children:
            return tag("li", tag(f"span.{selector}", label))
        branches = list[Html]()
        for is_pruned, run in groupby(node.children, lambda child: child.kind == "pruned"):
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
        queue = [(node, place - 1) for place, node in enumerate([*self._lead, self._tree])]
        for place, (node, parent) in enumerate(queue):  # level by level, so that trimming takes the deepest
            is_lead = place < len(self._lead)
            label = _name(node) if is_lead else f"{_name(node)} {_value(node)}\n{_detail(node)}".strip()
            graph.add_node(place, label=label, kind=node.kind, move=node.move, value=node.value, bound=node.bound)
            if parent >= 0:
                kind = "pruned" if node.kind == "pruned" else "best" if is_lead or id(node) in outlined else "link"
                graph.add_edge(parent, place, label="", kind=kind)
            queue += ((child, place) for child in node.children)


class AnalysisPicture(GamePicture):
    """Where the search kept no tree, a search of its own traces the largest one that bears the answer out.

    It may have to start some way down the expected line: a shallower search from the start could prefer another move.
    """

    def __init__(self, result: MoveResult, referee: Referee, method: str) -> None:
        super().__init__(result)
        self.verdict = analysis_report(result._replace(tree=None, line=()), referee.turn, referee.game.players[0]).text
        self._output, self._first = list(referee.output), clipped(written(referee.game.players[0]))
        self._turn = "" if referee.turn is None else clipped(written(referee.turn))
        with suppress(Error):
            self._board = referee.show()
        if self._tree is None and referee.turn is not None and self.status != "gave_up":
            budget, method = RenderBudget(), "minimax" if method in ("minimax", "greedy") else "alpha-beta"
            # A line that ends early, as after chance, leaves too much to search at the answer's depth.
            for depth in dict.fromkeys([max(result.depth, len(result.line) * result.exact), len(result.line)]):
                if self._tree is None:
                    self._trace(result, referee, method, depth, budget)

    def _trace(self, result: MoveResult, referee: Referee, method: str, depth: int, budget: RenderBudget) -> None:
        """From the end of the line towards its start."""
        lead: list[TreeNode] = []
        for move in [None, *result.line[:-1]]:
            if move is not None:
                referee.play(move)
            kind = "chance" if referee.turn == CHANCE else "max" if referee.turn == referee.game.players[0] else "min"
            lead.append(TreeNode(move, kind, referee.turn))
        while lead:
            here, seconds, found = lead.pop(), budget.time_limit - budget.elapsed, None
            left = max(depth - len(lead), 1)
            with suppress(Error):  # the tree has grown too large, or the evaluation has no value here
                if seconds > 0:
                    found = referee.best_move(method=method, depth=left, trace=True, time_limit=seconds)
            if found is None or found.tree is None or found.reason:
                break
            value = None if any(node.kind == "chance" for node in lead) else result.value
            if _bears_out(found.tree, result.line[len(lead) :], value):
                self._lead, self._tree = lead[:], found.tree._replace(move=here.move)
                self._remark = f"This is the tree of a plain {method} search to depth {left}."
            referee.undo(bool(lead))
        referee.undo(len(lead))
        if self._tree is None:
            self._remark = f"Left out: no plain search of up to {MAX_NODES:,} positions arrives at this answer. "
            self._remark += "With --trace and a small --depth, the tree is that of the answer."
        elif self._lead:
            self._remark += f" It starts after {counted(len(self._lead), 'move')} of the expected line, "
            self._remark += "and the other moves before that are left out."


def _along(tree: TreeNode, line: Sequence[object]) -> Iterator[TreeNode]:
    """The root, and the positions of the line as far as they were searched."""
    yield tree
    for child in tree.children if line else ():
        if child.move == line[0] and child.kind != "pruned":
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
    if not node.children:
        parts.append(node.kind)
    elif node.alpha is not None and node.beta is not None:
        parts.append(f"α {node.alpha:.4g}, β {node.beta:.4g}".replace("inf", "∞"))
    return ", ".join(parts)
