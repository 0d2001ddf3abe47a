"""Facts under a newer program: fields by name, `migrate`, derived facts and reference data."""

import pytest

from prodsys import InputError, RunError
from tests.rules.clinic import after_run, engine_of

LOANS = "relation loan(id: int, income: int, debt: int)\n"
REVIEW = "rule review if loan(id=?i) then reviewed(?i)\n"


@pytest.fixture
def loans():
    engine = engine_of(LOANS + REVIEW)
    engine.add_all("loan", [(1, 900, 50), (2, 800, 70)])
    engine.run()
    return engine


def test_fields_go_by_name_and_new_ones_take_their_defaults(moved, loans):
    engine = moved(
        loans, "relation loan(note: string = none, debt: float = 0, income: int = 0, id: int = 0)\n" + REVIEW
    )
    assert list(map(str, engine.facts("loan"))) == ["loan(none, 50.0, 900, 1)", "loan(none, 70.0, 800, 2)"]
    assert engine.run().firings == 0
    assert engine.why("reviewed(1)").premises[0].fact == (None, 50.0, 900, 1)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("relation loan(id: int, salary: int = 0, debt: int = 0)", "loan has no field income"),
        ("relation loan(id: int, income: int, debt: int, term: int)", "field term of loan has no value"),
        ("relation loan(id: string, income: int, debt: int)", "1 is not of type string"),
        ("relation credit(id: int)", "no relation loan"),
        ("facts seed(1)\nderive loan(?i, 1, 1) if seed(?i)", "loan is derived"),
        ("facts loan(1, 2, 3)", "loan has no field id"),
    ],
)
def test_any_other_mismatch_is_named_at_its_line(path, loans, text, message):
    loans.save(path)
    engine = engine_of(f"{text}\nrelation reviewed(id)")
    before = engine.base_facts()
    with pytest.raises(InputError, match=message) as caught:
        engine.load(path)
    assert "1, 900, 50]" in path.read_text().splitlines()[caught.value.position.line - 1]
    assert engine.base_facts() == before


def test_a_relation_may_come_to_be_declared(moved, loans):
    engine = moved(loans, f"{LOANS}{REVIEW}relation reviewed(id: int, by: string = none)".replace("(?i)", "(id=?i)"))
    assert sorted(engine.facts("reviewed")) == [(1, None), (2, None)]


def test_an_empty_relation_may_go_or_change(moved):
    assert len(moved(engine_of(LOANS + "relation other(x)"), "relation loan(name: string)")) == 0


PRICES = """relation price(id: int, amount: {})
facts price(1, 2.5), price(2, 4)
rule r if price(?i, ?a), ?b = ?a * 2, ?b > 0, not stop(?b) then twice(?b)
relation stop(v)"""


@pytest.mark.parametrize(
    ("old", "new", "shown"),
    [
        ("decimal(2)", "decimal(2)", "2.50"),
        ("decimal(2)", "decimal(3)", "2.500"),
        ("float", "decimal(1)", "2.5"),
        ("decimal", "float", "2.5"),
    ],
)
def test_amounts_take_the_form_of_their_new_fields(moved, old, new, shown):
    engine = moved(after_run(PRICES.format(old)), PRICES.format(new))
    assert (str(engine.facts("price")[0].amount), engine.run().firings) == (shown, 0)
    assert sorted(engine.facts("twice")) == [(5,), (8,)]
    engine.remove(engine.add("stop", 5))
    assert engine.run().firings == 1


def test_no_amount_is_rounded_to_fit(moved):
    with pytest.raises(InputError, match="more than the 0 decimal places"):
        moved(after_run(PRICES.format("decimal(2)")), PRICES.format("decimal(0)").replace("2.5", "2"))


def test_a_new_key_is_checked(path, loans):
    loans.add("loan", 1, 0, 0)
    loans.save(path)
    engine = engine_of(LOANS.replace("\n", " key id\n") + REVIEW)
    with pytest.raises(InputError, match=r"loan\(1, 0, 0\)"):
        engine.load(path)
    assert len(engine) == 0


def test_migrated_facts_are_still_those_that_rules_fired_on(moved, loans):
    def migrate(relation, fields):
        if relation == "loan":
            return "credit", {"code": f"L{fields['id']}", "left": fields["income"] - fields["debt"]}
        return relation, {"_0": f"L{fields['_0']}"}

    text = "relation credit(code: string, left: int)\nrule review if credit(?c, _) then reviewed(?c)"
    engine = moved(loans, text, migrate=migrate)
    assert (engine.facts("credit"), engine.run().firings) == ([("L1", 850), ("L2", 730)], 0)
    assert [str(each.fact) for each in engine.why("reviewed(L2)").premises] == ["credit(L2, 730)"]


def test_migrated_values_reach_the_nested_conditions(moved):
    text = "relation n(v: int)\nrelation stop(v: int)\nrule r if n(?v), not stop(?v) then print(?v)"
    engine = engine_of(text)
    engine.add("n", 1)
    engine.run()
    engine = moved(engine, text, migrate=lambda name, fields: (name, {"v": fields["v"] * 100}))
    assert engine.run().firings == 0
    engine.remove(engine.add("stop", 100))
    assert engine.run().output == ["100"]


def test_dropped_facts_go_and_explanations_say_so(moved, loans):
    engine = moved(loans, "relation reviewed(id)", migrate=lambda name, f: None if name == "loan" else (name, f))
    why = engine.why("reviewed(1)")
    assert (why.rule, why.premises) == ("review", [])
    assert "has no place for" in str(why)


def test_facts_that_become_equal_are_one(moved):
    old = "relation n(v: int, w: int)\nrule r if n(?v, _), not stop then seen(?v)\nrelation stop"
    engine = engine_of(old)
    engine.add_all("n", [(1, 1), (1, 2), (1, 3)])
    engine.run(2)
    engine.remove(engine.facts("n")[2])
    new = old.replace(", w: int", "").replace(", _", "")
    engine = moved(engine, new, migrate=lambda name, f: (name, {"v": f["v"]} if name == "n" else f))
    assert (engine.facts("n"), engine.run().firings, engine.why("seen(1)").rule) == ([(1,)], 0, "r")


def test_a_faulty_migrate_changes_nothing(path, loans):
    loans.save(path)
    engine = engine_of(LOANS + REVIEW)
    engine.add("loan", 7, 7, 7)
    with pytest.raises(KeyError):
        engine.load(path, migrate=lambda name, fields: fields["absent"])
    with pytest.raises(InputError, match="from migrate, not a dict"):
        engine.load(path, migrate=lambda name, fields: fields)
    with pytest.raises(RunError):
        engine.load(path, migrate=lambda name, fields: engine.add("loan", 8, 8, 8))
    with pytest.raises(InputError, match="function as migrate"):
        engine.load(path, migrate={})
    with pytest.raises(InputError, match="not 'mine'"):
        engine.load(path, reference="mine")
    assert (engine.facts("loan"), engine.run().firings) == ([(7, 7, 7)], 1)


def test_format_1_can_be_migrated_by_place(path):
    path.write_text('{"format": "prodsys facts", "version": 1, "facts": [["loan", 1, 50, 900], ["junk"]]}')
    engine = engine_of(LOANS)
    names = ("id", "debt", "income")
    engine.load(path, migrate=lambda name, f: (name, dict(zip(names, f.values(), strict=True))) if f else None)
    assert engine.facts("loan") == [(1, 900, 50)]


RISK = (
    "relation risk(id: int{})\nderive risk(?i{}) if loan(?i, _, ?d), ?d > {}\nrule warn if risk(id=?i) then print(?i)"
)


@pytest.fixture
def risks():
    engine = engine_of(LOANS + RISK.format("", "", 60))
    engine.add_all("loan", [(1, 900, 50), (2, 800, 70)])
    assert engine.run().output == ["2"]
    return engine


def test_derived_facts_are_the_new_programs(moved, risks):
    assert moved(risks, LOANS + RISK.format("", "", 40)).run().output == ["1"]
    engine = moved(risks, LOANS + RISK.format("", "", 80))
    assert engine.facts("risk") == []
    engine.modify(engine.facts("loan")[1], debt=90)
    assert engine.run().output == ["2"]


def test_a_derived_fact_that_gains_a_field_is_still_itself(moved, risks):
    engine = moved(risks, LOANS + RISK.format(", debt: int", ", ?d", 60))
    assert (engine.facts("risk"), engine.run().firings) == ([(2, 70)], 0)


def test_so_is_one_that_is_migrated(moved, risks):
    engine = moved(risks, LOANS + RISK.format("", "", 60), migrate=lambda name, f: (name, f | {"id": f["id"] + 10}))
    assert (engine.facts("risk"), engine.run().firings) == ([(12,)], 0)


def test_saved_ranks_do_not_outlive_their_derivations(moved):
    text = "relation start(x)\nfacts e(1, 2), e(2, 1)\nderive on(?x) if {}\nderive on(?y) if on(?x), e(?x, ?y)"
    engine = engine_of(text.format("start(?x)"))
    engine.add("start", 1)
    engine = moved(engine, text.format("start(?s), ?x = ?s + 1"))
    assert [str(each.fact) for each in engine.why("on(2)").premises] == ["start(1)"]
    engine.remove(engine.facts("start")[0])
    assert engine.facts("on") == []


def test_an_error_of_the_new_program_changes_nothing(path, loans):
    loans.save(path)
    engine = engine_of(f"{LOANS}{REVIEW}derive odd(1 / (?d - 50)) if loan(_, _, ?d)")
    with pytest.raises(RunError, match="division by zero"):
        engine.load(path)
    assert len(engine) == 0


BANS = """relation banned(name: string)
relation applicant(name: string)
rule refuse if applicant(?n), banned(?n) then refused(?n), print(?n)
rule accept if applicant(?n), not banned(?n) then print(ok, ?n)
"""


@pytest.fixture
def screened():
    engine = engine_of(BANS + "facts banned(a), banned(b)")
    engine.add_all("applicant", [("a",), ("b",), ("c",)])
    engine.run()
    return engine


@pytest.mark.parametrize(
    ("facts", "message"),
    [
        ("facts banned(a), banned(b), banned(c), banned(d)", r"banned has gained banned\(c\) and 1 other"),
        ("", r"banned has lost banned\(a\) and 1 other"),
    ],
)
def test_changed_reference_data_is_refused(moved, screened, facts, message):
    with pytest.raises(InputError, match=message):
        moved(screened, BANS + facts)


def test_so_is_data_for_a_relation_that_was_empty(moved):
    with pytest.raises(InputError, match="banned has gained"):
        moved(engine_of(BANS), BANS + "facts banned(a)")


def test_another_order_is_no_change(moved, screened):
    engine = moved(screened, BANS + "facts banned(b),\n banned(a)")
    assert (engine.run().firings, engine.why("banned(a)").position.line) == (0, 6)


def test_the_programs_data_comes_as_a_change_would(moved, screened):
    text = BANS + "facts banned(b), banned(c)"
    engine = moved(moved(screened, text, reference="program"), text)
    assert sorted(engine.run().output) == ["c", "ok a"]
    assert (engine.why("banned(c)").how, engine.why("banned(c)").position.line) == ("given", 5)
    gone = engine.why("refused(a)").premises[1]
    assert (str(gone.fact), gone.how, gone.holds) == ("banned(a)", "given", False)
    engine.remove(engine.facts("banned", name="c")[0])
    assert engine.run().output == ["ok c"]


def test_the_saved_data_becomes_the_cases_own(moved, screened):
    text = BANS + "facts banned(c)"
    engine = moved(moved(screened, text, reference="saved"), text)
    assert (engine.facts("banned"), engine.run().firings) == ([("a",), ("b",)], 0)


def test_reference_data_need_not_fit_if_it_is_left_behind(moved, screened):
    text = BANS.replace("banned(name: string", "banned(name: string, until: int").replace("banned(?n", "banned(?n, _")
    with pytest.raises(InputError, match='reference="program"'):
        moved(screened, text + "facts banned(c, 9)")
    assert moved(screened, text + "facts banned(c, 9)", reference="program").facts("banned") == [("c", 9)]


@pytest.mark.parametrize("reference", [None, "program", "saved"])
def test_a_new_relation_has_the_programs_facts_and_a_changed_one_the_cases(moved, screened, reference):
    screened.add("banned", "z")
    engine = moved(screened, BANS + "facts banned(q), limit(3)", reference=reference)
    assert (engine.facts("limit"), engine.facts("banned")) == ([(3,)], [("a",), ("b",), ("z",)])


def test_a_renamed_counter_does_not_start_again(moved):
    text = "facts {0}(0)\nrule r if {0}(?n), ?n < 2 then not {0}(?n), {0}(?n + 1)"
    engine = moved(after_run(text.format("old")), text.format("new"), migrate=lambda name, f: ("new", f))
    assert (engine.facts("new"), engine.run().firings) == ([(2,)], 0)
