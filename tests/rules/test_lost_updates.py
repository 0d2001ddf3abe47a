"""No change, and no record, is lost without a word."""

import pytest

import prodsys
from prodsys import Engine, InputError, RunError

ACCOUNT = (
    "relation account(id: int, balance: int, state: string = open)\nfacts account(1, 100), pay(a, 10), pay(b, 10)\n"
)


def refused(text, message, **options):
    engine = Engine(prodsys.parse(text), **options)
    before = engine.base_facts()
    with pytest.raises(RunError, match=message) as caught:
        engine.run()
    assert engine.base_facts() == before
    return caught.value


@pytest.mark.parametrize(
    "effects",
    [
        "forall (pay(_, ?c): modify ?a(balance=?a.balance - ?c))",
        "forall (pay(_, _): modify ?a(balance=?b + 1))",
        "forall (pay(_, ?c), ?new = ?b - ?c: modify ?a(balance=?new))",
        "forall (pay(_, ?c), ?new = ?b - ?c, ?copy = ?new: modify ?a(balance=?copy))",
        "forall (pay(?p, ?c), (?p == a and ?n = ?b - ?c or ?p == b and ?n = 90): modify ?a(balance=?n))",
        "forall (after(_, ?n): modify ?a(balance=?n))\nderive after(?p, ?b - ?c) if pay(?p, ?c), account(1, ?b, _)",
        "modify ?a(balance=?b - 10), modify ?a(balance=?b - 10)",
    ],
)
def test_two_computed_values_for_one_field(effects):
    error = refused(f"{ACCOUNT}rule debit if account(1, ?b, _) as ?a then {effects}", "a computed value twice")
    assert error.position.line == 3


@pytest.mark.parametrize(("change", "row"), [("state=paid", (1, 100, "paid")), ("balance=?c", (1, 10, "open"))])
def test_equal_copies_for_one_field_lose_nothing(change, row):
    engine = Engine(
        prodsys.parse(f"{ACCOUNT}rule r if account(id=1) as ?a then forall (pay(_, ?c): modify ?a({change}))")
    )
    engine.run()
    assert engine.facts("account") == [row]


LINES = "relation line(sku: string, cents: int)\nfacts line(a, 700), line(a, 900)\n"


@pytest.mark.parametrize(
    "rule",
    [
        "if line(a, 700) as ?l then modify ?l(cents=900)",
        "then forall (line(a, _) as ?l: modify ?l(cents=500))",
        "then forall (line(a, _) as ?l: modify ?l(cents=900))",
        "then forall (line(a, _) as ?l: modify ?l(cents=700))",
    ],
)
def test_a_modify_cannot_make_one_fact_of_two(rule):
    assert refused(f"{LINES}rule cap {rule}", "would make one fact of two").position.line == 3


def test_nor_can_python():
    engine = Engine(prodsys.parse(LINES))
    with pytest.raises(RunError, match=r"line\(a, 900\) and line\(a, 700\) would both be line\(a, 900\)"):
        engine.modify(engine.facts("line")[0], cents=900)
    with pytest.raises(RunError, match="one fact of two"):
        engine.change("forall (line(a, _) as ?l: modify ?l(cents=1))")
    assert engine.facts("line") == [("a", 700), ("a", 900)]


@pytest.mark.parametrize(
    ("effects", "cents"),
    [
        ("forall (line(a, ?c) as ?l: modify ?l(cents=?c + 200))", [900, 1100]),
        ("forall (line(a, ?c) as ?l: modify ?l(cents=1600 - ?c))", [700, 900]),
        ("forall (line(a, 700) as ?l: modify ?l(cents=900)), not line(a, 900)", [900]),
    ],
)
def test_a_fact_may_take_the_place_that_another_leaves(effects, cents):
    engine = Engine(prodsys.parse(LINES))
    engine.change(effects)
    assert sorted(line.cents for line in engine.facts("line")) == cents


def test_a_step_may_merge_facts():
    engine = Engine(
        prodsys.parse(f"{LINES}operator cap if line(a, 700) as ?l then modify ?l(cents=900)\ngoal not line(a, 700)")
    )
    engine.apply(prodsys.plan(engine).plan[0])
    assert engine.facts("line") == [("a", 900)]


@pytest.mark.parametrize(
    ("meddle", "left"),
    [
        (lambda engine, order: engine.modify(order, status="held"), [(1, "held")]),
        (lambda engine, order: engine.remove(order), []),
    ],
)
def test_a_call_cannot_change_the_fact_that_its_firing_modifies(meddle, left):
    text = """relation order(id: int, status: string = "new")
function check(?i)
facts order(1)
rule ship if order(?i, "new") as ?o then check(?i), modify ?o(status="shipped")"""
    engine = Engine(prodsys.parse(text), functions={"check": lambda _: meddle(engine, engine.facts("order")[0])})
    with pytest.raises(RunError, match=r"rule ship modifies order\(1, new\), which its own call") as caught:
        engine.run()
    assert (engine.facts("order"), caught.value.position.line, engine.run().firings) == (left, 4, 0)


PARCELS = "facts parcel(1, air, 10), parcel(2, air, 10), parcel(3, sea, 10), rate(10)\nrule r then print({})"


@pytest.mark.parametrize(
    "aggregate",
    [
        "sum(?w for (parcel(_, air, ?w) or parcel(_, sea, ?w)))",
        "mean(?w for (parcel(?i, air, ?w) or parcel(?j, sea, ?w)), ?w > 0)",
        "count((parcel(_, air, _) or parcel(_, sea, _)))",
    ],
)
def test_an_or_cannot_merge_the_facts_of_an_aggregate(aggregate):
    with pytest.raises(InputError, match="would take different facts for one match"):
        prodsys.parse(PARCELS.format(aggregate))


@pytest.mark.parametrize(
    ("aggregate", "value"),
    [
        ("sum(?w for (parcel(?i, air, ?w) or parcel(?i, sea, ?w)))", "30"),
        ("count((parcel(?i, air, _) or parcel(?i, sea, _)))", "3"),
        ("sum(?w for rate(?w), (parcel(_, air, ?w) or parcel(_, sea, ?w)))", "10"),
        ("max(?w for (parcel(_, air, ?w) or parcel(_, sea, ?w)))", "10"),
    ],
)
def test_an_or_that_tells_its_facts_apart_or_only_tests(aggregate, value):
    assert Engine(prodsys.parse(PARCELS.format(aggregate))).run().output == [value]


@pytest.fixture
def payments(tmp_path):
    (tmp_path / "march.csv").write_text("customer,amount\nAda,5\nBen,7\nAda,5\n")
    (tmp_path / "april.csv").write_text("customer,amount\nBen,7\n")
    head = "relation payment(customer: string, amount: int)\nrelation till(total: int)\n"
    return lambda text, *files: prodsys.parse(
        head + text, data=[("payment", tmp_path / name) for name in files or ["march.csv"]]
    )


@pytest.mark.parametrize(
    "use",
    [
        "rule r then print(sum(?a for payment(_, ?a)))",
        "const n = count(payment(_, _))",
        "function average() = mean(?a for payment(_, ?a))",
        "derive big(?c, ?a) if payment(?c, ?a), ?a > 1\nrule r then print(count(big(_, _)))",
        "rule copy if payment(?c, ?a) then paid(?c, ?a)\nrule r then print(sum(?a for paid(_, ?a)))",
        "facts forall (payment(?c, ?a): paid(?c, ?a))\nrule r then print(sum(?a for paid(_, ?a)))",
        "rule r if till(total=_) as ?t, payment(_, ?a) then modify ?t(total=?t.total + ?a)",
        "rule r if till(?t), payment(?c, ?a) then not till(?t), till(?t + ?a), not payment(?c, ?a)",
        "rule r if till(?t) as ?f then forall (payment(_, ?a): modify ?f(total=?t + ?a))",
        "function plus(?a, ?b) = ?a + ?b\nrule r if till(?t) as ?f, payment(_, ?a) then modify ?f(total=plus(?t, ?a))",
        "derive n(?t + ?a) if payment(_, ?a), till(?t)\nrule r if n(?n), till(_) as ?f then modify ?f(total=?n)",
        "operator take if payment(_, ?a) as ?p, till(?t) as ?f then retract ?p, modify ?f(total=?t + ?a)",
        "derive amount(?a) if payment(_, ?a)\nrule r then print(sum(?a for amount(?a)))",
        "var x in 0..20\nconstraint x == sum(?a for payment(_, ?a))",
    ],
)
def test_identical_rows_are_an_error_where_they_would_be_counted_once(payments, use):
    with pytest.raises(InputError, match=r"payment\(Ada, 5\) is at line 2 too, so <text>:\d would count") as caught:
        payments(use)
    assert str(caught.value.position).endswith("march.csv:4:1")


@pytest.mark.parametrize(
    "use",
    [
        "rule r if payment(?c, ?a) then print(?c, ?a + 1)",
        "derive customer(?c) if payment(?c, _)\nrule r then print(count(customer(_)))",
        "operator pay(?c) if payment(?c, ?a), till(?t) as ?f then modify ?f(total=?t + ?a)",
        "rule r then print(max(?a for payment(_, ?a)))",
        "facts customer(Ada)\nrule r then print(count(customer(?c), not payment(?c, _)))",
    ],
)
def test_elsewhere_they_merge_without_a_warning(payments, use):
    program = payments(use)
    assert (len(Engine(program).facts("payment")), program.warnings) == (2, ())


def test_nor_can_later_text_count_them(payments):
    engine = Engine(payments(""))
    assert len(engine.query("payment(?c, _)")) == 2
    for ask, text in (
        (engine.query, "?n = count(payment(_, _))"),
        (engine.change, "till(sum(?a for payment(_, ?a)))"),
        (engine.add_rule, "rule r then print(count(payment(_, _)))"),
    ):
        with pytest.raises(InputError, match="would count it only once"):
            ask(text)


def test_rows_of_two_files_may_be_identical_too(payments):
    use = "const n = count(payment(_, _))"
    with pytest.raises(InputError, match=r"payment\(Ben, 7\) is at .*april.csv:2 too"):
        payments(use, "april.csv", "march.csv")
    assert payments(use, "april.csv", "april.csv").constants["n"] == 1
