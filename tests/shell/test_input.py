"""Where an entry ends, and what may complete it."""

from argparse import Namespace

import pytest

from prodsys import Engine
from prodsys.commands.programs import ProgramInputs
from prodsys.commands.progress_line import ProgressLine
from prodsys.shell.completion import completions
from prodsys.shell.reader import entries_in, is_ready
from prodsys.shell.session import Session
from tests.rules.clinic import CLINIC


@pytest.mark.parametrize(
    ("text", "entries"),
    [
        ("# note\n\n  run\n    step\n", ["run", "step"]),
        ("add a(1,\n  2\n)\nrun", ["add a(1,\n  2\n  )", "run"]),
        ("add a(1\nrun", ["add a(1", "run"]),
        ('add a("(")\n  run', ['add a("(")', "run"]),
        ("  rule r\n    if a\n# note\n    then b\n      c\n  run", ["rule r\n  if a\n  then b\n    c", "run"]),
    ],
)
def test_entries(text, entries):
    assert list(entries_in(text)) == entries


@pytest.mark.parametrize(
    "text", ["", "run", "rule r if a then b", "rule r\n  then b\n  ", "add a(\n  1)", "add a # (,"]
)
def test_enter_sends(text):
    assert is_ready(text)


@pytest.mark.parametrize("text", ["rule r", "rule r if a then", "rule r\n  then b", "add a,", 'rule r if a("then")'])
def test_enter_goes_on(text):
    assert not is_ready(text)


@pytest.mark.parametrize(
    ("before", "word", "found"),
    [
        ("rel", "rel", ["relation", "relations", "reload"]),
        ("why-", "why-", ["why-all", "why-not"]),
        ("fe", "fe", ["fever"]),
        ("break urgent, i", "i", ["isolate"]),
        ("facts f", "f", ["fever", "frail"]),
        ("trace o", "o", ["off", "on"]),
        ("run ", "", []),
        ("plan --o", "--o", ["--optimal"]),
        ("why not u", "u", ["urgent"]),
        ("why u", "u", []),
        ("why fever(", "", ["Omar", "Zoë"]),
        ("add patient(Al, 3, w", "w", ["ward="]),
        ("add patient(Al, a", "a", ["age="]),
        ("add patient(age=3, a", "a", []),
        ("add patient(name=f(a, b), ward=", "", ["emergency", "isolation", "waiting"]),
        ('symptom("a, (", c', "c", ["cough"]),
        ("modify patient(name=Kai) set ward=e", "e", ["emergency"]),
        ("modify patient(name=Kai) set n", "n", ["name="]),
        ("rule r if fever(?name), frail(?", "?", ["?name"]),
        ("rule r if open t", "t", ["then"]),
        ("))(", "", sorted(CLINIC.relations)),
    ],
)
def test_completion(before, word, found):
    session = Session(ProgramInputs([]), Namespace(), ProgressLine(), print, print)
    session.replace_engine(Engine(CLINIC))
    assert completions(session, before) == (word, found)
