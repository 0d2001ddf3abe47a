"""A match of a rule, as the embedding program sees it."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

from prodsys import display
from prodsys.errors import Position
from prodsys.language.values import Value
from prodsys.rules.facts import Fact


class Activation(NamedTuple):
    """A match of a rule. `bindings` are by the variables' names, without the `?`."""

    rule: str
    facts: tuple[Fact, ...]
    bindings: Mapping[str, Value]
    priority: float
    group: str
    position: Position
    description: str = ""

    def __str__(self) -> str:
        return f"{self.rule}: {', '.join(map(str, self.facts))}" if self.facts else self.rule

    def to_dict(self) -> dict[str, Any]:
        return display.renderer.data(self)
