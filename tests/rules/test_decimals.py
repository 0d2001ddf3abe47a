"""Decimals in rules, and between an engine and Python."""

import decimal
from decimal import Decimal

import pytest

import prodsys
from prodsys import InputError, RunError

PRICES = "relation price(item, amount: decimal(2))\nfacts price(tea, 2.5), price(jam, 100)\n"


def engine_of(text, **options):
    return prodsys.Engine(prodsys.parse(text), **options)


def printed(values, before=PRICES):
    (line,) = engine_of(f"{before}\nrule show if price(tea, ?p) then print({values})").run().output
    return line


def spelt(engine, relation):
    return sorted(repr(tuple(fact)) for fact in engine.facts(relation))


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ("?p, ?p * 2, ?p * 1.075, ?p + 0.001, -?p, ?p / 4", "2.50 5.00 2.6875 2.501 -2.50 0.625"),
        ('decimal("1.10") + 2.2, decimal(0.1) * 3, decimal(" 1e3 "), decimal(7)', "3.3 0.3 1000 7"),
        ("decimal(0.12345678901234567890123)", "0.12345678901234567890123"),
        ("decimal(2) / 3", "0.6666666666666666666666666667"),
        ("decimal(-7.5) // 2, decimal(-7.5) % 2, decimal(1.1) ** 3, decimal(2) ** -2", "-4 0.5 1.331 0.25"),
        ("decimal(2) ** 0.5, sqrt(decimal(4))", "1.414213562373095048801688724 2.0"),
        ("int(?p), float(?p), floor(?p), ceil(?p), round(?p), abs(-?p)", "2 2.5 2 3 2 2.50"),
        ("max(?p, 3) * 1.1, (?p if 1 > 2 else 3) * 1.1, min(?p, true)", "3.30 3.30 1.00"),
        ("(3 + sum(?a for price(none, ?a))) * 1.1", "3.30"),
        ("mean(?a for price(_, ?a)), product(?a for price(_, ?a))", "51.25 250.00"),
        ("join('+', ?a for price(_, ?a))", "2.50+100.00"),
        ("?p == 2.5, decimal(0.1) == 0.1, decimal(1) == 1, ?p in 2..3, ?p in [1, 2.5]", "true true true true true"),
        ('f"{?p * 1000:,} {?p:.1f} {?p:>6} {decimal(3):03d} {?p:.0%}"', "2,500.00 2.5   2.50 003 250%"),
        ("round(?p, 0), round(?p, 0, half_up), round(-?p, 0, down), round(-?p, 0, up)", "2 3 -2 -3"),
        ("round(?p, 3), round(?p * 10, -1, half_up)", "2.500 30"),
        ("round(2.675, 2), round(2.675, 2, half_up), round(1.1, 1, up), round(25, -1, half_up)", "2.67 2.68 1.1 30"),
        ("certainty(?a / 125 for price(_, ?a))", "0.804"),
    ],
)
def test_arithmetic(values, expected):
    assert printed(values, PRICES.replace("(item,", "(item = none,")) == expected


def test_the_context_of_the_embedding_program_has_no_effect():
    values = 'decimal(1) / 3, ?p * 1.0751, f"{?p:.0f}", decimal(2) ** 0.5, certainty(?a / 300 for price(_, ?a))'
    expected = printed(values)
    with decimal.localcontext(decimal.Context(2, decimal.ROUND_UP, capitals=0, traps=list(decimal.getcontext().traps))):
        assert printed(values) == expected
        assert str(engine_of(PRICES).add("price", "gum", Decimal("1.2345E+3")).amount) == "1234.50"


@pytest.mark.parametrize(
    ("value", "message"),
    [
        ("?p ** 1000000", "more than 100,000 digits"),
        ("?p ** 1000000.5", "more than 100,000 digits"),
        ("round(?p, 10 ** 30)", "more than 100,000 digits"),
        ("round(?p, -(10 ** 30), up)", "more than 100,000 digits"),
        ("decimal('1e' + str(10 ** 12))", "at most 100,000 digits"),
        ("decimal(lower('X'))", "not a decimal number"),
        ("?p / (?p - 2.5)", "division by zero"),
        ("?p % 0", "division by zero"),
        ("?p + float('inf')", "inf is not a decimal"),
        ("?p + lower('X')", r"\+ does not apply to a decimal and a string"),
        ("round(?p, 1, lower('X'))", "x is not a mode of rounding"),
    ],
)
def test_errors_of_arithmetic(value, message):
    with pytest.raises(RunError, match=message):
        printed(value)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("relation p(x: decimal(2))\nfacts p(1.25), p(1.255)", "1.255 has more than the 2 decimal places"),
        ("relation p(x: decimal(2))\nfacts p(1.0000000000000000001)", "has more than the 2 decimal places"),
        ("relation p(x: decimal(2.5))", "one number of places"),
        ("relation p(x: decimal(1001))", "one number of places"),
        ('facts p(decimal("1,5"))', "this is not a decimal"),
        ("facts p(round(1.5, 0, halfup))", "did you mean half_up"),
        ('relation p(x: decimal)\nrule r if p("1.5") then halt', "is not of type decimal"),
    ],
)
def test_errors_of_the_text(text, message):
    with pytest.raises(InputError, match=message):
        prodsys.parse(text)


def test_nothing_rounds_silently():
    engine = engine_of(PRICES + "rule split if price(jam, ?a) then price(third, ?a / 3)")
    with pytest.raises(RunError, match=r"round\(x, 2, half_up\)"):
        engine.run()
    for value in Decimal("0.001"), 0.1 + 0.2:
        with pytest.raises(InputError, match="more than the 2 decimal places"):
            engine.add("price", "gum", value)
    for value in Decimal("NaN"), Decimal("sNaN"), Decimal("Infinity"), Decimal("1E+999999999"), True:
        with pytest.raises(InputError, match="amount"):
            engine.add("price", "gum", value)
    assert len(engine.facts("price")) == 2


def test_a_field_that_a_decimal_can_reach_holds_only_decimals():
    text = """
function doubled(?x) = 2 * ?x
facts total(7), total(0.1), total(none), total(all), whole(doubled(2))
type level = ?t for price(_, ?t)
derive taxed(?t * 1.1) if total(?t), ?t in 0..1000
derive chosen(?x) if (?x = 3 or price(tea, ?x))
derive rounded(round(?a), count(price(_, ?a))) if price(jam, ?a)
rule keep if price(jam, ?a) then total(doubled(?a) / 2)
"""
    engine = engine_of(PRICES + text)
    engine.run()
    assert spelt(engine, "total") == [
        "('all',)",
        "(Decimal('0.1'),)",
        "(Decimal('100'),)",
        "(Decimal('7'),)",
        "(None,)",
    ]
    assert spelt(engine, "taxed") == ["(Decimal('0.11'),)", "(Decimal('110'),)", "(Decimal('7.7'),)"]
    assert spelt(engine, "chosen") == ["(Decimal('2.5'),)", "(Decimal('3'),)"]
    assert spelt(engine, "rounded") + spelt(engine, "whole") == ["(100, 1)", "(4,)"]
    assert repr(engine.query("?x in level")) == "[{'x': Decimal('2.5')}, {'x': Decimal('100')}]"


def test_equal_values_are_one_value():
    text = """
relation real(x: float)
relation whole(x: int)
relation pair(a: decimal(1), b: float)
const half = 2.5
facts real(2.5), real(100), whole(100), plain(2.5), pair(2.5, 2.5), pair(1, 2), price(tea, decimal("2.500"))
"""
    engine = engine_of(PRICES + text)
    assert len(engine.facts("price")) == 2
    assert repr(engine.query("price(_, ?x), real(?x), whole(?x)")) == "[{'x': Decimal('100.00')}]"
    assert repr(engine.query("real(?x), price(_, ?x), plain(?x), pair(?x, ?x)")) == "[{'x': 2.5}]"
    assert engine.query("price(?i, half), plain(decimal(2.5))") == [{"i": "tea"}]
    assert engine.query("not plain(?x)", x=Decimal("2.50")) == []
    assert engine.facts("price", amount=100) == [("jam", 100)]
    engine.change("not price(_, ?x), not real(?y)", x=2.5, y=Decimal("1E+2"))
    assert (engine.facts("price"), engine.facts("real")) == ([("jam", 100)], [(2.5,)])


def test_a_rule_does_not_fire_again_for_an_equal_total():
    engine = engine_of("relation p(x: decimal)\nfacts p(3)\nrule r if ?t = sum(?x for p(?x)) then print(?t)")
    assert engine.run().output == ["3"]
    engine.change("not p(3), p(1.25), p(1.75)")
    assert engine.run().output == []


@pytest.mark.parametrize("field", ["decimal(2)", "float"])
def test_a_function_follows_a_change_in_another_form(field):
    text = f"relation a(x: decimal(1))\nrelation b(x: {field})\nfacts a(2)\nfunction has(?x) = exists (b(?x))\n"
    engine = engine_of(text + "rule r if a(?x), has(?x) then print(?x)")
    for _ in range(2):
        assert engine.run().output == []
        fact = engine.add("b", 2)
        assert engine.run().output == ["2.0"]
        engine.remove(fact)


def test_supplied_functions_take_and_give_decimals():
    text = """
function rate()
function same(?x)
relation seen(x: float)
derive copy(same(?a)) if price(tea, ?a)
rule r if ?r = rate() * 1.1 then print(?r, ?r * 3)
rule new if ?r = rate(), not seen(?r) then print(new)
"""
    engine = engine_of(PRICES + text, functions={"rate": lambda: Decimal("0.1"), "same": lambda value: value})
    assert spelt(engine, "copy") == ["(Decimal('2.5'),)"]
    assert engine.run().output == ["0.11 0.33", "new"]
    engine.remove(engine.add("seen", 0.1))
    assert engine.run().output == ["new"]


def test_a_constant_may_be_set_to_a_decimal():
    text = 'const a = 0.5\nconst b = decimal("0.5")\nfacts p(a * 3, b * 3)'
    program = prodsys.parse(text, constants={"a": Decimal("0.1"), "b": 0.1})
    assert spelt(prodsys.Engine(program), "p") == ["(Decimal('0.3'), Decimal('0.3'))"]


def test_a_fact_with_a_decimal_is_explained():
    engine = engine_of(PRICES + "derive taxed(?i, ?a * 1.075) if price(?i, ?a)")
    why = engine.why("taxed(tea, 2.6875)")
    assert [str(premise.fact) for premise in why.premises] == ["price(tea, 2.50)"]
    assert why.premises[0].how == "given"


def test_the_new_words_are_not_reserved():
    text = """
type decimal = tenth, hundredth
type datetime = 1..3
const down = 4
relation day(unit: decimal, number: datetime)
function year(?x) = ?x + down
facts day(tenth, 2), up, hour(9)
rule r if day(?u, ?n), up, hour(?h), ?u in decimal then print(?u, year(?n), ?h, round(2.1, 0, up), month)
"""
    engine = engine_of(text)
    assert engine.run().output == ["tenth 6 9 3.0 month"]
    with pytest.raises(InputError, match="decimal has: tenth, hundredth"):
        engine.add("day", 0.5, 1)
