"""Hands out the jobs of a batch, a few at a time, and gives each file exactly one result."""

from __future__ import annotations

import os
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import Executor, Future
from contextlib import closing
from queue import Empty, SimpleQueue

from prodsys.batch.command_template import CommandTemplate
from prodsys.batch.executors import Submit, borrowed_workers, local_workers
from prodsys.batch.jobs import Job, JobOutcome
from prodsys.batch.worker_process import TICK
from prodsys.errors import InputError
from prodsys.limits import cores
from prodsys.report.report import BAD_INPUT, JsonObject, error_report

JOBS_ON_AN_EXECUTOR = 256


def run_batch(
    command: Sequence[str | os.PathLike[str]],
    each: Iterable[str | os.PathLike[str]],
    *,
    into: str | None = None,
    executor: Executor | None = None,
    jobs: int | None = None,
    ordered: bool = False,
    kill_after: float | None = None,
    progress: Callable[[int], None] | None = None,
) -> Generator[JsonObject, None, None]:
    """Run a command line, such as `["plan", "domain.pddl", "--optimal"]`, once for each file.

    Yields what `--json` would print, with `file` and `exit_code`, as each job ends. Closing the generator
    ends the jobs. `progress` is given the number of finished jobs, several times a second.
    """
    if isinstance(command, str) or isinstance(each, str | os.PathLike):
        raise InputError("a batch takes a list of words and a list of files", hint='as in ["plan", "domain.pddl"]')
    if jobs is not None and jobs < 1:
        raise InputError("a batch needs at least 1 job at a time")
    files = [os.fspath(file) for file in each]
    template = CommandTemplate([os.fspath(word) for word in command], files, into, kill_after)
    at_once = max(1, min(jobs or (cores() if executor is None else JOBS_ON_AN_EXECUTOR), len(files)))

    def results() -> Generator[JsonObject, None, None]:
        workers = local_workers(at_once) if executor is None else borrowed_workers(executor)
        window = 2 * at_once if executor is None else at_once  # a local process has its next job waiting
        with workers as submit, closing(_outcomes(template, files, submit, window, progress)) as outcomes:
            for index, outcome in _in_order(outcomes) if ordered else outcomes:
                yield {"file": files[index], **outcome.data, "exit_code": outcome.exit_code}

    return results()


def _outcomes(
    template: CommandTemplate, files: list[str], submit: Submit, window: int, progress: Callable[[int], None] | None
) -> Generator[tuple[int, JobOutcome], None, None]:
    running: dict[Future[JobOutcome], int] = {}
    finished: SimpleQueue[Future[JobOutcome]] = SimpleQueue()
    started = 0
    try:
        while started < len(files) or running:
            if progress:
                progress(started - len(running))
            if started < len(files) and len(running) < window and finished.empty():
                index, started = started, started + 1
                try:
                    job = template.job(files[index])
                except InputError as error:
                    yield index, JobOutcome.of(error_report(BAD_INPUT, error.diagnostics))
                    continue
                future = _submitted(submit, job)
                running[future] = index
                future.add_done_callback(finished.put)
                continue
            try:
                future = finished.get(timeout=TICK)
            except Empty:
                continue
            yield running.pop(future), template.saved(_outcome(future))
    finally:
        for future in running:
            future.cancel()


def _submitted(submit: Submit, job: Job) -> Future[JobOutcome]:
    try:
        return submit(job)
    except Exception as error:  # the executor has broken down
        failed: Future[JobOutcome] = Future()
        failed.set_exception(error)
        return failed


def _outcome(future: Future[JobOutcome]) -> JobOutcome:
    if future.cancelled():
        return JobOutcome.failure("the executor dropped the job", "has the cluster shut down?")
    if error := future.exception():
        return JobOutcome.failure(f"the executor could not run the job: {type(error).__name__}: {error}")
    return future.result()


def _in_order(outcomes: Iterable[tuple[int, JobOutcome]]) -> Iterator[tuple[int, JobOutcome]]:
    early: dict[int, JobOutcome] = {}
    due = 0
    for index, outcome in outcomes:
        early[index] = outcome._replace(written={})
        while due in early:
            yield due, early.pop(due)
            due += 1
