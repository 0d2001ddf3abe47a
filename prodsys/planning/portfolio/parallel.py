"""The parallel portfolio: further lanes, each a share of the searches, in worker processes. As a program, it is one.

A worker reads its job from standard input, and ends when that closes: so none outlives its parent, however that dies.
"""

from __future__ import annotations

import json
import os
import pickle
import subprocess
import sys
from array import array
from contextlib import ExitStack, suppress
from queue import SimpleQueue
from threading import Thread

from prodsys.containers import JaggedArray
from prodsys.errors import LimitReached
from prodsys.limits import MEGABYTE, Budget, memory_in_use
from prodsys.planning.portfolio.analyses import TaskAnalyses
from prodsys.planning.portfolio.anytime import outcomes
from prodsys.planning.portfolio.outcomes import Outcomes, SearchOutcome
from prodsys.planning.spaces.ground import GroundSpace
from prodsys.planning.statistics import SearchStatistics

_HEADROOM = 4
_ALONE_AT_FIRST = 30_000_000  # work; an easy task is done before a process could start


def shared_outcomes(tables: TaskAnalyses, aim: str, jobs: int) -> Outcomes:
    """The outcomes of all lanes, until one lane is finished.

    The memory limit is divided among them, so there are no more than can each have a few times what this one has.
    """
    budget = tables.account.budget
    whole_limit = budget.memory_limit
    lanes = max(1, int(min(jobs, 2 if aim == "optimal" else jobs, whole_limit / (_HEADROOM * memory_in_use() + 1))))
    news: SimpleQueue[SearchOutcome | None] = SimpleQueue()
    start_at = tables.account.spent + _ALONE_AT_FIRST
    workers: list[subprocess.Popen[bytes]] = []
    with ExitStack() as cleanup:
        cleanup.callback(setattr, budget, "memory_limit", whole_limit)
        try:
            for outcome in outcomes(tables, aim, 0, lanes):
                yield outcome
                if not workers and tables.account.spent > start_at:
                    budget.memory_limit = whole_limit / lanes
                    workers = [_spawn(tables, aim, lane, lanes, news, cleanup) for lane in range(1, lanes)]
                while not news.empty():
                    if (outcome := news.get()) is None:
                        return
                    yield outcome
        except (LimitReached, KeyboardInterrupt) as stop:
            yield from filter(None, [news.get() for _ in range(news.qsize())])  # what the others found still counts
            if workers and isinstance(stop, LimitReached) and stop.message.startswith("the memory"):
                whole = f"{whole_limit / MEGABYTE:,.0f} MB"
                raise LimitReached(f"{stop.message}, as one of {lanes} jobs that share {whole}") from None
            raise


def _spawn(
    tables: TaskAnalyses, aim: str, lane: int, lanes: int, news: SimpleQueue[SearchOutcome | None], cleanup: ExitStack
) -> subprocess.Popen[bytes]:
    task = tables.task._asdict()
    for name in ("conditions", "results"):
        task[name] = array("i", bytes(task[name].start)), array("i", bytes(task[name].items))
    job = pickle.dumps((task, aim, lane, lanes, tables.account.budget.memory_limit))
    worker = subprocess.Popen(
        [sys.executable, "-P", "-m", __name__],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
    )
    reader = Thread(target=_read_reports, args=(worker, job, news), daemon=True)
    cleanup.enter_context(worker)
    cleanup.callback(worker.kill)
    reader.start()
    return worker


def _read_reports(worker: subprocess.Popen[bytes], job: bytes, news: SimpleQueue[SearchOutcome | None]) -> None:
    """A worker that dies or meets its limit says nothing more, and the other lanes go on."""
    assert worker.stdin and worker.stdout
    with suppress(OSError, ValueError):
        worker.stdin.write(job)
        worker.stdin.flush()
        for line in worker.stdout:
            fields = json.loads(line)
            news.put(fields and SearchOutcome(*fields))


def _work() -> None:
    from prodsys.grounding.task import Task

    task, aim, lane, lanes, memory_limit = pickle.load(sys.stdin.buffer)
    Thread(target=lambda: (sys.stdin.buffer.read(), os._exit(0)), daemon=True).start()
    task |= {name: JaggedArray(*task[name]) for name in ("conditions", "results")}
    account = SearchStatistics(Budget(memory_limit=memory_limit))
    with suppress(LimitReached):
        for outcome in outcomes(TaskAnalyses(GroundSpace(Task(**task), account.pacer), account), aim, lane, lanes):
            if outcome:
                print(json.dumps(outcome), flush=True)
        print("null", flush=True)
    os._exit(0)


if __name__ == "__main__":
    _work()
