"""Analyses, traced trees and matches, as text and as data."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from prodsys.games.options import MoveResult
from prodsys.language.values import Value, written
from prodsys.report.report import ANSWER, GAVE_UP, JsonObject, Report
from prodsys.steps import Step
from prodsys.text import counted, table

if TYPE_CHECKING:
    from prodsys.games.display import Term
    from prodsys.games.match import PlayedGame, Score
    from prodsys.games.search.tracing import TreeNode

_LONGEST_LINE = 40


def number(value: float) -> str:
    return f"{value + 0.0:.10g}"


def plain_number(value: float | None) -> float | None:
    """For JSON: 1, and not 1.0."""
    return int(value) if value is not None and abs(value) < 1e16 and value == int(value) else value


def move_data(move: object) -> object:
    """A game in Python has moves of its own kind."""
    return [move.name, *move.arguments] if isinstance(move, Step) else move


def analysis_data(result: MoveResult) -> JsonObject:
    if result.reason and not result.depth:  # its move and its value are only stand-ins
        return {"status": "gave_up", "reason": result.reason, "stats": result.stats}
    return {
        "status": "analysed",
        "move": move_data(result.move),
        "value": plain_number(result.value),
        "exact": result.exact,
        "line": [move_data(move) for move in result.line],
        "depth": result.depth,
        **({"reason": result.reason} if result.reason else {}),
        **({"trace": tree_data(result.tree)} if result.tree else {}),
        "stats": result.stats,
    }


def analysis_report(result: MoveResult, turn: Value, first: Value) -> Report:
    data = analysis_data(result)
    if data["status"] == "gave_up":
        return Report(GAVE_UP, data, f"Gave up: {result.reason}.")
    data = {"status": data["status"], "turn": turn} | data
    lines = [*tree_lines(result.tree), ""] if result.tree else []
    if turn is None:
        return Report(ANSWER, data, f"The game is over, with {number(result.value)} for {written(first)}.")
    lines.append("Chance moves next." if result.move is None else f"Best move for {written(turn)}: {result.move}")
    lines.append(f"Value for {written(first)}: {number(result.value)} ({basis(result)})")
    if len(result.line) > 1:
        shown = list(map(str, result.line[:_LONGEST_LINE]))
        if len(result.line) > _LONGEST_LINE:
            shown.append("...")
        lines.append(f"Expected line: {' '.join(shown)}")
    if "nodes" in result.stats:
        lines.append(f"{counted(result.stats['nodes'], 'node')}, {counted(result.stats['cutoffs'], 'cut-off')}")
    if result.reason:
        lines.append(f"Stopped short: {result.reason}.")
    return Report(ANSWER, data, "\n".join(lines))


def basis(result: MoveResult) -> str:
    if result.stats.get("book"):
        games = result.stats["games"]
        return f"from the book, the mean of {counted(games, 'game')}" if games else "from the book"
    return "exact" if result.exact else f"estimated at depth {result.depth}"


def tree_data(node: TreeNode) -> JsonObject:
    numbers = {name: plain_number(getattr(node, name)) for name in ("value", "alpha", "beta")}
    children = [tree_data(child) for child in node.children]
    return node._asdict() | numbers | {"move": move_data(node.move), "children": children}


def tree_lines(node: TreeNode, level: int = 0) -> Iterator[str]:
    parts = ["start" if node.move is None else str(node.move)]
    if node.probability is not None:
        parts.append(f"p={node.probability:.4g}")
    parts.append(node.kind if node.value is None else f"{node.kind} {node.bound} {number(node.value)}")
    if node.children and node.alpha is not None and node.beta is not None:
        parts.append(f"(alpha {number(node.alpha)}, beta {number(node.beta)})")
    yield "  " * level + "  ".join(parts)
    for child in node.children:
        yield from tree_lines(child, level + 1)


def with_terms(report: Report, here: Sequence[Term], at_end: Sequence[Term]) -> Report:
    """`at_end` is for the end of the expected line, if the game goes on there."""
    data = {"terms": [term._asdict() for term in here], "terms_at_end": [term._asdict() for term in at_end]}
    rows = [["term", "weight", "value", "share"]]
    if at_end:
        rows[0] += "at the line's end", "share"
    for place, term in enumerate(here):
        later = at_end[place][2:] if at_end else ()
        rows.append([term.text, *map(number, (term.weight, term.value, term.share, *later))])
    totals = [number(round(sum(term.share for term in terms), 12)) for terms in (here, at_end) if terms]
    rows.append(["total", "", *(cell for total in totals for cell in ("", total))])
    return report._replace(data=report.data | data, text="\n".join([report.text, "", *table(rows, right_from=1)]))


def game_data(game: PlayedGame) -> JsonObject:
    return {"engines": game.engines, "moves": list(map(move_data, game.moves)), "value": plain_number(game.utility)}


def score_data(score: Score) -> JsonObject:
    return score._asdict() | {"points": plain_number(score.points)}


def match_report(scores: Sequence[Score], played: Sequence[PlayedGame], stats: JsonObject) -> Report:
    games, standings = list(map(game_data, played)), list(map(score_data, scores))
    columns = ["engine", "games", "won", "drawn", "lost"]
    if any(score.unfinished for score in scores):
        columns.append("unfinished")
    rows = [[*(str(getattr(score, column)) for column in columns), number(score.points)] for score in scores]
    data = {"status": "played", "scores": standings, "games": games, "stats": stats}
    return Report(ANSWER, data, "\n".join(table([[*columns, "points"], *rows], right_from=1)))


def records_text(played: Sequence[PlayedGame]) -> str:
    """The finished games, in the form that a book is built from."""
    lines = ["# prodsys games, format 1"]
    for engines, moves, utility in played:
        if utility is not None:
            lines.append(f"{' '.join(map(str, moves))} = {plain_number(utility)}  # {' against '.join(engines)}")
    return "\n".join(lines) + "\n"
