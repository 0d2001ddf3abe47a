"""Evaluated strata: those that something other than their delta rules works out. DRed keeps their tables for them."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    from prodsys.database.tables import Table
    from prodsys.database.words import Words
    from prodsys.language.program import Stratum
    from prodsys.language.values import Fact
    from prodsys.matching.context import Context


class ChangedTable(Protocol):
    """The rows of one table that a commit took out, and those that it put in. `values_in` reads either."""

    table: Table
    went: Words
    came: Words


class Evaluator(Protocol):
    """It reads tables and changes none. Facts come in the order that they are to have, which no cache may affect."""

    def compute(self) -> Iterable[Fact]:
        """All the stratum's facts."""

    def update(self, changed: Sequence[ChangedTable]) -> tuple[Iterable[Fact], Iterable[Fact]] | None:
        """The facts that go, and those that come; or None, to have `compute` asked instead."""

    def forget(self) -> None:
        """The tables have changed behind its back, as after an error."""

    def mark(self) -> None:
        """Mark the symbols of any words that it keeps."""


class EvaluatedStratum(Protocol):
    """Engines share it. The stratum needs no derivations."""

    @property
    def stratum(self) -> Stratum: ...

    def evaluator(self, context: Context) -> Evaluator: ...
