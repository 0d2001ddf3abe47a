"""A job gives what the command gives by itself, with its files sent there and back."""

import json
import os
from concurrent.futures import Executor, Future, ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import nullcontext
from multiprocessing import get_context

import pytest

import prodsys
from prodsys.batch import run_batch
from prodsys.batch.command_template import CommandTemplate
from prodsys.batch.executors import prodsys_job
from prodsys.cli.main import main
from prodsys.commands.table import report_of
from prodsys.files import instead_of_disk
from tests.batch.conftest import lines
from tests.twins.seeds import seeded

PLAN = ["plan", "domain"]
EXECUTORS = {
    "none": nullcontext,
    "threads": lambda: ThreadPoolExecutor(2),
    "processes": lambda: ProcessPoolExecutor(2, get_context("spawn")),
}


def messages(result):
    return " ".join(error["message"] for error in result["errors"])


@pytest.mark.parametrize("kind", EXECUTORS)
def test_each_file_gets_the_result_of_the_command(kind, capsys):
    files = ["p3", "bad", "stuck", "absent", ".", "p0", "p3"]
    with EXECUTORS[kind]() as executor:
        results = list(run_batch([*PLAN, "--optimal"], files, executor=executor, ordered=True))
    assert [result["exit_code"] for result in results] == [0, 2, 1, 2, 2, 0, 0]
    for file, result in zip(files, results, strict=True):
        code = main([*PLAN, file, "--optimal", "--json"])
        alone = json.loads(capsys.readouterr().out)
        assert result | {"stats": None} == {"file": file, **alone, "exit_code": code, "stats": None}


@pytest.mark.parametrize("flags", [[], ["--json"]])
def test_the_command_line(capsys, flags):
    assert main(["batch", "plan", "--jobs", "1", "--optimal", "domain", "--each", "p2", "stuck", *flags]) == 1
    out, err = capsys.readouterr()
    assert [(line["file"], line["cost"]) for line in lines(out)] == [("p2", 2), ("stuck", None)]
    assert err == "2 files: 1 solved, 1 unsolvable.\n"


def test_data_files(folder):
    (folder / "rules").write_text("relation n(v: int)\nconst k = 1\nderive big(?v ** k) if n(?v)")
    (folder / "a.csv").write_text("v\n10\n")
    (folder / "b.json").write_text('[{"v": "x"}]')
    good, bad = run_batch(["run", "rules", "--set", "k=5000"], ["a.csv", "b.json"], into="n", ordered=True)
    assert good["facts"]["big"] == [[10**5000]]
    assert (bad["errors"][0]["file"], bad["errors"][0]["column"]) == ("b.json", 8)


def test_plans_come_back_and_go_out_again(folder):
    assert len(list(run_batch([*PLAN, "--plan-file", "plans/{name}.plan"], ["p1", "p2", "stuck"]))) == 3
    assert sorted(os.listdir("plans")) == ["p1.plan", "p2.plan"]
    results = run_batch(["validate", "domain", "--plan", "plans/{name}.plan"], ["p1", "p2", "p3"], ordered=True)
    assert [result["status"] for result in results] == ["valid", "valid", "error"]
    repair = ["repair", "domain", "p2", "--plan", "{file}", "--plan-file"]
    lines = [line for target in ("{file}", "{path}.new") for line in run_batch([*repair, target], ["plans/p1.plan"])]
    assert [line["status"] for line in lines] == ["error", "solved"]
    assert (folder / "plans/p1.new").read_text() == (folder / "plans/p2.plan").read_text()


@pytest.mark.parametrize("target", ["{file}", "domain", "included", "bad/plan"])
def test_an_input_is_never_overwritten(folder, target):
    (folder / "included").write_text("facts more")
    (folder / "p1").write_text('include "included"\ngoal at(1)')
    before = {path: path.read_text() for path in folder.iterdir()}
    (result,) = run_batch([*PLAN, "--plan-file", target], ["p1"])
    assert (result["status"], result["exit_code"]) == ("error", 2)
    assert {path: path.read_text() for path in folder.iterdir()} == before


def test_a_file_with_an_awkward_name(folder):
    for name in ("-x", "a {name} b", "é\n"):
        (folder / name).write_text("goal at(1)")
        assert [(result["file"], result["cost"]) for result in run_batch(PLAN, [name])] == [(name, 1)]


def test_python_files_beside_the_programs_are_not_run(folder, monkeypatch):
    (folder / "json.py").write_text("raise SystemExit(9)")
    monkeypatch.syspath_prepend(folder)
    assert [result["status"] for result in run_batch(PLAN, ["p1"])] == ["solved"]


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs a named pipe")
def test_a_pipe_does_not_hold_up_the_batch():
    os.mkfifo("pipe")
    assert [result["status"] for result in run_batch(PLAN, ["pipe", "p1"], ordered=True)] == ["error", "solved"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--each p1", "no command"),
        ("plan domain", "--each"),
        ("plna domain --each p1", "did you mean plan?"),
        ("shell --each p1", "cannot run shell"),
        ("plan domain --optimla --each p1", "did you mean --optimal?"),
        ("plan absent --each p1", "cannot read absent"),
        ("plan domain --each p1 --jobs 0", "at least 1"),
        ("run domain --each a.CSV", "--into"),
        ("plan domain --each p1 p2 --plan-file out", "p1 and p2 would both write out"),
        ("plan domain --each a/p b/p --plan-file {name}.plan", "would both write p.plan"),
    ],
)
def test_what_is_wrong_with_every_job_is_said_once(capsys, words, message):
    assert main(["batch", *words.split()]) == 2
    out, err = capsys.readouterr()
    assert out == ""
    assert message in err


def test_another_version_on_the_worker():
    job = CommandTemplate(PLAN, ["p1"], None, None).job("p1")
    assert prodsys.__version__ in messages(prodsys_job(job._replace(version="0.0")).data)


def test_an_executor_that_fails_costs_only_those_lines():
    class Failing(Executor):
        def submit(self, function, job):
            future = Future()
            match job.arguments[-1]:
                case "p1":
                    raise RuntimeError("no room")
                case "p2":
                    future.set_exception(OSError("lost"))
                case "p3":
                    future.cancel()
                case _:
                    future.set_result(function(job))
            return future

    *failed, good = run_batch(PLAN, ["p1", "p2", "p3", "p4"], executor=Failing())
    assert all(word in messages(result) for word, result in zip(["no room", "lost", "dropped"], failed, strict=True))
    assert good["cost"] == 4


@seeded(0.6)
def test_a_bundle_stands_in_for_the_disk(tmp_path_factory, rng):
    """Random webs of includes and loads, with cycles, links, missing files and many spellings of a path."""
    root = tmp_path_factory.mktemp("web")
    (root / "sub").mkdir()
    (root / "link").symlink_to("sub")
    names = ["a", "b", "c", "sub/a", "sub/d"]

    def spelt(name, start):
        plain = os.path.relpath(root / name, (root / start).parent)
        return rng.choice([plain, f"./{plain}", str(root / name), plain.replace("sub", "link")])

    for number, name in enumerate(names):
        (root / f"{name}.csv").write_bytes(rng.choice([b"", b"\xef\xbb\xbf"]) + b"v\r\n%d\r\n" % number)
        parts = [f"relation r{number}(v: int)", "facts load(1)"]
        parts.append(
            f'{rng.choice(["load", "LOAD"])} r{number}\n# from\n\n  from "{spelt(rng.choice(names), name)}.csv"'
        )
        for other in rng.sample(names * 6 + ["absent"], rng.randrange(3)):
            parts.append(
                rng.choice(['include "{}"', "Include\t'{}' # \"x\"", 'include\n "{}"']).format(spelt(other, name))
            )
        rng.shuffle(parts)
        (root / name).write_text("\n".join(parts))
    shared, own = (str(root / name) for name in rng.sample(names, 2))
    words = rng.choice([["run", shared], ["run", "{file}", shared]])
    job = CommandTemplate(words, [own], None, None).job(own)
    expected = report_of(job.arguments, [])
    root.rename(f"{root}-gone")
    with instead_of_disk(job.bundle):
        found = report_of(job.arguments, [])
    assert found.data | {"stats": None} == expected.data | {"stats": None}
