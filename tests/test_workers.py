"""The protocol between a parent and a worker process."""

from contextlib import closing

import pytest

from prodsys.workers import Worker, WorkerLost

DOUBLER = """
import os
from prodsys.workers import Parent

parent = Parent()
while (request := parent.receive()) != "end":
    print("a stray line", flush=True)
    parent.send(request * 2)
os._exit(7)
"""


@pytest.fixture
def worker(tmp_path, monkeypatch):
    (tmp_path / "doubler.py").write_text(DOUBLER)
    monkeypatch.syspath_prepend(tmp_path)
    with closing(Worker("doubler")) as worker:
        yield worker


def test_messages_go_both_ways_whatever_the_worker_prints(worker):
    for request in (21, b"larger than a pipe" * 50_000):
        worker.send(request)
        assert worker.receive() == request * 2
    assert worker.exit_code() is None


def test_a_worker_that_ends_is_lost(worker):
    worker.send("end")
    with pytest.raises(WorkerLost):
        worker.receive()
    assert worker.exit_code(wait=30) == 7


def test_a_closed_worker_is_lost(worker):
    worker.close()
    with pytest.raises(WorkerLost):
        worker.send(1)
