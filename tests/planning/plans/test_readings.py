"""Steps with several readings: of actions that share a name, and of text that is not in NFC."""

import pickle
import re
from unicodedata import normalize

import pytest
from hypothesis import note

import prodsys
from prodsys import Step
from prodsys.ecosystem.pddl import export
from prodsys.pictures import picture
from prodsys.report.plans import plan_report
from tests.planning.test_against_twin import pddl_tasks
from tests.twins.seeds import seeded

# Each `open` applies at the start. Only the third leads on, and the second does the same at a higher cost.
DOORS = """(define (domain doors) (:predicates (shut) (broken) (ajar) (out) (key ?k)) (:functions (total-cost))
  (:action open :precondition (shut) :effect (and (broken) (not (shut)) (increase (total-cost) 1)))
  (:action open :precondition (shut) :effect (and (ajar) (not (shut)) (increase (total-cost) 5)))
  (:action open :precondition (shut) :effect (and (ajar) (not (shut)) (increase (total-cost) 3)))
  (:action open :parameters (?k) :precondition (key ?k) :effect (ajar))
  (:action leave :precondition (ajar) :effect (and (out) (increase (total-cost) 1))))
(define (problem p) (:domain doors) (:objects k) (:init (shut)) (:goal (out)) (:metric minimize (total-cost)))"""
PLAN = (Step("open"), Step("leave"))


def plain(steps):
    return [Step(str(name), arguments) for name, arguments in steps]


def test_a_shared_name_gets_one_warning():
    (warning,) = prodsys.parse(DOORS).warnings
    assert "already an action open" in warning.message and warning.position.line == 3


@pytest.mark.parametrize("options", [{}, {"lifted": True}, {"relax": True}, {"jobs": 2}, {"method": "astar"}])
def test_a_plan_uses_whichever_action_serves(options, tmp_path):
    program = prodsys.parse(DOORS)
    result = prodsys.plan(program, optimal=True, **options)
    assert (result.plan, result.cost) == (PLAN, 4)
    prodsys.write_plan(tmp_path / "plan", program, result.plan, result.cost)
    assert (tmp_path / "plan").read_text().startswith("(open)\n(leave)\n")
    steps = prodsys.read_plan(tmp_path / "plan", program)
    assert prodsys.validate(program, steps).cost == 4
    assert picture(result._replace(plan=steps), program).graph.edges[0, 1]["conditions"] == "ajar"


def test_a_valid_plan_is_relaxed_and_needs_no_repair():
    program = prodsys.parse(DOORS)
    assert prodsys.relax(program, PLAN).orderings == ((0, 1),)
    result = prodsys.repair(program, PLAN)
    assert (result.plan, result.cost, result.stats["kept"]) == (PLAN, 4, 2)
    assert prodsys.repair(program, PLAN[1:]).plan == PLAN


def test_a_step_that_was_found_knows_its_action():
    program = prodsys.parse(DOORS)
    engine = prodsys.Engine(program)
    for step in pickle.loads(pickle.dumps(prodsys.plan(program).plan)):
        engine.apply(step)
    assert engine.facts("out") and not engine.facts("broken")


def test_an_invalid_plan_is_followed_as_far_as_any_reading_goes():
    program = prodsys.parse(DOORS)
    assert prodsys.validate(program, [*PLAN, Step("open")]).step == 3
    assert "`key(k)` does not hold" in prodsys.validate(program, [("open", "k")]).reason
    assert "takes 0 or 1 argument" in prodsys.validate(program, [("open", "k", "k")]).reason


def test_a_long_plan_with_a_choice_at_each_step_is_checked_quickly():
    objects = [f"o{n}" for n in range(200)]
    program = prodsys.parse(
        "(define (domain d) (:predicates (p ?x) (q ?x))"
        "(:action a :parameters (?x) :effect (p ?x)) (:action a :parameters (?x) :effect (q ?x)))"
        f"(define (problem p) (:domain d) (:objects {' '.join(objects)}) (:goal (q o199)))"
    )
    assert prodsys.validate(program, [("a", each) for each in objects]).cost == 200


def test_an_export_tells_the_actions_apart():
    exported = export(prodsys.parse(DOORS))
    steps = prodsys.plan(prodsys.parse(exported.domain + exported.problem), optimal=True).plan
    assert steps[0].name == "open-3"
    assert prodsys.validate(prodsys.parse(DOORS), exported.original(steps)).cost == 4


def shared(text):
    return re.sub(r"act(\d)", lambda found: f"act{int(found[1]) % 2}", text)


def cheapest(space, steps):
    """Follows every reading at once."""
    costs = {space.start: 0}
    for step in steps:
        following = {}
        for state, so_far in costs.items():
            for (name, arguments), (cost, after) in space.steps(state).items():
                if (shared(name), arguments) == step:
                    following[after] = min(so_far + cost, following.get(after, so_far + cost))
        costs = following
    return min((cost for state, cost in costs.items() if space.is_goal(state)), default=None)


@seeded(0.15)
def test_generated_tasks_keep_their_plans_when_names_are_shared(rng):
    for text, space, best in pddl_tasks(rng):
        note(text)
        program = prodsys.parse(shared(text))
        for lifted in (False, True):
            result = prodsys.plan(program, optimal=True, lifted=lifted)
            assert result.cost == (best and best[0])
        steps = plain(result.plan or ())
        assert prodsys.validate(program, steps).cost == result.cost
        for _ in range(3 if steps else 0):
            other = rng.choices(steps, k=len(steps) + 1)
            assert prodsys.validate(program, other).cost == cheapest(space, other)
            repaired = prodsys.repair(program, other)
            assert cheapest(space, plain(repaired.plan)) is not None


COMPOSED, DECOMPOSED = (normalize(form, "café") for form in ("NFC", "NFD"))
VISITS = "relation place(name)\noperator go(?x) if place(?x) then seen(?x)\ngoal forall (place(?x): seen(?x))"


def engine_with(*places):
    engine = prodsys.Engine(prodsys.parse(VISITS))
    for place in places:
        engine.add("place", place)
    return engine


@pytest.mark.parametrize("places", [[DECOMPOSED], [COMPOSED, DECOMPOSED], ["\n\u0303", "\u212b b", "\U0002f800"]])
def test_text_from_python_keeps_its_spelling_through_a_plan_file(places, tmp_path):
    engine, path = engine_with(*places), tmp_path / "plan"
    result = prodsys.plan(engine)
    prodsys.write_plan(path, engine.program, result.plan, result.cost)
    written = prodsys.read_plan(path, engine.program)
    path.write_text(plan_report(engine.program, result).text, "utf-8")
    for steps in (written, prodsys.read_plan(path, engine.program)):
        assert prodsys.validate(engine, steps).status == "valid"
    if len(places) < 3:  # escapes reach only to U+FFFF
        assert tuple(written) == result.plan


@pytest.mark.parametrize("place", [COMPOSED, DECOMPOSED])
def test_a_decomposed_plan_file_fits_either_spelling(place, tmp_path):
    engine = engine_with(place)
    (tmp_path / "plan").write_text(f"(go {DECOMPOSED})\n", "utf-8")
    steps = prodsys.read_plan(tmp_path / "plan", engine.program)
    assert prodsys.validate(engine, steps).status == "valid"
    assert prodsys.relax(engine, steps).steps == prodsys.repair(engine, steps).plan == (("go", (place,)),)


def test_a_step_from_python_means_what_it_spells():
    assert prodsys.validate(engine_with(COMPOSED), [("go", DECOMPOSED)]).status == "invalid"


@pytest.mark.parametrize(
    "text",
    [
        "operator é(?x: [é]) then p\ngoal p",
        "(define (domain d) (:predicates (p)) (:action É :parameters (?x) :effect (p)))"
        "(define (problem p) (:domain d) (:objects é) (:goal (p)))",
    ],
)
def test_a_decomposed_plan_file_fits_its_decomposed_program(text, tmp_path):
    (tmp_path / "program").write_text(normalize("NFD", text), "utf-8")
    (tmp_path / "plan").write_text(normalize("NFD", "(é é)"), "utf-8")
    program = prodsys.load(tmp_path / "program")
    steps = prodsys.read_plan(tmp_path / "plan", program)
    assert steps == [("é", ("é",))] and prodsys.validate(program, steps).status == "valid"
