"""A rule that keeps its name does not fire again on a match that it has fired on, whatever becomes of its text."""

import pytest

from tests.rules.clinic import after_run, engine_of

DATA = """
relation order(id: int, total: int = 0)
relation charged(id: int)
facts order(1, 10), order(2, 20), gold(1), gold(2), gold(3), vip(1), vip(2), vip(3), line(1, a), line(1, b), line(3, a)
derive big(?i) if order(?i, ?t), ?t > 5
"""
# The old conditions, which fire on every match; the new ones; what they print; and that, once order(3, 30) has come.
CHANGES = {
    "a test": ("order(?i, ?t), ?t > 15", "order(?i, ?t), ?t > 5", "?i", ["1", "3"]),
    "names": ("order(?i, _)", "order(id=?n) as ?o", "?n", ["3"]),
    "a formula": ("order(?i, ?t), ?f = ?t * 2, ?f > 0", "order(?i, ?t), ?f = ?t * 3, ?f > 0", "?f", ["90"]),
    "a total": ("gold(?i), ?n = count(line(?i, _))", "gold(?i), ?n = 1 + count(line(?i, _))", "?n", []),
    "the order": ("order(?i, _), gold(?i)", "gold(?i), order(?i, _)", "?i", ["3"]),
    "one more pattern": ("order(?i, _)", "order(?i, _), line(?i, ?l)", "?i, ?l", ["3 a"]),
    "one fewer": ("order(?i, _), line(?i, _)", "order(?i, _)", "?i", ["2", "3"]),
    "another relation": ("order(?i, _), gold(?i)", "order(?i, _), vip(?i)", "?i", ["3"]),
    "a derived one": ("order(?i, ?t), ?t > 15", "big(?i)", "?i", ["1", "3"]),
    "one beside another": ("gold(1), order(?i, 20)", "gold(1), big(?i)", "?i", ["1", "3"]),
    "nothing in common": ("order(?i, _)", "gold(?g)", "?g", ["1", "2", "3"]),
    "a wider range": ("order(?i, _), ?k in 1..2", "order(?i, _), ?k in 2..3", "?i, ?k", ["1 3", "2 3", "3 2", "3 3"]),
    "a renamed choice": ("?k in 1..2", "?j in 1..3", "?j", ["3"]),
    "a new choice": ("order(?i, _)", "order(?i, _), ?k in [a, b]", "?i, ?k", ["3 a", "3 b"]),
    "a choice for a pattern": ("vip(?k), ?k < 3", "?k in 1..4", "?k", ["3", "4"]),
    "a first pattern": ("true", "gold(?g)", "?g", []),
    "a guard": ("order(?i, _)", "order(?i, _), not line(?i, c)", "?i", ["3"]),
    "a join's order": ("gold(?a), gold(?b), ?a < ?b", "gold(?b), gold(?a), ?a != ?b", "?a, ?b", ["2 1", "3 1", "3 2"]),
    "its order and names": ("gold(?a), gold(?b), ?a < ?b", "gold(?y), gold(?x), ?x < ?y", "?x, ?y", []),
    "a computed argument": ("gold(?i), vip(?i + 1)", "gold(?i), vip(?j), ?j >= ?i + 1", "?i, ?j", ["1 3"]),
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_changed_rule_fires_only_on_other_matches(moved, change):
    old, new, shown, expected = CHANGES[change]
    engine = after_run(f"{DATA}rule r if {old} then print(0)")
    engine.add("order", 3, 30)
    assert sorted(moved(engine, f"{DATA}rule r if {new} then print({shown})").run().output) == expected


@pytest.mark.parametrize(
    "text",
    [
        "const rate = {}\nrule r if order(_, ?t), ?f = ?t * rate, ?f > 0 then print(?f)",
        "function fee(?t) = ?t * {}\nrule r if order(_, ?t), ?f = fee(?t), ?f > 0 then print(?f)",
        "rule r priority {} if order(_, ?t) then print(?t)",
    ],
)
def test_nor_does_it_if_what_it_uses_has_changed(moved, text):
    assert moved(after_run(DATA + text.format(2)), DATA + text.format(3)).run().firings == 0


def test_a_new_or_renamed_rule_sees_all_the_facts(moved):
    engine = after_run(f"{DATA}rule r if order(?i, _) then print(?i)")
    assert moved(engine, f"{DATA}rule s if order(?i, _) then print(?i)").run().output == ["2", "1"]


def test_a_match_is_known_through_a_modify_of_other_fields(moved):
    text = DATA + "rule r if order(id=?i) as ?o then modify ?o(total=?o.total + {})"
    engine = moved(moved(after_run(text.format(1)), text.format(2)), text.format(3).replace("as ?o", "as ?o, gold(?i)"))
    assert (engine.run().firings, sorted(engine.facts("order"))) == (0, [(1, 11), (2, 21)])


def test_refraction_goes_on_under_the_new_text(moved):
    engine = after_run(f"{DATA}rule r if order(?i, _) then print(?i)")
    engine = moved(engine, f"{DATA}rule r if order(?i, ?t), not charged(?i) then print(?i, ?t)")
    engine.remove(engine.add("charged", 1))
    engine.modify(engine.facts("order", id=2)[0], total=21)
    assert engine.run().output == ["2 21", "1 10"]


GUARDED = DATA + "rule r if order(?i, _){} then charged(?i), print(?i, {})"


def test_a_match_that_its_firing_ended_stays_fired_without_its_guard(moved):
    engine = moved(after_run(GUARDED.format(", not charged(?i)", 1)), GUARDED.format(", not charged(?i)", 2))
    assert moved(engine, GUARDED.format("", 3)).run().firings == 0


def test_a_match_that_was_ready_again_still_is(moved):
    engine = after_run(GUARDED.format(", not charged(?i)", 1))
    engine.remove(engine.facts("charged", id=2)[0])
    assert moved(engine, GUARDED.format("", 3)).run().output == ["2 3"]


def test_a_total_that_has_changed_since_is_still_to_fire(moved):
    text = DATA + "rule r if ?s = sum(?t for order(_, ?t)), ?s > {} then total(?s)"
    engine = after_run(text.format(0))
    engine.add("order", 3, 30)
    engine = moved(engine, text.format(1))
    assert (engine.run().firings, engine.facts("total")) == (1, [(30,), (60,)])


def test_a_wide_join_is_not_gone_through_whole(path):
    text = "facts forall (?i in 1..300: n(?i))\nrule r if n(?a), n(?b), n(?c), ?a + ?b + ?c > {} then print(?a, ?c)"
    old, new = engine_of(text.format(0)), engine_of(text.format(1))
    old.run(3)
    old.save(path)
    new.load(path)
    assert new._database.work < 1000
    assert new.run(2).output == old.run(2).output


def test_why_shows_a_firing_as_its_rule_then_was(moved):
    old = DATA + 'rule r "Policy 1" if order(?i, ?t), ?t > 15 then charged(?i)'
    for new in (old.replace("15", "5").replace("Policy 1", "Policy 2"), DATA):
        why = moved(moved(after_run(old), "\n\n" + new), new).why("charged(2)")
        assert (why.rule, why.cycle, why.position.line) == ("r", 1, 6)
        assert [str(each.fact) for each in why.premises] == ["order(2, 20)"]
        assert "?t > 15" in why.conditions and "?t = 20" in why.conditions
        assert "Policy 1" in str(why) and "has changed since" in str(why)


def test_why_has_all_the_conditions_if_only_effects_have_changed(moved):
    old = DATA + "rule r if order(?i, _), exists (line(?i, a)) then charged(?i)"
    engine = after_run(old)
    why, before = moved(engine, old + ", print(?i)").why("charged(1)"), engine.why("charged(1)")
    assert [each.fact for each in why.premises] == [(1, 10), (1, "a")]
    assert why.conditions == before.conditions
