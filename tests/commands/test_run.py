"""The `run` command: results, traces, explanations, limits, consultations and pipes."""

import json
import os
import select
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

import prodsys
from prodsys.cli.main import main
from prodsys.rules.fact_views import FactViews
from tests.rules.clinic import TEXT

CAR = """\
relation volts(value: float)
facts complaint
rule lights
  if   complaint
# the cheapest test comes first
  then ask lights_work "Do the lights come on?"

# If not, measure.
rule measure priority -1 if complaint, not lights_work then ask volts(_) "Voltage?"
rule flat if volts(?v), ?v < 11.8 then print(f"Charge it: {?v:.1f} V")
"""
LOOP = """\
facts start
rule begin if start then ping
rule there if ping then not ping, pong, print("ping")
rule back if pong then not pong, ping
"""
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs signals and a terminal")


@pytest.fixture(autouse=True)
def _programs(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(prodsys.__file__).parents[1]))
    monkeypatch.chdir(tmp_path)
    for name, text in {"clinic": TEXT, "car": CAR, "loop": LOOP}.items():
        write(name, text)


def write(name, text):
    Path(name).write_text(text, encoding="utf-8", newline="")


@pytest.fixture
def run(capsys):
    return lambda *arguments: (main(["run", *arguments]), *capsys.readouterr())


@pytest.fixture
def data(run):
    def data(*arguments):
        code, out, _ = run(*arguments, "--json")
        return code, json.loads(out)

    return data


@contextmanager
def started(*arguments, stdin=subprocess.DEVNULL):
    command = [sys.executable, "-X", "dev", "-m", "prodsys", "run", *arguments]
    with subprocess.Popen(command, stdin=stdin, stdout=subprocess.PIPE, stderr=subprocess.PIPE, bufsize=0) as process:
        try:
            yield process
        finally:
            process.kill()


def read_until(stream, ending):
    text = b""
    while ending.encode() not in text:
        assert select.select([stream], [], [], 60)[0], text
        chunk = stream.read(4096)
        assert chunk, text
        text += chunk
    return text.decode()


def test_output_and_ending(run):
    assert run("clinic") == (0, "urgent: Zoë\nisolate: Omar\n", "Stopped after 2 firings: no rule is ready.\n")


def test_a_silent_program_shows_its_facts(run):
    write("p", "facts n(b), n(2), n(none)\nrelation empty\nrule r if n(2) then halt")
    assert run("p") == (0, "n(none)\nn(2)\nn(b)\n", "Stopped after 1 firing: a rule halted.\n")
    assert run("p", "--show", "empty")[1] == "# no empty facts\n"


def test_json(data):
    code, found = data("clinic", "--show", "fever, open")
    assert (code, found["status"], found["firings"]) == (0, "quiescent", 2)
    assert (found["output"][0], found["facts"]) == ("urgent: Zoë", {"fever": [["Omar"], ["Zoë"]], "open": [[]]})
    assert found["stats"]["facts"] == 9


def test_load(data, run):
    write("more.csv", "\ufeffName;Age;Temperature;Seen\r\nAda;90;39.5;2024-03-01\r\n;;;\r\n")
    found = data("clinic", "--load", "patient=more.csv")[1]
    assert found["facts"]["patient"][0] == ["Ada", 90, 39.5, "emergency", "2024-03-01"]
    assert (
        'Ada, 90, 39.5, waiting, date("2024-03-01")) was given, and has gone since (more.csv:2)'
        in run("clinic", "--load", "patient=more.csv", "--why", "patient(name=Ada)")[1]
    )
    write("more.csv", "name,age\nAda,old\n")
    code, _, err = run("clinic", "--load", "patient=more.csv")
    assert (code, err.startswith("more.csv:2:5: error: ")) == (2, True)


def test_trace(run, data):
    write("p", "facts a, b\nrule x if a then print(1)\nrule y if b then not b, c, print(2)")
    assert run("p", "--trace")[1].splitlines() == [
        "cycle 1: y (p:3) on b",
        "  beat x: a: it is the newer match (depth)",
        "  - b",
        "  + c",
        "2",
        "cycle 2: x (p:2) on a",
        "1",
    ]
    first, _ = data("p", "--trace", "--strategy", "breadth")[1]["trace"]
    assert (first["rule"], first["ready"], first["output"]) == ("x", 2, ["1"])
    assert first["beat"] == [{"rule": "y", "facts": [["b"]], "reason": "it is the older match (breadth)"}]


def test_why_and_why_not(run, data):
    code, out, _ = run("clinic", "--why", "fever(Omar)", "--why", "fever(Kai)", "--why-not", "urgent")
    tops = [line for line in out.splitlines()[2:] if not line.startswith(" ")]
    assert (code, tops[:2]) == (0, ["fever(Omar) is derived (clinic:5)", "fever(Kai) does not hold"])
    assert tops[2].startswith("rule urgent has no match")
    found = data("clinic", "--why", "frail(Kai)", "--why-not", "fever(Kai)")[1]
    assert [(step["how"], step["line"], step["premises"]) for step in found["why"][0]["steps"]] == [
        ("derived", 6, [1]),
        ("given", 4, []),
    ]
    assert found["why_not"][0]["attempts"][0]["condition"] == "?t >= 38.0"


@pytest.mark.parametrize("option", [("--show", "fevr"), ("--why", "fevr(Omar)"), ("--why-not", "fevr")])
def test_a_misspelling_is_found_before_the_run(run, option):
    code, out, err = run("clinic", *option)
    assert (code, out, "did you mean fever?" in err) == (2, "", True)


def test_an_error_keeps_what_was_printed(data):
    write("p", "facts n(0), n(2)\nrule r if n(?x) then print(4 // ?x)")
    code, found = data("p")
    assert (code, found["status"], found["output"], found["errors"][0]["line"]) == (4, "error", ["2"], 2)


def test_limits_name_the_loop(run, data):
    assert run("loop", "--limit", "9")[::2] == (
        3,
        "Gave up: the limit of 9 firings was reached; the last rules to fire were there, back.\n",
    )
    with started("loop", "--time-limit", "1", "--json", "--show", "start") as process:
        found = json.loads(process.communicate()[0])
    assert (process.returncode, found["status"], "time limit" in found["reason"]) == (3, "gave_up", True)


@posix_only
def test_ctrl_c_names_the_loop():
    with started("loop") as process:
        read_until(process.stdout, "ping\n" * 5)
        process.send_signal(signal.SIGINT)
        _, err = process.communicate()
    assert (process.returncode, err) == (130, b"Gave up: interrupted; the last rules to fire were there, back.\n")


def test_ctrl_c_waits_until_the_facts_are_whole(data, monkeypatch):
    def interrupting(match):
        signal.raise_signal(signal.SIGINT)
        monkeypatch.setattr(FactViews, "activation", lambda *_: described)
        return described

    described = prodsys.Engine(prodsys.load("loop")).agenda()[0]
    monkeypatch.setattr(FactViews, "activation", staticmethod(interrupting))
    code, found = data("loop", "--trace", "--limit", "100000")
    assert (code, found["loop"], len(found["trace"])) == (130, ["there", "back"], found["firings"])
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler


@posix_only
@pytest.mark.parametrize("options", [(), ("--trace",)])
def test_a_closed_pipe_ends_the_run_quietly(options):
    with started("loop", *options) as process:
        read_until(process.stdout, "ping")
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 141)


def test_answers(run):
    write("a.yaml", '\ufeff# a test\r\nDo the lights come on?: no\r\n"Voltage?": 10.46\r\nUnused?: 1\r\n')
    assert run("car", "--answers", "a.yaml")[:2] == (0, "Charge it: 10.5 V\n")


@pytest.mark.parametrize(
    ("text", "start"),
    [
        ("", 'car:6:8: error: rule lights asks "Do the lights come on?", which is not among the answers'),
        ("Do the lights come on?: perhaps", "car:6:8: error: rule lights asks"),
        ("- no", "a.yaml:1:1: error: this is not a map"),
        ("a: 1\nb: [1]", "a.yaml:2:1: error: this is not one prompt with one answer"),
        ("a: yes\na: no", 'a.yaml:2:1: error: "a" has two answers'),
        ("Note: is it on?: yes", "a.yaml:1:16: error: this is not YAML"),
    ],
)
def test_faulty_answers(run, text, start):
    write("a.yaml", text)
    code, _, err = run("car", "--answers", "a.yaml")
    assert (code, err[: len(start)]) == (2, start)


def test_nobody_to_answer_never_waits_on_a_pipe():
    with started("car", stdin=subprocess.PIPE) as process:
        assert b"there is nobody to answer" in process.stderr.read()
        assert process.wait() == 2


@pytest.fixture
def terminal():
    """A run of the consultation, and a function that types a line and reads up to the next prompt."""
    keyboard, device = os.openpty()
    with started("car", stdin=device) as process:

        def say(keys, prompt):
            os.write(keyboard, keys)
            return read_until(process.stderr, prompt)

        assert say(b"", "] ") == "Do the lights come on? [yes or no] "
        yield process, say
    os.close(keyboard)
    os.close(device)


@posix_only
def test_a_consultation_at_a_terminal(terminal):
    process, say = terminal
    assert say(b"perhaps \xff\n", "] ").startswith("Please give yes or no; or say unknown, or ask why.\n")
    assert say(b"why\n", "] ").splitlines() == [
        "I am trying rule lights (car:3):",
        *(f"  {line}" for line in CAR.splitlines()[2:6]),
        "It matches complaint.",
        "Do the lights come on? [yes or no] ",
    ]
    say(b"N\n", "Voltage? ")
    assert say(b"\n", "Voltage? ").startswith("Please give a number")
    say(b"10.46\n", "Stopped")
    assert (process.stdout.read(), process.wait()) == (b"Charge it: 10.5 V\n", 0)


@posix_only
def test_the_end_of_input_at_a_terminal(terminal):
    process, say = terminal
    say(b"\x04", 'the input ended before "Do the lights come on?" was answered')
    assert process.wait() == 2


@posix_only
def test_ctrl_c_at_a_prompt(terminal):
    process, say = terminal
    process.send_signal(signal.SIGINT)
    say(b"", "Gave up: interrupted")
    assert process.wait() == 130


def test_plan_and_validate_run_the_rules_first(capsys):
    write("p", 'facts go\nrule r if go then ask key "Key?"\noperator enter if key then inside\ngoal inside')
    write("a.yaml", "Key?: yes")
    assert main(["plan", "p", "--answers", "a.yaml", "--plan-file", "plan"]) == 0
    assert capsys.readouterr().out.startswith("1. enter\n")
    assert main(["validate", "p", "--answers", "a.yaml", "--plan", "plan"]) == 0
    write("a.yaml", "Key?: no")
    assert main(["validate", "p", "--answers", "a.yaml", "--plan", "plan"]) == 1
