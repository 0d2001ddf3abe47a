"""Cases that were saved in format 2 must open whole, and go on as they would have, for ever."""

import datetime
from decimal import Decimal
from pathlib import Path

import pytest

import prodsys
from prodsys.rules.engine import Internals

FOLDER = Path(__file__).parent / "format_2"


@pytest.fixture(params=["case.json", "case.yaml"])
def engine(request):
    engine = prodsys.Engine(prodsys.load(FOLDER / "loans.pddl-lite"), ask=prodsys.PAUSE)
    engine.load(FOLDER / request.param)
    return engine


def test_its_facts(engine):
    at = datetime.datetime(2024, 3, 1, 9, 30)
    assert sorted(map(tuple, engine.facts("loan"))) == [
        (1, "Zoë", Decimal("1250.50"), at, "open", 25),
        (2, "eve", Decimal("80.00"), at, "declined", 25),
        (3, "ann", Decimal("0.10"), at, "open", 25),
    ]
    readings = [10**400, float("inf"), datetime.date(2024, 3, 1), True, 2.5]
    assert repr([fact.value for fact in engine.facts("reading")]) == repr(readings)


def test_it_goes_on(engine):
    assert engine.run().output == ["letter 2 2", "letter 2 3", "accepted 1", "accepted 3"]
    assert {loan.fees for loan in engine.facts("loan")} == {25}


def test_its_past(engine):
    why = engine.why("loan(id=2)")
    assert (why.rule, why.cycle, why.premises[0].rule, why.premises[1].how) == ("decline", 5, "fee", "given")
    assert "has changed" not in str(why)
    assert "was retracted from outside" in str(engine.why_not('vouches(bank, "Zoë")'))


def test_its_questions(engine):
    engine.answer("Is loan 3 insured?", True)
    assert [engine.prove(f"insured({number})").status for number in (1, 3)] == ["refuted", "proved"]


def test_its_derivations(engine):
    """This release must not take its `derive` or `askable` statements for changed ones."""
    assert Internals(engine).interpreter.memory.revisions == ({}, {})
