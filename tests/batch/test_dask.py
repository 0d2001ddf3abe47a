"""On a real cluster on loopback, whose workers stand in a folder that has none of the files."""

import os
import signal
import subprocess
import sys

import pytest

from prodsys.batch import run_batch
from prodsys.cli.main import main
from tests.batch.conftest import ENDLESS, PATIENCE, busy_runners, have_ended, lines, on_linux, until

distributed = pytest.importorskip("distributed")
pytestmark = on_linux

WORKER = """
import asyncio, sys, distributed

async def work():
    options = {"host": "127.0.0.1", "dashboard": False, "dashboard_address": "127.0.0.1:0"}
    async with distributed.Worker(sys.argv[1], nthreads=1, **options) as worker:
        await worker.finished()

asyncio.run(work())
"""


@pytest.fixture
def client():
    options = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": None}
    scheduler = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with (
        distributed.LocalCluster(n_workers=0, scheduler_kwargs=scheduler, **options) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture
def workers(client, tmp_path_factory, pytestconfig):
    processes = []

    def workers(count):
        for _ in range(count):
            command = [sys.executable, "-c", WORKER, client.scheduler.address]
            environment = os.environ | {"PYTHONPATH": str(pytestconfig.rootpath)}
            away = tmp_path_factory.mktemp("worker")
            processes.append(subprocess.Popen(command, cwd=away, env=environment, stderr=subprocess.DEVNULL))
        client.wait_for_workers(count, PATIENCE)
        return processes

    yield workers
    for process in processes:
        process.kill()
        process.wait()


def test_a_worker_is_killed_half_way(client, workers, folder):
    victim, _ = workers(2)
    (folder / "lib").mkdir()
    (folder / "lib/target").write_text('relation to(n: int)\nload to from "to.csv"\ninclude "../domain"')
    (folder / "lib/to.csv").write_text("n\n1\n")
    for n in range(8):
        (folder / f"q{n}").write_text(f"goal to(?t), at(?t + {n})")
    orphans = []

    def kill(done):
        if done >= 3 and not orphans and (busy := busy_runners(victim.pid)):
            victim.kill()
            orphans.extend(busy)

    # The endless jobs make sure that each worker is still in the middle of one.
    files = [*(f"q{n}" for n in range(8)), "bad"]
    (folder / "endless2").write_text(ENDLESS)
    files[4:4] = "endless", "endless2"
    command = ["plan", "lib/target", "--plan-file", "{name}.plan", "--time-limit", "2"]
    results = list(run_batch(command, files, executor=client.get_executor(), jobs=2, ordered=True, progress=kill))
    assert orphans and until(lambda: have_ended(orphans))
    assert [result["file"] for result in results] == files
    assert [result["exit_code"] for result in results] == [0] * 4 + [3] * 2 + [0] * 4 + [2]
    assert [(folder / f"q{n}.plan").read_text().count("(step") for n in range(8)] == list(range(1, 9))


def test_the_command_line_and_its_end(client, workers, start):
    (worker,) = workers(1)
    dask = ["plan", "domain", "--dask", client.scheduler.address, "--jobs", "1", "--each"]
    for knock, code in [(signal.SIGINT, 130), (signal.SIGKILL, -9)]:
        batch = start(*dask, "p2", "endless")
        assert lines(batch.stdout.readline())[0]["cost"] == 2
        children = until(lambda: busy_runners(worker.pid))
        batch.send_signal(knock)
        assert batch.wait(PATIENCE) == code
        assert "Traceback" not in batch.stderr.read()
        assert until(lambda: have_ended(children))  # noqa: B023


def test_a_cluster_that_shuts_down(client, start):
    batch = start("plan", "domain", "--dask", client.scheduler.address, "--each", "p1", "p2")
    assert "no workers yet" in batch.stderr.readline()
    until(lambda: len(client.cluster.scheduler.tasks) == 2)
    client.cluster.close()
    out, err = batch.communicate(timeout=PATIENCE)
    assert (batch.returncode, [line["status"] for line in lines(out)]) == (4, ["error", "error"])
    assert "Traceback" not in err


def test_an_address_that_is_none(capsys):
    assert main(["batch", "plan", "domain", "--each", "p1", "--dask", "nonsense://127.0.0.1"]) == 2
    assert "cannot reach a Dask scheduler" in capsys.readouterr().err
