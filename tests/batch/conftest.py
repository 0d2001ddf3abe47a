import json
import subprocess
import sys
import time
from pathlib import Path

import pytest

PATIENCE = 120
DOMAIN = "operator step(?n) if at(?n), ?n < 9 then at(?n + 1), not at(?n)\nfacts at(0)\n"
ENDLESS = "facts forall (?a in 1..10 ** 6, ?b in 1..10 ** 6, ?a * ?b < 0: never)\ngoal at(1)\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """`domain`, a problem `pN` with a plan of N steps, `stuck` with none, `bad`, and `endless`."""
    files = {"domain": DOMAIN, "stuck": "goal at(10)", "bad": "\ngoal at(", "endless": ENDLESS}
    for name, text in (files | {f"p{n}": f"goal at({n})" for n in range(10)}).items():
        (tmp_path / name).write_text(text)
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def start(pytestconfig, monkeypatch):
    """Starts `prodsys batch`, as the leader of a group of processes."""
    monkeypatch.setenv("PYTHONPATH", str(pytestconfig.rootpath))
    started = []

    def start(*words, **options):
        process = subprocess.Popen(
            [sys.executable, "-m", "prodsys", "batch", *words],
            **{"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, **options},
            start_new_session=True,
        )
        started.append(process)
        return process

    yield start
    for process in started:
        with process:
            process.kill()


def lines(text):
    return [json.loads(line) for line in text.splitlines()]


def until(condition):
    deadline = time.monotonic() + PATIENCE
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


def read(path):
    try:
        return Path(path).read_text()
    except OSError:  # the process has just ended
        return ""


def runners(parent):
    """The ids of a process's children that run jobs."""
    children = " ".join(read(task / "children") for task in Path(f"/proc/{parent}/task").glob("*")).split()
    return [int(child) for child in children if "prodsys.batch.worker_main" in read(f"/proc/{child}/cmdline")]


def busy_runners(parent):
    """Those that have their job: a runner starts a second thread once it is ready."""
    return [pid for pid in runners(parent) if "Threads:\t2" in read(f"/proc/{pid}/status")]


def have_ended(pids):
    return not any(read(f"/proc/{pid}/cmdline") for pid in pids)


on_linux = pytest.mark.skipif(sys.platform != "linux", reason="looks for processes in /proc")
