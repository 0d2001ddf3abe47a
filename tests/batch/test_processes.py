"""A slow or crashed job costs its own line, and no process outlives the batch."""

import json
import os
import select
import signal

import pytest

from prodsys.batch import run_batch
from tests.batch.conftest import PATIENCE, busy_runners, have_ended, lines, on_linux, runners, until
from tests.batch.test_results import EXECUTORS, PLAN

pytestmark = on_linux


def test_a_limit_holds_for_each_job():
    results = run_batch([*PLAN, "--time-limit", "2"], ["endless", "p1"], jobs=1)
    assert [(result["status"], result["exit_code"]) for result in results] == [("gave_up", 3), ("solved", 0)]


def test_a_job_that_hangs_is_ended_by_force():
    def freeze(done):
        for pid in runners(os.getpid()) if not frozen else ():
            os.kill(pid, signal.SIGSTOP)
            frozen.append(pid)

    frozen = []
    (result,) = run_batch(PLAN, ["endless"], kill_after=1, progress=freeze)
    assert (result["status"], result["reason"]) == ("gave_up", "the job was ended after 1 s")
    assert frozen and have_ended(frozen)


def test_a_crash_costs_one_line(start):
    batch = start(*PLAN, "--each", "endless", "p1", "p2", "--jobs", "1")
    (runner,) = until(lambda: busy_runners(batch.pid))
    os.kill(runner, signal.SIGKILL)
    crashed, *others = lines(batch.communicate(timeout=PATIENCE)[0])
    assert "signal 9" in crashed["errors"][0]["message"]
    assert [line["cost"] for line in others] == [1, 2]
    assert batch.returncode == 4


@pytest.mark.parametrize(("knock", "code"), [("ctrl-c", 130), ("closed pipe", 141), ("term", -15), ("kill", -9)])
def test_nothing_is_left_behind(start, knock, code):
    batch = start(*PLAN, "--each", "endless", "p1", "endless", "endless", "--jobs", "2")
    assert json.loads(batch.stdout.readline())["file"] == "p1"
    children = until(lambda: len(found := busy_runners(batch.pid)) == 2 and found)
    if knock == "ctrl-c":
        os.killpg(batch.pid, signal.SIGINT)
    elif knock == "closed pipe":
        batch.stdout.close()
    else:
        batch.send_signal(-code)
    assert batch.wait(PATIENCE) == code
    assert until(lambda: have_ended(children))
    assert batch.stderr.read() == ("Interrupted after 1 of 4: 1 solved.\n" if knock == "ctrl-c" else "")


@pytest.mark.parametrize("kind", EXECUTORS)
def test_closing_the_results_ends_the_jobs(kind):
    with EXECUTORS[kind]() as executor:  # leaving it waits for every call
        results = run_batch(PLAN, ["endless", "p1", "endless", "endless"], executor=executor, jobs=2)
        assert next(results)["file"] == "p1"
        results.close()
    assert not runners(os.getpid())


def test_a_terminal_shows_a_bar(start):
    screen, terminal = os.openpty()
    batch, shown = start(*PLAN, "--each", "p1", "endless", stderr=terminal), b""
    while b"[##########          ] 1/2" not in shown:
        assert select.select([screen], [], [], PATIENCE)[0]
        shown += os.read(screen, 4096)
    batch.send_signal(signal.SIGINT)
    assert [line["file"] for line in lines(batch.communicate(timeout=PATIENCE)[0])] == ["p1"]
    os.close(screen)
    os.close(terminal)
