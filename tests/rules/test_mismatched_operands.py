"""What is said of an operand of the wrong kind, and of a function or a constant that is not there."""

import re
from datetime import date, datetime
from decimal import Decimal
from itertools import product

import pytest

import prodsys
from prodsys import InputError, RunError
from prodsys.language.nodes import BUILTINS

VALUES = Decimal("2.5"), datetime(2024, 1, 1, 10), date(2024, 1, 1), "x", 3, True, None
PYTHONS_WORDS = re.compile(r"prodsys|Decimal|Date|Truth|NoneType|\bstr\b|operand|__|'|argument must|literal")
FORMS = [
    *(f"?a {sign} ?b" for sign in "+ - * / // % ** <".split()),
    *("-?a", "+?a", 'f"{?a:d}"', 'f"{?a:.2f}"', "round(?a, ?b, up)", "round(?a, 1, ?b)"),
    *(f"{name}(?a)" for name, (least, most) in BUILTINS.items() if least <= 1 <= most),
    *(f"{name}(?a, ?b)" for name, (least, most) in BUILTINS.items() if least <= 2 <= most),
    *(f"{name}(?x for ?x in [?a, ?b])" for name in "sum product mean min certainty".split()),
]


def test_no_message_is_pythons():
    engine, messages = prodsys.Engine(prodsys.parse("relation p(at: datetime)")), set()
    for form in FORMS:
        names = "ab" if "?b" in form else "a"
        for values in product(VALUES, repeat=len(names)):
            try:
                engine.query(f"?r = {form}", **dict(zip(names, values, strict=True)))
            except RunError as error:
                messages.add(error.message.partition(", in the query")[0])
    assert {"+ does not apply to a string and a decimal", "- does not apply to a date and a datetime"} <= messages
    assert sorted(filter(PYTHONS_WORDS.search, messages)) == []


BILL = 'const vat_rate = 0.19\nrelation bill(due: date, amount: decimal)\nfacts bill(date("2024-01-01"), 1)\n'


@pytest.mark.parametrize(
    ("effect", "hint"),
    [
        ("print(?a * vatrate)", "did you mean vat_rate?"),
        ("print(1 - vatrate)", "did you mean vat_rate?"),
        ("print(2 ** due)", "did you mean ?due?"),
        ("print(?due < today())", "a program has no clock"),
        ("print(days_between(?due, ?due))", "a date minus a date is days"),
        ("print(months_between(?due, ?due))", "12 * (year(?to) - year(?from))"),
        ("print(add_month(?due, 1))", "did you mean add_months?"),
        ("print(penalty(?a))", "define it with `function penalty(...) = ...`"),
        ("print(?due.year)", "write year(?due)"),
        ("print(?due.amount)", "bind a fact with `as ?due`"),
        ('bill("2024-03-01", 1)', 'write date("2024-03-01")'),
        ('bill("1 March", 1)', 'as in date("'),
        ('bill(?due, "12.50")', 'write decimal("12.50")'),
    ],
)
def test_hints(effect, hint):
    with pytest.raises(InputError) as caught:
        prodsys.parse(f"{BILL}rule r if bill(?due, ?a) then {effect}")
    assert hint in caught.value.diagnostics[0].hint


def test_a_name_beside_plus_may_be_meant_as_a_string():
    (warning,) = prodsys.parse(f'{BILL}rule r if bill(_, ?a) then print(?a + vatrate, "a " + word)').warnings
    assert warning.hint == "did you mean vat_rate?"


def test_a_number_for_a_string_is_quoted_as_it_is_written():
    engine = prodsys.Engine(prodsys.parse('relation fee(invoice: string)\nfacts fee("00002")'))
    for digits in "00002", "1.50":
        with pytest.raises(InputError, match=f'hint: write "{digits}"'):
            engine.why(f"fee({digits})")
