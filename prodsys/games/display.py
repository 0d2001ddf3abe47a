"""A program's position for people: as a board, and as the terms of its evaluation."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from prodsys.errors import RunError
from prodsys.games.boards.program_game import move_order
from prodsys.language import nodes
from prodsys.language.analysis import reads
from prodsys.language.printing import Printer
from prodsys.language.values import Value, text_of, written, written_fact
from prodsys.matching.queries import Origin
from prodsys.text import width_of

if TYPE_CHECKING:
    from prodsys.games.boards.program_game import ProgramGame, State

MAX_CELLS = 100_000


class Term(NamedTuple):
    """`share` is `weight` times `value`, and the shares add up to the evaluation."""

    text: str
    weight: float
    value: float
    share: float


def position_text(game: ProgramGame, state: State) -> str:
    if not game.program.board:
        facts = sorted((fact for fact in state if fact[0] != "turn"), key=lambda fact: (fact[0], move_order(fact[1])))
        return ", ".join(written_fact(*fact) for fact in facts)
    cells: dict[tuple[Value, Value], str] = {}
    for statement in game.program.board:
        values, conditions, position = statement.values, statement.conditions, statement.position
        own: dict[tuple[Value, Value], set[str]] = {}
        for row, column, value in game.ask(state, Origin("the board", position), conditions, values):
            text = text_of(value)
            own.setdefault((row, column), set()).add(text if text.isprintable() else written(text))
        cells = {place: ",".join(sorted(texts)) for place, texts in own.items()} | cells
    rows, columns = (sorted({place[axis] for place in cells}, key=lambda v: move_order((v,))) for axis in (0, 1))
    if len(rows) * len(columns) > MAX_CELLS:
        raise RunError(f"a board may have at most {MAX_CELLS:,} cells", game.program.board[0].position)
    widths = dict.fromkeys(columns, 0)
    for (_, column), text in cells.items():
        widths[column] = max(widths[column], width_of(text))
    lines = ([(cells.get((row, column), ""), widths[column]) for column in columns] for row in rows)
    return "\n".join(" ".join(" " * (width - width_of(text)) + text for text, width in line).rstrip() for line in lines)


def terms_of(game: ProgramGame, state: State) -> list[Term]:
    measure = game.program.evaluation
    if measure is None:
        return []
    game.evaluate(state)  # for its faults
    parts = list(_parts(game, measure.value, nodes.Literal(1)))
    origin = Origin("the evaluation's terms", measure.position)
    (numbers,) = game.ask(state, origin, (), [node for part in parts for node in part])
    printer = Printer(game.program)
    return [
        Term(printer.expression(node), weight, value, weight * value + 0.0)
        for (_, node), weight, value in zip(parts, numbers[::2], numbers[1::2], strict=True)
    ]


def _parts(
    game: ProgramGame, node: nodes.Expression, weight: nodes.Expression
) -> Iterator[tuple[nodes.Expression, nodes.Expression]]:
    """Each term with its weight. What is not a sum, or a multiple of one, is one term."""
    functions = game.program.functions
    match node:
        case nodes.OperatorChain(signs, operands) if signs[0] in ("+", "-"):
            for sign, operand in zip(("+", *signs), operands, strict=True):
                yield from _parts(game, operand, nodes.Unary(sign, weight))
            return
        case nodes.Unary("-" | "+" as sign, operand):
            yield from _parts(game, operand, nodes.Unary(sign, weight))
            return
        case nodes.Call(name, (), False) if body := functions[name].body:
            inner = list(_parts(game, body, weight))
            yield from inner if len(inner) > 1 else [(weight, node)]
            return
        case nodes.OperatorChain(signs, operands) if set(signs) <= {"*", "/"}:
            reading = [place for place, operand in enumerate(operands) if reads(operand, functions)]
            if len(reading) == 1 and ("*", *signs)[reading[0]] == "*":
                factors = tuple(weight if place in reading else operand for place, operand in enumerate(operands))
                yield from _parts(game, operands[reading[0]], nodes.OperatorChain(signs, factors))
                return
    yield weight, node
