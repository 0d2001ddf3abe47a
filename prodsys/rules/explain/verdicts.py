"""What has come of a program's tests, as data. `str` gives the text that the command line prints."""

from __future__ import annotations

from typing import Any, Literal, NamedTuple

from prodsys import display
from prodsys.errors import Diagnostic, Position
from prodsys.rules.explain.results import Why, WhyNot

VerdictStatus = Literal["passed", "failed", "gave_up", "error"]


class Unmet(NamedTuple):
    """Conditions of an `expect` that do not hold: why not, and why the facts hold that they count or rule out."""

    conditions: str
    position: Position
    why_not: WhyNot | None = None
    why: tuple[Why, ...] = ()
    omitted: str = ""


class Verdict(NamedTuple):
    """Of one test. If it `gave_up`, it has a `reason`, and nothing is known of what it expects."""

    name: str
    description: str
    position: Position
    status: VerdictStatus
    firings: int = 0
    output: tuple[str, ...] = ()
    unmet: tuple[Unmet, ...] = ()
    reason: str = ""
    errors: tuple[Diagnostic, ...] = ()

    def __str__(self) -> str:
        return display.renderer.text(self)

    def to_dict(self) -> dict[str, Any]:
        return display.renderer.data(self)


class Uncovered(NamedTuple):
    name: str
    position: Position
    head: str = ""  # of a `derive` that is one of several for its relation


class Coverage(NamedTuple):
    """The rules that no test fired, and the derivations that held in none; and how many there are."""

    unfired: tuple[Uncovered, ...]
    rules: int
    underived: tuple[Uncovered, ...]
    derivations: int


class SuiteResult(NamedTuple):
    """If a limit on the whole has ended it, `reason` says so, and `not_run` counts the tests that have no verdict."""

    tests: tuple[Verdict, ...]
    coverage: Coverage | None = None
    not_run: int = 0
    reason: str = ""

    @property
    def passed(self) -> int:
        return sum(each.status == "passed" for each in self.tests)

    @property
    def failed(self) -> int:
        """With those that gave up or raised an error."""
        return len(self.tests) - self.passed

    @property
    def status(self) -> Literal["passed", "failed", "gave_up"]:
        return "failed" if self.failed else "gave_up" if self.not_run else "passed"

    def __str__(self) -> str:
        return display.renderer.text(self)

    def to_dict(self) -> dict[str, Any]:
        return display.renderer.data(self)

    def _repr_html_(self) -> str:
        return display.renderer.html(self)
