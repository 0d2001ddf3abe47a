"""Runs each job in a child process, so that a crash or a hang there costs the caller nothing else."""

from __future__ import annotations

import os
import pickle
import signal
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from threading import Event, Thread

from prodsys import version
from prodsys.batch.jobs import Job, JobOutcome
from prodsys.report.report import GAVE_UP, gave_up_report

TICK = 0.1


class Runner:
    """One child process, which is started when needed and kept while it is fit for another job."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None

    def run(self, job: Job, is_wanted: Callable[[], bool], memory: float | None) -> JobOutcome:
        """`memory` is the limit for a job that sets none."""
        if job.version != version.VERSION:
            message = f"the worker has prodsys {version.VERSION}, and the batch has {job.version}"
            return JobOutcome.failure(message, "install one version everywhere")
        if memory:
            job = job._replace(arguments=[job.arguments[0], f"--memory-limit={memory:.0f}B", *job.arguments[1:]])
        if self._process and self._process.poll() is not None:
            self.close()
        process = self._process = self._process or _started()
        assert process.stdin and process.stdout
        done, deadline, is_reusable = Event(), time.monotonic() + job.kill_after, False

        def guard() -> None:
            while not done.wait(TICK):
                if time.monotonic() >= deadline or not is_wanted():
                    process.kill()

        guardian = Thread(target=guard, daemon=True)
        guardian.start()
        try:
            pickle.dump(job, process.stdin)
            process.stdin.flush()
            reply: tuple[JobOutcome, bool] = pickle.load(process.stdout)
            outcome, is_reusable = reply
        except (OSError, EOFError, pickle.UnpicklingError):
            if time.monotonic() >= deadline:
                return JobOutcome.of(gave_up_report(GAVE_UP, f"the job was ended after {job.kill_after:g} s"))
            with suppress(subprocess.TimeoutExpired):
                process.wait(1)
            return _crash(process.returncode)
        finally:
            done.set()
            guardian.join()
            if not is_reusable:
                self.close()
        return outcome

    def close(self) -> None:
        process, self._process = self._process, None
        if process:
            with suppress(OSError), process:  # closes the pipes, and waits
                process.kill()
            process.wait()


def _started() -> subprocess.Popen[bytes]:
    """The child finds this very prodsys, and never imports from the folder of the user's files."""
    home = os.path.dirname(os.path.dirname(os.path.abspath(version.__file__)))
    places = [place for place in sys.path if os.path.isabs(place) and (place == home or place != os.getcwd())]
    return subprocess.Popen(
        [sys.executable, "-P", "-m", "prodsys.batch.worker_main"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(places if home in places else [home, *places])},
    )


def _crash(code: int | None) -> JobOutcome:
    if code is None or code >= 0:
        return JobOutcome.failure(f"the job's process ended without a result, with exit code {code}")
    hint = "if the machine ran out of memory, lower --jobs or --memory-limit" if -code == signal.SIGKILL else ""
    return JobOutcome.failure(f"the job's process was ended by signal {-code} ({signal.strsignal(-code)})", hint)
