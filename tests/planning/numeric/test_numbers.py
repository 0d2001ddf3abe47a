"""Numeric state variables as a user meets them."""

import pytest

import prodsys

ROADS = """facts at(a), battery({battery}), road(a, b, 50.5), road(b, c, {km}), charger({charger})
operator drive(?to) cost ?km if at(?from), road(?from, ?to, ?km), battery(?b), ?b >= ?km
  then at(?to), not at(?from), battery(?b - ?km), not battery(?b)
operator charge cost {cost} if at(?x), charger(?x), battery(?b) then battery(min(?b + 0.75, 80)), not battery(?b)
goal at(c)"""
GROW = "facts n({0})\noperator grow if n(?n) then n({1}), not n(?n)\ngoal n(?n), {2}"


@pytest.fixture(autouse=True)
def always_numbers(monkeypatch):
    monkeypatch.setattr("prodsys.grounding.choice._MOST_TRIAL", 0)


def planned(text, **options):
    return prodsys.plan(prodsys.parse(text), **options)


def roads(battery=80, km=45, charger="b", cost=1):
    return ROADS.format(battery=battery, km=km, charger=charger, cost=cost)


def test_a_road_that_no_charge_covers():
    result = planned(roads(km=95))
    assert result.status == "unsolvable"
    assert result.reason.splitlines()[1:] == [
        "  `at(c)` could come from drive(c), but that needs `battery >= 95`",
        "  `battery` is 80 at the start, and never more than 80",
    ]
    assert [blocker.position.line for blocker in result.blockers] == [5, 2]


def test_a_charge_that_comes_too_early():
    result = planned(roads(battery=60, charger="a"))
    assert result.status == "unsolvable"
    assert "drive(c) needs `battery >= 45`, but `battery` is at most 29.5 wherever" in result.reason


def test_a_cheapest_plan_repeats_a_step():
    result = planned(roads(), optimal=True)
    assert (result.cost, result.optimal, result.stats["numbers"]) == (50.5 + 45 + 21, True, 1)


@pytest.mark.parametrize("options", [{}, {"optimal": True}, {"anytime": True}])
def test_a_cost_that_depends_on_a_number_is_proved_only_as_written(options):
    text = roads(battery=60, km=10.25, cost="?b").replace("charger(b)", "charger(a), charger(b)")
    result = planned(text, **options)
    assert result.stats["space"] == "ground"
    assert result.cost == 50.5 + 10.25 + 9.5 or (not result.optimal and not options)


def test_an_estimated_cost_is_never_called_optimal():
    text = """facts n(0)
operator up if n(?n), ?n < 300 then n(?n + 1), not n(?n)
operator pay cost 1 + 1000 * ?n if n(?n), ?n >= 1 then done
operator walk cost 50 then done
goal done"""
    result = planned(text)
    assert result.cost == 50 or not result.optimal
    assert planned(text, optimal=True).cost == 50


def test_a_long_plan_of_repeated_steps():
    text = """facts x(0), y(0)
operator right if x(?x) then x(?x + 1), not x(?x)
operator up if y(?y) then y(?y + 0.5), not y(?y)
goal x(?x), y(?y), ?x >= 300, ?y > ?x"""
    assert planned(text).cost == 901


def test_integers_stay_exact_past_the_range_of_floats():
    result = planned(GROW.format(1, "?n * 3", "?n > 10 ** 15, ?n % 2 == 1, ?n // 1000 > 10 ** 15"))
    assert (result.cost, result.stats["space"]) == (38, "lifted")


def test_an_error_in_a_state_that_is_reached_is_the_programs():
    with pytest.raises(prodsys.RunError, match="zero"):
        planned(GROW.format(3, "?n - 1 + 0 / ?n", "?n < -5"))


def test_two_values_for_one_key_are_two_facts():
    text = """facts level(a, 5)
operator pour(?x, ?y) if level(?x, ?l), level(?y, ?m), ?l == 5, ?m == 5
  then level(?x, ?l - 1), not level(?x, ?l), level(?y, ?m + 1), not level(?y, ?m)
goal level(a, 4), level(a, 6)"""
    assert planned(text).status == "solved"


def test_a_sum_cannot_pass_its_total():
    text = """facts forall (?i in 1..40: kg(?i, ?i))
operator take(?i) if kg(?i, _) then has(?i)
goal sum(?k for has(?i), kg(?i, ?k)) > 820"""
    assert planned(text).status == "unsolvable"


def test_a_method_that_cannot_take_numbers_says_so():
    with pytest.raises(prodsys.InputError, match="goal-stack does not handle numbers"):
        planned(GROW.format(0, "?n + 1", "?n > 3"), method="goal-stack")


def test_a_trace_shows_the_numbers():
    events = []
    planned(GROW.format(0, "?n + 1.5", "?n > 2"), trace=events.append)
    assert [event.details["facts"] for event in events] == [["n = 0"], ["n = 1.5"], ["n = 3"]]


SET_THEN_RAISED = """facts battery(0), at(home)
operator swap if battery(?b) then not battery(?b), battery(80)
operator coast if battery(?b), at(home) then not battery(?b), battery(?b + 10), not at(home), at(hill)
operator cross if at(hill), battery(?b), ?b >= 85 then at(desert)
goal at(desert)"""
ONE_KEY_TWICE = """facts balance(a, 10)
operator pay(?x, ?y) if balance(?x, ?m), balance(?y, ?n), ?m >= 1
  then not balance(?x, ?m), not balance(?y, ?n), balance(?x, ?m - 1), balance(?y, ?n + 1)
goal count(balance(a, _)) >= 2"""
ONE_KEY_FOR_EACH = """facts pile(root, 0), child(l), child(r)
operator split if pile(root, ?n) then not pile(root, ?n), forall (child(?c): pile(?c, ?n + 1))
operator add(?c) if pile(?c, ?n), child(?c), ?n < 9 then not pile(?c, ?n), pile(?c, ?n + 1)
goal pile(l, ?a), pile(r, ?b), ?a >= ?b + 2"""
ESTIMATES_DIFFER = """facts x(3), option(1), option(2)
operator leap cost 1 + ?c * (4 - ?n) if x(?n), option(?c), ?n == 4 then not x(?n), x(?n + 5)
operator step if x(?n) then not x(?n), x(?n + 1)
goal x(?n), ?n >= 9"""
GUARDED_DIVISION = GROW.format(0, "?n + 1", "?n > 0, 9 / ?n <= 3")
DEEP = GROW.format(0, "?n + 1", "abs(" * 25 + "?n" + " - 1)" * 25 + " >= 2")
LONG = GROW.format(0, "?n + 1", " + ".join(["?n"] * 1200) + " > 2000")


@pytest.mark.parametrize(
    ("text", "cost"),
    [
        (SET_THEN_RAISED, 3),
        (ONE_KEY_TWICE, 1),
        (ONE_KEY_FOR_EACH, 3),
        (ESTIMATES_DIFFER, 2),
        (GUARDED_DIVISION, 3),
        (DEEP, 27),
        (LONG, 2),
    ],
    ids=["set", "twice", "each", "estimates", "division", "deep", "long"],
)
def test_the_least_cost(text, cost):
    result = planned(text, optimal=True)
    assert (result.cost, result.optimal) == (cost, True)


@pytest.mark.parametrize(
    "text",
    [
        "facts pos(x, 0), pos(y, 0)\ngoal pos(x, 3), pos(y, 6)\n"
        "operator move if pos(x, ?x), pos(y, ?y) then pos(x, ?x + 1), pos(y, ?y + 2), not pos(_, _)",
        GROW.format(0, "?n + 1", "left(?l), ?l < 8") + "\nderive left(10 - ?n) if n(?n)",
        GROW.format(0, "?n + 1", "same(?l), ?l > 2") + "\nderive same(?n) if n(?n)",
        GROW.format(0, "?n + 1", "left(?l), ?l < 8") + "\nderive left(?l) if n(?n), ?l = 10 - ?n",
        GROW.format(0, "?n - 1", "?n ** 3 < -9, ?n // 2 == -2, ?n % 2 == 1, floor(?n / 2) < ceil(?n / 2)"),
    ],
)
def test_spellings_that_keep_their_numbers(text):
    result = planned(text, optimal=True)
    assert (result.cost, result.stats["space"]) == (3, "ground") and result.stats["numbers"]


def test_an_audit_goes_on_where_floats_end():
    program = prodsys.parse(GROW.format(1, "?n * 1000", "?n < 0"))
    assert prodsys.audit(program, "blind", limit=20).reason == "the space has more than 20 states"


def test_a_small_range_is_explained_by_its_number(monkeypatch):
    monkeypatch.undo()
    text = "facts cash(3)\noperator trade if cash(?c), ?c >= 4 then cash(?c + 1), not cash(?c)\ngoal cash(?c), ?c > 9"
    assert "`cash` is 3 at the start, and no step that would" in planned(text).reason
