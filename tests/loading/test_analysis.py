"""Static analysis reads no data and evaluates nothing."""

import gc
import subprocess
import sys
from pathlib import Path

import pytest

import prodsys
from prodsys.errors import InputError, Source
from prodsys.loading.analysis import analyse

DOMAINS = sorted((Path(__file__).parents[2] / "domains").rglob("*.pddl-lite"))


def messages(text, **options):
    return [found.message for found in analyse([Source("text", text)], **options).diagnostics]


@pytest.mark.parametrize(
    "text",
    [
        'relation p(x: int)\nload p from "missing.csv"',
        "const n = 1 // 0",
        "facts forall (?x in 1..1000000000: p(?x))",
        "const a = b\nconst b = a",
    ],
)
def test_faults_of_evaluation_are_left_to_loading(text):
    assert messages(text) == []
    with pytest.raises(InputError):
        prodsys.parse(text)


@pytest.mark.parametrize(
    "text",
    [
        "rule r if p(",
        "rule r if p(?x) then q(?y)",
        'include "missing.pddl-lite"',
        'relation p(x: int)\nrule r if p(?x), ?x == "a" then halt',
        "facts p(1, 2)\nrule r if p(?speed, _), p(?sped, ?speed2), p(_, ?speed), p(_, ?speed2) then halt",
        "relation p(x: int)\nfacts p(a)",
        "type colour = red, green\nrelation p(x: colour)\nfacts p(gren)",
        "relation p(x: date)\nrule r if p(_) then p(1)",
    ],
)
def test_faults_of_the_text_are_returned_as_loading_words_them(text):
    with pytest.raises(InputError) as raised:
        prodsys.parse(text, name="text")
    draft = analyse([Source("text", text)])
    assert draft.failed
    assert draft.diagnostics == list(raised.value.diagnostics)


def test_types_and_typos_are_found_together_without_the_data():
    text = 'relation p(x: int)\nload p from "missing.csv"\nrule r if p(?speed), p(?sped), ?speed == "a" then halt'
    typo, mismatch = messages(text)
    assert "misspelling of ?speed" in typo
    assert "?speed" in mismatch


def test_constants_and_data_from_outside_are_checked_by_name():
    assert messages("const n = 1", constants={"m": 2}, data=[("p", "p.csv")]) == [
        "the program has no constant m to set",
        "cannot load p.csv into p",
    ]


def test_shipped_programs_are_analysed_without_the_matcher_or_a_reader_of_data():
    script = """if True:
        import sys
        from prodsys.files import read_source
        from prodsys.loading.analysis import analyse
        print(sum(analyse([read_source(path)]).program.signatures is not None for path in sys.argv[1:]))
        print([name for name in sys.modules if name.startswith(("prodsys.matching", "prodsys.datafiles"))])
    """
    done = subprocess.run([sys.executable, "-c", script, *DOMAINS], capture_output=True, text=True, check=True)
    assert done.stdout.splitlines() == [str(len(DOMAINS)), "[]"]


@pytest.mark.parametrize("was_on", [True, False])
def test_the_cycle_collector_is_left_as_it_was(was_on):
    (gc.enable if was_on else gc.disable)()
    try:
        analyse([Source("text", "facts a")])
        assert gc.isenabled() == was_on
    finally:
        gc.enable()
