import pytest

import prodsys

PROGRAM = prodsys.parse("""\
type room = hall, study, attic
operator walk(?to: room) cost 0.5
  if at(?from), door(?from, ?to), not locked(?to)
  then at(?to), not at(?from)
operator pay(?n) if ?n > 1, coin(?n) then paid
operator sleep if forall (door(_, ?r): not locked(?r)) then rested
facts at(hall), door(hall, study), door(study, attic), locked(attic), coin(2)
goal paid
goal at(study)
""")
WALK, PAY = ("walk", ("study",)), ("pay", (2,))


def test_a_valid_plan_has_its_cost():
    assert prodsys.validate(PROGRAM, [PAY, WALK, PAY])[:2] == ("valid", 2.5)


@pytest.mark.parametrize(
    ("step", "reason", "line"),
    [
        (("walk", ("attic",)), "walk(attic), does not apply: `not locked(attic)` does not hold", 3),
        (WALK, "`door(study, study)` does not hold", 3),
        (("walk", ("moon",)), "`moon in room` does not hold", 2),
        (("walk", ()), "walk takes 1 argument", 2),
        (("pay", (1,)), "`1 > 1` does not hold", 5),
        (("pay", ("two",)), "`coin(two)` does not hold", 5),
        (("sleep", ()), "`not locked(attic)` does not hold", 6),
        (("WALK", ("hall",)), "there is no operator WALK; did you mean walk?", None),
        (("fly", ()), "there is no operator fly", None),
    ],
)
def test_the_step_and_the_condition_are_named(step, reason, line):
    verdict = prodsys.validate(PROGRAM, [WALK, step, PAY])
    assert (verdict.status, verdict.step, verdict.position and verdict.position.line) == ("invalid", 2, line)
    assert verdict.reason.startswith("step 2, ")
    assert verdict.reason.endswith(reason)


def test_only_the_goal_fails():
    verdict = prodsys.validate(PROGRAM, [PAY])
    assert (verdict.status, verdict.step, verdict.position.line) == ("invalid", None, 9)
    assert verdict.reason == "after 1 step, the goal is not reached: `at(study)` does not hold"


def test_an_error_in_a_step_that_applies_is_the_programs():
    program = prodsys.parse("operator share(?n) if n(?n) then part(1 / ?n)\nfacts n(0)\ngoal part(1)")
    with pytest.raises(prodsys.RunError, match="division by zero"):
        prodsys.validate(program, [("share", (0,))])


def test_a_step_may_be_flat_as_in_the_json():
    program = prodsys.parse("operator go(?to: [home]) then at(?to)\ngoal at(home)")
    for steps in [["go", "home"]], [("go", ["home"])]:
        assert prodsys.validate(program, steps).status == "valid"
        assert prodsys.repair(program, steps).stats["kept"] == len(prodsys.relax(program, steps).steps) == 1


@pytest.mark.parametrize("function", [prodsys.validate, prodsys.repair, prodsys.relax])
@pytest.mark.parametrize("steps", [None, "my.plan", ["go(home)"], ["go"], [()], [("go", [["home"]])]])
def test_what_is_no_plan_is_refused(function, steps):
    with pytest.raises(prodsys.InputError, match="expected a"):
        function(prodsys.parse("operator go(?to: [home]) then at(?to)\ngoal at(home)"), steps)
