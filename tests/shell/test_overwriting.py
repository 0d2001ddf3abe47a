"""The shell writes over nothing that its program is made of."""

from pathlib import Path

import pytest

from prodsys.files import guarded_by, read_source
from prodsys.overwriting import Guard
from prodsys.shell.terminal import _History

FILES = {
    "main": 'relation r(a)\nload r from "rows.json"\n',
    "rows.json": '[{"a": 1}]',
    "more.json": '[{"a": 2}]',
    "answers.yaml": "q: 1\n",
}


@pytest.fixture(autouse=True)
def files(folder):
    for name, content in FILES.items():
        Path(name).write_text(content)
    yield
    assert {name: Path(name).read_text() for name in FILES} == FILES


@pytest.mark.parametrize("victim", ["rows.json", "more.json", "answers.yaml"])
def test_save_keeps_off_the_inputs(shell, victim):
    arguments = "main", "--load", "r=more.json", "--answers", "answers.yaml"
    assert f"would overwrite {victim}" in shell(f"save ./{victim}", arguments=arguments)[1]


def test_and_off_those_of_a_program_opened_later(shell):
    assert "would overwrite rows.json" in shell("open main", "save rows.json")[1]


def test_saved_facts_may_be_loaded_and_saved_again(shell):
    out, err = shell("save s.json", "load s.json", "add r(5)", "save s.json", arguments=["main"])
    assert (out[-1], err) == ("Saved 2 facts to s.json.", "")


def test_the_history_is_not_added_to_an_input():
    with guarded_by(Guard()):
        read_source("rows.json")
        for name in ("rows.json", "history"):
            _History(name).store_string("facts")
    assert "facts" in Path("history").read_text()
