"""The scripts in examples/ print what they should."""

import runpy
from pathlib import Path

import pytest

FOLDER = Path(__file__).parent.parent / "examples"
OUTPUT = {
    "courier": """\
the lab is short of gloves
planned 4 steps
did take(gloves)
did go(store, hall)
cannot go(hall, lab): the door is shut
planned 4 steps
did go(hall, office)
did go(office, yard)
did go(yard, lab)
did deliver(gloves)
all delivered
""",
    "discounts": """\
to bakery: 10% off order 3
to bakery: 10% off order 1
order 1: 10% off
order 2: 0% off
order 3: 10% off
the florist fails at: sum(?t for order(customer=florist, total=?t)) >= 500
""",
    "fraud_monitor": """\
quick: 49.95 in 5 payments, by 09:16:00
large: 2000.01 in 3 payments, by 09:23:00
payment has two facts for the key id = 22
an hour in, 1 payment is kept
""",
    "game_2048": """\
greedy by points reaches 128, 128, 256
greedy by empty_cells reaches 256, 64, 256
greedy by like_neighbours reaches 128, 512, 256
greedy by blend reaches 256, 512, 1024
expected value by blend, playing for 128:
    8  128    .    .
    8    4    2    .
    4    .    .    .
    .    .    .    .
""",
    "quoting": """\
the handling fee is taken
How many claims have you made in five years?
Is the car kept in a garage?
restart, with a dearer fee and a new levy
accept: 754.83 (premium 712.13, handling 24.90, levy 17.80)
""",
    "thermostat": """\
17.5 degrees
  switch_on in the hall
17.0 degrees
19.5 degrees
21.5 degrees
  switch_off in the hall
""",
}


@pytest.mark.parametrize("script", sorted(FOLDER.glob("*.py")), ids=lambda script: script.stem)
def test_output(script, capsys):
    runpy.run_path(str(script), run_name="__main__")
    assert capsys.readouterr().out == OUTPUT[script.stem]
