"""A Decimal from Python widens a field without a type."""

import pickle
from decimal import Decimal

import pytest

import prodsys
from prodsys import InputError, RunError
from prodsys.loading.widening import widened
from tests.twins.rule_programs import RuleWriter
from tests.twins.seeds import seeded

SHOP = """
relation price(item, amount)
facts price(tea, 2), price(gum, 0.2), stock(tea, 2)
derive total(sum(?a for price(_, ?a))) if true
derive even(?i) if price(?i, ?a), stock(?i, ?a)
rule tax if price(?i, ?a), ?t = ?a * 1.1 then taxed(?i, ?t), print(?i)
"""
TENTH = Decimal("0.1")


def engine_of(text=SHOP, **options):
    return prodsys.Engine(prodsys.parse(text), **options)


def values(engine, relation):
    return [repr(fact[-1]) for fact in engine.facts(relation)]


def by_modify(engine):
    engine.modify(engine.add("price", "jam", 7), amount=TENTH)


def by_rule(engine):
    engine.add_rule("rule more priority 1 then price(jam, decimal(0.1))")
    engine.step()


@pytest.mark.parametrize(
    "give",
    [
        lambda engine: engine.add("price", "jam", amount=TENTH),
        lambda engine: engine.add_all("price", iter([("tea", 2), ("jam", TENTH), ("gum", 0.2)])),
        lambda engine: engine.add_all("price", [{"Item": "jam", "amount": TENTH}]),
        lambda engine: engine.change("price(jam, ?x / 2)", x=2 * TENTH),
        lambda engine: engine.change("price(jam, decimal(0.1))"),
        by_modify,
        by_rule,
    ],
)
def test_each_way_in(give):
    program = prodsys.parse(SHOP)
    engine = prodsys.Engine(program)
    assert engine.run().output == ["gum", "tea"]
    give(engine)
    assert values(engine, "price") == ["Decimal('2')", "Decimal('0.2')", "Decimal('0.1')"]
    assert (values(engine, "total"), engine.facts("even")) == (["Decimal('2.3')"], [("tea",)])
    assert engine.run().output == ["jam"]
    assert values(engine, "taxed")[-1] == "Decimal('0.11')"
    assert engine.add_all("price", [("jam", 0.1), ("tea", 2.0), ("tea", Decimal("2.00"))]) == 0
    assert values(engine, "stock") == ["2"]
    assert "changed" not in str(engine.why("taxed(tea, 2.2)"))
    assert values(prodsys.Engine(program), "price") == ["2", "0.2"]


def test_no_digit_is_lost_and_several_fields_widen():
    engine, long = engine_of("relation p(a, b)"), Decimal("0.12345678901234567890123")
    assert engine.add_all("p", ((n, 1) if n < 2 else (long, 1) if n == 2 else (n, long) for n in range(4))) == 4
    assert engine.facts("p") == [(0, 1), (1, 1), (long, 1), (3, long)]


def test_a_call_that_fails_widens_nothing():
    engine = engine_of("relation p(a, n: int)\nfacts p(1, 1)")
    with pytest.raises(InputError, match="x is not of type int"):
        engine.add("p", TENTH, "x")
    with pytest.raises(InputError, match="record 2: x is not"):
        engine.add_all("p", [(TENTH, 1), (1, "x")])
    assert repr(tuple(*engine.facts("p"))) == "(1, 1)"


def test_a_look_up_widens_nothing():
    engine = engine_of()
    assert engine.facts("price", amount=Decimal("0.20")) == [("gum", 0.2)]
    assert engine.facts("price", amount=Decimal("0.2" + "0" * 20 + "1")) == []
    assert values(engine, "price") == ["2", "0.2"]


def test_it_lasts(tmp_path):
    engine = engine_of()
    engine.run()
    engine.save(tmp_path / "before.json")
    engine.add("price", "jam", TENTH)
    engine.save(tmp_path / "after.json")
    loaded = engine_of()
    loaded.load(tmp_path / "after.json")
    for each in loaded, engine.copy(), pickle.loads(pickle.dumps(engine)):
        assert (values(each, "total"), each.run().output) == (["Decimal('2.3')"], ["jam"])
    engine.load(tmp_path / "before.json")
    assert (values(engine, "total"), engine.run().output) == (["Decimal('2.2')"], [])
    engine.reset()
    assert (values(engine, "price"), engine.run().output) == (["Decimal('2')", "Decimal('0.2')"], ["gum", "tea"])


def test_a_total_that_has_changed_still_fires():
    engine = engine_of("relation p(x)\nfacts p(1)\nrule r if ?t = sum(?x for p(?x)) then print(?t)\nrelation q(x)")
    assert engine.run().output == ["1"]
    engine.add("p", Decimal(1))
    assert engine.run().output == []
    engine.add("p", 2)
    engine.add("q", TENTH)
    assert engine.run().output == ["3"]


def test_listeners_hear_of_the_fact_once():
    engine, heard = engine_of("relation p(x)\nfacts p(1)"), []
    engine.listen(heard.append)
    engine.add("p", TENTH)
    assert [(each.added, each.removed) for each in heard] == [(((TENTH,),), ())]


RATE = {"rate": lambda n: TENTH if n == 2 else 1}


def test_a_supplied_function_in_a_firing():
    text = "function rate(?n)\nfacts n(3), n(2), n(1)\nrule r if n(?n) then print(?n), fee(?n, rate(?n) * 3)"
    engine = engine_of(text, functions=RATE)
    result = engine.run(2)
    assert (result.status, result.firings, result.output) == ("gave_up", 2, ["1", "2"])
    assert values(engine, "fee") == ["Decimal('3')", "Decimal('0.3')"]


def test_a_supplied_function_in_a_derivation():
    text = "function rate(?n)\nrelation n(x)\nderive fee(rate(?n)) if n(?n)\n"
    at_once, added, fired, extended = (
        engine_of(text + more, functions=RATE) for more in ("facts n(2)", "", "rule r then n(2)", "facts m(2)")
    )
    added.add_all("n", iter([(2,)]))
    fired.run()
    extended.add_rule("derive other(rate(?n)) if m(?n)")
    assert values(at_once, "fee") == values(added, "fee") == values(fired, "fee") == ["Decimal('0.1')"]
    assert values(extended, "other") == ["Decimal('0.1')"]


@pytest.mark.parametrize("way", ["prove", "run"])
def test_an_answer_is_asked_for_once(way):
    asked = []

    def ask(question):
        asked.append(str(question))
        return True if question.type == "bool" else TENTH

    text = {
        "prove": 'askable adult "Adult?"\naskable pay(_) "Pay?"\ngoal adult, pay(?p), ?p * 3 == 0.3',
        "run": 'rule r then ask adult "Adult?", ask pay(_) "Pay?", print(thanks)',
    }[way]
    engine = engine_of(text, ask=ask)
    result = getattr(engine, way)()
    assert (asked, values(engine, "pay")) == (["Adult?", "Pay?"], ["Decimal('0.1')"])
    assert (result.status, result.asked) == ("proved", asked) if way == "prove" else result.output == ["thanks"]


def test_an_answer_after_a_pause():
    engine = engine_of('askable pay(_) "Pay?"\ngoal pay(?p)', ask=prodsys.PAUSE)
    engine.answer(engine.prove().question, TENTH)
    assert repr(engine.prove().bindings) == "[{'p': Decimal('0.1')}]"


def test_nothing_is_printed_twice():
    text, lines = "function rate(?n)\nderive fee(rate(?n)) if n(?n)\nrule r then print(once), n(2)", []
    with pytest.raises(RunError, match="give that field the type decimal"):
        engine_of(text, functions=RATE, on_print=lines.append).run()
    assert lines == ["once"]


@pytest.mark.parametrize("outer", ["run", "prove", "add_all"])
def test_a_call_within_another_is_refused(outer):
    def add(*_):
        return engine.add("p", TENTH)

    engine = engine_of('relation p(x)\naskable ok "Ok?"\ngoal ok\nrule r then fired', ask=add)
    engine.listen(add)
    with pytest.raises(InputError, match="give that field the type decimal"):
        getattr(engine, outer)(*(("p", map(add, [1])) if outer == "add_all" else ()))
    assert engine.facts("p") == []


def untyped_fields(rng, writer, program):
    fields = [(name, *each) for name in writer.asserted for each in enumerate(program.relations[name].fields)]
    untyped = [(name, column) for name, column, field in fields if field.type == "any"]
    return rng.sample(untyped, min(2, len(untyped)))


@seeded(0.15)
def test_a_widened_program_is_as_if_its_text_gave_the_decimals(rng):
    writer = RuleWriter(rng)
    text = writer.whole()
    narrow = prodsys.parse(text)
    fields = untyped_fields(rng, writer, narrow)
    for name, column in fields:
        terms = [f"?v{each}" for each in range(len(narrow.relations[name].fields))]
        made = [*terms[:column], "decimal(1)", *terms[column + 1 :]]
        text += f"\nrule give_{name}_{column} if {name}({', '.join(terms)}) then {name}({', '.join(made)})"
    wide, written = widened(narrow, fields[:1]), prodsys.parse(text)
    wide = widened(wide, fields[1:])
    if fields and written.decimal_types == narrow.decimal_types:
        for part in "rules", "strata", "facts":
            assert repr(getattr(wide, part)) == repr(getattr(written, part)[: len(getattr(wide, part))])


def outcome(engine, relation, row, limit):
    try:
        engine.add(relation, *row)
        return engine.run(limit)[:2], engine.base_facts()
    except RunError:
        return engine.base_facts()


@seeded(0.15)
def test_it_makes_no_difference_when_a_field_widens(rng):
    """The numbers are whole, so an engine that is widened midway goes on as one that was widened at first."""
    writer = RuleWriter(rng)
    program = prodsys.parse(writer.whole())
    wide = widened(program, untyped_fields(rng, writer, program))
    early, late = prodsys.Engine(wide), prodsys.Engine(program)
    for turn in range(12):
        if turn == 6:
            late._rebuild(wide)
        relation = rng.choice(list(writer.asserted))
        call = relation, writer.row(relation), rng.choice((0, 1, 3, 9))
        assert outcome(early, *call) == outcome(late, *call)
    assert repr(early.base_facts()) == repr(late.base_facts())


LATE_ANSWER = """
function rate()
facts curious
rule wonder if curious then ask size(_) "Which size?"
"""


@pytest.mark.parametrize("user", ["rule use if size(_) then fee(rate())", "derive fee(rate()) if size(_)"])
def test_a_field_widens_after_an_answer_that_no_firing_used(user):
    engine = engine_of(LATE_ANSWER + user, functions={"rate": lambda: TENTH}, ask=prodsys.PAUSE)
    engine.answer(engine.run().question, 3)
    engine.change("not curious")
    assert engine.run().status == "quiescent"
    assert (values(engine, "size"), values(engine, "fee")) == (["3"], [repr(TENTH)])
