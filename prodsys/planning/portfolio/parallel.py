"""The parallel portfolio: workers in other processes, each with a share of the searches. As a program, it is one."""

from __future__ import annotations

import os
from array import array
from contextlib import ExitStack, suppress
from queue import SimpleQueue
from threading import Thread
from typing import Any

from prodsys.containers import JaggedArray
from prodsys.errors import LimitReached
from prodsys.limits import MEGABYTE, Budget, memory_in_use
from prodsys.planning.ground_space import GroundSpace
from prodsys.planning.portfolio.analyses import TaskAnalyses
from prodsys.planning.portfolio.anytime import outcomes
from prodsys.planning.portfolio.outcomes import Outcomes, SearchOutcome
from prodsys.planning.statistics import SearchStatistics
from prodsys.workers import Parent, Worker, WorkerLost

# A `Task`'s fields, with jagged arrays as pairs of plain ones; the aim, its number, how many, and its memory.
_Job = tuple[dict[str, Any], str, int, int, float]

_HEADROOM = 4
_ALONE_AT_FIRST = 30_000_000  # work; an easy task is done before a process could start


def shared_outcomes(analyses: TaskAnalyses, aim: str, jobs: int) -> Outcomes:
    """The outcomes of all workers, until one is finished.

    The memory limit is divided among them, so there are no more than can each have a few times what this one has.
    """
    budget = analyses.statistics.budget
    whole_limit = budget.memory_limit
    worker_count = max(
        1, int(min(jobs, 2 if aim == "optimal" else jobs, whole_limit / (_HEADROOM * memory_in_use() + 1)))
    )
    received: SimpleQueue[SearchOutcome | None] = SimpleQueue()
    start_at = analyses.statistics.spent + _ALONE_AT_FIRST
    has_workers = False
    with ExitStack() as cleanup:
        cleanup.callback(setattr, budget, "memory_limit", whole_limit)
        try:
            for outcome in outcomes(analyses, aim, 0, worker_count):
                yield outcome
                if not has_workers and worker_count > 1 and analyses.statistics.spent > start_at:
                    budget.memory_limit = whole_limit / worker_count
                    has_workers = True
                    for number in range(1, worker_count):
                        cleanup.callback(_spawn(analyses, aim, number, worker_count, received).close)
                while not received.empty():
                    if (outcome := received.get()) is None:
                        return
                    yield outcome
        except (LimitReached, KeyboardInterrupt) as stop:
            yield from filter(
                None, [received.get() for _ in range(received.qsize())]
            )  # what the others found still counts
            is_out_of_memory = budget.reached and budget.elapsed < budget.time_limit
            if has_workers and isinstance(stop, LimitReached) and is_out_of_memory:
                whole = f"{whole_limit / MEGABYTE:,.0f} MB"
                raise LimitReached(f"{stop.message}, as one of {worker_count} jobs that share {whole}") from None
            raise


def _spawn(
    analyses: TaskAnalyses, aim: str, number: int, worker_count: int, received: SimpleQueue[SearchOutcome | None]
) -> Worker[_Job, SearchOutcome | None]:
    task = analyses.task._asdict()
    for name in ("conditions", "results"):
        task[name] = array("i", bytes(task[name].start)), array("i", bytes(task[name].items))
    job = task, aim, number, worker_count, analyses.statistics.budget.memory_limit
    worker: Worker[_Job, SearchOutcome | None] = Worker(__name__)

    def read_outcomes() -> None:
        """A worker that dies or meets its limit says nothing more, and the other workers go on."""
        with suppress(WorkerLost):
            worker.send(job)
            while True:
                received.put(worker.receive())

    Thread(target=read_outcomes, daemon=True).start()
    return worker


def _work() -> None:
    from prodsys.grounding.task import Task, Ungroundable

    parent: Parent[_Job, SearchOutcome | None] = Parent()
    task, aim, number, worker_count, memory_limit = parent.receive()
    task |= {name: JaggedArray(*task[name]) for name in ("conditions", "results")}
    statistics = SearchStatistics(Budget(memory_limit=memory_limit))
    with suppress(LimitReached, Ungroundable):  # the first process deals with either
        for outcome in outcomes(
            TaskAnalyses(GroundSpace(Task(**task), statistics.meter), statistics), aim, number, worker_count
        ):
            if outcome:
                parent.send(outcome)
        parent.send(None)  # this worker is finished
    os._exit(0)


if __name__ == "__main__":
    _work()
