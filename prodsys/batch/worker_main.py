"""The program of a process that runs jobs, one after another. Both of its pipes lead to the process that started it."""

from __future__ import annotations

import gc
import io
import json
import os
import pickle
import signal
from queue import SimpleQueue
from threading import Thread

from prodsys.batch.jobs import Job, JobOutcome
from prodsys.commands.execute import prepare_process, report_of
from prodsys.files import instead_of_disk
from prodsys.limits import MEGABYTE, measured_memory
from prodsys.report.report import ANSWER, BAD_INPUT, NONE_EXISTS, json_text

# A memory limit is on the whole process, so what one job leaves behind must not count against the next.
_MOST_LEFT_BEHIND = 20 * MEGABYTE
_JOBS_BETWEEN_COLLECTIONS = 10


def serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the batch to act on
    prepare_process()
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    nowhere = os.open(os.devnull, os.O_RDWR)
    os.dup2(nowhere, 0)
    os.dup2(nowhere, 1)
    jobs: SimpleQueue[Job] = SimpleQueue()
    Thread(target=_receive, args=(requests, jobs), daemon=True).start()
    at_first, served = measured_memory(), 0
    while True:
        held: list[object] = []
        outcome = _outcome(jobs.get(), held)
        is_sound = outcome.exit_code in (ANSWER, NONE_EXISTS, BAD_INPUT)  # a limit may strike in the middle of anything
        is_reusable = is_sound and measured_memory() - at_first < _MOST_LEFT_BEHIND
        pickle.dump((outcome, is_reusable), replies)
        replies.flush()
        if not is_reusable:
            os._exit(0)
        served += 1
        if served % _JOBS_BETWEEN_COLLECTIONS == 0:
            gc.collect(0)


def _receive(requests: io.BufferedReader, jobs: SimpleQueue[Job]) -> None:
    """Ends the process when the pipe closes, so that it outlives no batch, however that was ended."""
    try:
        while True:
            jobs.put(pickle.load(requests))
    finally:
        os._exit(0)


def _outcome(job: Job, held: list[object]) -> JobOutcome:
    with instead_of_disk(job.parcel):
        report = report_of(job.arguments, held)
    return JobOutcome(report.exit_code, json.loads(json_text(report.data)), job.parcel.written)


if __name__ == "__main__":
    serve()
