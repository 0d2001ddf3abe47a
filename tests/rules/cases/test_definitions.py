"""After a case has met another program, `why` shows no derivation that did not exist at the time."""

import pickle

import pytest
from hypothesis import note

import prodsys
from tests.rules.clinic import after_run, engine_of
from tests.twins.seeds import seeded

PENSION = """facts age(ann, 67), disabled(ann)
derive eligible(?p) "2026" if age(?p, ?a), ?a >= 66
rule pay if eligible(?p) then paid(?p)
"""
NEWER = PENSION.replace('"2026" if age(?p, ?a), ?a >= 66', '"2027" if disabled(?p)')
INVOICES = """const vat = 20
function taxed(?n) = ?n + ?n * vat / 100
facts invoice(1, 100), post(1, 5)
derive gross(?i, taxed(?n)) if invoice(?i, ?n)
derive big(?i) if gross(?i, ?g), ?g > 110
derive posted(?i) if post(?i, _)
rule fee if big(?i), posted(?i) then fee(?i)
rule total if ?t = sum(?g for gross(_, ?g)), ?p = sum(?x for post(_, ?x)), not total(_) then total(?t + ?p)
rule list if true then forall (gross(?i, _): listed(?i))
"""


def hows(why):
    return [(str(step.fact), step.how) for step in why.walk()]


def test_a_changed_derive_is_not_passed_off_as_the_old_one(moved):
    engine = moved(after_run(PENSION), NEWER)
    for each in (engine, engine.copy(), pickle.loads(pickle.dumps(engine)), moved(moved(engine, NEWER), NEWER)):
        assert str(each.why("paid(ann)")).splitlines() == [
            "paid(ann) comes from rule pay, in cycle 1 (t:3)",
            "  eligible(ann) was derived under an earlier program",
            "    and how is not known, as the statements for eligible have changed since",
            "    and it holds now by disabled(ann)",
        ]
        assert each.why("eligible(ann)").description == "2027"
    assert engine.why("paid(ann)").to_dict()["steps"][1]["upheld_by"] == [["disabled", "ann"]]
    assert "earlier program" in engine.why("paid(ann)").premises[0]._repr_html_()


def test_later_firings_are_explained_and_so_are_those_after_a_reset(moved):
    engine = moved(after_run(PENSION), NEWER + "rule greet if eligible(?p) then greeted(?p)")
    engine.run()
    assert engine.why("greeted(ann)").premises[0].description == "2027"
    engine.reset()
    engine.run()
    assert engine.why("paid(ann)").premises[0].description == "2027"


@pytest.mark.parametrize("change", [("= 20", "= 25"), ("= 20", "= 5"), ("/ 100", "/ 50"), ("taxed(?n))", "?n * 2)")])
def test_a_change_reaches_all_that_is_derived_from_it_and_no_more(moved, change):
    engine = moved(after_run(INVOICES), INVOICES.replace(*change))
    assert hows(engine.why("fee(1)"))[1:] == [("big(1)", "changed"), ("posted(1)", "derived"), ("post(1, 5)", "given")]
    total, listed = engine.why("total(125)"), engine.why("listed(1)")
    assert (hows(total)[1:], listed.premises) == ([("post(1, 5)", "given")], [])
    said = ["and any other facts that it read, as the statements for gross have changed since"]
    assert total.omitted == listed.omitted == said


def test_another_layout_is_no_change(moved):
    old = after_run(INVOICES)
    engine = moved(old, "# moved down\nderive new(?i) if big(?i)\n" + INVOICES.replace(" if ", "\n  if "))
    for fact in ("fee(1)", "total(125)", "listed(1)"):
        assert hows(engine.why(fact)) == hows(old.why(fact))


def test_a_new_description_hides_only_its_own_step(moved):
    engine = moved(after_run(INVOICES), INVOICES.replace("taxed(?n)) if", 'taxed(?n)) "new" if'))
    assert hows(engine.why("fee(1)"))[1:3] == [("big(1)", "derived"), ("gross(1, 120)", "changed")]


def test_an_added_derive_is_no_reason_for_an_earlier_firing(moved):
    engine, added = after_run(PENSION), 'derive eligible(?p) "2027" if disabled(?p)\n'
    engine.add_rule(added)
    for each in (engine, moved(engine, added + PENSION)):
        (premise,) = each.why("paid(ann)", all=True).premises
        assert (premise.description, premise.others) == ("2026", [])
        assert premise.omitted == [
            "and any other reasons for eligible(ann), as the statements for eligible have changed since"
        ]
        assert len(each.why("eligible(ann)", all=True).others) == 1


def test_migrated_facts_are_not_derived_from_again(path):
    after_run(INVOICES).save(path)
    engine = engine_of(INVOICES)
    engine.load(path, migrate=lambda name, f: (name, f | {"_1": 200} if name == "invoice" else f), reference="saved")
    big, posted = engine.why("fee(1)").premises
    assert (big.how, posted.how) == ("changed", "derived")
    assert big.omitted == ["and how is not known, as the facts of invoice have been migrated since"]


@pytest.mark.parametrize(("factor", "how"), [(2, "derived"), (3, "changed")])
def test_a_supplied_function_with_other_results(path, factor, how):
    text = "function f(?n)\nfacts n(1)\nderive m(f(?n)) if n(?n)\nderive d if m(_)\nrule r if d then out"
    after_run(text, functions={"f": lambda n: 2 * n}).save(path)
    engine = engine_of(text, functions={"f": lambda n: factor * n})
    engine.load(path)
    assert engine.why("out").premises[0].how == how


ASKING = 'askable a "a?"\nfacts b\nderive d "denied" if not a\nderive d "other" if b\nrule r if d then out'


def test_a_question_that_was_open_does_not_become_a_no(moved):
    engine = moved(after_run(ASKING), ASKING.replace('askable a "a?"', "relation a"))
    assert engine.why("out").premises[0].description == "other"


@pytest.mark.parametrize("later", [[], [True], [False], [prodsys.UNKNOWN, False, True]])
def test_a_no_that_was_withdrawn_still_explains(moved, later):
    text = 'askable a "a?"\nderive d if not a\nrule r if d then out'
    engine = engine_of(text)
    engine.answer("a?", False)
    engine.run()
    engine.forget("a?")
    for answer in later:
        engine.answer("a?", answer)
    restarted = moved(moved(engine, text), text)
    assert restarted.why("out").to_dict() == engine.why("out").to_dict()
    assert restarted.why("out").premises[0].conditions == ["not a"]
    assert restarted.query("d") == engine.query("d")


STATEMENTS = [
    'derive p(?x) "1" if a(?x)',
    'derive p(?x) "2" if b(?x), ?x > 1',
    'derive p(?x) "3" if q(?y), ?x = ?y - 1, ?x >= 0',
    'derive q(?x) "4" if p(?x), not b(?x)',
    'derive q(?x) "5" if a(?x), b(?x)',
    'derive s(?n) "6" if ?n = count(p(_))',
    'derive s(?x) "7" if b(?x), not q(?x)',
]
RULES = """
relation a(x: int)
relation b(x: int)
derive p(9) if false
derive q(9) if false
derive s(9) if false
rule one if p(?x) then out(1, ?x)
rule two if q(?x), s(?y) then out(2, ?x + ?y)
rule three if a(?x), q(?y), exists (s(?x)) then out(3, ?x + ?y)
"""


def derivations(why):
    steps = (step for step in why.walk() if step.how == "derived")
    return {(str(step.fact), step.description, *step.conditions) for step in steps}


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    return tmp_path_factory.mktemp("cases") / "case.json"


@seeded(0.1)
def test_each_derivation_shown_is_one_that_the_engine_of_that_time_knew(file, rng):
    chosen, known = set(rng.sample(STATEMENTS, 5)), {}
    for era in range(4):
        chosen ^= set(rng.sample(STATEMENTS, rng.randrange(3)))
        note(text := RULES + "\n".join(sorted(chosen)))
        engine = engine_of(text)
        if era:
            engine.load(file)
        for _ in range(4):
            engine.change(f"{rng.choice(['', '', 'not '])}{rng.choice('ab')}({rng.randrange(4)})")
            engine.run()
        for fact in engine.facts("out"):
            every = engine.why(fact, all=True)
            assert "forgotten" not in {step.how for step in every.walk()}
            every.others = []  # later firings may assert it again
            assert derivations(engine.why(fact)) <= derivations(every) <= known.setdefault(fact, derivations(every))
        engine.save(file)


def test_a_no_is_remembered_for_as_long_as_a_fact_rests_on_it(moved, monkeypatch):
    monkeypatch.setattr("prodsys.rules.cycle.provenance.retention.HISTORY", 2)
    text = 'askable a "a?"\nderive d if not a\nrule r if d, not out then out'
    engine = engine_of(text)
    for answer in [False, True] * 8:
        engine.answer("a?", answer)
        engine.run()
        engine = moved(engine, text)
        assert engine.why("out").premises[0].conditions == ["not a"]
