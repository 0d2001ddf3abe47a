"""The program of a worker process, which runs jobs one after another."""

from __future__ import annotations

import gc
import json
import os
from decimal import Decimal
from typing import Any

from prodsys.batch.jobs import Job, JobOutcome
from prodsys.commands.execute import prepare_process
from prodsys.commands.table import report_of
from prodsys.files import instead_of_disk
from prodsys.limits import MEGABYTE, measured_memory, share_cores
from prodsys.report.nesting import Pieces
from prodsys.report.report import ANSWER, BAD_INPUT, NONE_EXISTS, JsonObject, json_text
from prodsys.workers import Parent

# A memory limit is on the whole process, so what one job leaves behind must not count against the next.
_MOST_LEFT_BEHIND = 20 * MEGABYTE
_JOBS_BETWEEN_COLLECTIONS = 10


def _number(text: str) -> object:
    """A decimal, where a float would not be written with the same digits."""
    return float(text) if repr(float(text)) == text else Decimal(text)


def serve() -> None:
    parent: Parent[Job, tuple[JobOutcome, bool]] = Parent()
    prepare_process()
    at_first, served = measured_memory(), 0
    while True:
        held: list[object] = []
        outcome = _outcome(parent.receive(), held)
        is_sound = outcome.exit_code in (ANSWER, NONE_EXISTS, BAD_INPUT)  # a limit may strike in the middle of anything
        is_reusable = is_sound and measured_memory() - at_first < _MOST_LEFT_BEHIND
        parent.send((outcome, is_reusable))
        if not is_reusable:
            os._exit(0)
        served += 1
        if served % _JOBS_BETWEEN_COLLECTIONS == 0:
            gc.collect(0)


def _outcome(job: Job, held: list[object]) -> JobOutcome:
    share_cores(job.at_once)
    with instead_of_disk(job.bundle):
        report = report_of(job.arguments, held)
    try:
        data = _plain(report.data)
    except RecursionError:
        parts, mark = Pieces.of(report.data)
        data = Pieces(list(map(_plain, parts)), mark).joined()
    return JobOutcome(report.exit_code, data, job.bundle.written)


def _plain(data: JsonObject) -> Any:
    return json.loads(json_text(data), parse_float=_number)


if __name__ == "__main__":
    serve()
