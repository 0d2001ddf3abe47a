"""Control and direction characters from data: shown as escapes, but for what `print` writes to a pipe."""

import os
import re
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from prodsys.commands import progress_line
from prodsys.text import visible

pytestmark = pytest.mark.skipif(not hasattr(os, "openpty"), reason="needs a pseudo-terminal")
NAME = "a\x9b2J\u202eb\x1b[31m\x07"
SHOWN = r"a\u009b2J\u202eb\u001b[31m\u0007"
RAW = re.compile("[\x9b\u202e\x07]|\x1b\\[31m")
PROGRAM = f"""
relation guest(name)
load guest from "guests.csv"
rule greet if guest(?n) then print(?n)
operator seat(?n) if guest(?n) then seated
goal seated, guest(_)
var host in ["{SHOWN}"]
"""


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("guests.csv").write_text(f"name\n{NAME}\n", "utf-8")
    Path("party").write_text(PROGRAM, "utf-8")
    Path("faulty").write_text('relation guest(name: int)\nload guest from "guests.csv"\n')


def started(line, **streams):
    return subprocess.Popen([sys.executable, "-m", "prodsys", *line.split()], **streams, stdin=subprocess.PIPE)


def drained(screen):
    shown = b""
    with suppress(OSError), open(screen, "rb", 0) as file:  # Linux raises once the other side is closed
        while part := file.read(4096):
            shown += part
    return shown.decode()


@pytest.mark.parametrize(
    ("line", "typed"),
    [
        ("run party --show guest --why guest", ""),
        ("plan party", ""),
        ("solve party --output /dev/stdout", ""),
        ("shell party", "run\nfacts\n"),
        ("check faulty", ""),
        ("fmt -", f"# {NAME}\n"),
    ],
)
def test_nothing_reaches_a_terminal_raw(line, typed):
    screen, terminal = os.openpty()
    with started(line, stdout=terminal, stderr=terminal) as process:
        os.close(terminal)
        process.stdin.write(typed.encode())
        process.stdin.close()
        shown = drained(screen)
    assert r"2J\u202eb\u001b[31m" in shown and not RAW.search(shown)


def test_a_pipe_gets_what_was_printed_exactly():
    assert started("run party", stdout=subprocess.PIPE).communicate(timeout=60)[0].decode() == NAME + "\n"


@pytest.mark.parametrize("line", ["run party --show guest --why guest --trace", "plan party", "solve party"])
def test_a_pipe_gets_values_with_their_escapes(line):
    Path("party").write_text(PROGRAM.replace("print(?n)", "greeted(?n)"), "utf-8")
    shown = started(line, stdout=subprocess.PIPE).communicate(timeout=60)[0].decode()
    assert SHOWN in shown and not RAW.search(shown)


def test_the_progress_line_stays_one_line(monkeypatch):
    screen, terminal = os.openpty()
    monkeypatch.setattr(progress_line, "_QUIET_SECONDS", 0)
    with open(terminal, "w") as stream, monkeypatch.context() as patch:
        patch.setattr(sys, "stderr", stream)
        progress_line.ProgressLine().show(f"reading\n{NAME}")
    assert drained(screen) == f"\r\x1b[Kreading {SHOWN}"


def test_ordinary_text_is_left_alone():
    text = "Zoë\tمی\u200cخواهم 👩\u200d🔬\u00a0日本\r\n"
    assert (visible(text), visible("a\rb")) == (text, r"a\u000db")
