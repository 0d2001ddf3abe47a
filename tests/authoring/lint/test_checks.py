"""Each check, on what it must find and on the look-alikes that it must leave alone."""

import re

import pytest

import prodsys
from prodsys.authoring.lint.checker import check

HEAD = """
type tier = bronze, silver, gold
type digit = 0..9
relation score(id: int, points: int)
relation keyed(id: int, points: int, tier: tier = bronze) key id
relation weight(id: int, kilos: float)
relation price(id: int, amount: decimal(2))
relation born(id: int, on: date)
relation seen(id: int, at: datetime)
relation name(id: int, text: string)
relation maybe(id: int, points: int = none)
relation dial(digit: digit, lit: bool)
relation loose(a, b)
const low = 600
const high = low + 100
const debug = false
function adult(?age) = ?age >= 18
function supplied(?x)
derive level(?i, top) if score(?i, ?s), ?s > high
derive level(?i, middle) if score(?i, low)
"""


def found(text, *codes):
    warnings = check(prodsys.parse(text))
    return [each for each in warnings if each.code in codes] if codes else warnings


NEVER = """
score(_, ?s), ?s > 700, ?s < 600
score(_, ?s), 700 < ?s <= 700
score(_, ?s), ?s > 5, ?s < 6
score(_, ?s), ?s == 2.5
score(_, ?s), ?s >= 5, ?s <= 6, ?s != 5, ?s != 6
score(_, ?s), ?s > high, ?s < low
score(_, ?s), ?s in 1..5, ?s in 7..9
score(_, ?s), ?s in 1..5, ?s not in 0..9
score(_, ?s), ?s in high..low
score(_, ?s), ?s in [1, 2], ?s > 2
score(_, ?s), ?s in [1, 2], ?s not in [1, 2, 3]
score(_, ?s), ?s == 1, ?s == 2
score(_, ?s), ?s != ?s
score(_, ?s), ?s > 3, not (?s > 2)
score(_, ?s), ?s * 2 > 1400, ?s <= 700
score(_, ?s), ?t = ?s + 1, ?t < ?s
score(_, ?s), ?s % 2 == 0, ?s % 2 == 1
score(_, ?s), ?s % 3 > 2
score(?i, ?s), ?i < ?s, ?s < ?i + 1
score(?a, ?b), score(?b, ?c), ?a < ?b, ?b < ?c, ?c <= ?a
score(_, ?s), adult(?s), ?s < 10
score(_, ?s), (?s < 1 or ?s > 9), ?s in 3..4
score() as ?f, ?f.points > 3, ?f.points < 2
score(?i, 5) as ?f, ?f.points != 5
score(?i, ?s), not score(?i, _)
score(id=?i), not score(id=?i)
score(1, 2), not (score(_, ?s), ?s > 1)
score(?i, 2), forall (score(_, ?s): ?s > 5)
exists (score(_, 3)), not score(_, _)
score(?i, _), count(score(?i, _)) == 0
not score(_, _), count(score(_, _)) >= 3
count(score(_, _)) > 3, count(score(_, _)) < 2
count(score(_, _)) < 0
?m = max(?s for score(_, ?s)), ?m > 5, ?m < 5
keyed(?i, ?a, _), keyed(?i, ?b, _), ?a < ?b
keyed(?i, _, gold), keyed(?i, _, silver)
keyed(tier=?t), ?t != gold, ?t != silver, ?t != bronze
keyed(tier=?t), ?t not in tier
dial(?d, _), ?d > 9
dial(_, ?l), ?l != true, ?l != false
dial(_, ?l), ?l, not ?l
weight(_, ?k), ?k > 0.5, ?k <= 0.5
weight(_, ?k), ?k / 2 > 10, ?k < 19
price(_, ?p), ?p >= 19.99, ?p < decimal("19.99")
born(_, ?d), ?d > date("2024-03-01"), ?d < date("2024-03-02")
born(_, ?d), ?d - 30 > date("2024-03-01"), ?d < date("2024-03-20")
born(_, ?d), month(?d) == 13
seen(_, ?t), ?t > datetime("2024-03-01 10:00"), ?t < datetime("2024-03-01 09:00")
name(_, ?n), ?n > "m", ?n < "c"
name(_, ?n), ?n == "a", ?n == "b"
name(_, ?n), contains(?n, "x"), not contains(?n, "x")
loose(?a, ?b), ?a == ?b, ?a != ?b
loose(?a, _), ?a > 700, ?a < 600
level(_, "bottom")
loose(?a, _), abs(?a - 20) < 2, ?a > 30
loose(?a, _), abs(?a) <= 2, ?a < -2.5
score(?i, ?s), max(?i, ?s) < 5, ?s > 5
price(_, ?p), round(?p * 1.2, 2) < 100, ?p > 90
born(_, ?d), year(?d) == 2023, ?d >= date("2024-01-01")
born(_, ?d), year(?d) > 2023, ?d <= date("2023-12-31")
name(_, ?n), ?n == "paid", starts_with(?n, "self")
false
""".replace("score()", "score(_, _)")
MAY_HOLD = """
weight(_, ?k), ?k > 5, ?k < 6
loose(?a, _), ?a > 5, ?a < 6
loose(?a, _), ?a >= 1, ?a <= 1, ?a != 1
loose(?a, _), ?a not in 1..5, ?a not in [0], ?a == "x"
loose(?a, ?b), ?a + ?b > ?a, ?b < "c"
weight(_, ?k), ?k + 0.1 > 0.3, ?k <= 0.2
seen(_, ?t), ?t > datetime("2024-03-01 10:00:00"), ?t < datetime("2024-03-01 10:00:01")
name(_, ?n), ?n > "a", ?n < "b"
score(?i, ?a), score(?i, ?b), ?a < ?b
score(?i, _), not score(?i, 1)
score(_, ?s), not (score(_, ?t), ?t > ?s)
score(_, ?s), forall (score(_, ?t): ?t >= ?s)
maybe(_, ?p), ?p == none
maybe(_, ?p), ?p not in 0..9, not (?p != none)
not (min(?s for score(_, ?s)) > 5), not (min(?s for score(_, ?s)) <= 5)
supplied(1) > 5, supplied(1) < 3
score(?i, _), weight(?i, ?k), ?k == ?i, str(?k) != str(?i)
keyed(?i, _, gold), not keyed(?i, _, silver)
weight(_, ?k), round(?k) == 3, ?k < 2.6
weight(_, ?k), abs(?k) > 2, ?k < 0
born(_, ?d), year(?d) <= 2023, ?d >= date("2023-12-31")
name(_, ?n), ?n == "selfish", starts_with(?n, "self")
debug
debug == true, score(_, _)
low > high
?i in 1..low - 600
"""


@pytest.mark.parametrize("conditions", NEVER.strip().splitlines())
def test_conditions_that_never_hold(conditions):
    (warning,) = found(f"{HEAD}rule r if {conditions} then halt", "never-holds")
    assert warning.message.startswith("rule r can never fire: ")


@pytest.mark.parametrize("conditions", MAY_HOLD.strip().splitlines())
def test_conditions_that_may_hold(conditions):
    assert found(f"{HEAD}rule r if {conditions} then halt", "never-holds") == []


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        (
            "rule r if score(?i, ?s), ?i > 0, ?s > 7, name(?i, _), ?s < 6 then halt",
            "rule r can never fire: `?s > 7` and `?s < 6` cannot both hold",
        ),
        (
            "rule r if score(_, ?s), ?s > 7, (?s < 6 or ?s > 9) then halt",
            "rule r has a branch that can never hold: `?s > 7` and `?s < 6` cannot both hold",
        ),
        (
            "rule r if score(_, ?s) as ?f, not (score(?t, _), ?t > ?f.id, ?t < ?f.id) then halt",
            "rule r has a part that can never match: `?t > ?f.id` and `?t < ?f.id` cannot both hold",
        ),
        (
            "rule r if score(_, ?s), ?s > 7 then forall (?s == 1: halt)",
            "rule r has an effect that never happens: `?s > 7` and `?s == 1` cannot both hold",
        ),
        ("derive d if dial(?d, _), ?d < 0", "derive d can never hold: `dial(?d, _)` and `?d < 0` cannot both hold"),
        (
            "test t expect not (score(_, ?s), ?s > 7, ?s < 6)",
            "test t has a part that can never match: `?s > 7` and `?s < 6` cannot both hold",
        ),
        ("test t expect score(_, ?s), ?s > 7, ?s < 6", "test t can never pass: `?s > 7` and `?s < 6` cannot both hold"),
        (
            "tasks t\nmethod m for t if score(_, ?s), ?s > 7 then forall (?s < 6: t)",
            "method m has subtasks that never come up: `?s > 7` and `?s < 6` cannot both hold",
        ),
        (
            "var at[digit] in digit\nconstraint no_overlap(at[?i], 2 for score(?i, ?s), ?s > 7, at[?i] > 0, ?s < 6)",
            "constraint has a part that can never match: `?s > 7` and `?s < 6` cannot both hold",
        ),
        ("goal level(1, 2)", "goal can never hold: `level(1, 2)` is never true"),
        (
            "operator o(?t: digit) if ?t > 9 then done",
            "operator o can never apply: `?t: digit` and `?t > 9` cannot both hold",
        ),
        (
            "tasks t\nmethod m for t if loose(1, 2), not loose(1, _)",
            "method m can never hold: `loose(1, 2)` and `not loose(1, _)` cannot both hold",
        ),
    ],
)
def test_the_message_has_just_the_conditions_at_fault(statement, message):
    statement = statement.replace("level(1, 2)", 'level(1, "x")')
    message = message.replace("level(1, 2)", 'level(1, "x")')
    assert [each.message for each in found(HEAD + statement, "never-holds", "never-applies")] == [message]


def test_a_type_that_data_or_another_file_fills_is_not_trusted():
    text = (
        "type a\ntype a = 1\ntype b = ?x for p(?x)\nfacts p(1)\nrule r if p(?x), ?x > 1, (?x in a or ?x in b) then halt"
    )
    assert found(text) == []


GROUPS = "rule c group g then halt\nrule d group h then halt"
MOVE = "operator a(?b) if loose(?a, ?b) then ok(?b), not loose(?a, ?b)"
GENERAL = "rule a if score(?i, ?s), ?s >= 650 then ok(?i)"


@pytest.mark.parametrize(
    ("first", "second", "verdict"),
    [
        (GENERAL, "rule b if 650 <= ?p, score(points=?p, id=?j) then ok(?j)", "duplicate b"),
        (GENERAL, "rule b if score(?j, ?p), ?p > 649 then ok(?j)", "duplicate b"),
        (GENERAL, "rule b if score(_, _) as ?f, ?f.points >= low + 50 then ok(?f.id)", "duplicate b"),
        (GENERAL, "rule b if score(?i, ?s), ?s > 700 then ok(?i)", "subsumed b"),
        (GENERAL, "rule b if score(?i, 700) then ok(?i)", "subsumed b"),
        (GENERAL, "rule b if score(1, 700) then ok(1)", "subsumed b"),
        (GENERAL, "rule b if score(?i, ?s), (?s == 700 or ?s in 800..900) then ok(?i)", "subsumed b"),
        (GENERAL, "rule b if name(?i, _), score(?i, ?s), ?s >= 650 then ok(?i)", "subsumed b"),
        (GENERAL, "rule b if score(?i, _) then ok(?i), more(?i)", "subsumed a"),
        (GENERAL, "rule b priority -1 if score(?i, ?s), ?s >= 650 then ok(?i)", "subsumed b"),
        (GENERAL, "rule b priority 1 if score(?i, ?s), ?s > 700 then ok(?i)", ""),
        (GENERAL, "rule b group g if score(?i, ?s), ?s >= 650 then ok(?i)", ""),
        (GENERAL, "rule b if score(?i, ?s), ?s > 700 then ok(?i), more(?i)", ""),
        (GENERAL, "rule b if score(?i, ?s), ?s > 700 then ok(?s)", ""),
        (GENERAL, "rule b if score(?i, ?s), ?s > 700 then ok(?i)\nrule c if ok(?i) then not ok(?i)", ""),
        (GENERAL, "rule b if score(?i, ?s), ?s > 600, name(?i, _) then ok(?i)", ""),
        ("rule a if loose(?x, ?y) then ok(?x)", "rule b if loose(?x, ?x) then ok(?x)", "subsumed b"),
        ("rule a if loose(?x, ?y) then ok(?x)", "rule b if loose(?y, ?x) then ok(?x)", ""),
        ("rule a if not score(1, 2) then ok(1)", "rule b if not score(1, _) then ok(1)", "subsumed b"),
        ("rule a if score(?i, _) then print(?i)", "rule b if score(?j, _) then print(?j)", "duplicate b"),
        ("rule a if score(?i, _) then print(?i)", "rule b if score(?i, 1) then print(?i)", "subsumed b"),
        ("rule a then print(1), ok(1), print(2)", "rule b then print(1), print(2), ok(1)", "duplicate b"),
        ("rule a then print(1), print(2)", "rule b then print(2), print(1)", ""),
        ("rule a then focus(g), focus(h)", "rule b then focus(h), focus(g)\n" + GROUPS, ""),
        ('rule a priority 9 then print("---")', 'rule b priority -9 then print("---")', ""),
        ("rule a if score(_, _) then supplied(1)", "rule b if exists (score(_, _)) then supplied(1)", ""),
        ("rule a if ?i in 1..3 then ok(?i)", "rule b if ?j in 1..3 then ok(?j)", "duplicate b"),
        (
            "rule a if score(?i, _), not name(?i, _), ?n = count(loose(?i, ?x), ?x > 1) then ok(?n * 2)",
            "rule b if ?m = count(?y > 1, loose(?k, ?y)), not name(?k, _), score(?k, _) then ok(2 * ?m)",
            "duplicate b",
        ),
        (
            "rule a if name(?i, ?n), (score(?i, 1) or loose(?i, ?n)) then ok(?i)",
            "rule b if (loose(?j, ?t) or score(?j, 1)), name(?j, ?t) then ok(?j)",
            "duplicate b",
        ),
        (
            "rule a if keyed(?i, ?p, bronze) as ?k, ?p > 5 then modify ?k(tier=gold), print(?i)",
            "rule b if keyed(?i, ?p, bronze) as ?k, ?p > 9 then modify ?k(tier=gold), print(?i)",
            "subsumed b",
        ),
        (
            "rule a if keyed(id=?i) as ?k then modify ?k(points=?k.points + 1)",
            "rule b if keyed(id=?i) as ?k, ?i > 9 then modify ?k(points=?k.points + 1)",
            "",
        ),
        (GENERAL, "rule b if level(?i, top) then ok(?i)", "subsumed b"),
        (GENERAL, "rule b if level(?i, middle) then ok(?i)", ""),
        ("rule a if level(?i, _) then ok(?i)", "rule b if score(?i, 900) then ok(?i)", "subsumed b"),
        ("rule a if level(?i, top) then ok(?i)", "rule b if score(?i, ?s), ?s > 700 then ok(?i)", "subsumed b"),
        ("rule a if not level(1, top) then ok(1)", "rule b if not score(1, _) then ok(1)", "subsumed b"),
        ("derive d(?i) if e(?i)\nderive e(?i) if d(?i)", "derive d(?i) if score(?i, _)", ""),
        ("method a for t(?i) if score(?i, _), ?i > 1", "method b for t(?j) if ?j > 1, score(?j, _)", "duplicate b"),
        ("method a for t(?i) then t(1), t(2)", "method b for t(?i) then t(2), t(1)", ""),
        ("method a for t(?i) if score(?i, _)", "method b for u(?i) if score(?i, _)", ""),
        (MOVE, "operator b(?y) if loose(?x, ?y) then not loose(?x, ?y), ok(?y)", "duplicate b"),
        (MOVE, "operator b(?y) if loose(?x, ?y) then not loose(?x, ?y), ok(?x)", ""),
        (MOVE, MOVE.replace("a(?b)", "b(?b) cost 2"), ""),
        (MOVE, MOVE.replace("a(?b)", "b(?b)") + "\ntasks a(1), b(1)", ""),
        ("derive d(?i) if score(?i, _)", "derive d(?j) if score(?j, _)", "duplicate d"),
        ("derive d(?i) if score(?i, _)", "derive d(?j) if score(?j, 1), name(?j, _)", "subsumed d"),
        ("derive d(?a, ?b) if loose(?a, ?b)", "derive d(?a, ?c) if d(?a, ?b), loose(?b, ?c)", ""),
    ],
)
def test_duplicate_and_subsumed_rules(first, second, verdict):
    warnings = found(f"{HEAD}{first}\n{second}", "duplicate-rule", "subsumed-rule")
    assert ", ".join(f"{each.code.removesuffix('-rule')} {each.message.split()[1]}" for each in warnings) == verdict


COUNT = "rule r if score(?i, ?n) as ?f"
STEP = f"{COUNT} then modify ?f(points=?n + 1)"
STOP = "rule s if score(_, 9) then halt"
UP = "rule up if loose(?i, _), keyed(?i, _, bronze) as ?f then modify ?f(tier=gold)"
DOWN = "rule down if keyed(?i, _, gold) as ?f then modify ?f(tier=bronze)"
LIGHTS = "rule a if red then not red, green\nrule b if green then not green, amber, print(1)"


@pytest.mark.parametrize(
    ("rules", "is_endless"),
    [
        (f"{COUNT} then modify ?f(points=?n + 1)", True),
        (f"{COUNT}, ?n > 0 then modify ?f(points=2 * ?n), print(?n)", True),
        (f"{COUNT}, ?m = ?n - 1, ?n < 5 then retract ?f, score(?i, ?m)", True),
        (f"{COUNT}, keyed(?i, ?bonus, gold) then modify ?f(points=?n + ?bonus)", True),
        ("rule r if weight(_, _) as ?w, ?w.kilos > 100 then modify ?w(kilos=?w.kilos * 1.1)", True),
        ("rule r if loose(?a, ?b) then loose(?a, ?b + 1)", True),
        ("rule r if price(_, ?p) as ?f, ?p > 500 then modify ?f(amount=round(?p * 1.01, 2))", True),
        ("rule r if price(_, ?p) as ?f then modify ?f(amount=round(?p * 0.9, 2))", False),
        ('rule r if name(_, ?t) as ?f then modify ?f(text=?t + "!")', True),
        ("rule r if dial(_, ?l) as ?f then modify ?f(lit=not ?l)", True),
        (f"{COUNT} then modify ?f(points=?n + 1)\nrule s priority -1 if score(_, 9) then halt", True),
        (f"{COUNT} then modify ?f(points=?n + 1)\nrule s priority 1 if score(_, 9) then halt", False),
        (f"{COUNT} then modify ?f(points=?n + 1)\ngoal level(1, top)", False),
        (f"{COUNT}, ?n < 10 then modify ?f(points=?n + 1)", False),
        (f"{COUNT}, not done(?i) then modify ?f(points=?n + 1), done(?i)", False),
        (f"{COUNT}, not level(?i, top) then modify ?f(points=?n + 1)", False),
        (f"{COUNT}, loose(?i, ?x) as ?g then modify ?f(points=?n + ?x), retract ?g", False),
        (f"{COUNT} then modify ?f(points=min(?n + 1, 5))", False),
        (f"{COUNT} then modify ?f(points=?n + ?i, id=0)", False),
        (f"{COUNT} then modify ?f(points=?n + 1), forall (?n > 5: halt)", False),
        ("rule r if score(id=?i) as ?f then modify ?f(points=?f.points + 1)", False),
        ("rule r if keyed(_, ?n, bronze) as ?f then modify ?f(points=?n + 1, tier=gold)", False),
        ("rule r if loose(?a, ?b) then loose(?b, ?a)", False),
        (f"{STEP}\nrule s priority 1 if score(id=?i) as ?f, name(?i, gone) then retract ?f", True),
        (f"{STEP}\nrule s priority 1 if score(id=?i) as ?f then retract ?f", False),
        (f"{STEP}\nrule s priority 1 if score(id=?i) then met(?i)\nrule t priority 1 if met(_) then halt", False),
        (f"{STEP}\nrule s priority 1 if score(id=?i) as ?f, ?f.points > 9 then retract ?f", False),
        (f"{STEP}\nrule s priority 1 if level(?i, top), score(id=?i) as ?f then retract ?f", False),
        (f"{STEP}\nrule s if score(_, ?n) then focus(g)\nrule t group g if loose(?a, _) then print(?a)", True),
        (f"{STEP}\nrule s priority 1 if score(_, ?n) then focus(g)\nrule t group g if score(_, 9) then halt", False),
        (f"{STEP}\nrule s priority 1 if score(_, ?n), name(_, ?g) then focus(?g)\nrule t group g then halt", False),
        (f"{STEP}\n{STOP}", True),
        (f"{STEP}\nrule s priority 1 if score(1, ?n) then met(?n)\nrule t priority 1 if met(9) then halt", False),
        (f"{STOP}\n{STEP}", False),
        (f"{STEP}\n{STOP}\nstrategy breadth", False),
        (f"{STEP}\nrule s if level(_, top) then halt", False),
        (f"{STEP}, loose(?n, 0)\nrule s if score(_, 9), loose(8, _) then halt", False),
        (
            "rule t priority 1 if score(_, ?n), keyed(id=1) as ?k then modify ?k(points=?n)\n"
            f"{STEP}\nrule s if score(_, 9), keyed(id=1) then halt",
            False,
        ),
        (f"{STEP}\nrule s priority -1 if score(_, 9) then met\nrule t priority 1 if met then halt", True),
        (f"{STEP}\nrule s priority 1 if score(_, 9) then met\nrule t priority 1 if met then halt", False),
        (f"{STEP}\nrule s priority 1 if score(_, 9) as ?f then modify ?f(points=0)", True),
        (f"{STEP}\nrule s priority 1 if score(_, 9) then score(0, 0)", True),
        (f"{STEP}, focus(g)\nrule t group g if score(_, ?n) then print(?n)", True),
        (f"{STEP}, focus(g)\nrule t group g then focus(h)\nrule u group h if score(_, 9) as ?f then retract ?f", False),
        (f"{UP}\n{DOWN}", True),
        (f"{UP}\n{DOWN.replace(' then', ', loose(?i, _) then')}", True),
        (f"{UP}\n{DOWN.replace(' then', ', not loose(?i, _) then')}", False),
        (f"{UP}\n{DOWN.replace(' then', ', name(?i, _) then')}", False),
        (f"{UP}\n{DOWN}, not loose(?i, _)", False),
        (f"{UP}\n{DOWN.replace('down', 'down group g')}", False),
        (f"{UP}\n{DOWN.replace('=bronze', '=silver')}", False),
        (f"{UP}\n{DOWN}\nrule s priority 1 if keyed(tier=gold) as ?f then retract ?f", False),
        (f"{UP}\n{DOWN}\nrule s priority -1 if keyed(tier=gold) as ?f then retract ?f", True),
        (f"{UP}\n{DOWN}\ngoal keyed(tier=gold)", False),
        (f"{LIGHTS}\nrule c if amber then not amber, red", True),
        (f"{LIGHTS}\nrule c if amber then not amber, off\nfacts red", False),
        (f"{LIGHTS}\nrule c if amber then not amber, red\nrule d priority 1 if green, not red then not green", False),
    ],
)
def test_a_rule_that_wakes_itself(rules, is_endless):
    assert bool(found(HEAD + rules, "endless-rule")) == is_endless


def test_rules_that_undo_each_other_are_reported_once():
    (warning,) = found(f"{LIGHTS}\nrule c if amber then not amber, red", "endless-rule")
    assert re.fullmatch("rule a fires for ever, as rule b at .*:2 and rule c at .*:3 undo its change", warning.message)


@pytest.mark.parametrize(
    ("conditions", "is_dead"),
    [
        ("good(?i), keyed(?i, ?s, _), ?s < low", True),
        ("good(?i), poor(?i)", True),
        ("known(?i), not keyed(?i, _, _)", True),
        ("keyed(?i, 900, _), not good(?i)", True),
        ("good(?i), not known(?i)", True),
        ("good(?i), poor(?j)", False),
        ("known(?i), not good(?i)", False),
        ("level(?i, top), level(?i, middle)", False),
        ("keyed(?i, 650, _), not good(?i), not poor(?i)", False),
    ],
)
def test_conditions_that_contradict_each_other_through_derived_relations(conditions, is_dead):
    derived = """
derive good(?i) if keyed(?i, ?s, _), ?s > high
derive poor(?i) if keyed(?i, ?s, _), ?s < low
derive known(?i) if good(?i)
derive known(?i) if poor(?i)
"""
    assert len(found(f"{HEAD}{derived}rule r if {conditions} then halt", "never-holds")) == is_dead


def test_a_derive_that_never_holds_is_not_reported_again_where_it_is_read():
    text = HEAD + "derive odd(?i) if score(?i, ?s), ?s > 7, ?s < 6\nrule r if name(?i, _), odd(?i) then halt"
    assert [each.message.split()[1] for each in found(text, "never-holds")] == ["odd"]


def test_a_misspelt_group_is_named():
    text = "rule a then focus(act)\nrule b group act then halt\nrule c group acts then halt"
    assert found(text, "unfocused-group")[0].hint.startswith("did you mean act?")


MAP = "facts at(a), road(a, b), road(b, c)\ngoal at(c)\n"
DRIVE = "operator drive(?to) if at(?from), road(?from, ?to) then at(?to)"
CARGO = f"""{MAP}{DRIVE}, not at(?from)
facts lies(box, a)
operator unload(?p) if aboard(?p), at(?l) then lies(?p, ?l), not aboard(?p)
operator load(?p) if lies(?p, ?l), at(?l) then aboard(?p)"""


@pytest.mark.parametrize(
    ("text", "codes"),
    [
        (MAP + DRIVE + ", not at(?from)", ""),
        (MAP + DRIVE, "missing-retraction"),
        (MAP + DRIVE + ", not at(_)", ""),
        (MAP + DRIVE.replace(" then", ", not at(?to) then"), ""),
        (MAP + DRIVE + "\ngoal at(b)", ""),
        (MAP + DRIVE + "\nfacts at(b)", ""),
        (MAP + DRIVE + "\nminimize count(at(_))", ""),
        (
            "operator fill(?a: 1..2) then has(?a, gin)\n"
            "operator pour(?a, ?b: 1..2) if has(?a, ?x) then has(?b, ?x), not has(?a, ?x)\n"
            "operator share(?a, ?b: 1..2) if has(?a, ?x) then has(?b, ?x)",
            "",
        ),
        (MAP + DRIVE + ", not at(?to)", "missing-retraction"),
        (f"{CARGO}, not lies(?p, ?l)\noperator kick(?p) if lies(?p, a) then lies(?p, b)", "missing-retraction"),
        (f"{CARGO}, not lies(?p, ?l)\noperator open(?l) if lies(box, ?l) then lies(key, ?l)", ""),
        (f"{MAP}{DRIVE}, not at(?from)\noperator x if at(a), at(b) then seen", "never-applies"),
        (f"{MAP}{DRIVE}, not at(?from)\noperator x if at(a), at(b) then seen\noperator y then at(b)", ""),
        (f"{MAP}{DRIVE}, not at(?from)\noperator x if at(a), at(b) then seen\nfacts at(b)", ""),
        (f"{MAP}{DRIVE}, not at(?from)\noperator x(?a) if road(?a, ?b), road(?b, ?a) then seen", "never-applies"),
        (f"{MAP}{DRIVE}, not at(?from)\noperator x(?a) if road(?a, ?b), road(?b, _) then seen", ""),
        (f"{MAP}{DRIVE}, not at(?from)\nfacts km(a, 5)\noperator x if km(_, ?n), ?n > 5 then seen", "never-applies"),
        (
            f"{MAP}{DRIVE}, not at(?from)\nfacts km(a, 5)\noperator x if km(_, ?n), ?n > 5 then seen\n"
            "operator y then km(b, 9)",
            "",
        ),
        (CARGO, "missing-retraction"),
        (f"{MAP}{DRIVE}, not at(?from)\noperator x if road(a, c) then seen", "never-applies"),
        (
            "rule start then fuel(9)\noperator burn if fuel(?n) then fuel(?n - 1)\n"
            "operator fill if fuel(?n) then fuel(9), not fuel(?n)",
            "missing-retraction",
        ),
        (CARGO + ", not lies(?p, ?l)", ""),
        (
            "relation fuel(van, n) key van\noperator burn(?v) if fuel(?v, ?n) then fuel(?v, ?n - 1)",
            "missing-retraction",
        ),
        (f"{MAP}{DRIVE}, not at(?from)\nrelation key(k)\noperator open if key(_) then at(c)", "never-applies"),
        (f'{MAP}{DRIVE}, not at(?from)\noperator fly if at("airport") then at(c), not at(_)', "never-applies"),
        (f"{MAP}{DRIVE}, not at(?from)\noperator x if p then q\noperator y if q then p", "never-applies never-applies"),
        ("relation road(a, b)\nfacts at(a)\ngoal at(c)\n" + DRIVE + ", not at(?from)", ""),
        (DRIVE + ", not at(?from)\nrelation road(a, b)", ""),
    ],
)
def test_operators(text, codes):
    assert [each.code for each in found(text)] == codes.split()


USE = "\nrule user then halt"


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("const n = 3" + USE, "unused-constant"),
        ("const n = 3\nrelation r(a)\nfunction f(?x)", ""),
        ("const n = 3\nfacts p(1)", "unused-constant"),
        ("const n = 3\nfacts p(n)" + USE, ""),
        ("const n = 3\ntype t = 1..n" + USE, ""),
        ("const n = 3\nrule r priority n then halt", ""),
        ("const n = 3\nrelation r(a = n)\nrule s if r(_) then halt", ""),
        ("const n = 3\ntasks t(n)\nmethod m for t(?x)", ""),
        ("tasks t\nmethod m for t then forall (?x in 1..2: o)\noperator o then p", ""),
        ("tasks t\nmethod m for t\nmethod n for u then o\noperator o then p", "never-applies never-applies"),
        ("function f(?x) = ?x" + USE, "unused-function"),
        ("function f(?x) = ?x\nfacts p(f(1))" + USE, ""),
        ("relation r(a)" + USE, "unused-relation"),
        ("relation r(a)\nfacts r(1)" + USE, ""),
        ("relation given(a)\nrelation made(a)\nrule r if given(?x) then made(?x)", ""),
        ("rule r group g then halt", "unfocused-group"),
        ("rule r group g then focus(g)", "unfocused-group"),
        ("rule r group g then halt\nrule s group h then focus(g)\nrule t then focus(h)", ""),
        ("facts next(g)\nrule r group g then halt\nrule t if next(?g) then focus(?g)", ""),
    ],
)
def test_what_nothing_uses(text, code):
    assert [each.code for each in found(text)] == code.split()


def test_a_constant_that_is_set_from_outside_still_uses_what_its_text_does():
    assert check(prodsys.parse("const a = 1\nconst b = a * 2\nrule r then print(b)", constants={"b": 5})) == []


@pytest.mark.parametrize(
    ("meant", "written", "is_slip"),
    [
        *(
            ("decision", each, True)
            for each in ("desicion", "decison", "decisoin", "decission", "decisions", "decisio")
        ),
        ("high_risk", "highrisk", True),
        ("high_risk", "hihg_risk", True),
        ("alert", "alret", True),
        ("rate", "rates", True),
        ("acts_as", "act_as", True),
        ("approve", "approved", False),
        ("valid", "invalid", False),
        ("stage1", "stage2", False),
        ("grade_a", "grade_b", False),
        ("load", "loan", False),
        ("patient", "patent", False),
        ("min_score", "max_score", False),
    ],
)
def test_an_output_that_is_spelt_like_another_relation(meant, written, is_slip):
    text = f"facts p(1)\nrule a if {meant}(?x) then print(?x)\nrule b if p(?x) then {written}(?x)\nrelation {meant}(x)"
    assert [each.code for each in found(text)] == ["misspelt-relation"] * is_slip
    assert found(f"{text}\nrelation {written}(x)") == []


def test_of_two_outputs_the_rarer_is_the_slip():
    text = "rule a then admited(1)\nrule b then admitted(2)\nrule c then admitted(3)"
    assert [each.message.split()[0] for each in found(text)] == ["admited"]


DOMAIN = """(define (domain d) (:requirements :strips :negative-preconditions :durative-actions :fluents)
  (:predicates (at ?x) (road ?x ?y) (lit) {predicates}) (:functions (fuel))
  (:action drive :parameters (?a ?b) :precondition (and (at ?a) (road ?a ?b)) :effect (and (at ?b) (not (at ?a))))
  (:action light :effect (and (lit) (increase (fuel) 1)))
  {more})
(define (problem p) (:domain d) (:objects a b) (:init (at a) (road a b) (= (fuel) 0)) (:goal (at b)))"""
LASTING = "(:durative-action x :parameters (?a ?b) :duration {} :condition (and {}) :effect (and {}))"


@pytest.mark.parametrize(
    ("predicates", "more", "code"),
    [
        ("", "", ""),
        ("(spare ?x)", "", "unused-relation"),
        ("(spare ?x) ; strict: allow unused-relation\n", "", ""),
        ("", "(:action x :precondition (and (lit) (not (lit))) :effect (lit))", "never-applies"),
        ("", "; strict: allow never-applies\n(:action x :precondition (and (lit) (not (lit))) :effect (lit))", ""),
        ("", "(:action x :precondition (and (> (fuel) 5) (< (fuel) 3)) :effect (lit))", "never-applies"),
        ("", "(:action x :precondition (lit) :effect (when (not (lit)) (lit)))", "never-holds"),
        ("(key)", "(:action x :precondition (key) :effect (not (key)))", "never-applies"),
        ("(key)", "(:action x :precondition (key) :effect (lit))", ""),
        ("", "(:action x :parameters (?a ?b) :precondition (at ?a) :effect (at ?b))", "missing-retraction"),
        ("", LASTING.format("(= ?duration 1)", "(at start (lit)) (at end (not (lit)))", "(at start (not (lit)))"), ""),
        ("", LASTING.format("(= ?duration 1)", "(over all (lit))", "(at start (not (lit)))"), "never-applies"),
        ("", LASTING.format("(and (>= ?duration 5) (<= ?duration 3))", "", "(at end (lit))"), "never-applies"),
        ("", LASTING.format("(= ?duration 1)", "(at start (at ?a))", "(at end (at ?b))"), "missing-retraction"),
        ("", LASTING.format("(= ?duration 1)", "(at start (at ?a))", "(at start (not (at ?a))) (at end (at ?b))"), ""),
    ],
)
def test_pddl(predicates, more, code):
    assert [each.code for each in found(DOMAIN.format(predicates=predicates, more=more))] == code.split()


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("const a = 1  # strict: allow unused-constant\nconst b = 2", ["b"]),
        ("const a = 1\n# strict: allow never-holds, unused-constant - Python reads it\n# More.\nconst b = 2", ["a"]),
        ("const a =\n  # strict: allow unused-constant\n  1\nconst b = 2", ["b"]),
        ("const a = 1  # strict: allow never-holds", ["a"]),
        ("const a = 1  # strict: allow unused-konstant", ["a", "unused-konstant"]),
        ('const a = "# strict: allow unused-constant"', ["a"]),
    ],
)
def test_a_comment_silences_a_code_at_one_statement(text, left):
    text = text.replace("=\n  # strict: allow unused-constant\n  1", "= (\n  # strict: allow unused-constant\n  1)")
    assert [text[each.position.offset :].split()[0] for each in found(text + USE)] == left
