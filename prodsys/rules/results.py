"""What an engine reports: matches, firings, changes, and the result of a run."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from prodsys import display
from prodsys.errors import Position
from prodsys.language.values import Value
from prodsys.rules.activations import Activation as Activation
from prodsys.rules.facts import Fact

if TYPE_CHECKING:
    from prodsys.rules.questions import Question

RunStatus = Literal["quiescent", "goal", "halted", "paused", "asking", "gave_up"]


class RunnerUp(NamedTuple):
    """A ready match that lost, and why the winner came first."""

    match: Activation
    reason: str


class Firing(NamedTuple):
    """`added` and `removed` are the net changes, derived facts included; a `modify` is one of each.

    `beat` has the runners-up, and `ready` the number of ready matches, only while the engine is tracing.
    """

    cycle: int
    rule: str
    facts: tuple[Fact, ...]
    bindings: Mapping[str, Value]
    position: Position
    added: tuple[Fact, ...]
    removed: tuple[Fact, ...]
    output: tuple[str, ...]
    beat: tuple[RunnerUp, ...] = ()
    ready: int | None = None
    description: str = ""

    def to_dict(self) -> dict[str, Any]:
        return display.renderer.data(self)


class Update(NamedTuple):
    """The net changes that a call from the embedding program made, derived facts included."""

    added: tuple[Fact, ...]
    removed: tuple[Fact, ...]

    def to_dict(self) -> dict[str, Any]:
        return display.renderer.data(self)


class RunResult(NamedTuple):
    """Having given up, `reason` says why, and `loop` names the rules that were firing, or the one that was stuck in
    matching. Having paused, `pending` is the match that is to fire next. `asking`, it has a `question`."""

    status: RunStatus
    firings: int
    output: list[str]
    reason: str = ""
    loop: tuple[str, ...] = ()
    pending: Activation | None = None
    question: Question | None = None

    def to_dict(self) -> dict[str, Any]:
        return display.renderer.data(self)

    def _repr_html_(self) -> str:
        return display.renderer.html(self)
