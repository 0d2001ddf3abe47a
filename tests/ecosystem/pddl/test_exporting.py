"""An export, read back as PDDL, has the program's steps, costs and goal."""

from pathlib import Path

import pytest
from hypothesis import note

import prodsys
from prodsys import Step
from prodsys.ecosystem.pddl import export
from prodsys.files import shipped_folder
from prodsys.planning.instance import planning_instance
from prodsys.simulator import Simulator
from tests.ecosystem.pddl.strictness import KEYWORDS, check_strictly
from tests.planning.tasks import example
from tests.planning.test_against_twin import pddl_tasks, program_tasks
from tests.twins.planner import ProgramSpace, cheapest_first, optimum, replay
from tests.twins.seeds import seeded


def read_back(exported):
    program = prodsys.parse(exported.domain + exported.problem)
    assert all("has no value in :init" in each.message for each in program.warnings)  # for an action that never applies
    check_strictly(exported)
    return program


def shipped_tasks():
    folder = Path(shipped_folder("domains"))
    programs = {path.stem: prodsys.load(path) for path in sorted(folder.glob("*.pddl-lite"))}
    programs["greenhouse"] = prodsys.load(*sorted(folder.glob("greenhouse/*.pddl")))
    return {name: program for name, program in programs.items() if program.operators and program.goals}


def check_states(space, exported, most):
    """In each of the nearest states, the same steps apply at the same costs, and the goal holds or not."""
    simulator = Simulator(planning_instance(read_back(exported), None, prodsys.Budget()))
    pending, seen = [(space.start, ())], {space.start}
    for state, path in pending:
        taken = [simulator.take(step) for step in path]
        assert simulator.goal_holds() == space.is_goal(state)
        steps = space.steps(state)
        offered = set()
        for operator in simulator.program.operators:
            for arguments, outcome in simulator.operators.outcomes(operator).items():
                (step,) = exported.original([(operator.name, arguments)])
                offered.add(step)
                cost, after = steps[step]
                assert outcome.cost == pytest.approx(cost * exported.cost_scale)
                if after not in seen and len(seen) < most:
                    seen.add(after)
                    pending.append((after, (*path, Step(operator.name, arguments))))
        assert offered == steps.keys()
        for gone, added, _ in reversed(taken):
            simulator.change(added, gone)


def check_optimum(space, exported, cost):
    result = prodsys.plan(read_back(exported), optimal=True)
    assert result.status == ("unsolvable" if cost is None else "solved")
    if cost is not None:
        assert result.cost == pytest.approx(cost * exported.cost_scale)
        assert replay(space, exported.original(result.plan)) == pytest.approx(cost)


@pytest.mark.parametrize("tasks", [program_tasks, pddl_tasks])
@seeded(0.15)
def test_generated_tasks_keep_their_optimum(tasks, rng):
    for text, space, best in tasks(rng):
        note(text)
        program = prodsys.parse(text)
        try:
            exported = export(program)
        except prodsys.InputError as error:
            assert error.position
            if not program.from_pddl and "computed from facts that change" not in error.message:
                assert prodsys.plan(program).stats["space"] == "lifted"
            continue
        note(exported.domain + exported.problem)
        check_optimum(space, exported, best and best[0])
        if not program.from_pddl:
            check_states(space, exported, 15)


@pytest.mark.parametrize("name", ["blocks", "briefcase", "delivery", "jugs", "locked_out", "maze", "route", "sussman"])
def test_the_examples_keep_their_optimum(name):
    program = example(name)
    check_optimum(ProgramSpace(program), export(program), prodsys.plan(program, optimal=True).cost)


WALK = "type place = 1..4\nfacts at(1), wall(3)\ngoal at(4)\n"
MOVE = "then at(?to), not at(?from)\n"
FEATURES = {
    "arithmetic": f"{WALK}operator go(?to: place) if at(?from), abs(?to - ?from) <= 2, not wall(?to) {MOVE}",
    "a computed effect": f"{WALK}operator go(?by: [1, 2]) if at(?x), ?x + ?by <= 4 then at(?x + ?by), not at(?x)",
    "a computed negation": f"{WALK}operator go(?to: place) if at(?from), not at(?to - 2) {MOVE}",
    "a wildcard": f"{WALK}operator go(?to: place) if wall(_), not at(?to) then not at(_), at(?to)",
    "a computed cost": f"{WALK}operator go(?to: place) cost (?to - ?from) ** 2 / 3 if at(?from) {MOVE}",
    "a constant cost": f"{WALK}const price = 0.25\noperator go(?to: place) cost price if at(?from) {MOVE}",
    "a fixed aggregate": f"{WALK}operator go(?to: place) if at(?from), ?to <= ?from + count(wall(_)) {MOVE}",
    "a count": f"{WALK}operator go(?to: place) if count(at(?x), ?x < ?to) == ?to - 1 then at(?to)",
    "a sum": f"{WALK}operator go(?to: place) if sum(?x for at(?x)) >= ?to - 1 then at(?to)",
    "a greatest value": f"{WALK}operator go(?to: place) if max(?x for at(?x)) + 1 == ?to then at(?to)",
    "a sum in a function": (
        f"{WALK}function load(?n) = ?n + sum(?x for at(?x))\noperator go(?to: place) if load(?to) <= 7 then at(?to)"
    ),
    "a fixed test under a changing one": (
        f"{WALK}operator go(?to: place) if exists (at(?x), not (?to - ?x > 1)) then at(?to)"
    ),
    "a function that reads the state": (
        f"{WALK}function near(?from, ?to) = at(?to - 1) and not wall(?from) or ?to == 3\n"
        "operator go(?from: place) if near(?from + 4, ?from) then at(?from)"
    ),
    "a binding or": f"{WALK}operator go(?to) if (wall(?to) or at(?x) and ?to = ?x + 1 and ?to < 5) then at(?to)",
    "overlapping types": (
        "type a = x, y\ntype b = y, z\ntype c = z\nrelation p(v)\ngoal p(y), p(z)\n"
        "operator f(?v: a) if ?v in b then p(?v)\noperator g(?v: c, ?w: b) if p(?w) then p(?v)"
    ),
    "modify": (
        "relation jar(id, n: int = 0)\nfacts jar(a), jar(b)\ngoal jar(n=2), not jar(n=0)\n"
        "operator add(?id) if jar(id=?id) as ?j, ?j.n < 2 then modify ?j(n=?j.n + 1)"
    ),
    "recursion": (
        "type n = 1..3\nrelation e(a, b)\nderive path(?a, ?a, 0) if ?a in n\n"
        "derive path(?a, ?c, ?d + 1) if path(?a, ?b, ?d), e(?b, ?c), ?d < 2\n"
        "operator join(?a: n) if ?a < 3 then e(?a, ?a + 1)\ngoal path(1, 3, 2)"
    ),
    "keywords": (
        "type name = start, end, all, after, duration, is_violated\nfacts at(start), over(all)\ngoal at(end)\n"
        "operator after(?name: name, ?number: name) if at(?number), over(?duration), ?name != ?duration\n"
        "  then at(?name), not at(?number)"
    ),
    "a variable that is named as a function": (
        "relation job(id, cost)\nfacts job(a, 2), job(b, 3)\ngoal done(b)\n"
        "operator go(?id) cost ?go.cost if job(id=?id) as ?go then done(?id)"
    ),
    "conditions that only name a type": (
        "type t = a, b\nderive d(?x) if ?x in t\nderive e(?x) if ?x in t\nderive e(?x) if p(?x)\ngoal p(a), e(b)\n"
        "operator go(?x: t) if exists (?y in t), (p(b) or exists (?z in t)), d(?x) then p(?x)"
    ),
    "counts that always or never hold": (
        f"{WALK}operator go(?to: place) if count(at(_)) >= 0, not (count(at(_)) > 9) then at(?to)"
    ),
    "awkward names": (
        'type object = A, a, "a b", "a-b", ")\\n(:goal", "", é, 中, 1, -1, 2.5, "1", none, date("2024-03-01"), when\n'
        "relation when(x = none)\noperator when(?X: object, ?x: [A]) if not when(_) then when(?X)\ngoal when(a)"
    ),
}


@pytest.mark.parametrize("text", FEATURES.values(), ids=FEATURES)
def test_features_keep_their_meaning(text):
    program = prodsys.parse(text)
    space, exported = ProgramSpace(program), export(program)
    assert (exported.domain + exported.problem).isascii()
    check_states(space, exported, 40)
    check_optimum(space, exported, optimum(space, cheapest_first(space))[0])


@pytest.mark.parametrize("name", ["arithmetic", "a computed effect", "a fixed aggregate"])
def test_fixed_conditions_need_only_strips(name):
    assert set(export(prodsys.parse(FEATURES[name])).requirements) <= {":strips", ":typing"}


def test_a_large_table_is_not_made_for_the_sake_of_strips():
    text = "type n = 0..300\nfacts p(0)\ngoal p(9)\noperator a(?y: n) if p(?x), ?x != ?y then p(?y), not p(?x)"
    assert ":equality" in export(prodsys.parse(text)).requirements


def test_requirements_are_those_that_are_used():
    used = {":strips", ":typing", ":conditional-effects", ":negative-preconditions"}
    assert set(export(prodsys.parse(FEATURES["a wildcard"])).requirements) == used


@pytest.mark.parametrize(
    ("cost", "scale", "written"),
    [("2.0", 1, "2"), ("0.1", 10, "1"), ("1e-7", 1, "0.0000001"), ("3e9", 1, "3000000000.0")],
)
def test_costs_are_made_whole_where_a_modest_factor_does_it(cost, scale, written):
    exported = export(prodsys.parse(f"operator a cost {cost} then p\ngoal p"))
    assert exported.cost_scale == scale and f"(total-cost) {written})" in exported.domain


def test_rules_run_first_and_a_goal_can_be_given():
    program = prodsys.parse("facts p\nrule r if p then q\noperator a if q then done")
    assert "(:init (q))" in export(program, goal="done").problem


REFUSED = {
    "operator a if n(?x) then n(?x + 1)": "without a known, modest bound",
    "operator a cost count(n(_)) then n(1)": "a cost that is computed from facts that change",
    "operator a then n(count(n(_)))": "a value that is computed from facts that change",
    "operator a if n(?x), ?x < 2 then n(1 // ?x)": "might be reached",
    "operator a cost ?x - 1 if n(?x) then n(1)": "cost may be -1",
    "operator a if r(_, _) as ?f, r(_, _) as ?g then modify ?f(x=1), modify ?g(y=1)": "different fields of one fact",
}


@pytest.mark.parametrize("line", REFUSED)
def test_what_cannot_be_expressed_is_named_with_its_line(line):
    with pytest.raises(prodsys.InputError, match=REFUSED[line]) as caught:
        export(prodsys.parse(f"relation r(x, y)\nfacts n(0), r(0, 0)\n{line}\ngoal n(1)"))
    assert caught.value.position.line == 3


@pytest.mark.parametrize("test", ["all_different(?t for at(_, ?t))", "no_overlap(?t, 1 for at(_, ?t))"])
def test_a_refusal_quotes_the_program_and_not_its_rewriting(test):
    program = prodsys.parse(f"""facts at(a, 1), at(b, 2)
operator shift(?j) if at(?j, ?t) then not at(?j, ?t), at(?j, ?t + 1)
constraint {test}
goal at(b, 4)""")
    with pytest.raises(prodsys.InputError, match=f"PDDL has no {test.partition('(')[0]}") as caught:
        export(program)
    assert caught.value.message.endswith(f"`{test}`")


def test_every_shipped_task_is_exported_for_strict_readers():
    tasks = shipped_tasks()
    del tasks["doubling"]  # the search for a faulty step takes long in its endless space
    assert len(tasks) > 10
    for program in (each for each in tasks.values() if not each.is_temporal):
        check_strictly(export(program))


@pytest.mark.parametrize("word", sorted(KEYWORDS - {"and", "or", "not", "imply", "exists", "forall", "when", "either"}))
def test_no_keyword_is_a_name(word, tmp_path):
    path = tmp_path / f"{word}.pddl"
    path.write_text(
        f"(define (domain d) (:types {word}) (:predicates ({word} ?x))"
        f"(:action {word} :parameters (?{word} - {word}) :effect (and (forall (?x - {word}) (p ?x)) (p ?{word}))))"
        f"(define (problem p) (:domain d) (:objects {word} - {word}) (:goal (p {word})))".replace(
            "(:predicates", "(:predicates (p ?x)"
        )
    )
    exported = export(prodsys.load(path))
    assert exported.original(prodsys.plan(read_back(exported)).plan) == [(word, (word,))]


def test_a_plan_for_an_export_that_had_keywords_as_names_is_still_read():
    text = "type t = start, Start\noperator name(?x: t) then p(?x)\noperator Name(?x: t) then q(?x)\ngoal p(start)"
    exported = export(prodsys.parse(text.replace("Start", '"start!"').replace("Name", "namé")))
    stored = [("name", ("start-2",)), ("name-2", ("start",))]
    assert exported.original(stored) == [("name", ("start!",)), ("namé", ("start",))]


@pytest.mark.parametrize("text", ["goal true", "operator a then p\ngoal true", "facts p\ngoal p", "relation p\ngoal p"])
def test_a_task_may_lack_operators_or_relations(text):
    program = prodsys.parse(text)
    assert prodsys.plan(read_back(export(program))).plan == prodsys.plan(program).plan


def test_a_foreign_plan_is_refused():
    with pytest.raises(prodsys.InputError, match="did you mean pickup"):
        export(example("blocks")).original([Step("pick-up", ("a",))])


def test_pddl_can_be_exported_again():
    folder = f"{shipped_folder('domains')}/greenhouse"
    program = prodsys.load(f"{folder}/domain.pddl", f"{folder}/problem.pddl")
    exported = export(program)
    plan = exported.original(prodsys.plan(read_back(exported), optimal=True).plan)
    assert prodsys.validate(program, plan).cost == 13


@pytest.mark.parametrize("body", ["not (not (not ({0})))", "{0} or {0}"])
def test_functions_that_are_too_large_to_write_out_are_refused(body, monkeypatch):
    monkeypatch.setattr("prodsys.ecosystem.pddl.conditions._MOST_SCOPES", 500)
    monkeypatch.setattr("prodsys.ecosystem.pddl.exporting.normalised", lambda program, _: program)
    functions = "".join(f"function f{n + 1}(?x) = {body.format(f'f{n}(?x)')}\n" for n in range(35))
    text = f"{functions}function f0(?x) = p(?x)\noperator a(?y: 1..2) if f35(?y) then p(?y)\ngoal p(2)"
    with pytest.raises(prodsys.InputError, match="too large to export"):
        export(prodsys.parse(text))


@pytest.mark.parametrize(("facts", "cost"), [("r(1), r(2), r(3)", 2), ("r(1), r(2)", None)])
def test_facts_can_be_compared(facts, cost):
    operator = "operator a(?x) if r(?x) as ?f, r(_) as ?g, ?f != ?g then retract ?f"
    exported = export(prodsys.parse(f"facts {facts}\n{operator}\ngoal not r(1), not r(2)"))
    assert prodsys.plan(read_back(exported), optimal=True).cost == cost


COUNTER = "type level = 0..3\nrelation n(value: level)\nfacts n(0)\n"
# 2 ** 40 states, in which only a search for the goal gets as far as the faulty step.
DEEP = (
    "facts road(A), road(B)\noperator set(?i: 1..40) then on(?i)\n"
    "operator go if forall (?i in 1..40: on(?i)), road(?x) then at(?x)\ngoal at(A)"
)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("facts road(A), road(B)\noperator go if road(?x) then at(?x)\ngoal at(B)", "two outcomes"),
        ("facts toll(1), toll(2)\noperator go cost ?c if toll(?c) then there\ngoal there", "two costs"),
        ("facts p(1)\noperator grow then p(2)\noperator go if p(?x), p(2) then q(?x)\ngoal q(2)", "two outcomes"),
        ("facts p(1), p(2)\noperator drop if p(_) as ?f then retract ?f\ngoal not p(1)", "two outcomes"),
        (COUNTER + "facts v(7)\noperator put(?x) if v(?x) then n(?x), done\ngoal done", "level"),
        (DEEP, "two outcomes"),
    ],
)
def test_a_program_that_plan_rejects_is_refused_in_the_same_words(text, message):
    program = prodsys.parse(text)
    with pytest.raises(prodsys.RunError, match=message) as planned:
        prodsys.plan(program)
    with pytest.raises(prodsys.RunError) as refused:
        export(program)
    assert str(refused.value) == str(planned.value)


def test_a_faulty_step_beyond_the_goal_is_refused():
    text = "facts road(A), road(B)\noperator win then won\noperator go if won, road(?x) then at(?x)\ngoal won"
    assert prodsys.plan(prodsys.parse(text)).status == "solved"
    with pytest.raises(prodsys.RunError, match="two outcomes"):
        export(prodsys.parse(text))


@pytest.mark.parametrize(
    "text",
    [
        "facts at(A)\noperator go(?to: [A, B]) if at(?x) then not at(?x), at(?to)\ngoal at(B)",
        COUNTER + "facts v(7), a\noperator flip if a then not a, b\noperator put(?x) if a, b, v(?x) then n(?x)\ngoal b",
        "facts at(A)\noperator set(?i: 1..40) then on(?i)\n"
        "operator go(?to: [A, B]) if at(?x) then not at(?x), at(?to)\ngoal at(B)",
    ],
)
def test_a_fault_that_no_state_has_does_not_stop_the_export(text):
    assert prodsys.plan(read_back(export(prodsys.parse(text))), optimal=True).cost == 1
