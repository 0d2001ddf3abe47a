"""`batch export` writes what `export` writes, and replaces only earlier exports."""

import pytest

import prodsys
from prodsys.batch import run_batch
from prodsys.batch.command_template import CommandTemplate
from prodsys.commands.table import report_of
from prodsys.files import instead_of_disk

EXPORT = ["export", "domain", "--to", "out/{name}"]


def statuses(*files, command=EXPORT):
    return [line["status"] for line in run_batch(command, files, ordered=True, jobs=1)]


def test_each_file_gets_its_folder_and_may_be_exported_again(folder):
    for steps in (2, 4):
        (folder / "p2").write_text(f"goal at({steps})")
        assert statuses("p2", "bad", "p3") == ["exported", "error", "exported"]
        assert prodsys.plan(prodsys.load("out/p2/domain.pddl", "out/p2/problem.pddl"), optimal=True).cost == steps
    assert sorted(path.name for path in (folder / "out").iterdir()) == ["p2", "p3"]


def test_without_a_folder_the_line_has_the_texts():
    (line,) = run_batch(["export", "domain"], ["p2"])
    alone = report_of(["export", "domain", "p2"], []).data
    assert (line["domain"], line["problem"]) == (alone["domain"], alone["problem"])


@pytest.mark.parametrize("content", [b"(define (problem mine))", b"", b"\xff\xfe\x00"])
def test_a_file_of_the_user_is_kept(folder, content):
    (folder / "out/p2").mkdir(parents=True)
    (folder / "out/p2/problem.pddl").write_bytes(content)
    assert statuses("p2", "p3") == ["error", "exported"]
    assert [path.read_bytes() for path in (folder / "out/p2").iterdir()] == [content]


def test_an_export_that_the_job_reads_is_kept(folder):
    statuses("p2")
    before = (folder / "out/p2/domain.pddl").read_bytes()
    assert statuses("out/p2/problem.pddl", command=["export", "out/p2/domain.pddl", "--to", "out/p2"]) == ["error"]
    assert (folder / "out/p2/domain.pddl").read_bytes() == before


def test_one_folder_for_all_is_refused():
    with pytest.raises(prodsys.InputError, match="would both write out"):
        statuses("p2", "p3", command=["export", "domain", "--to", "out"])


def test_the_disk_of_a_worker_plays_no_part(folder):
    job = CommandTemplate(["export", "domain", "--to", "."], ["p2"], None, None).job("p2")
    (folder / "p2").unlink()
    (folder / "domain.pddl").write_text("the worker's own")
    with instead_of_disk(job.bundle):
        assert report_of(job.arguments, []).data["status"] == "exported"
    assert sorted(job.bundle.written) == ["./domain.pddl", "./problem.pddl"]
