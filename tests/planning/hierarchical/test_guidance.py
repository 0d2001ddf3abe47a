"""What lets the searches leave out, or put off, most of a hierarchy. Each case would take far more items without it."""

import pytest

import prodsys
from prodsys.planning.decompositions.tree import leaves
from prodsys.planning.hierarchical.portfolio import Decomposer
from prodsys.planning.hierarchical.progression import CHEAPEST, GUIDED, NEAREST, WRITTEN
from prodsys.planning.hierarchical.trees import decomposition_of
from prodsys.planning.instance import planning_instance
from prodsys.planning.statistics import SearchStatistics


def steps(text, order, most):
    """Of the plan that a search finds within so many items."""
    instance = planning_instance(prodsys.parse(text), None, prodsys.Budget())
    statistics = SearchStatistics(instance.budget)
    statistics.cap = 3_000_000 + 2000 * most
    found = Decomposer(instance, statistics, order).finished()
    assert found.search.solution is not None
    assert found.search.states <= most
    return [str(step) for step in leaves(decomposition_of(found.search, found.space))]


def names(prefix, count):
    return [f"{prefix}{number}" for number in range(count)]


def hddl(domain, objects, tasks, facts="", goal=""):
    return f"""(define (domain d) {domain})
(define (problem x) (:domain d) (:objects {objects}) (:htn :ordered-subtasks (and {tasks})) (:init {facts}) {goal})"""


PAIRS = """(:predicates (free ?x) (odd ?x) (fits ?x ?y) (used ?x ?y)) (:task t)
(:action take :parameters (?x ?y) :precondition (and (free ?x) (free ?y)) :effect (used ?x ?y))
(:action check :parameters (?x ?y) :precondition (fits ?x ?y))
(:method m :parameters (?x ?y) :task (t) %s)"""
THINGS = names("o", 60)
FREE = " ".join(f"(free {name})" for name in THINGS)


@pytest.mark.parametrize("order", [WRITTEN, NEAREST, GUIDED])
def test_steps_with_free_arguments_are_listed_in_batches(order):
    assert len(steps(hddl(PAIRS % ":subtasks (take ?x ?y)", " ".join(THINGS), "(t)", FREE), order, 200)) == 1


def test_steps_past_the_first_batch_are_tried():
    text = hddl(PAIRS % ":subtasks (take ?x ?y)", " ".join(THINGS), "(t)", FREE, "(:goal (used o3 o59))")
    assert steps(text, WRITTEN, 10_000) == ["take(o3, o59)"]


def test_a_steps_free_arguments_are_bound_with_what_else_tests_them():
    odd = " ".join(f"(odd {name})" for name in THINGS[:-1])
    negative = ":precondition (and (not (odd ?x)) (not (odd ?y))) :subtasks (take ?x ?y)"
    later = ":ordered-subtasks (and (take ?x ?y) (check ?x ?y))"
    for method in negative, later:
        text = hddl(PAIRS % method, " ".join(THINGS), "(t)", f"{FREE} {odd} (fits o59 o59)")
        assert steps(text, WRITTEN, 20)[0] == "take(o59, o59)"


def test_a_variable_whose_type_has_one_member_is_not_left_free():
    domain = """(:types home - object) (:predicates (seen ?x)) (:task t) (:task visit :parameters (?x))
(:action see :parameters (?x) :effect (seen ?x))
(:method v :parameters (?x) :task (visit ?x) :subtasks (see ?x))
(:method m :parameters (?x - home) :task (t) :subtasks (visit ?x))"""
    assert steps(hddl(domain, f"{' '.join(THINGS)} - object last - home", "(t)"), WRITTEN, 20) == ["see(last)"]


SWITCHES = """operator set(?n) then on(?n)
method off for choose(?n)
method on for choose(?n) then set(?n)
"""


def test_a_hopeless_way_is_dropped_inside_a_call():
    text = f"""{SWITCHES}operator lock then locked
operator end then ended
method skip for secure
method do for secure then lock
method m for work then secure, {", ".join(f"choose({number})" for number in range(16))}
tasks work, end
goal locked"""
    assert steps(text, WRITTEN, 200) == ["lock", "end"]


@pytest.mark.parametrize("order", [WRITTEN, NEAREST, GUIDED, CHEAPEST])
def test_a_call_begins_again_for_a_caller_that_can_give_more(order):
    text = """operator cut then piece
operator wait then waited
operator paint then painted
method by_saw for prepare then cut
method plain for make then prepare, wait
method fancy for make then prepare, paint
tasks make
goal painted"""
    assert steps(text, order, 30) == ["cut", "paint"]


PAINTING = """\
operator paint(?p, ?c) if not colour(?p, _) then colour(?p, ?c)
operator sand(?p) then sanded(?p)
method own for finish(?p) if ?c in [red, green, blue] then paint(?p, ?c)
method other for finish(?p) if ?q in [%s], ?c in [red, green, blue] then sand(?p), paint(?q, ?c)
"""


@pytest.mark.parametrize("order", [NEAREST, GUIDED])
def test_a_goal_is_not_left_to_a_task_about_other_objects_unless_it_must_be(order):
    parts = names("p", 12)
    methods = PAINTING % ", ".join([*parts, "spare"])
    tasks, goal = (", ".join(form % part for part in parts) for form in ("finish(%s)", "colour(%s, blue)"))
    assert len(steps(f"{methods}tasks {tasks}\ngoal {goal}", order, 1500)) == 12
    assert steps(f"{methods}tasks finish(p0)\ngoal colour(spare, red)", order, 1500) == [
        "sand(p0)",
        "paint(spare, red)",
    ]


BUILDING = """operator build(?n, ?plot) if vacant(?plot) then not vacant(?plot), built(?n)
method ground for erect(0)
method above for erect(?n) if ?n > 0, vacant(?plot) then erect(?n - 1), build(?n, ?plot)
"""


@pytest.mark.parametrize("order", [NEAREST, GUIDED])
def test_what_an_enclosing_method_will_use_up_is_left_to_it(order):
    assert len(steps(f"{BUILDING}facts forall (?p in 1..12: vacant(?p))\ntasks erect(12)", order, 600)) == 12


@pytest.mark.parametrize("order", [NEAREST, GUIDED])
def test_it_is_used_up_all_the_same_if_nothing_else_works(order):
    text = f"""{BUILDING}facts vacant(a)
operator clear(?plot) then vacant(?plot)
method m for twice if vacant(?plot) then erect(1), clear(?plot), build(2, ?plot)
tasks twice"""
    assert steps(text, order, 50) == ["build(1, a)", "clear(a)", "build(2, a)"]


def test_a_recursion_without_end_does_not_starve_a_longer_method():
    text = f"""facts at(0)
operator move if at(?x) as ?f then retract ?f, at(?x + 1)
operator work(?n) then done(?n)
method on for wander then move, wander
method stop for wander if at(-1)
method short for job then wander
method long for job then {", ".join(f"work({number})" for number in range(20))}
tasks job"""
    assert len(steps(text, GUIDED, 200)) == 20


def test_the_facts_that_a_later_task_needs_guide_the_earlier_ones():
    domain = """(:predicates (linked ?a ?b) (busy ?a) (near ?a ?b) (closed))
(:task wire :parameters (?a ?b)) (:task trace :parameters (?a ?b))
(:action link :parameters (?a ?b) :precondition (and (not (closed)) (not (busy ?a)))
  :effect (and (linked ?a ?b) (busy ?a)))
(:action close :effect (closed))
(:method more :parameters (?a ?b ?c ?d) :task (wire ?a ?b) :ordered-subtasks (and (link ?c ?d) (wire ?a ?b)))
(:method enough :parameters (?a ?b) :task (wire ?a ?b) :ordered-subtasks (and (close) (trace ?a ?b)))
(:method there :parameters (?a) :task (trace ?a ?a))
(:method on :parameters (?a ?b ?c) :task (trace ?a ?b) :precondition (and (linked ?a ?c) (near ?a ?c))
  :subtasks (trace ?c ?b))"""
    near = " ".join(f"(near o{number} o{number + 1})" for number in range(6))
    found = steps(hddl(domain, " ".join(THINGS[:7]), "(wire o0 o6)", near), GUIDED, 3000)
    assert sorted(found) == ["close", *(f"link(o{number}, o{number + 1})" for number in range(6))]
