"""Memory, cores and streams in containers, on macOS and Windows, and inside a host program."""

import io
import os
import signal
import subprocess
import sys
from math import inf
from types import SimpleNamespace

import psutil
import pytest

import prodsys
from prodsys import cgroups, limits
from prodsys.batch import run_batch
from prodsys.cli.main import main
from prodsys.commands import progress_line, watchdog
from prodsys.files import shipped_folder

GB = 1 << 30
UNLIMITED = 9223372036854771712
DOMAINS = shipped_folder("domains")


@pytest.fixture(autouse=True)
def fresh_total():
    limits.total_memory.cache_clear()
    yield
    limits.total_memory.cache_clear()


@pytest.fixture
def tree(tmp_path, monkeypatch):
    """Makes the process's list of groups, its mounts as (root, folder, type, options), and the groups' files."""

    def tree(groups, mounts, files):
        top = str(tmp_path).replace(" ", r"\040")
        lines = [f"9 8 0:7 {root} {top}/{at} rw shared:4 - {kind} none rw,{rest}" for root, at, kind, rest in mounts]
        for name, text in {"cgroup": groups, "mountinfo": "\n".join(lines), **files}.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(f"{text}\n")

    monkeypatch.setattr(cgroups, "_PROCESS", str(tmp_path))
    return tree


V2 = [("/", "g", "cgroup2", "nsdelegate")]
V1 = [("/", "m", "cgroup", "memory"), ("/", "c", "cgroup", "cpu,cpuacct"), ("/", "s", "cgroup", "cpuset")]
TREES = {
    "v2, in a namespace": ("0::/", V2, {"g/memory.max": 500, "g/cpu.max": "150000 100000"}, 500, 1.5),
    "v2, nested": (
        "0::/a/b:c/d",
        V2,
        {"g/a/memory.max": 900, "g/a/b:c/memory.max": 300, "g/a/b:c/d/memory.max": "max", "g/x/memory.max": 1}
        | {"g/a/cpu.max": "50000 100000", "g/a/b:c/d/cpu.max": "400000 100000"},
        300,
        0.5,
    ),
    "v2, throttled": ("0::/a", V2, {"g/a/memory.max": 900, "g/a/memory.high": 700}, 700, inf),
    "v2, no limit": ("0::/a", V2, {"g/a/memory.max": "max", "g/a/cpu.max": "max 100000"}, inf, inf),
    "v2, outside the namespace": ("0::/../other", V2, {"g/memory.max": 500, "g/other/memory.max": 1}, inf, inf),
    "v1 beside an empty v2": (
        "4:memory:/a/b\n3:cpuset:/z\n2:cpu,cpuacct:/q\n1:name=systemd:/\n0::/",
        V1 + V2,
        {"m/a/memory.limit_in_bytes": 400, "m/a/b/memory.limit_in_bytes": UNLIMITED}
        | {
            "c/cpu.cfs_quota_us": -1,
            "c/cpu.cfs_period_us": 10,
            "c/q/cpu.cfs_quota_us": 30,
            "c/q/cpu.cfs_period_us": 10,
        },
        400,
        3,
    ),
    "v1, a container's part": (
        "4:memory:/docker/1/job",
        [("/docker/1", r"my\040m", "cgroup", "memory"), ("/docker/2", "n", "cgroup", "memory")],
        {"my m/job/memory.limit_in_bytes": 200, "n/memory.limit_in_bytes": 1},
        200,
        inf,
    ),
    "v1, limited from out of sight": (
        "4:memory:/pod/1",
        [("/pod/1", "m", "cgroup", "memory")],
        {"m/memory.limit_in_bytes": UNLIMITED, "m/memory.stat": "rss 5\nhierarchical_memory_limit 600\ntotal_rss 5"},
        600,
        inf,
    ),
    "not mounted": ("0::/a", [("/", "g", "tmpfs", "size=1")], {"g/a/memory.max": 1}, inf, inf),
}


@pytest.mark.parametrize("name", TREES)
def test_the_limits_of_control_groups(tree, name):
    *parts, memory, quota = TREES[name]
    tree(*parts)
    assert (cgroups.memory_limit(), cgroups.cpu_quota()) == (memory, quota)
    assert limits.default_memory_limit() == min(memory, psutil.virtual_memory().total) // 2


@pytest.mark.parametrize(
    ("affinity", "quota", "cores"), [(8, "max", 8), (8, 250, 3), (2, 400, 2), (8, 10, 1), (None, "max", 16)]
)
def test_cores(tree, monkeypatch, affinity, quota, cores):
    tree("0::/", V2, {"g/cpu.max": f"{quota} 100"})
    process = SimpleNamespace(cpu_affinity=lambda: range(affinity)) if affinity else object()  # as on macOS
    monkeypatch.setattr(psutil, "Process", lambda: process)
    monkeypatch.setattr(psutil, "cpu_count", lambda: 16)
    assert limits.cores() == cores


def test_a_batch_starts_no_more_processes_than_its_quota(tree, monkeypatch):
    tree("0::/", V2, {"g/cpu.max": "100 100"})
    started, start = [], subprocess.Popen
    monkeypatch.setattr(subprocess, "Popen", lambda *words, **options: started.append(1) or start(*words, **options))
    assert [line["status"] for line in run_batch(["check"], [f"{DOMAINS}/jugs.pddl-lite"] * 4)] == ["ok"] * 4
    assert len(started) == 1


def test_a_system_with_neither_sysconf_nor_proc(tree, monkeypatch):
    monkeypatch.delattr(os, "sysconf", raising=False)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(total=6 * GB))
    assert limits.default_memory_limit() == 3 * GB
    assert [line["status"] for line in run_batch(["check"], [f"{DOMAINS}/jugs.pddl-lite"])] == ["ok"]


def test_memory_that_was_freed_does_not_count():
    ballast = b"x" * (100 * limits.MEGABYTE)
    peak = limits.measured_memory()
    del ballast
    assert limits.measured_memory() < peak - 50 * limits.MEGABYTE


class TestInAHost:
    """The machine has 10 GB. Each firing adds `leak` to the process, and every check measures."""

    COUNT = "function grow(?n)\nfacts n(0)\nrule r if n(?n) as ?f then retract ?f, n(grow(?n))"

    @pytest.fixture
    def host(self, monkeypatch):
        def grow(number):
            host.size += host.leak
            return number + 1

        host = SimpleNamespace(size=GB, leak=0, functions={"grow": grow})
        monkeypatch.setattr(cgroups, "memory_limit", lambda: 10 * GB)
        monkeypatch.setattr(os, "sysconf", lambda _: GB, raising=False)
        monkeypatch.setattr(limits, "measured_memory", lambda: host.size)
        monkeypatch.setattr(limits, "_SECONDS_BETWEEN_LOOKS", 0)
        monkeypatch.setattr(limits, "_SECONDS_OF_A_SMALL_COMMAND", 0)
        return host

    def engine(self, host, **options):
        return prodsys.Engine(prodsys.parse(self.COUNT), functions=host.functions, **options)

    def test_an_engine_outlives_the_growth_of_its_host(self, host):
        engine = self.engine(host)
        for host.size in (GB, 4 * GB, 7 * GB, 9 * GB, 2 * GB):
            assert engine.run(5000).firings == 5000

    @pytest.mark.parametrize("size", [1, 8])
    def test_a_call_may_add_half_of_what_is_left(self, host, size):
        engine = self.engine(host)
        engine.run(5000)
        host.size, host.leak = size * GB, GB // 10_000
        assert "memory limit" in engine.run(100_000).reason
        assert host.size / GB == pytest.approx((size + 10) / 2, abs=0.3)

    def test_a_given_limit_is_on_the_whole_process(self, host):
        engine = self.engine(host, budget=prodsys.Budget(memory_limit=2 * GB))
        host.size = 3 * GB
        assert "memory limit of 2,048 MB" in engine.run(5000).reason

    def test_a_limit_that_is_handed_on_leaves_room_above_the_host(self, host):
        host.size = 8 * GB
        assert prodsys.Budget().memory_limit == 9 * GB

    def test_a_command_counts_its_whole_process(self, host):
        host.size = 6 * GB
        assert main(["run", f"{DOMAINS}/counter.pddl-lite", "--set", "n=5000"]) == 3


def python(script, pytestconfig, **environment):
    env = os.environ | {"PYTHONPATH": str(pytestconfig.rootpath)} | environment
    return subprocess.run([sys.executable, "-c", script], env=env, check=True, capture_output=True, timeout=120)


def test_a_small_command_does_not_import_psutil(pytestconfig):
    lines = ["check blocks", "plan blocks", "plan jugs --optimal", "solve queens", "play nim --depth 1", "export jugs"]
    script = f"""
import sys, time
time.process_time = lambda: 0.05  # small, however slow this machine is
from prodsys import limits
from prodsys.cli.main import main
limits.total_memory = (lambda: 1 << 32)
for command, name, *rest in map(str.split, {lines}):
    assert not main([command, {DOMAINS!r} + f"/{{name}}.pddl-lite", *rest])
assert "psutil" not in sys.modules
assert main(["run", {DOMAINS!r} + "/counter.pddl-lite", "--set", "n=1000000000", "--memory-limit", "1M"]) == 3
assert "psutil" in sys.modules
"""
    python(script, pytestconfig)


@pytest.mark.skipif(not hasattr(signal, "SIGALRM"), reason="needs the timer")
def test_the_timer_waits_for_an_import_to_end(tmp_path, monkeypatch):
    (tmp_path / "half_made.py").write_text("import signal\nsignal.raise_signal(signal.SIGALRM)")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(prodsys.LimitReached), watchdog.watched(0, None, progress_line.ProgressLine()):
        __import__("half_made")
        signal.raise_signal(signal.SIGALRM)
    assert sys.modules.pop("half_made")


def test_redirected_output_is_utf_8_whatever_the_code_page(tmp_path, pytestconfig):
    (tmp_path / "p").write_text('rule é if true then print("café 東京")', "utf-8")
    script = f"import sys; sys.argv[1:] = ['run', {str(tmp_path / 'p')!r}]; import prodsys.__main__"
    assert python(script, pytestconfig, PYTHONIOENCODING="cp1252").stdout.decode().strip() == "café 東京"


@pytest.mark.parametrize(
    "words", [["run", "--set", "n=3000"], ["batch", "check", "--each"]], ids=lambda words: words[0]
)
def test_nul_claims_to_be_a_terminal_and_has_no_size(monkeypatch, words):
    class Nul(io.TextIOWrapper):
        def isatty(self):
            return True

    monkeypatch.setattr(progress_line, "_QUIET_SECONDS", 0)
    monkeypatch.setattr(limits, "_SECONDS_BETWEEN_LOOKS", 0)
    with Nul(open(os.devnull, "wb")) as nul, monkeypatch.context() as patch:
        patch.setattr(sys, "stderr", nul)
        assert main([*words, f"{DOMAINS}/counter.pddl-lite"]) == 0
