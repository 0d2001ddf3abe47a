"""The result of a proof."""

from __future__ import annotations

from typing import Any, Literal, NamedTuple

from prodsys import display
from prodsys.language.values import Value
from prodsys.rules.facts import Fact
from prodsys.rules.questions import Question, Subgoal

ProofStatus = Literal["proved", "refuted", "open", "asking"]


class Answer(NamedTuple):
    """A question's prompt, its answer or `UNKNOWN`, and the subgoals that it was put for, the nearest first."""

    prompt: str
    answer: Value
    subgoals: tuple[Subgoal, ...]


class ProofResult(NamedTuple):
    """`asked` has the prompts that the proof put, before any pause too, and `answers` what came of them.

    `facts` are those that the goal's proofs rest on directly. `reason` says what the goal, or one more answer to it, is
    open on; or why a rule has not asserted one that is refuted. While it is `asking`, it has a `question`.
    """

    status: ProofStatus
    goal: str
    bindings: list[dict[str, Value]]
    asked: list[str]
    answers: list[Answer]
    facts: list[Fact]
    reason: str = ""
    question: Question | None = None

    def __str__(self) -> str:
        return display.renderer.text(self)

    def to_dict(self) -> dict[str, Any]:
        return display.renderer.data(self)

    @property
    def graph(self) -> Any:
        """A networkx DiGraph, from the questions through their subgoals to the goal."""
        return display.renderer.graph(self)

    def _repr_html_(self) -> str:
        return display.renderer.html(self)
