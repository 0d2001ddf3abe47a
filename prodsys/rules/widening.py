"""What an engine needs to widen a field for a decimal from Python, and then to do again what was refused."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from prodsys.database.types import UnheldDecimal, unheld_decimal
from prodsys.errors import Error
from prodsys.language import nodes
from prodsys.language.program import Program
from prodsys.language.values import Value
from prodsys.loading.widening import can_widen, widened
from prodsys.rules.asking import Unanswered
from prodsys.rules.cases.model import WIDENED, SavedCase, fields_of

if TYPE_CHECKING:
    from prodsys.rules.questions import Question


def widened_for(program: Program, error: Error) -> Program | None:
    """The program in which a field takes the decimal that it refused, if that is what the error is."""
    if (unheld := unheld_decimal(error)) is None:
        return None
    unheld.is_final = True
    return widened(program, [unheld.field]) if can_widen(program, *unheld.field) else None


def widened_as_saved(program: Program, case: SavedCase) -> Program:
    fields = [
        (name, column)
        for name, saved in case.relations.items()
        if name in program.relations
        for column, field in enumerate(fields_of(program.relations[name]))
        if saved.fields.get(field) == WIDENED and can_widen(program, name, column)
    ]
    return widened(program, fields) if fields else program


def has_acted(commands: Sequence[Any], error: Error, unheld: UnheldDecimal) -> bool:
    """Whether a firing printed or called something before it failed, which it must not do twice."""
    effects = [effect for effect, *_ in commands]
    if isinstance(error, Unanswered):
        while effects and not (type(effects[-1]) is nodes.Ask and effects[-1].relation == unheld.field[0]):
            effects.pop()
    return any(type(effect) is nodes.Command and effect.verb in ("print", "call") for effect in effects)


class Replay:
    """Gives once more the answer that was refused, so that nobody is asked twice; and then asks as before."""

    def __init__(self, ask: Callable[[Question], object], refusal: Unanswered, answer: Value) -> None:
        self._ask, self._refusal, self._answer = ask, refusal.message, answer

    def __call__(self, question: Question) -> object:
        refusal, self._refusal = self._refusal, ""
        return self._answer if f' asks "{question}": ' in refusal else self._ask(question)
