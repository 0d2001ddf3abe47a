"""Runs the examples of README.md and docs/*.md. A page goes from top to bottom, in a folder with `domains/`.

- A block just below `<!-- file: NAME -->` is written to that file.
- In a `console` block, each `$ prodsys ...`, `$ cat FILE` or `$ echo $?` runs, and must print the lines
  below it: standard output and standard error together. `...` stands for any text.
- `pycon` blocks are doctests, and those of one page share their names.
- Any other `pddl-lite` or `pddl` block must be a program without errors or warnings.
- The rest, such as `sh` and `text`, is not run.
"""

import doctest
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import prodsys
from prodsys.cli.main import all_commands
from prodsys.language.nodes import BUILTINS
from prodsys.language.program import STRATEGIES
from prodsys.language.syntax.lexer import STATEMENTS

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
MANUAL = "".join(page.read_text("utf-8") for page in PAGES)
BLOCK = re.compile(r"^(?:<!-- file: (?P<file>\S+) -->\n+)?```(?P<kind>[\w-]*)\n(?P<text>.*?)^```$", re.M | re.S)
COMMAND = re.compile(r"^\$ (?P<line>.*)\n(?P<shown>(?:(?!\$ ).*\n)*)", re.M)


def execute(line, last_exit_code):
    match shlex.split(line, comments=True):
        case ["echo", "$?"]:
            return f"{last_exit_code}\n", 0
        case ["cat", path]:
            return Path(path).read_text("utf-8"), 0
        case [program, *arguments] if Path(program).name == "prodsys":
            done = subprocess.run(
                [sys.executable, "-m", "prodsys", *arguments],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                encoding="utf-8",
                env=os.environ | {"PYTHONUTF8": "1"},
                timeout=120,
            )
            # A busy machine may take long enough to earn this note.
            return re.sub(r"prodsys: note: the planner is uncompiled.*\n", "", done.stdout), done.returncode
    pytest.fail(f"cannot run `{line}`: put it in an sh block")


def check_console(text, place):
    assert text.startswith("$ "), place
    exit_code = 0
    for line, shown in COMMAND.findall(text):
        printed, exit_code = execute(line, exit_code)
        if not re.fullmatch(".*".join(map(re.escape, shown.rstrip().split("..."))), printed.rstrip(), re.S):
            assert printed == shown, f"{place}: $ {line}"


def check_python(text, names, page, line):
    test = doctest.DocTestParser().get_doctest(text, {}, page.name, str(page), line)
    test.globs = names
    report = []
    runner = doctest.DocTestRunner(verbose=False, optionflags=doctest.ELLIPSIS)
    assert not runner.run(test, out=report.append, clear_globs=False).failed, "".join(report)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_print_what_is_shown(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "domains", tmp_path / "domains")
    monkeypatch.chdir(tmp_path)
    source, names = page.read_text("utf-8"), {"__name__": "__main__"}
    for block in BLOCK.finditer(source):
        line = source.count("\n", 0, block.start("text"))
        if block["file"]:
            Path(block["file"]).write_text(block["text"], "utf-8")
        elif block["kind"] == "console":
            check_console(block["text"], f"{page.name}:{line}")
        elif block["kind"] == "pycon":
            check_python(block["text"], names, page, line)
        elif block["kind"] in ("pddl-lite", "pddl"):
            assert not prodsys.parse("\n" * line + block["text"], name=page.name).warnings


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", BLOCK.sub("", page.read_text("utf-8"))):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", BLOCK.sub("", target.read_text("utf-8")), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("command", all_commands())
def test_every_option_is_documented(command):
    options = set(re.findall(r"--[a-z-]+", execute(f"prodsys {command} --help", 0)[0]))
    assert options <= set(re.findall(r"--[a-z-]+", MANUAL))


def names_in(text):
    return set(re.findall(r"\w+", " ".join(re.findall(r"`([^`\n]+)`", text))))


def test_every_name_is_documented():
    assert {*STATEMENTS, *BUILTINS, *STRATEGIES} <= names_in((ROOT / "docs/language.md").read_text("utf-8"))
    assert set(prodsys.__all__) <= names_in(MANUAL)


def test_each_glossary_term_has_a_module_and_a_page_that_uses_it():
    rows = re.findall(r"^\| (?!Term |--- |\*\*)(.*) \|$", (ROOT / "docs/glossary.md").read_text("utf-8"), re.M)
    assert rows
    for terms, _, link, module in (row.split(" | ") for row in rows):
        assert (ROOT / "prodsys" / module.strip("`")).is_file(), terms
        page = (ROOT / "docs" / re.search(r"\(([\w-]+\.md)", link)[1]).read_text("utf-8")
        assert re.split(r",| \(", terms)[0].lower() in " ".join(page.lower().split())


def test_the_readme_lists_every_page():
    listed = re.findall(r"^\| \[.*?\]\((docs/.*?)\)", PAGES[0].read_text("utf-8"), re.M)
    assert sorted(ROOT / path for path in listed) == PAGES[1:]
