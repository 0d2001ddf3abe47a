"""Equal values are one value: no answer depends on which came first, on a table's size, or on which engine asks."""

import datetime
import pickle
import re
from random import Random

import pytest
from hypothesis import note

import prodsys
from prodsys import Engine, InputError, RunError
from prodsys.report.runs import sorted_facts
from tests.twins.programs import rules_program
from tests.twins.seeds import seeded


def after_run(text, **options):
    engine = Engine(prodsys.parse(text), **options)
    engine.run()
    return engine


def shown(engine, relation):
    return sorted(map(str, engine.facts(relation)))


def printed(conditions, facts, value="?x"):
    return sorted(Engine(prodsys.parse(f"{facts}\nrule r if {conditions} then print({value})")).run().output)


@pytest.mark.parametrize(
    ("field", "value", "stored"),
    [
        ("any", "4 / 2", "2"),
        ("any", "2.0", "2"),
        ("any", "-0.0", "0"),
        ("any", "2.5", "2.5"),
        ("any", "1e20", "100000000000000000000"),
        ("int", "4 / 2", "2"),
        ("float", "2", "2.0"),
        ("float", "-0.0", "0.0"),
        ("float", "0.0 * -1", "0.0"),
        ("float", "-(1.0 - 1)", "0.0"),
        ("float", "round(-0.04, 1)", "0.0"),
        ("float", 'float("-0.0")', "0.0"),
        ("rate", "1", "1.0"),
        ("rate", "2.0", "2"),
    ],
)
@pytest.mark.parametrize("maker", ["facts r({})", "rule make then r({})", "derive r({}) if true"])
def test_a_field_has_one_form(field, value, stored, maker):
    declaration = f"type rate = 0.5, 1.0, 2\nrelation r(x: {field})\n"
    for text in [declaration] + [""] * (field == "any"):
        assert shown(after_run(text + maker.format(value)), "r") == [f"r({stored})"]


def test_python_and_data_files_give_the_same_forms(tmp_path):
    (tmp_path / "r.json").write_text('[{"a": 2.0, "b": -0.0, "c": true}]')
    (tmp_path / "s.csv").write_text("x\n-0.0\n1.5\n-0\n")
    text = "relation r(a, b: float, c)\nrelation s(x: float)"
    loaded = Engine(prodsys.parse(text, data={"r": tmp_path / "r.json", "s": tmp_path / "s.csv"}))
    added = Engine(prodsys.parse(text))
    added.add("r", 2.0, -0.0, True)
    added.add_all("s", [(-0.0,), (1.5,)])
    for engine in (loaded, added):
        assert shown(engine, "r") + shown(engine, "s") == ["r(2, 0.0, true)", "s(0.0)", "s(1.5)"]


@pytest.mark.parametrize("size", [3, 31, 32, 33, 48, 49, 80])
@pytest.mark.parametrize("function", ["min", "max", "sum", "mean"])
@pytest.mark.parametrize(("field", "retracted"), [("float", "10"), ("any", "10.0"), ("int", "10.0")])
def test_a_row_is_retracted_in_its_stored_form(size, function, field, retracted):
    sign = "-" if function == "max" else ""
    text = (
        f"relation offer(id: int, price: {field})\nderive best(str(?m)) if ?m = {function}(?p for offer(_, ?p))\n"
        f"facts forall (?i in {{}}..{size}: offer(?i, {sign}10 * ?i))\n"
    )
    changed = after_run(text.format(1) + f"rule withdraw then not offer(1, {sign}{retracted})")
    assert shown(changed, "best") == shown(after_run(text.format(2)), "best")


def test_a_float_field_rounds_a_large_integer_wherever_it_is_written():
    text = "relation mass(kg: float)\nfacts mass(5972000000000000000000001)\n"
    assert (
        after_run(text + "rule r if mass(5972000000000000000000001) then not mass(5972000000000000000000001)").facts(
            "mass"
        )
        == []
    )


TWO_TABLES = "relation stock(n: int)\nrelation demand(n: float)\n"


@pytest.mark.parametrize(
    ("conditions", "text"),
    [
        ("stock(?n), demand(?n)", "2"),
        ("demand(?n), stock(?n)", "2.0"),
        ("?n = 4 / 2, stock(?n)", "2"),
        ("?n in 1..3, demand(?n)", "2.0"),
        ("(stock(?n) or demand(?n))", "2"),
        ("(demand(?n) or stock(?n))", "2.0"),
        ("stock(?n), exists (demand(?n))", "2"),
        ("stock(?m), ?n = ?m * 0.25 + 1.5, exists (stock(?n))", "2.0"),
        ("stock(?m), ?n = max(2.0, ?m), exists (stock(?n))", "2.0"),
        ("demand(?m), ?n = int(?m), exists (demand(?n))", "2"),
    ],
)
@pytest.mark.parametrize("order", [("stock", "demand"), ("demand", "stock")])
def test_a_variable_has_the_form_of_what_binds_it(conditions, text, order):
    program = prodsys.parse(
        f"{TWO_TABLES}derive note(?n, str(?n)) if {conditions}\nrule r if {conditions} then print(?n)"
    )
    engine = Engine(program)
    facts = [engine.add(relation, 2) for relation in order]
    assert (engine.facts("note"), engine.run().output) == ([(2, text)], [text])
    assert repr(engine.query(conditions)[0]["n"]) == text
    assert engine.why("note").how == "derived"
    for fact in facts:
        engine.remove(fact)
    assert engine.facts("note") == []


def test_a_waiting_match_shows_its_sum_as_it_is_when_it_fires():
    engine = Engine(prodsys.parse("relation r(x: float)\nrule total if ?s = sum(?x for r(?x)) then print(?s)"))
    engine.run(0)
    engine.add("r", 0)
    assert engine.run().output == ["0.0"]
    engine.remove(engine.facts("r")[0])
    assert engine.run().output == []


@pytest.mark.parametrize("function", ["min(", "max(", "the(", 'join("/", '])
def test_no_aggregate_prefers_the_first_of_equal_values(function):
    value = f"{function}(2.0 if ?k == a else 2) for kind(?k))"
    outputs = [printed(f"?x = {value}", f"facts kind({one}), kind({other})") for one, other in ("ab", "ba")]
    assert outputs == [["2/2.0" if "join" in function else "2"]] * 2


@pytest.mark.parametrize("order", ["1e308, 1e308, -1e308", "1e308, -1e308, 1e308"])
def test_a_partial_sum_may_overflow(order):
    facts = ", ".join(f"r({place}, {value})" for place, value in enumerate(order.split(",")))
    assert printed("?x = sum(?v for r(_, ?v))", f"relation r(i, v: float)\nfacts {facts}") == ["1e+308"]


@pytest.mark.parametrize("order", ["k(a), k(b)", "k(b), k(a)"])
def test_nor_does_a_type(order):
    assert printed("?x in t", f"type t = (2.0 if ?k == a else 2) for k(?k)\nfacts {order}") == ["2"]


def test_a_format_takes_either_form():
    assert printed("n(?x), ?y = ?x / 1", "facts n(2.0)", 'f"{?x:.3} {?y:d}"') == ["2.0 2"]


def test_facts_are_listed_in_one_order():
    engine = after_run("facts v(1), v(true), v(0), v(false)")
    for facts in (engine.facts("v"), engine.facts("v")[::-1]):
        assert list(map(str, sorted_facts(facts))) == ["v(false)", "v(true)", "v(0)", "v(1)"]


def test_a_truth_value_in_a_range_is_a_slip():
    with pytest.raises(InputError, match="can never be equal"):
        prodsys.parse("relation order(paid: bool)\nrule r if order(?p), ?p in 0..1 then halt")


def test_a_function_may_serve_a_type_and_a_part_of_it():
    facts = "type size = small, large\ntype cup = small\nrelation p(a: size, b: cup)\nfacts p(large, small)"
    assert printed("p(?x, ?y), big(?x), not big(?y)", f"{facts}\nfunction big(?v) = ?v == large") == ["large"]


def test_a_move_may_be_typed_in_either_form():
    text = "players a\nfacts turn(a)\noperator take(?k: [0.5, 1.0]) then took(?k)\nutility ?k if took(?k)"
    assert [str(prodsys.games.Referee(prodsys.parse(text)).play(move)) for move in ("1", "0.50")] == [
        "take(1.0)",
        "take(0.5)",
    ]


ANSWERS = "facts answer(kids, 1), answer(smoker, true), answer(pets, 0), answer(car, false)"


@pytest.mark.parametrize(
    ("conditions", "expected"),
    [
        ("answer(?x, true)", ["smoker"]),
        ("answer(?x, 1.0)", ["kids"]),
        ("answer(?x, 1 > 2)", ["car"]),
        ("answer(?x, ?v), ?v == 0", ["pets"]),
        ("answer(?x, ?v), ?v in [true, 0]", ["pets", "smoker"]),
        ("answer(?x, ?v), ?v in 0..1", ["kids", "pets"]),
        ("answer(?x, ?v), ?v in bool", ["car", "smoker"]),
        ("answer(?x, ?v), ?v + 1 == 2", ["kids", "smoker"]),
        ("answer(?x, ?v), ?v > 0", ["kids", "smoker"]),
        ("?x = sum(?v for answer(_, ?v))", ["2"]),
        ("?x = max(?v for answer(_, ?v))", ["1"]),
    ],
)
def test_a_truth_value_is_no_number_but_counts_as_one(conditions, expected):
    assert printed(conditions, ANSWERS) == expected


def test_true_and_one_are_two_facts_everywhere(tmp_path):
    program = prodsys.parse("relation r(x)\nderive d(?x) if r(?x)")
    engine = Engine(program)
    yes, one = engine.add("r", True), engine.add("r", 1)
    assert yes != one and len({yes, one}) == 2
    assert [str(engine.why(fact).premises[0].fact) for fact in engine.facts("d")] == ["r(true)", "r(1)"]
    engine.save(tmp_path / "facts.yaml")
    engine.remove(yes)
    assert (shown(engine, "d"), yes in engine, one in engine) == (["d(1)"], False, True)
    engine.load(tmp_path / "facts.yaml")
    assert shown(engine, "d") == ["d(1)", "d(true)"]
    copied = Engine(pickle.loads(pickle.dumps(prodsys.parse("facts r(true)\nrule s if r(true) then print(1)"))))
    assert copied.run().output == ["1"]


@pytest.mark.parametrize(
    ("conditions", "expected"),
    [
        ("temp(?x), ?x in 38..40", ["38.5", "39.0"]),
        ("?x in 38..40, temp(?x)", ["38.5", "39.0"]),
        ("temp(?x), ?x not in 38..40", ["40.5"]),
        ("temp(?x), ?x in 38.25..38.75", ["38.5"]),
        ("temp(?x), ?x + 1 in 38..40", ["38.5", "39.0"]),
        ("?x in 38..40, ?x = 77 / 2", ["38.5"]),
        ("temp(?x), (?x in 38..39 or ?x > 100)", ["38.5", "39.0"]),
        ("temp(?x), ?x in fever", ["39.0"]),
        ("?x in 38..40, not temp(?x)", ["38", "40"]),
        ("?x in 0..3, ?x = ?x * ?x", ["0", "1"]),
        ("?x in 1..4 / 2", ["1", "2"]),
    ],
)
def test_a_range_tests_a_variable_that_something_else_binds(conditions, expected):
    facts = "type fever = 38..40\nrelation temp(c: float)\nfacts temp(38.5), temp(39), temp(40.5)"
    assert printed(conditions, facts) == expected


def test_a_range_that_binds_has_only_whole_numbers():
    engine = after_run("facts extra\nderive d(?x) if ?x in 1..2\nderive d(1.5) if extra\nrule r then not extra")
    assert shown(engine, "d") == ["d(1)", "d(2)"]
    program = prodsys.parse(
        "facts at(1.5)\noperator a(?k) if ?k in 1..2 then done\noperator b(?k: 1..2) if at(?k) then done\ngoal done"
    )
    statuses = [prodsys.validate(program, [step]).status for step in (("a", 1.5), ("b", 1.5), ("a", 2.0))]
    assert statuses == ["invalid", "invalid", "valid"]


@pytest.mark.parametrize("lifted", [False, True])
class TestPlanners:
    def test_no_plan_is_cheaper_by_a_form(self, lifted):
        text = """operator half then size(4 / 2)
operator whole cost 3 then size(2)
operator name if size(?v) then label(f"{?v}")
operator expensive cost 100 then label("2")
goal label("2")"""
        result = prodsys.plan(prodsys.parse(text), optimal=True, lifted=lifted)
        assert (list(map(str, result.plan)), result.optimal) == (["half", "name"], True)

    def test_true_and_one_are_two_steps(self, lifted):
        program = prodsys.parse("operator set(?v) if ?v in [true, 1] then is(?v)\ngoal is(true), is(1)")
        plan = prodsys.plan(program, lifted=lifted).plan
        assert sorted(map(repr, (step.arguments for step in plan))) == ["(1,)", "(True,)"]
        assert plan[0] != plan[1]
        assert prodsys.validate(program, plan[:1] * 2).status == "invalid"
        assert prodsys.relax(program, plan).orderings == ()
        for kept in plan:
            repaired = prodsys.repair(program, [kept])
            assert set(repaired.plan) == set(plan) and repaired.stats["kept"] == 1

    def test_true_and_one_are_two_positions(self, lifted):
        text = """players a, b
facts turn(a)
operator set(?v) if turn(a), ?v in [1, true] then is(?v), turn(b), not turn(a)
operator end if turn(b) then over
utility 1 if over, is(true)
utility -1 if over"""
        result = prodsys.best_move(prodsys.parse(text), exact=True, lifted=lifted)
        assert (repr(result.move.arguments), result.value) == ("(True,)", 1)

    def test_two_matches_of_a_forall_cannot_lose_a_debit(self, lifted):
        text = """relation account(balance: int)
facts account(100), pay(a, 10), pay(b, 10)
operator debit if account(100) as ?a then forall (pay(_, ?c): modify ?a(balance=?a.balance - ?c))
goal account(90)"""
        with pytest.raises(RunError, match="a computed value twice"):
            prodsys.plan(prodsys.parse(text), lifted=lifted)


def test_python_gets_only_standard_types():
    text = """relation r(due: date, paid: bool, note)
relation sure(answer: bool)
function see(?d, ?p)
facts r(date("2024-03-05"), true, false)
rule look if r(?d, ?p, _) as ?f then see(?d, ?p), ask sure(_) "Sure?"
rule fail if sure(?p), r(?d, _, _) then print(?d / 2)
operator pay(?d, ?p) if r(?d, ?p, _) then done
goal done"""
    seen = []

    def answer(question):
        seen.extend((question.accept("yes"), *question.match.bindings["f"]))
        return True

    engine = Engine(prodsys.parse(text), functions={"see": lambda *values: seen.extend(values)}, ask=answer)
    engine.listen(lambda firing: seen.extend((*firing.facts[0], firing.bindings["d"], *firing.added[0])))
    with pytest.raises(RunError) as caught:
        engine.run()
    seen += caught.value.bindings.values()
    seen += (*engine.facts("r")[0], *engine.base_facts()[0][1], *engine.why("r").fact)
    seen += engine.query("r(?d, ?p, ?n), ?later = ?d + 1, ?b = (1 < 2)")[0].values()
    for lifted in (False, True):
        seen += prodsys.plan(engine, lifted=lifted).plan[0].arguments
    assert set(map(type, seen)) == {datetime.date, bool}


def test_facts_of_two_relations_differ():
    engine = Engine(prodsys.parse("relation approved(id: int)\nrelation declined(id: int)"))
    approved, declined = engine.add("approved", 7), engine.add("declined", 7)
    assert approved != declined and len({approved, declined}) == 2
    assert approved == (7,) == declined and approved == engine.facts("approved")[0]


def test_an_int_field_takes_no_float_that_may_have_lost_digits():
    with pytest.raises(InputError, match="is not of type int"):
        prodsys.parse("relation r(n: int)\nfacts r(1e17)")


def everything(engine):
    return sorted(str(fact) for name in engine.program.relations for fact in engine.facts(name))


@seeded(0.4)
def test_the_order_and_the_spelling_of_the_facts_change_nothing(rng):
    text = rules_program(rng, rules=0, strata=2)
    note(text)
    whole = Engine(prodsys.parse(text))
    facts = whole.base_facts()
    piecemeal = Engine(whole.program)
    for name, row in rng.sample(facts, len(facts)):
        piecemeal.remove(piecemeal.add(name, *row))
        if rng.random() < 0.5:
            piecemeal.add(name, *row)
    for name, row in rng.sample(facts, len(facts)):
        piecemeal.add(
            name, *(rng.choice((int, float))(v) if type(v) in (int, float) and v % 1 == 0 else v for v in row)
        )
    assert everything(piecemeal) == everything(whole)


def test_the_generated_programs_mix_forms():
    texts = [rules_program(Random(seed)) for seed in range(20)]
    assert sum(bool(re.search(r": float", text) and "str(" in text and "oddity(true)" in text) for text in texts) >= 2
