from itertools import combinations
from unittest.mock import patch

import pytest
from hypothesis import note

import prodsys
from prodsys import Step
from prodsys.planning.repair import following, repair
from prodsys.planning.repair.alignment import edits_between
from tests.planning.plans.test_deordering import walked_pddl, walked_program, walked_switches
from tests.planning.tasks import RIVER, example
from tests.twins.planner import replay
from tests.twins.seeds import seeded

BLOCKS = [Step("unstack", ("B", "A")), Step("stack", ("B", "D")), Step("pickup", ("C",)), Step("stack", ("C", "A"))]


def damaged(rng, steps):
    steps = list(steps)
    for _ in range(rng.randint(1, 3) if len(steps) > 3 else 0):
        place, other = rng.randrange(len(steps)), rng.randrange(len(steps))
        name, row = steps[place]
        match rng.choice(["lose", "lose", "swap", "repeat", "garble"]):
            case "lose":
                del steps[place]
            case "swap":
                steps[place], steps[other] = steps[other], steps[place]
            case "repeat":
                steps.insert(other, steps[place])
            case "garble":
                odd = tuple(rng.choice([value, 1, 99, "a", "odd", None]) for value in row)
                steps[place] = rng.choice(
                    [Step("absent", row), Step(name, (*row, 1)), Step(name, odd), Step(name, odd)]
                )
    return steps


def repaired(program, old):
    result = prodsys.repair(program, old)
    assert result.status == "solved"
    assert [(edit.number, edit.step) for edit in result.edits if edit.action != "added"] == list(enumerate(old, 1))
    assert tuple(edit.step for edit in result.edits if edit.action != "dropped") == result.plan
    assert all(edit.reason for edit in result.edits if edit.action == "dropped")
    return result


def actions(result):
    return " ".join(edit.action for edit in result.edits)


@pytest.mark.parametrize("generate", [walked_program, walked_pddl, walked_switches])
@seeded(0.12)
def test_a_damaged_plan_is_made_valid_and_a_valid_one_is_left_alone(generate, rng):
    text, space, steps = generate(rng)
    program, old = prodsys.parse(text), damaged(rng, steps)
    note(f"{text}\n{old}")
    assert repaired(program, steps).plan == tuple(steps)
    result = repaired(program, old)
    assert result.cost == pytest.approx(replay(space, result.plan))


@pytest.mark.parametrize("name", ["blocks", "sussman", "delivery", "jugs"])
def test_one_lost_step_is_put_back(name):
    program = example(name)
    plan = prodsys.plan(program, optimal=True).plan
    for lost in range(len(plan)):
        stats = repaired(program, plan[:lost] + plan[lost + 1 :]).stats
        assert stats["dropped"] == 0
        assert stats["added"] == 1


def test_a_needless_step_is_dropped_and_not_bridged_to():
    result = repaired(example("blocks"), [BLOCKS[0], Step("pickup", ("D",)), *BLOCKS[1:]])
    assert actions(result) == "kept dropped kept kept kept"


def test_steps_into_dead_ends_are_dropped():
    text = """
operator waste(?x) if coin(?x) then not coin(?x)
operator buy(?x) if coin(?x) then has(?x), not coin(?x)
operator wait then waited
facts coin(1), coin(2)
goal has(1), has(2)
"""
    old = [Step("wait"), Step("waste", (1,)), Step("wait"), Step("waste", (2,)), Step("buy", (1,))]
    assert actions(repaired(prodsys.parse(text), old)) == "kept dropped kept dropped kept added"


def test_one_added_step_does_not_stand_in_for_an_earlier_gap():
    text = "operator a then p\noperator b if p then q\noperator c then r\noperator d if r then done\ngoal done"
    stats = repaired(prodsys.parse(text), [Step("b"), Step("d")]).stats
    assert (stats["kept"], stats["added"]) == (2, 2)


def test_an_endless_space_is_no_obstacle():
    program = example("doubling")
    plan = prodsys.plan(program).plan
    assert repaired(program, plan[:-1]).stats["kept"] == len(plan) - 1


def test_an_unsolvable_problem_stays_so():
    result = prodsys.repair(example("locked_out"), [Step("walk", ("street", "hall"))])
    assert (result.status, result.plan) == ("unsolvable", None) and "at(study)" in result.reason


def test_a_limit_gives_up():
    result = prodsys.repair(example("blocks"), BLOCKS[1:], budget=prodsys.Budget(time_limit=0))
    assert result.status == "gave_up" and "time limit" in result.reason


def test_a_step_that_comes_too_early_is_kept_for_later():
    old = [Step("ferry", ("wolf", "right")), Step("cross", ("left",)), Step("ferry", ("goat", "right"))]
    stats = repaired(prodsys.parse(RIVER), old).stats
    assert (stats["kept"], stats["added"]) == (3, 4)


def test_a_wrong_step_is_replaced_in_its_place():
    text = """
facts shut, spare(good)
operator open if shut then not shut
operator close if not shut then shut
operator fetch(?x) if spare(?x) then has(?x)
operator fit(?x) if has(?x), not shut then fitted
goal fitted, shut
"""
    stats = repaired(prodsys.parse(text), [Step("open"), Step("fit", ("bad",)), Step("close")]).stats
    assert (stats["kept"], stats["dropped"], stats["added"]) == (2, 1, 2)


@seeded(0.5)
def test_an_alignment_keeps_as_many_steps_as_any_can(rng):
    old, new = ([Step(rng.choice("abc")) for _ in range(rng.randrange(8))] for _ in range(2))
    edits = edits_between(old, new)
    assert [(edit.number, edit.step) for edit in edits if edit.action != "added"] == list(enumerate(old, 1))
    assert [edit.step for edit in edits if edit.action != "dropped"] == new
    common = [size for size in range(8) if set(combinations(old, size)) & set(combinations(new, size))]
    assert sum(edit.action == "kept" for edit in edits) == max(common)


@pytest.mark.parametrize("generate", [walked_program, walked_pddl])
@seeded(0.06)
def test_with_no_head_start_the_repair_is_valid_too(generate, rng):
    text, space, steps = generate(rng)
    with patch.object(repair, "_HEAD_START", -rng.choice([0, 10**12])):
        result = repaired(prodsys.parse(text), damaged(rng, steps))
    assert result.cost == pytest.approx(replay(space, result.plan))


def test_a_plan_that_is_wrong_all_along_is_not_searched_at_every_step():
    text = "facts at(0)\noperator go(?to: 1..4) if at(?to - 1) then at(?to), not at(?to - 1)\ngoal at(4)"
    result = repaired(prodsys.parse(text), [Step("go", (9,))] * 300)
    assert len(result.plan) == 4 and result.stats["searches"] < 40


def test_a_limit_that_comes_once_there_is_a_new_plan_does_not_lose_it():
    def out_of_time(follower):
        follower.has_met_dead_end = True
        yield
        raise prodsys.LimitReached("the time is up")

    with patch.object(following.Follower, "run", out_of_time), patch.object(repair._Race, "_meanwhile"):
        assert actions(repaired(example("blocks"), BLOCKS[1:])) == "added kept kept kept"


def test_an_error_where_only_the_old_plan_goes_is_no_obstacle():
    text = """
facts share(2)
operator spoil if share(2) then share(0), not share(2)
operator deal if share(?n), 4 / ?n > 1 then done
goal done
"""
    assert actions(repaired(prodsys.parse(text), [Step("spoil"), Step("deal")])) == "dropped kept"


def test_a_detour_that_runs_the_battery_flat_is_made_up_for():
    text = """
facts at(a), battery(50.5), road(a, b), road(b, x), road(x, c), road(c, d)
operator drive(?to) cost 15 if at(?from), road(?from, ?to), battery(?b), ?b >= 15
  then at(?to), not at(?from), battery(?b - 15), not battery(?b)
operator charge if at(b), battery(?b) then battery(50.5), not battery(?b)
goal at(d)
"""
    result = repaired(prodsys.parse(text), [Step("drive", (to,)) for to in "bcd"])
    assert actions(result) == "kept added added kept kept"


def test_steps_that_strand_the_plan_are_given_up_for_the_many_after_them():
    text = """
facts at(0), whole
operator dash if at(0), whole then at(1), not at(0), not whole
operator walk(?to: 1..9) if at(?to - 1), whole then at(?to), not at(?to - 1)
operator limp(?to: 2..9) if at(?to - 1) then at(?to), not at(?to - 1)
goal at(9)
"""
    old = [Step("dash"), *(Step("walk", (to,)) for to in range(2, 10))]
    stats = repaired(prodsys.parse(text), old).stats
    assert (stats["kept"], stats["dropped"], stats["added"]) == (8, 1, 1) and stats["searches"] < 8
