"""The parallel portfolio: further lanes, each a share of the searches, in worker processes. As a program, it is one."""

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

# A `Task`'s fields, with jagged arrays as pairs of plain ones; the aim, the lane, the lanes, and the memory limit.
_Job = tuple[dict[str, Any], str, int, int, float]

_HEADROOM = 4
_ALONE_AT_FIRST = 30_000_000  # work; an easy task is done before a process could start


def shared_outcomes(tables: TaskAnalyses, aim: str, jobs: int) -> Outcomes:
    """The outcomes of all lanes, until one lane is finished.

    The memory limit is divided among them, so there are no more than can each have a few times what this one has.
    """
    budget = tables.statistics.budget
    whole_limit = budget.memory_limit
    lanes = max(1, int(min(jobs, 2 if aim == "optimal" else jobs, whole_limit / (_HEADROOM * memory_in_use() + 1))))
    news: SimpleQueue[SearchOutcome | None] = SimpleQueue()
    start_at = tables.statistics.spent + _ALONE_AT_FIRST
    has_workers = False
    with ExitStack() as cleanup:
        cleanup.callback(setattr, budget, "memory_limit", whole_limit)
        try:
            for outcome in outcomes(tables, aim, 0, lanes):
                yield outcome
                if not has_workers and lanes > 1 and tables.statistics.spent > start_at:
                    budget.memory_limit = whole_limit / lanes
                    has_workers = True
                    for lane in range(1, lanes):
                        cleanup.callback(_spawn(tables, aim, lane, lanes, news).close)
                while not news.empty():
                    if (outcome := news.get()) is None:
                        return
                    yield outcome
        except (LimitReached, KeyboardInterrupt) as stop:
            yield from filter(None, [news.get() for _ in range(news.qsize())])  # what the others found still counts
            is_out_of_memory = budget.reached and budget.elapsed < budget.time_limit
            if has_workers and isinstance(stop, LimitReached) and is_out_of_memory:
                whole = f"{whole_limit / MEGABYTE:,.0f} MB"
                raise LimitReached(f"{stop.message}, as one of {lanes} jobs that share {whole}") from None
            raise


def _spawn(
    tables: TaskAnalyses, aim: str, lane: int, lanes: int, news: SimpleQueue[SearchOutcome | None]
) -> Worker[_Job, SearchOutcome | None]:
    task = tables.task._asdict()
    for name in ("conditions", "results"):
        task[name] = array("i", bytes(task[name].start)), array("i", bytes(task[name].items))
    job = task, aim, lane, lanes, tables.statistics.budget.memory_limit
    worker: Worker[_Job, SearchOutcome | None] = Worker(__name__)

    def read_outcomes() -> None:
        """A worker that dies or meets its limit says nothing more, and the other lanes go on."""
        with suppress(WorkerLost):
            worker.send(job)
            while True:
                news.put(worker.receive())

    Thread(target=read_outcomes, daemon=True).start()
    return worker


def _work() -> None:
    from prodsys.grounding.task import Task

    parent: Parent[_Job, SearchOutcome | None] = Parent()
    task, aim, lane, lanes, memory_limit = parent.receive()
    task |= {name: JaggedArray(*task[name]) for name in ("conditions", "results")}
    account = SearchStatistics(Budget(memory_limit=memory_limit))
    with suppress(LimitReached):
        for outcome in outcomes(TaskAnalyses(GroundSpace(Task(**task), account.meter), account), aim, lane, lanes):
            if outcome:
                parent.send(outcome)
        parent.send(None)  # this lane is finished
    os._exit(0)


if __name__ == "__main__":
    _work()
