"""Planning with tasks and methods."""

import pytest

import prodsys
from prodsys.planning.hierarchical.portfolio import Decomposer
from prodsys.planning.hierarchical.progression import GUIDED, NEAREST
from prodsys.planning.instance import planning_instance
from prodsys.planning.options import Request
from prodsys.planning.planner import Planner
from prodsys.planning.statistics import SearchStatistics

ROADS = """facts at(depot), road(depot, mill, 1), road(mill, depot, 1), road(mill, farm, 1), road(depot, farm, 5)
facts road(island, farm, 1)
operator drive(?to) cost ?km if at(?from), road(?from, ?to, ?km) then at(?to), not at(?from)
method arrived for go(?to) if at(?to)
"""
ONWARD = "method onward for go(?to) if at(?here), ?here != ?to, road(?here, ?next, _) then drive(?next), go(?to)\n"
BACKWARD = "method backward for go(?to) if road(?last, ?to, _) then go(?last), drive(?to)\n"


def plan(text, **options):
    return prodsys.plan(prodsys.parse(text), **options)


def words(result):
    return [str(step) for step in result.plan]


@pytest.mark.parametrize("method", [ONWARD, BACKWARD])
def test_recursion_over_cycles_ends_either_way(method):
    assert words(plan(ROADS + method, tasks="go(farm)")) == ["drive(mill)", "drive(farm)"]
    assert plan(ROADS + method, tasks="go(island)").status == "unsolvable"


def test_written_order_comes_first_and_optimal_is_the_cheapest():
    text = f"{ROADS}method direct for go(?to) then drive(?to)\n{ONWARD}tasks go(farm)"
    first, best = plan(text), plan(text, optimal=True)
    assert (first.cost, first.optimal, best.cost, best.optimal) == (5, False, 2, True)


def test_anytime_gives_each_better_plan():
    seen = []
    plan(f"{ROADS}method direct for go(?to) then drive(?to)\n{ONWARD}tasks go(farm)", anytime=True, on_plan=seen.append)
    assert [each.cost for each in seen] == [5, 2]


def test_an_engine_plans_from_its_present_facts():
    engine = prodsys.Engine(prodsys.parse(ROADS + ONWARD))
    engine.apply(prodsys.Step("drive", ("mill",)))
    assert words(prodsys.plan(engine, tasks="go(farm)", optimal=True)) == ["drive(farm)"]


def test_an_argument_is_computed_where_its_method_applies():
    result = plan("""facts cash(7)
function left() = the(?c for cash(?c))
operator pay(?n) if cash(?c) as ?f, ?c >= ?n then retract ?f, cash(?c - ?n)
method halves for spend then pay(left() // 2), pay(left() // 2)
tasks spend""")
    assert words(result) == ["pay(3)", "pay(3)"]


def test_a_deep_recursion_needs_no_stack():
    result = plan("""operator tick(?n) then ticked(?n)
method done for count(0)
method more for count(?n) if ?n > 0 then count(?n - 1), tick(?n)
tasks count(3000)""")
    assert (len(result.plan), str(result.plan[-1])) == (3000, "tick(3000)")


def test_matches_past_the_first_few_are_tried():
    text = "operator pick(?n) if ?n == 30 then picked\nmethod any for choose if ?n in 1..40 then pick(?n)\ntasks choose"
    assert words(plan(text)) == ["pick(30)"]


def test_another_search_takes_over_where_written_order_never_ends(monkeypatch):
    monkeypatch.setattr("prodsys.planning.hierarchical.portfolio._HEAD_START", 0)
    monkeypatch.setattr("prodsys.planning.hierarchical.portfolio._TURN", 10_000)
    monkeypatch.setattr("prodsys.planning.hierarchical.portfolio._WHILE_ADVANCING", 500_000)
    result = plan("""facts at(0)
operator move(?by) if at(?x) as ?f then retract ?f, at(?x + ?by)
method up for go then move(1), go
method down for go then move(-1), go
method stop for go if at(-2)
tasks go""")
    assert result.status == "solved"
    assert result.stats["found_by"] != "written order"


def test_a_failure_names_the_deepest_task_and_each_of_its_methods():
    result = plan(f"{ROADS}{ONWARD}method trip for visit(?to) then go(?to), go(depot)\ntasks visit(farm)")
    assert "the deepest task that fails is go(depot)" in result.reason
    assert "within visit(farm)" in result.reason
    found = [(each.needed_by, each.condition) for each in result.blockers]
    assert found == [("method arrived", "at(depot)"), ("method onward", "road(farm, ?next, _)")]


def test_a_failure_may_be_a_step_or_the_goal():
    assert plan(f"{ROADS}tasks drive(island)").blockers[0].needed_by == "step drive(island)"
    assert plan(f"{ROADS}tasks drive(mill)\ngoal at(farm)").blockers[0][:2] == ("at(farm)", "the goal")


def test_an_invariant_bars_a_way():
    assert words(plan(f"{ROADS}{ONWARD}tasks go(farm)\nconstraint not at(mill)")) == ["drive(farm)"]


@pytest.mark.parametrize("objective", ["minimize the(?n for spent(?n))", "maximize 9 - the(?n for spent(?n)) ** 2"])
def test_an_objective_takes_the_place_of_written_order(objective):
    result = plan(f"""facts spent(0)
operator buy(?price) if spent(?n) as ?f then retract ?f, spent(?n + ?price)
method dear for shop then buy(5)
method cheap for shop then buy(1), buy(1)
tasks shop
{objective}""")
    assert (words(result), result.optimal) == (["buy(1)", "buy(1)"], True)


def test_subtasks_with_durations_keep_their_order():
    result = plan("operator a duration 2 then p\noperator b duration 3 then q\ntasks a, b")
    assert (result.schedule, result.makespan) == (((0, 2), (2, 3)), 5)


def test_a_free_variable_is_bound_by_what_a_later_subtask_needs():
    places = " ".join(f"p{number}" for number in range(300))
    result = plan(f"""(define (domain d) (:types place) (:predicates (at ?p - place) (lies ?p - place) (has))
(:task fetch) (:task go :parameters (?p - place))
(:method fetch :parameters (?p - place) :task (fetch) :ordered-subtasks (and (go ?p) (take ?p)))
(:method go :parameters (?p - place) :task (go ?p) :ordered-subtasks (walk ?p))
(:action walk :parameters (?p - place) :effect (at ?p))
(:action take :parameters (?p - place) :precondition (and (at ?p) (lies ?p)) :effect (has)))
(define (problem t) (:domain d) (:objects {places} - place) (:htn :ordered-subtasks (fetch)) (:init (lies p299)))""")
    assert words(result) == ["walk(p299)", "take(p299)"]
    assert result.stats["generated"] < 20


@pytest.mark.parametrize("option", [{"method": "astar"}, {"heuristic": "ff"}, {"relax": True}, {"jobs": 2}])
def test_what_tasks_do_not_allow_is_refused(option):
    with pytest.raises(prodsys.InputError, match="tasks"):
        plan(f"{ROADS}tasks go(depot)", **option)


def hddl(body, tasks, facts=""):
    return f"""(define (domain d) (:predicates (p) (q) (r ?x) (seen ?x)) (:task t) {body})
(define (problem x) (:domain d) (:objects o1 o2) (:htn :ordered-subtasks (and {tasks})) (:init {facts}))"""


def test_a_step_may_be_of_any_action_of_its_name():
    actions = """(:action a :precondition (p) :effect (and (q) (not (p)))) (:action a :precondition (q) :effect (p))
(:action a :parameters (?x) :effect (r ?x)) (:action b :precondition (and (p) (r o1)))"""
    assert words(plan(hddl(actions, "(a) (a o1) (a) (b)", "(p)"))) == ["a", "a(o1)", "a", "b"]
    assert [each.condition for each in plan(hddl(actions, "(a)")).blockers] == ["p", "q"]


def test_a_derived_precondition_is_tested_where_its_method_begins():
    body = """(:derived (seen ?x) (r ?x)) (:action a :parameters (?x) :effect (r ?x))
(:method m :parameters (?x) :task (t) :precondition (not (seen ?x)) :ordered-subtasks (a ?x))"""
    assert words(plan(hddl(body, "(t)", "(r o1)"))) == ["a(o2)"]


@pytest.mark.parametrize(("given", "kept"), [("2.0", "2"), ('decimal("2.5")', "2.5"), ("2.5", 'decimal("2.5")')])
def test_what_a_later_subtask_needs_leaves_a_number_its_form(given, kept):
    result = plan(f"""facts p({kept})
operator wait then waited
operator say(?x) then said(f"{{?x}}")
operator use(?y) if p(?y) then used
method m for t(?x) then wait, say(?x), use(?x)
tasks t({given}), say({given})
goal count(said(_)) == 1""")
    assert repr(result.plan[1]) == repr(result.plan[3])


def test_a_method_reads_the_number_that_is_minimized():
    result = plan("""facts spent(0)
operator buy if spent(?n) as ?f then retract ?f, spent(?n + 2)
method done for shop if spent(?n), ?n >= 4
method more for shop then buy, shop
tasks shop
minimize the(?n for spent(?n))""")
    assert (result.objective, result.optimal) == (4, True)


def test_a_later_task_tries_its_other_methods_before_an_earlier_one_in_the_same_state():
    result = plan("""operator act then done
operator end then ended
method skip for maybe
method do for maybe then act
method stay for choose
method go for choose then act
tasks maybe, choose, maybe, end
goal done""")
    assert [each.method for each in result.decomposition] == ["skip", "stay", "do", None]


@pytest.mark.parametrize("good", [1, 3, 4, 9, 32, 40])
def test_an_error_waits_until_the_matches_before_it_have_failed(good):
    text = f"""operator pick(?n) if ?n == %d then picked
method any for choose if ?n in 1..50, 1 / ({good + 1} - ?n) > 0 then pick(?n)
tasks choose"""
    assert words(plan(text % good)) == [f"pick({good})"]
    with pytest.raises(prodsys.RunError, match="division by zero"):
        plan(text % 0)


def test_pruning_does_not_hide_an_error_behind_unsolvable():
    with pytest.raises(prodsys.RunError, match="division by zero"):
        plan("facts s(0)\nrelation no()\noperator a if s(?n) then x(1 / ?n)\noperator b if no then y\ntasks a, b")


def test_no_error_counts_in_a_method_where_an_invariant_is_broken():
    result = plan("""facts cash(2)
operator pay(?n) if cash(?c) as ?f then retract ?f, cash(?c - ?n)
method all for buy then pay(2)
method some for buy then pay(1)
method divided for share if cash(?c), 1 / ?c > 0
tasks buy, share
constraint sum(?c for cash(?c)) > 0""")
    assert words(result) == ["pay(1)"]


def test_costs_that_floats_do_not_tell_apart_are_not_proved():
    text = """operator a cost decimal("%s.002") then x
operator b cost decimal("%s.001") then x
method m for t then a
method n for t then b
tasks t"""
    small, large = (plan(text % (whole, whole), optimal=True) for whole in (10, 10**10))
    assert (words(small), small.optimal, large.optimal) == (["b"], True, False)
    assert "too many digits" in large.reason


def test_a_partial_order_says_why_it_is_not_proved():
    text = hddl("(:action a :effect (p)) (:action b :effect (q))", "(a) (b)").replace("ordered-", "")
    result = plan(text, optimal=True)
    assert (result.optimal, result.reason) == (False, "partly ordered subtasks were not interleaved")


PENDING = """facts forall (?i in 1..300: pending(?i))
operator work(?i) if pending(?i) then not pending(?i), done(?i)
method more for all if pending(?i) then work(?i), all
method enough for all
tasks all
"""


def test_written_order_is_not_interrupted_while_it_advances(monkeypatch):
    monkeypatch.setattr("prodsys.planning.hierarchical.portfolio._HEAD_START", 1)
    monkeypatch.setattr("prodsys.planning.hierarchical.portfolio._TURN", 10_000)
    monkeypatch.setattr("prodsys.planning.hierarchical.portfolio._WHILE_ADVANCING", 0)
    assert len(plan(PENDING).plan) == 300


def test_a_derived_relation_is_computed_only_where_it_is_read():
    calls = []
    text = f"{PENDING}function noted(?i)\nderive todo(?i) if pending(?i), noted(?i)\ngoal not todo(_)"
    result = plan(text, functions={"noted": lambda number: calls.append(number) or True})
    assert len(result.plan) == 300
    assert len(calls) <= 4 * 300


@pytest.mark.parametrize("order", [GUIDED, NEAREST])
def test_matches_are_listed_in_batches(order):
    text = "operator pick(?n) if ?n == %d then p\nmethod any for choose if ?n in 1..5000 then pick(?n)\ntasks choose"
    for wanted, most in ((1, 1000), (700, 5000)):
        instance = planning_instance(prodsys.parse(text % wanted), None, prodsys.Budget())
        search = Decomposer(instance, SearchStatistics(instance.budget), order).finished().search
        assert search.solution is not None
        assert search.states < most


def test_a_tree_far_larger_than_its_search_obeys_the_limit():
    text = """operator wait then waited
method last for t(0)
method twice for t(?n) if ?n > 0 then t(?n - 1), t(?n - 1), wait
tasks t(60)"""
    assert plan(text, budget=prodsys.Budget(0.3)).status == "gave_up"


def test_a_recursion_that_runs_away_is_named():
    instance = planning_instance(
        prodsys.parse("method z for f(0)\nmethod s for f(?n) then f(?n - 2)\ntasks f(3)"), None, prodsys.Budget()
    )
    assert Planner(instance, Request(), 2_000_000).run().status == "gave_up"
    assert "uses of method s for f" in instance.budget.activity()


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("tasks drive(farm)\nconstraint not at(farm)", "the step drive(farm) breaks a constraint\n"),
        ("tasks drive(farm)\nconstraint count(at(mill)) + count(at(depot)) > 0", "drive(farm) breaks a constraint"),
        ("tasks go(depot)\nconstraint not at(depot)", "the initial state breaks a constraint"),
        ("method m for t(mill)\ntasks forall (at(?x): t(?x))", "method m: it is for t(mill)"),
        ("method m for t if road(mill, farm, ?km), ?km > 2\ntasks t", "`1 > 2` does not hold, for road(mill, farm, 1)"),
        ("capacity cook, 1\noperator a duration 1 uses cook, cook then x\ntasks a", "2 of cook, whose capacity is 1"),
    ],
)
def test_a_failure_is_told_in_the_programs_own_terms(text, said):
    assert said in plan(ROADS + text).reason


def test_of_the_steps_tried_in_one_place_the_nearest_is_blamed():
    result = plan(f"""{ROADS}{ONWARD}facts lies(mill)
relation free()
operator take(?p) if at(?p), lies(?p), free then has
method m for fetch if ?p in [mill, farm] then go(?p), take(?p)
tasks fetch""")
    assert result.blockers[0][:2] == ("free", "step take(mill)")


def test_a_place_that_no_way_leads_to_is_told_from_one_that_was_passed():
    said = "does not hold, and no steps that the methods allow lead to it"
    assert f"`at(island)` {said}" in plan(ROADS + ONWARD, tasks="go(island)").reason
    assert said not in plan(ROADS + ONWARD, tasks="go(farm), go(mill)").reason
