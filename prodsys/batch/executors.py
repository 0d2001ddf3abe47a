"""Where jobs run. Each kind of place has its own way to tell a running job that it is no longer wanted."""

from __future__ import annotations

import os
import sys
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future, ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import closing, contextmanager
from functools import partial
from queue import LifoQueue
from threading import Event
from typing import Any

from prodsys.batch.jobs import Job, JobOutcome
from prodsys.batch.worker_process import WorkerProcess
from prodsys.limits import default_memory_limit

Submit = Callable[[Job], Future[JobOutcome]]


@contextmanager
def local_workers(count: int) -> Iterator[Submit]:
    """Processes that each take many jobs, and share the default memory limit."""
    processes, idle, stopped = [WorkerProcess() for _ in range(count)], LifoQueue[WorkerProcess](), Event()
    for process in processes:
        idle.put(process)

    def run(job: Job) -> JobOutcome:
        process = idle.get()
        try:
            job = job._replace(at_once=count)
            return process.run(job, lambda: not stopped.is_set(), default_memory_limit() / count)
        finally:
            idle.put(process)

    threads = ThreadPoolExecutor(count)
    try:
        yield lambda job: threads.submit(run, job)
    finally:
        stopped.set()
        threads.shutdown(cancel_futures=True)
        for process in processes:
            process.close()


@contextmanager
def borrowed_workers(executor: Executor) -> Iterator[Submit]:
    if isinstance(executor, ThreadPoolExecutor | ProcessPoolExecutor):
        # These cannot cancel a call that has begun, but they share this disk: jobs go on while the folder exists.
        with tempfile.TemporaryDirectory(prefix="prodsys-batch-") as lease:
            yield lambda job: executor.submit(prodsys_job, job, lease)
    else:
        yield lambda job: executor.submit(prodsys_job, job)


def prodsys_job(job: Job, lease: str | None = None) -> JobOutcome:
    """What an executor calls. Dask shows this name."""
    with closing(WorkerProcess()) as process:
        if lease:
            return process.run(job, partial(os.path.exists, lease), None)
        try:
            worker = sys.modules["distributed"].get_worker()
        except (KeyError, ValueError):
            return process.run(job, lambda: True, None)
        return _on_dask(job, process, worker)


def _on_dask(job: Job, process: WorkerProcess, worker: Any) -> JobOutcome:
    """The job goes on while its task stands, and has its thread's share of the worker's memory."""
    task, memory = worker.state.tasks.get(worker.get_current_task()), worker.memory_manager.memory_limit
    is_dropped = False

    def is_wanted() -> bool:
        nonlocal is_dropped
        is_dropped |= task is None or task.state == "cancelled" or worker.status.name in ("closing", "closed")
        return not is_dropped

    job = job._replace(at_once=worker.state.nthreads)
    outcome = process.run(job, is_wanted, memory / worker.state.nthreads if memory else None)
    if is_dropped:  # Dask may want the task again by now, and must not take this for its result
        raise sys.modules["distributed"].Reschedule
    return outcome
