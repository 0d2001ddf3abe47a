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

from prodsys.batch.jobs import Job, Outcome
from prodsys.batch.processes import Runner
from prodsys.limits import default_memory_limit

Submit = Callable[[Job], Future[Outcome]]


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def local_workers(count: int) -> Iterator[Submit]:
    """Processes that each take many jobs, and share the default memory limit."""
    runners, idle, stopped = [Runner() for _ in range(count)], LifoQueue[Runner](), Event()
    for runner in runners:
        idle.put(runner)

    def run(job: Job) -> Outcome:
        runner = idle.get()
        try:
            return runner.run(job, lambda: not stopped.is_set(), default_memory_limit() / count)
        finally:
            idle.put(runner)

    threads = ThreadPoolExecutor(count)
    try:
        yield lambda job: threads.submit(run, job)
    finally:
        stopped.set()
        threads.shutdown(cancel_futures=True)
        for runner in runners:
            runner.close()


@contextmanager
def borrowed_workers(executor: Executor) -> Iterator[Submit]:
    if isinstance(executor, ThreadPoolExecutor | ProcessPoolExecutor):
        # These cannot cancel a call that has begun, but they share this disk: jobs go on while the folder exists.
        with tempfile.TemporaryDirectory(prefix="prodsys-batch-") as lease:
            yield lambda job: executor.submit(prodsys_job, job, lease)
    else:
        yield lambda job: executor.submit(prodsys_job, job)


def prodsys_job(job: Job, lease: str | None = None) -> Outcome:
    """What an executor calls. Dask shows this name."""
    is_wanted, memory = (partial(os.path.exists, lease), None) if lease else _terms_of_worker()
    with closing(Runner()) as runner:
        return runner.run(job, is_wanted, memory)


def _terms_of_worker() -> tuple[Callable[[], bool], float | None]:
    """On Dask: whether the task still stands, and its thread's share of the worker's memory."""
    try:
        worker = sys.modules["distributed"].get_worker()
    except (KeyError, ValueError):
        return lambda: True, None
    task, memory = worker.state.tasks.get(worker.get_current_task()), worker.memory_manager.memory_limit

    def is_wanted() -> bool:
        is_closing = worker.status.name.startswith("clos")
        return task is not None and task.state not in ("cancelled", "released", "forgotten") and not is_closing

    return is_wanted, memory / worker.state.nthreads if memory else None
