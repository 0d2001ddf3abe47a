"""Reports of backward chaining, and of why a question is put."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from prodsys.database.types import plain_value
from prodsys.errors import Position
from prodsys.language.printing import described
from prodsys.language.values import Value, written
from prodsys.report.report import JsonObject
from prodsys.report.runs import question_data, statement_text
from prodsys.rules.asking import UNKNOWN
from prodsys.rules.facts import Fact

if TYPE_CHECKING:
    from prodsys.rules.proofs import ProofResult
    from prodsys.rules.questions import Question

_SUBGOALS_SHOWN = 12  # at each end of a longer chain


def bindings_text(bindings: Mapping[str, Value]) -> str:
    shown = {
        name: value if isinstance(value, Fact) else written(plain_value(value)) for name, value in bindings.items()
    }
    return ", ".join(f"?{name} = {text}" for name, text in shown.items())


def proof_text(result: ProofResult) -> str:
    if result.status == "proved":
        lines = [f"Proved: {result.goal}", *(f"  {bindings_text(each)}" for each in result.bindings if each)]
        return "\n".join([*lines, f"Other answers are open: {result.reason}."] if result.reason else lines)
    if result.status == "refuted":
        return f"Refuted: {result.goal} is false." + (f"\nNote: {result.reason}." if result.reason else "")
    if result.status == "open":
        return f"Open: {result.goal} is neither true nor false, since {result.reason}."
    return f'Asking "{result.question}", to prove {result.goal}.'


def proof_data(result: ProofResult) -> JsonObject:
    data: JsonObject = {
        "status": result.status,
        "goal": result.goal,
        "bindings": result.bindings,
        "asked": result.asked,
    }
    data["answers"] = [
        {"prompt": prompt, "answer": None if answer is UNKNOWN else answer, "known": answer is not UNKNOWN}
        for prompt, answer, _ in result.answers
    ]
    if result.reason:
        data["reason"] = result.reason
    if result.question is not None:
        data["question"] = question_data(result.question)
    return data


def purpose_text(question: Question) -> str:
    """What `why` at a prompt shows."""
    if match := question.match:
        matched = f"\nIt matches {', '.join(map(str, match.facts))}." if match.facts else ""
        return f"I am trying rule {match.rule} ({match.position.place}):\n{_indented(match.position)}{matched}"
    steps = [
        f"to establish {described(f'{fact}, by', description) if description else fact} ({position.place}):\n"
        + _indented(position)
        for fact, position, description in question.subgoals
    ]
    if (skipped := len(steps) - 2 * _SUBGOALS_SHOWN) > 1:
        steps[_SUBGOALS_SHOWN:-_SUBGOALS_SHOWN] = [f"for {skipped:,} more subgoals, which are not shown,"]
    steps.append(f"to prove the goal, {question.goal}.")
    return f"I need {question.subject} " + "\nand that ".join(steps)


def _indented(position: Position) -> str:
    return "\n".join(f"  {line}".rstrip() for line in statement_text(position).split("\n"))
