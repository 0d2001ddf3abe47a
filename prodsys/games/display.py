"""A program's position for people: as a board, and as the terms of its evaluation."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from prodsys import display
from prodsys.errors import RunError
from prodsys.games.notation import move_order
from prodsys.language import nodes
from prodsys.language.analysis import reads
from prodsys.language.linear import as_multiple, summands
from prodsys.language.printing import Printer
from prodsys.language.program import Program
from prodsys.language.values import Fact, Row, Value, text_of, written, written_fact
from prodsys.matching.context import Origin
from prodsys.text import width_of

MAX_CELLS = 100_000

# The results for each match of some conditions in the position.
Ask = Callable[[Origin, nodes.Conditions, Sequence[nodes.Expression]], list[Row]]


class Term(NamedTuple):
    """`share` is `weight` times `value`, and the shares add up to the evaluation."""

    text: str
    weight: float
    value: float
    share: float

    def to_dict(self) -> dict[str, Any]:
        return display.renderer.data(self)


def position_text(program: Program, state: Iterable[Fact], ask: Ask) -> str:
    if not program.board:
        facts = sorted((fact for fact in state if fact[0] != "turn"), key=lambda fact: (fact[0], move_order(fact[1])))
        return ", ".join(written_fact(*fact) for fact in facts)
    cells: dict[tuple[Value, Value], str] = {}
    for statement in program.board:
        values, conditions, position = statement.values, statement.conditions, statement.position
        own: dict[tuple[Value, Value], set[str]] = {}
        for row, column, value in ask(Origin("the board", position), conditions, values):
            text = text_of(value)
            own.setdefault((row, column), set()).add(text if text.isprintable() else written(text))
        cells = {place: ",".join(sorted(texts)) for place, texts in own.items()} | cells
    rows, columns = (sorted({place[axis] for place in cells}, key=lambda v: move_order((v,))) for axis in (0, 1))
    if len(rows) * len(columns) > MAX_CELLS:
        raise RunError(f"a board may have at most {MAX_CELLS:,} cells", program.board[0].position)
    widths = dict.fromkeys(columns, 0)
    for (_, column), text in cells.items():
        widths[column] = max(widths[column], width_of(text))
    lines = ([(cells.get((row, column), ""), widths[column]) for column in columns] for row in rows)
    return "\n".join(" ".join(" " * (width - width_of(text)) + text for text, width in line).rstrip() for line in lines)


def terms_of(program: Program, ask: Ask) -> list[Term]:
    measure = program.evaluation
    if measure is None:
        return []
    parts = list(_parts(program, measure.value, nodes.Literal(1)))
    origin = Origin("the evaluation's terms", measure.position)
    (numbers,) = ask(origin, (), [node for part in parts for node in part])
    printer = Printer(program)
    return [
        Term(printer.expression(node), weight, value, weight * value + 0.0)
        for (_, node), weight, value in zip(parts, numbers[::2], numbers[1::2], strict=True)
    ]


def _parts(
    program: Program, node: nodes.Expression, weight: nodes.Expression
) -> Iterator[tuple[nodes.Expression, nodes.Expression]]:
    """Each term with its weight. What is not a sum, or a multiple of one, is one term."""
    functions = program.functions
    if parts := summands(node):
        for sign, operand in parts:
            yield from _parts(program, operand, nodes.Unary(sign, weight))
    elif multiple := as_multiple(node, lambda operand: bool(reads(operand, functions))):
        yield from _parts(program, multiple.operand, multiple.coefficient(weight))
    else:
        match node:
            case nodes.Call(name, (), False) if body := functions[name].body:
                inner = list(_parts(program, body, weight))
                yield from inner if len(inner) > 1 else [(weight, node)]
            case _:
                yield weight, node
