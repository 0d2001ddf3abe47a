"""Every value comes back from its word as it was, and compares as it does in Python."""

from hypothesis import example, given
from hypothesis import strategies as st

import prodsys
from prodsys.database import words
from prodsys.database.tables import Database
from prodsys.limits import Budget, Meter

EDGES = [2**53 - 1, 2**53, 2**53 + 1, 2**60, 2**63, 2.0**52 - 0.5, 2.0**53, 2.0**63, 2.0**-204, 2.0**-205, 5e-324]
NUMBERS = st.one_of(
    st.integers(),
    st.floats(allow_nan=False).filter(bool),
    st.sampled_from([*EDGES, *(-edge for edge in EDGES)]),
)
VALUES = st.one_of(NUMBERS, st.text(), st.none())


@given(VALUES, VALUES)
@example(2**60, 2.0**60)
@example(2**53 + 1, 2.0**53)
def test_two_values_are_one_row_just_if_they_are_equal(first, second):
    table = Database(Meter(Budget())).table("r")
    table.add((first,), 1)
    table.add((second,), 2)
    assert repr(table.rows()) == repr([(value,) for value in dict.fromkeys((first, second))])


@given(NUMBERS.filter(lambda number: abs(number) < 1e300), NUMBERS.filter(lambda number: abs(number) < 1e300))
def test_numbers_compare_as_in_python(first, second):
    rules = "\n".join(f'derive holds("{sign}") if pair(?a, ?b), ?a {sign} ?b' for sign in words.OUTCOMES)
    engine = prodsys.Engine(prodsys.parse("relation pair(a, b)\n" + rules))
    engine.add("pair", first, second)
    expected = {"<": first < second, "==": first == second, ">": first > second}
    expected |= {">=": not expected["<"], "!=": not expected["=="], "<=": not expected[">"]}
    assert {sign for (sign,) in engine.facts("holds")} == {sign for sign, holds in expected.items() if holds}


def test_a_long_run_frees_the_strings_that_nothing_holds():
    text = """facts word(0, "")
rule next if word(?n, _) as ?w, ?n < 30000 then retract ?w, word(?n + 1, padding + str(?n))"""
    engine = prodsys.Engine(prodsys.parse(f'const padding = "{"-" * 2000}"\n{text}'))
    engine.run()
    assert engine._database.symbols.epoch > 2
    assert engine.facts("word") == [(30000, "-" * 2000 + "29999")]
    assert engine.why(engine.facts("word")[0]).premises[0].fact[1].endswith("-29998")
