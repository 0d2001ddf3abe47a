"""Planning with tasks and methods."""

import pytest

import prodsys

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
