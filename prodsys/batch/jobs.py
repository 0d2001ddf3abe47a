"""What goes to a worker, and what comes back."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

from prodsys.batch.file_bundle import FileBundle
from prodsys.errors import Diagnostic
from prodsys.report.nesting import Pieces
from prodsys.report.report import RAISED, JsonObject, Report, error_report


class Job(NamedTuple):
    version: str  # of the prodsys that made it
    arguments: list[str]
    bundle: FileBundle
    kill_after: float  # seconds
    at_once: int = 1  # the jobs that share the cores of its machine


class JobOutcome(NamedTuple):
    exit_code: int
    data: JsonObject  # what --json prints
    written: Mapping[str, bytes]

    def __reduce__(self) -> tuple[Any, ...]:
        """A decomposition may be nested more deeply than `pickle` can go."""
        if "decomposition" not in self.data:
            return JobOutcome, tuple(self)
        return _joined, (self.exit_code, Pieces.of(self.data), self.written)

    @classmethod
    def of(cls, report: Report) -> JobOutcome:
        return cls(report.exit_code, report.data, {})

    @classmethod
    def failure(cls, message: str, hint: str = "") -> JobOutcome:
        """For a job that was lost through no fault that its input is known to have."""
        return cls.of(error_report(RAISED, (Diagnostic(message, hint=hint),)))


def _joined(exit_code: int, data: Pieces, written: Mapping[str, bytes]) -> JobOutcome:
    return JobOutcome(exit_code, data.joined(), written)
