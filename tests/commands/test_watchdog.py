"""Limits, Ctrl-C and progress, in every phase of programs that would run for hours."""

import json
import os
import select
import signal
import subprocess
import sys

import pytest

import prodsys

PATIENCE = 120
# Each has the word that its progress line has in that phase.
ENDLESS = {
    "reading": ("reading", "facts forall (?a in 1..10 ** 6, ?b in 1..10 ** 6, ?a * ?b < 0: a)\ngoal a"),
    "grounding": (
        "grounding",
        "derive a if ?a in 1..10 ** 6, ?b in 1..10 ** 6, ?a * ?b < 0\noperator o if a then b\ngoal b",
    ),
    # Switches flip in pairs, so an odd number is never on.
    "ground search": (
        "searching",
        """
operator flip(?a: 1..40) then forall (?s in [?a, ?a + 1], on(?s): not on(?s)),
                              forall (?s in [?a, ?a + 1], not on(?s): on(?s))
goal forall (?s in 1..41: on(?s))
""",
    ),
    "lifted search": ("searching", "operator up if n(?n) then n(?n + 1), not n(?n)\nfacts n(1)\ngoal n(0)"),
}
each_phase = pytest.mark.parametrize("phase", ENDLESS)


@pytest.fixture
def command(phase, tmp_path):
    (tmp_path / "endless").write_text(ENDLESS[phase][1])
    lifted = ["--lifted"] if phase == "lifted search" else []
    return [sys.executable, "-m", "prodsys", "plan", str(tmp_path / "endless"), "--json", *lifted]


@each_phase
@pytest.mark.parametrize("limit", ["time", "memory"])
def test_a_limit_is_noticed(phase, limit):
    word, text = ENDLESS[phase]

    def tighten(line):
        if word in line:
            setattr(budget, f"{limit}_limit", 0)

    budget = prodsys.Budget(PATIENCE, progress=tighten)
    try:
        result = prodsys.plan(prodsys.parse(text, budget=budget), budget=budget, lifted=phase == "lifted search")
    except prodsys.LimitReached as error:
        reason = error.message
    else:
        assert result.status == "gave_up"
        assert result.stats.get("space", "grounding") == phase.split()[0]
        reason = result.reason
    assert reason.startswith(f"the {limit} limit of 0 ")
    assert f"while {word}" in reason


@pytest.mark.parametrize(
    ("phase", "option", "amount"),
    [
        ("reading", "time", "1.3"),  # long enough for a terminal to have shown progress
        ("grounding", "time", "0.3"),
        ("ground search", "time", "0.4"),
        ("lifted search", "time", "0.3"),
        ("ground search", "memory", "1M"),
    ],
)
def test_a_limit_gives_up_and_a_pipe_gets_no_progress(command, option, amount):
    done = subprocess.run([*command, f"--{option}-limit", amount], capture_output=True, text=True, timeout=PATIENCE)
    found = json.loads(done.stdout)
    assert (done.returncode, found["status"]) == (3, "gave_up")
    assert f"{option} limit" in found["reason"]
    assert all("uncompiled" in line for line in done.stderr.splitlines())


@each_phase
@pytest.mark.skipif(not hasattr(os, "openpty"), reason="needs a pseudo-terminal")
def test_a_terminal_shows_progress_until_ctrl_c(phase, command):
    screen, terminal = os.openpty()
    process = subprocess.Popen(
        command,
        stdout=subprocess.PIPE,
        stderr=terminal,
    )
    try:
        shown = b""
        while ENDLESS[phase][0].encode() not in shown:
            assert select.select([screen], [], [], PATIENCE)[0]
            shown += os.read(screen, 4096)
            assert b"\n" not in shown
        process.send_signal(signal.SIGINT)
        found = json.loads(process.communicate(timeout=PATIENCE)[0])
    finally:
        process.kill()
        process.wait()
        os.close(screen)
        os.close(terminal)
    assert (process.returncode, found["status"]) == (130, "gave_up")
    assert "interrupted" in found["reason"]
