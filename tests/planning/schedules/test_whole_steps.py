from decimal import Decimal
from textwrap import dedent

import pytest

import prodsys
from prodsys import Budget, Step
from prodsys.planning.instance import planning_instance
from prodsys.planning.schedules.footprints import footprints_of
from prodsys.planning.schedules.touches import ADDS, READS, key_text
from prodsys.planning.schedules.validation import replayed_in_order

VAN = """
facts at(depot), road(depot, mill, 3), road(mill, depot, 3), road(depot, farm, 4)
operator drive(?to) duration ?t if at(?from), road(?from, ?to, ?t) then at(?to), not at(?from), visited(?to)
goal visited(mill), visited(farm)
"""
SERVICES = """
facts depends(web, db), service(web), service(db), service(mail)
capacity crew, 2
operator cut(?s) duration 2 uses crew if service(?s), not live(?s), forall (depends(?s, ?t): live(?t)) then live(?s)
goal live(web)
"""


def verdict(text, *plan):
    """Each step is its start, its duration and its words."""
    steps = [Step(name, tuple(arguments)) for _, _, name, *arguments in plan]
    return prodsys.validate(prodsys.parse(dedent(text)), steps, schedule=[step[:2] for step in plan])


def test_a_step_may_start_as_another_ends():
    found = verdict(VAN, (0, 3, "drive", "mill"), (3, 3, "drive", "depot"), (6, 4, "drive", "farm"))
    assert (found.status, found.cost, found.makespan, type(found.makespan), found.note) == ("valid", 3, 10, int, "")


def test_steps_that_interfere_are_both_named():
    found = verdict(VAN, (0, 3, "drive", "mill"), (1, 4, "drive", "farm"))
    assert found.reason == (
        "at 1, step 1, drive(mill), and step 2, drive(farm), overlap and interfere: "
        "the first deletes `at(depot)`, and the second reads it"
    )
    assert (found.step, found.time, found.position.line) == (2, 1, 3)


def test_interference_is_blamed_before_the_error_that_it_leads_to():
    plan = (0, 3, "drive", "mill"), (0, 4, "drive", "farm"), (4, 3, "drive", "depot")
    assert "interfere" in verdict(VAN + "facts road(farm, depot, 3)", *plan).reason


@pytest.mark.parametrize(
    ("plan", "reason"),
    [
        (
            [(0, 2, "cut", "db"), (1.5, 2, "cut", "web")],
            "at 1.5, step 2, cut(web), cannot start: `live(db)` does not hold; "
            "the end of step 1, cut(db), makes it true only later",
        ),
        ([(0, 1, "cut", "db")], "at 0, step 1, cut(db), takes 2, and the plan says 1"),
        ([(0, None, "cut", "db")], "at 0, step 1, cut(db), takes 2, and the plan states no duration"),
        (
            [(2, 2, "cuts", "db")],
            "at 2, step 1, cuts(db), does not apply: there is no operator cuts; did you mean cut?",
        ),
        ([(0, 2, "cut")], "at 0, step 1, cut, does not apply: cut takes 1 argument"),
        ([(0, 2, "cut", "db")], "after 1 step, the goal is not reached: `live(web)` does not hold"),
    ],
)
def test_failures(plan, reason):
    assert verdict(SERVICES, *plan).reason == reason


def test_a_forall_reads_only_what_its_static_facts_lead_to():
    assert verdict(SERVICES, (0, 2, "cut", "db"), (2, 2, "cut", "web"), (3, 2, "cut", "mail")).makespan == 5


def test_resources():
    text = """
    type site = 1..3
    capacity link, 3
    operator copy(?s: site) duration 2 uses link, link then done(?s)
    operator ping(?s: site) uses link then done(?s)
    operator flood uses link, link, link, link then done(0)
    goal done(1)
    """
    assert verdict(text, (0, 2, "copy", 1), (1, 0, "ping", 2), (2, 2, "copy", 3)).status == "valid"
    assert verdict(text, (0, 2, "copy", 1), (1, 2, "copy", 2)).reason == (
        "at 1, step 2, copy(2), cannot start: it uses 2 units of link, whose capacity is 3, "
        "and which is held by step 1, copy(1)"
    )
    assert verdict(text, (0, 0, "flood")).reason.endswith("it uses 4 units of link, whose capacity is 3")


@pytest.mark.parametrize("number", [float, Decimal])
def test_times_add_up_as_on_paper(number):
    spelt = "decimal({})".format if number is Decimal else str
    text = f"operator a duration {spelt(0.2)} then p\noperator b duration {spelt(0.6)} if p then q\ngoal q"
    found = verdict(text, (number("0.1"), number("0.2"), "a"), (number("0.3"), number("0.6"), "b"))
    assert (found.makespan, type(found.makespan)) == (number("0.9"), number)
    assert verdict(text, (number("0.1"), number("0.2"), "a"), (number("0.2999999999"), number("0.6"), "b")).step == 2


def test_thirds_may_be_summed_in_any_way():
    text = "facts n(0)\noperator a duration 10 / 3 if n(?n) then n(?n + 1), not n(?n)\ngoal n(300)"
    assert verdict(text, *((place * 10 / 3, 10 / 3, "a") for place in range(300))).makespan == pytest.approx(1000)


def test_steps_that_take_no_time():
    text = "operator a then p\noperator b if p then q\noperator long duration 2 if not q then r\ngoal q"
    assert verdict(text, (1, 0, "a"), (1, 0, "b")).makespan == 1
    assert verdict(text, (1, 0, "b"), (1, 0, "a")).step == 1
    assert verdict(text, (0, 2, "long"), (1, 0, "a"), (2, 0, "b")).status == "valid"
    assert "interfere" in verdict(text, (0, 2, "long"), (1, 0, "a"), (1, 0, "b")).reason


def test_simultaneous_ends_need_some_order_that_keeps_the_constraints():
    text = """
    facts old
    operator stop duration 1 then not old
    operator begin duration 1 then new
    constraint (old or new)
    goal new, not old
    """
    assert verdict(text, (0, 1, "stop"), (0, 1, "begin")).status == "valid"
    assert verdict(text, (0, 1, "stop"), (0.5, 1, "begin")).reason.startswith("at 1, the end of step 1, stop, breaks")
    assert verdict(text + "constraint not (old, new)", (0, 1, "stop"), (0, 1, "begin")).time == 1


def test_a_step_needs_only_one_of_its_matches_left_alone():
    text = """
    facts spare(a), spare(b)
    operator work duration 2 if spare(_) then done
    operator take(?x) duration 1 if spare(?x) then not spare(?x)
    goal done
    """
    for part in "ab":
        assert verdict(text, (0, 2, "work"), (0, 1, "take", part)).status == "valid"
    assert "interfere" in verdict(text, (0, 2, "work"), (0, 1, "take", "a"), (1, 1, "take", "b")).reason


NETWORK = """
type node = a, b, c, d
facts wire(a, b), wire(b, c), wire(d, c), up(a), up(b), up(c), size(a, 1), size(d, 9), load(a, 1)
derive reach(?x, ?y) if wire(?x, ?y), up(?y)
derive reach(?x, ?z) if reach(?x, ?y), wire(?y, ?z), up(?z)
function loaded(?x) = count(load(?x, _))
operator stop(?x: node) duration 1 then not up(?x)
operator boot(?x: node) duration 1 then up(?x)
operator fill(?x: node) duration 1 then load(?x, 2)
goal done
"""


@pytest.mark.parametrize(
    ("reading", "harmless", "harmful"),
    [
        ("if reach(a, c)", ("stop", "a"), ("stop", "b")),
        ("if reach(d, c)", ("stop", "b"), ("stop", "c")),
        ("if loaded(a) < 5", ("fill", "b"), ("fill", "a")),
        ("if sum(?n for load(a, ?n)) < 5", ("fill", "b"), ("fill", "a")),
        ("if not load(b, _)", ("fill", "a"), ("fill", "b")),
        ("if not (load(?x, _), ?x != a)", ("fill", "a"), ("fill", "c")),
        ("if forall (size(?x, ?s), ?s < 5: up(?x))", ("boot", "d"), ("boot", "a")),
        ("if forall (load(?x, 1): up(?x))", ("stop", "b"), ("stop", "a")),
        ("if not load(c, 1 + 1)", ("fill", "b"), ("fill", "c")),
        ("if not (load(a, ?n), 1 / (?n - 2) > 5)", ("fill", "b"), ("fill", "a")),
        ("cost 1 + loaded(b)", ("fill", "a"), ("fill", "b")),
        ("then not load(b, _),", ("fill", "a"), ("fill", "b")),
    ],
)
def test_what_is_read(reading, harmless, harmful):
    text = f"{NETWORK}operator work duration 2 {reading} {'' if 'then' in reading else 'then'} done"
    assert verdict(text, (0, 2, "work"), (0.5, 1, *harmless)).status == "valid"
    assert "interfere" in verdict(text, (0, 2, "work"), (0.5, 1, *harmful)).reason


def test_a_plan_without_times_is_taken_in_sequence_and_says_so():
    found = prodsys.validate(prodsys.parse(VAN), [("drive", "mill"), ("drive", "depot"), ("drive", "farm")])
    assert (found.makespan, "one after another" in found.note) == (10, True)
    assert prodsys.validate(prodsys.parse(VAN), [("drive", "mill"), ("drive", "farm")]).time == 3


@pytest.mark.parametrize(
    ("conditions", "message"),
    [("size(?t)", "has two durations, which differ by \\?t"), ("size(?s), ?s < 2, ?t = -?s", "takes -1")],
)
def test_a_step_has_one_duration_of_zero_or_more(conditions, message):
    with pytest.raises(prodsys.RunError, match=message):
        verdict(f"facts size(1), size(2)\noperator a duration ?t if {conditions} then p\ngoal p", (0, 1, "a"))


@pytest.mark.parametrize("schedule", [[], [(0,)], [(-1, 3)], [(0, float("nan"))], [("0", 3)], [(True, 3)], "03", 5])
def test_a_malformed_schedule_is_refused(schedule):
    with pytest.raises(prodsys.InputError, match=r"schedule|a start and a duration"):
        prodsys.validate(prodsys.parse(VAN), [("drive", "mill")], schedule=schedule)


def test_footprints_list_only_what_the_plan_changes():
    program = prodsys.parse(SERVICES)
    steps = [Step("cut", (name,)) for name in ("db", "mail", "web")]
    footprints = footprints_of(replayed_in_order(planning_instance(program, None, Budget()), steps))
    web = footprints.steps[2]
    assert {key_text(program, key): touch for key, touch in web.between.items()} == {
        "live(web)": READS,
        "live(db)": READS,
    }
    assert (web.end, web.least, web.most, web.resources) == ({("live", ("web",)): ADDS}, 2, 2, {"crew": 1})
    assert footprints.capacities == {"crew": 2}


STOCK = """
relation stock(item: string, amount: decimal(2)) key item
facts stock(a, 1.5), stock(b, 7), want(a, 2.5)
derive low(?i) if stock(?i, ?n), ?n < 2
operator buy(?i) duration 1 if stock(item=?i) as ?f then modify ?f(amount=?f.amount + 1)
operator sell(?i) duration 1 if stock(item=?i) as ?f then modify ?f(amount=?f.amount - 1)
goal done
"""


@pytest.mark.parametrize("reading", ["low(_)", "stock(a, _)", "forall (want(?i, ?n): not stock(?i, ?n))"])
def test_modified_facts_and_decimals(reading):
    text = f"{STOCK}operator work duration 2 if {reading} then done"
    assert verdict(text, (0, 2, "work"), (0.5, 1, "buy", "b")).status == "valid"
    assert "`stock(a, " in verdict(text, (0, 2, "work"), (0.5, 1, "buy", "a")).reason


def test_steps_that_would_break_a_key_are_found_to_interfere():
    assert "interfere" in verdict(STOCK + "facts done", (0, 1, "buy", "a"), (0.5, 1, "sell", "a")).reason
