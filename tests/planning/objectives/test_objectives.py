"""Objectives: as step costs and by attempts, with no value, with ties, and without a bound."""

import json

import pytest

import prodsys
from prodsys.pictures import picture
from prodsys.planning.instance import planning_instance
from prodsys.planning.objectives.searched import searched
from prodsys.planning.optimisation import optimiser
from tests.commands.conftest import text  # noqa: F401 (a fixture)

TOLLS = """
facts at(a), paid(0), road(a, z, 9), road(a, b, 0), road(b, z, 1), road(b, a, 1)
operator go(?to) if at(?x), road(?x, ?to, ?toll), paid(?p) then at(?to), not at(?x), paid(?p + ?toll), not paid(?p)
goal at(z)
function total() = the(?p for paid(?p))
"""
BEST = (("go", ("b",)), ("go", ("z",)))
BOUNDED = TOLLS.replace(", road(b, a, 1)", "").replace("paid(?p) then", "paid(?p), ?p < 5 then")


def is_searched_as_costs(program):
    return searched(planning_instance(program, None, prodsys.Budget())).objective is None


@pytest.mark.parametrize(
    ("objective", "value"),
    [("minimize total()", 1), ("maximize 100 - 2 * sum(?p for paid(?p))", 98), ("minimize (total() + 1) / 4", 0.5)],
)
@pytest.mark.parametrize("lifted", [False, True])
def test_a_total_is_proved_though_it_has_no_bound(objective, value, lifted):
    result = prodsys.plan(prodsys.parse(TOLLS + objective), optimal=True, lifted=lifted)
    assert (result.plan, result.cost, result.objective, result.optimal) == (BEST, 2, value, True)
    assert result.stats["attempts"] == 1


@pytest.mark.parametrize(
    "change",
    [
        ("road(b, a, 1)", "road(b, a, -1)"),
        ("paid(?p + ?toll)", "paid(2 * ?p + ?toll)"),
        ("paid(?p + ?toll)", "paid(?p + ?p)"),
        ("paid(?p + ?toll)", "paid(?toll)"),
        (", not paid(?p)", ""),
        ("paid(0)", "paid(0), paid(1)"),
        ("goal", "operator reset then paid(0), not paid(_)\ngoal"),
        ("goal", "operator refund if paid(?p) then forall (at(b): paid(?p - 1), not paid(?p))\ngoal"),
    ],
)
def test_what_might_get_better_is_no_cost(change):
    written = TOLLS + "minimize sum(?p for paid(?p))"
    assert is_searched_as_costs(prodsys.parse(written))
    assert not is_searched_as_costs(prodsys.parse(written.replace(*change)))


def test_a_fact_is_paid_for_once():
    program = prodsys.parse("""
facts needs(a, saw), needs(b, saw), needs(a, axe), needs(b, file), price(saw, 5), price(axe, 3), price(file, 3)
operator make(?x, ?tool) if needs(?x, ?tool) then made(?x), bought(?tool)
goal made(a), made(b)
minimize sum(?price for bought(?tool), price(?tool, ?price))
""")
    result = prodsys.plan(program, optimal=True)
    assert (result.objective, result.optimal, result.stats["attempts"]) == (5, True, 1)


@pytest.mark.parametrize("objective", ["total()", "total() ** 2"])
def test_every_method_optimises_and_claims_only_what_it_proves(objective):
    for name, result in prodsys.compare(prodsys.parse(f"{BOUNDED}minimize {objective}"), tries=50):
        assert result.objective == 1 or not result.optimal, name
        assert result.optimal or name not in ("auto", "astar", "uniform-cost")


def test_each_better_plan_is_announced():
    seen = []
    result = prodsys.plan(prodsys.parse(f"{BOUNDED}minimize total() ** 2"), anytime=True, on_plan=seen.append)
    assert [each.objective for each in seen] == [81, 1] and result.optimal


def test_an_interruption_keeps_the_best_plan():
    def interrupt(_):
        raise KeyboardInterrupt

    result = prodsys.plan(prodsys.parse(f"{BOUNDED}minimize total() ** 2"), anytime=True, on_plan=interrupt)
    assert (result.status, result.objective, result.optimal) == ("solved", 81, False)


def test_strides_save_attempts():
    counter = "facts n(0)\noperator up if n(?n), ?n < 100 then n(?n + 1), not n(?n)\ngoal true\n"
    result = prodsys.plan(prodsys.parse(counter + "maximize the(?n for n(?n))"), optimal=True)
    assert (result.objective, result.optimal) == (100, True) and result.stats["attempts"] < 25


def test_an_objective_without_a_bound_gets_a_bounded_effort(monkeypatch):
    monkeypatch.setattr(optimiser, "_EFFORT", 0)
    result = prodsys.plan(prodsys.parse(f"{TOLLS}maximize total()"))
    assert result.objective > 9 and not result.optimal


def test_no_plan_ends_where_the_objective_has_no_value():
    noted = BOUNDED.replace("not paid(?p)", "not paid(?p), seen(?to)")
    program = prodsys.parse(f"{noted}maximize max(?toll for seen(?x), road(?x, _, ?toll))")
    assert prodsys.validate(program, [("go", "z")]).reason == "after 1 step, the objective at <text>:6 has no value"
    for result in prodsys.plan(program), prodsys.repair(program, [("go", "z")]):
        assert (result.plan, result.objective) == (BEST, 1)
    never = prodsys.plan(prodsys.parse(f"{BOUNDED}minimize the(1 for at(a))"))
    assert never.status == "unsolvable" and "leaves the objective at <text>:6 without a value" in never.reason


@pytest.mark.parametrize(
    ("objective", "error"), [("the(?x for at(?x))", "is z, not a finite number"), ("1 / count(at(a))", "by zero")]
)
def test_an_error_in_the_last_state_is_reported(objective, error):
    with pytest.raises(prodsys.RunError, match=error) as caught:
        prodsys.plan(prodsys.parse(f"{BOUNDED}minimize {objective}"))
    assert caught.value.position.line == 6


def test_an_error_in_another_state_does_not_count():
    result = prodsys.plan(prodsys.parse(f"{BOUNDED}minimize 1 / total()"), optimal=True)
    assert (result.objective, result.optimal) == (1 / 9, True)


@pytest.mark.parametrize("options", [{}, {"optimal": True}])
def test_steps_that_are_free_and_needless_are_left_out(options):
    fidgets = "operator fidget(?n: 1..3) then moved(?n)\noperator ready if moved(_) then set\ngoal set\n"
    assert prodsys.plan(prodsys.parse(f"{fidgets}{TOLLS}minimize total()"), **options).cost == 4


def test_free_steps_do_not_hold_up_a_proof():
    program = prodsys.parse("""
type robot = a, b, c, d
facts forall (?r in robot: at(?r, 4)), forall (?x in 1..8: way(?x, ?x + 1), way(?x + 1, ?x))
operator move(?r, ?to) if at(?r, ?x), way(?x, ?to) then at(?r, ?to), not at(?r, ?x)
operator jump(?r: robot) then at(?r, 9), jumped(?r)
goal forall (?r in robot: at(?r, 9))
minimize count(jumped(_))
""")
    result = prodsys.plan(program, optimal=True)
    assert (result.objective, result.optimal) == (0, True) and result.stats["states"] < 1_000


def test_every_allowed_order_has_the_same_objective():
    program = "operator on then lit\noperator off then not lit\ngoal true\n"
    steps = [("on",), ("off",)]
    assert prodsys.relax(prodsys.parse(program), steps).orderings == ()
    assert prodsys.relax(prodsys.parse(program + "minimize count(lit)"), steps).orderings == ((0, 1),)


def test_the_commands_give_the_objective(text, tmp_path, monkeypatch):  # noqa: F811
    monkeypatch.chdir(tmp_path)
    (tmp_path / "p.pddl-lite").write_text(TOLLS + "minimize total() - 3")
    printed = text("plan", "p.pddl-lite", "--optimal", "--plan-file", "p.plan")[1]
    assert printed.endswith("Plan of 2 steps, cost 2, objective -2 (optimal).\n")
    assert "; objective = -2\n" in (tmp_path / "p.plan").read_text()
    (tmp_path / "printed.plan").write_text(printed)
    for command in "validate", "repair":
        for plan in "p.plan", "printed.plan":
            assert json.loads(text(command, "p.pddl-lite", "--plan", plan, "--json")[1])["objective"] == -2
    compared = text("compare", "p.pddl-lite", "--method", "astar", "--report", "c.html")[1].splitlines()
    assert [line.split()[3] for line in compared[:2]] == ["objective", "-2"]


def test_a_page_shows_the_numbers_that_change():
    program = prodsys.parse(f"{TOLLS}constraint not at(c)\nminimize total()")
    page = picture(prodsys.plan(program, optimal=True), program).html()
    assert all(words in page for words in ("paid(0 → 1)", "objective 1 (optimal)", "not at(c)", "total()"))
