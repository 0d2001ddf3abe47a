"""A closed pipe, a full disk, a home that cannot be written and Ctrl-C end cleanly, and spoil no file."""

import os
import stat
import subprocess
import sys

import pytest

import prodsys
from prodsys.files import shipped_folder, write_atomically

resource = pytest.importorskip("resource")
BLOCKS, QUEENS, COUNTER = (f"{shipped_folder('domains')}/{name}.pddl-lite" for name in ("blocks", "queens", "counter"))
COMMANDS = {
    "help": ["plan", "--help"],
    "plan": ["plan", BLOCKS, "--json"],
    "plan trace": ["plan", BLOCKS, "--method", "breadth-first", "--trace"],
    "run trace": ["run", COUNTER, "--trace"],
    "print": ["run", "chatty"],
    "solve trace": ["solve", QUEENS, "--all", "--trace"],
    "batch": ["batch", "check", "--each", BLOCKS],
}


@pytest.fixture
def run(tmp_path, pytestconfig):
    (tmp_path / "chatty").write_text("facts n(0)\nrule r if n(?n) as ?f then retract ?f, n(?n + 1), print(?n)")

    def run(words, env=None, **options):
        return subprocess.run(
            [sys.executable, "-m", "prodsys", *words],
            **{"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options},
            env=os.environ | {"PYTHONPATH": str(pytestconfig.rootpath)} | (env or {}),
            cwd=tmp_path,
            text=True,
            timeout=120,
        )

    return run


@pytest.mark.parametrize("command", COMMANDS)
def test_a_closed_pipe(run, command):
    reading, writing = os.pipe()
    os.close(reading)
    done = run(COMMANDS[command], stdout=writing)
    os.close(writing)
    assert (done.returncode, done.stderr) == (141, "")


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_a_full_disk_under_the_output(run, command):
    with open("/dev/full", "w") as full:
        done = run(COMMANDS[command], stdout=full)
    assert (done.returncode, done.stderr) == (2, "prodsys: error: cannot write the result: No space left on device\n")


@pytest.mark.parametrize("stream", [0, 1, 2])
def test_a_stream_that_was_never_open(run, stream):
    done = run(["run", COUNTER, "--set", "n=3"], preexec_fn=lambda: os.close(stream))
    assert done.returncode == 0
    assert done.stdout == ("" if stream == 1 else "counter(3)\n")


@pytest.mark.parametrize(
    "words",
    [
        ["plan", BLOCKS, "--plan-file", "out/blocks.plan"],
        ["batch", "plan", "--each", BLOCKS, "--plan-file", "out/{name}.plan"],
        ["examples", "blocks", "--copy", "out"],
    ],
    ids=lambda words: words[0],
)
def test_a_full_disk_leaves_no_half_file(run, tmp_path, words):
    (tmp_path / "out").mkdir()
    (tmp_path / "out/blocks.plan").write_text("good")
    done = run(
        words,
        {"PYTHONDONTWRITEBYTECODE": "1"},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (10, 10)),
    )
    assert done.returncode == 2
    assert "File too large" in done.stdout + done.stderr
    assert {path.name: path.read_text() for path in (tmp_path / "out").iterdir()} == {"blocks.plan": "good"}


@pytest.mark.parametrize("command", ["plan", "batch"])
def test_no_home_is_needed(run, tmp_path, command):
    nowhere = str(tmp_path / "chatty" / "home")  # under a file, where not even root can write
    assert run(COMMANDS[command], dict.fromkeys(["HOME", "XDG_CACHE_HOME", "TMPDIR"], nowhere)).returncode == 0
    assert os.listdir(tmp_path) == ["chatty"]


def test_ctrl_c_while_saving(tmp_path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    (tmp_path / "facts.json").write_text("good")
    monkeypatch.setattr(os, "fsync", interrupt)
    with pytest.raises(KeyboardInterrupt):
        prodsys.Engine(prodsys.parse("facts a")).save(tmp_path / "facts.json")
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"facts.json": "good"}


def test_a_replaced_file_keeps_its_mode_and_its_links(tmp_path):
    private = tmp_path / ("n" * 250)
    private.touch(0o600)
    (tmp_path / "link").symlink_to(private)
    write_atomically(tmp_path / "link", "new")
    assert (private.read_text(), stat.S_IMODE(private.stat().st_mode)) == ("new", 0o600)
