"""Runs each job in a child process, so that a crash or a hang there costs the caller nothing else."""

from __future__ import annotations

import signal
import time
from collections.abc import Callable
from threading import Event, Thread

from prodsys import version
from prodsys.batch.jobs import Job, JobOutcome
from prodsys.report.report import GAVE_UP, gave_up_report
from prodsys.workers import Worker, WorkerLost

TICK = 0.1


class WorkerProcess:
    """One child process, which is started when needed and kept while it is fit for another job."""

    def __init__(self) -> None:
        self._worker: Worker[Job, tuple[JobOutcome, bool]] | None = None

    def run(self, job: Job, is_wanted: Callable[[], bool], memory: float | None) -> JobOutcome:
        """`memory` is the limit for a job that sets none."""
        if job.version != version.VERSION:
            message = f"the worker has prodsys {version.VERSION}, and the batch has {job.version}"
            return JobOutcome.failure(message, "install one version everywhere")
        if memory:
            job = job._replace(arguments=[job.arguments[0], f"--memory-limit={memory:.0f}B", *job.arguments[1:]])
        if self._worker and self._worker.exit_code() is not None:
            self.close()
        worker = self._worker = self._worker or Worker("prodsys.batch.worker_main")
        done, deadline, is_reusable = Event(), time.monotonic() + job.kill_after, False

        def watch() -> None:
            while not done.wait(TICK):
                if time.monotonic() >= deadline or not is_wanted():
                    worker.kill()

        watchdog = Thread(target=watch, daemon=True)
        watchdog.start()
        try:
            worker.send(job)
            outcome, is_reusable = worker.receive()
        except WorkerLost:
            if time.monotonic() >= deadline:
                return JobOutcome.of(gave_up_report(GAVE_UP, f"the job was ended after {job.kill_after:g} s"))
            return _crash(worker.exit_code(wait=1))
        finally:
            done.set()
            watchdog.join()
            if not is_reusable:
                self.close()
        return outcome

    def close(self) -> None:
        worker, self._worker = self._worker, None
        if worker:
            worker.close()


def _crash(code: int | None) -> JobOutcome:
    if code is None or code >= 0:
        return JobOutcome.failure(f"the job's process ended without a result, with exit code {code}")
    hint = "if the machine ran out of memory, lower --jobs or --memory-limit" if -code == signal.SIGKILL else ""
    return JobOutcome.failure(f"the job's process was ended by signal {-code} ({signal.strsignal(-code)})", hint)
