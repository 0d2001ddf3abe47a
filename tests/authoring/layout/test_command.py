import io
import os
import stat
import sys
from pathlib import Path

import pytest

from tests.commands.conftest import data, text  # noqa: F401

UNTIDY, TIDY = b"facts p( 1 )\n", b"facts p(1)\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("a.pddl-lite").write_bytes(UNTIDY)


@pytest.fixture
def fmt(request):
    return lambda *arguments: request.getfixturevalue("text")("fmt", *arguments)


def test_check_and_diff_change_nothing(fmt):
    assert fmt("a.pddl-lite", "--check") == (
        1,
        "would change: a.pddl-lite\n1 file would change, 0 already in the layout.\n",
        "",
    )
    diff = "--- a.pddl-lite\n+++ a.pddl-lite\n@@ -1 +1 @@\n-facts p( 1 )\n+facts p(1)\n"
    assert fmt("a.pddl-lite", "--diff") == (1, diff, "")
    assert Path("a.pddl-lite").read_bytes() == UNTIDY


def test_a_file_in_the_layout_is_not_written(fmt):
    assert fmt("a.pddl-lite")[0] == 0 and Path("a.pddl-lite").read_bytes() == TIDY
    inode = os.stat("a.pddl-lite").st_ino
    assert fmt("a.pddl-lite")[0] == fmt("a.pddl-lite", "--check")[0] == 0
    assert os.stat("a.pddl-lite").st_ino == inode


def test_a_folder_is_searched_and_a_file_with_errors_is_left(request):
    files = {"in/b.PDDL-LITE": UNTIDY, "in/bad.pddl-lite": b"goal  p(", ".git/c.pddl-lite": UNTIDY, "d.pddl": b"( )"}
    files |= {"env/pyvenv.cfg": b"", "env/e.pddl-lite": UNTIDY, "site-packages/f.pddl-lite": UNTIDY}
    for name, content in files.items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_bytes(content)
    code, found = request.getfixturevalue("data")("fmt", ".", "a.pddl-lite", "absent")
    assert (code, found["status"], found["stats"]) == (2, "error", {"changed": 2, "unchanged": 0, "refused": 2})
    assert [(Path(each["file"]).name, each["line"]) for each in found["errors"]] == [
        ("bad.pddl-lite", 1),
        ("absent", 1),
    ]
    assert {name: Path(name).read_bytes() for name in files} == files | {"in/b.PDDL-LITE": TIDY}


def test_pddl_is_refused_by_name(fmt):
    Path("d.pddl").write_text("(define  (domain d))")
    code, _, said = fmt("d.pddl")
    assert code == 2 and "this file is PDDL" in said


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX's permissions")
def test_a_file_keeps_its_bytes_its_permissions_and_its_links(fmt):
    Path("a.pddl-lite").write_bytes(b"\xef\xbb\xbffacts p( 1 ) # caf\xe9\r\ngoal  p(1)")
    os.chmod("a.pddl-lite", 0o640)
    os.symlink("a.pddl-lite", "link")
    assert fmt("link")[0] == 0
    assert Path("a.pddl-lite").read_bytes() == b"\xef\xbb\xbffacts p(1)  # caf\xe9\r\ngoal p(1)\r\n"
    assert Path("link").is_symlink() and stat.S_IMODE(os.stat("link").st_mode) == 0o640
    assert sorted(os.listdir()) == ["a.pddl-lite", "link"]


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX's owners")
def test_a_file_keeps_its_owner_and_its_group(fmt):
    others = [group for group in os.getgroups() if group != os.getegid()]
    if os.geteuid() and not others:
        pytest.skip("needs root, or a second group")
    owners = (os.geteuid(), others[0]) if os.geteuid() else (1, 2)
    os.chown("a.pddl-lite", *owners)
    assert fmt("a.pddl-lite")[0] == 0 and Path("a.pddl-lite").read_bytes() == TIDY
    assert (os.stat("a.pddl-lite").st_uid, os.stat("a.pddl-lite").st_gid) == owners


def test_a_failed_write_loses_nothing(fmt, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    code, _, said = fmt("a.pddl-lite")
    assert code == 2 and "No space left" in said
    assert os.listdir() == ["a.pddl-lite"] and Path("a.pddl-lite").read_bytes() == UNTIDY


@pytest.mark.parametrize(
    ("given", "options", "code", "printed"),
    [
        (UNTIDY, [], 0, "facts p(1)\n"),
        (TIDY, [], 0, "facts p(1)\n"),
        (b"goal (", [], 2, ""),
        (UNTIDY, ["--check"], 1, "would change: <stdin>\n1 file would change, 0 already in the layout.\n"),
        (UNTIDY, ["a.pddl-lite"], 2, ""),
    ],
)
def test_standard_input(fmt, monkeypatch, given, options, code, printed):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(given)))
    assert fmt("-", *options)[:2] == (code, printed)
