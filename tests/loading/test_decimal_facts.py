"""Initial facts, defaults, types and priorities that are decimals."""

import pytest

import prodsys
from tests.datafiles.test_load import Loader


def test_each_written_fact_has_its_places_checked():
    with pytest.raises(prodsys.InputError, match=r"1\.255"):
        prodsys.parse('relation p(x: decimal(2))\nfacts p(decimal("1.25")), p(decimal("1.255"))')


def test_a_default_that_a_file_takes_has_the_fields_form(tmp_path):
    rows = Loader(tmp_path).rows("id: int, x: decimal(2) = 1.5", "id,x\n1,\n2,3\n")
    assert [str(x) for _, x in rows] == ["1.50", "3.00"]


def test_a_total_of_decimals_is_no_record(tmp_path):
    error = Loader(tmp_path).error("name: string, x: decimal", "name,x\na,0.1\nb,0.2\nTotal,0.3\n")
    assert "is a total" in error.message


def test_a_type_that_has_a_decimal_has_only_decimals():
    program = prodsys.parse('type t = 1, decimal("0.1")\nrelation p(x: t)\nfacts p(1), p(0.1)')
    assert [repr(fact.x) for fact in prodsys.Engine(program).facts("p")] == ["Decimal('1')", "Decimal('0.1')"]


def test_a_priority():
    text = 'rule a priority decimal("0.5") then print(a)\nrule b priority 1 then print(b)\nrule c then print(c)'
    assert prodsys.Engine(prodsys.parse(text)).run().output == ["b", "a", "c"]


def test_a_programs_own_type_named_decimal(tmp_path):
    load, more = Loader(tmp_path), "type decimal = low, 1.5"
    assert load.rows("x: decimal", "x\nlow\n1.5\n", more=more) == [("low",), (1.5,)]
    with pytest.raises(prodsys.InputError, match="high"):
        prodsys.parse(f"{more}\nrelation r(x: decimal)\nfacts forall (?x in [high]: r(?x))")
