"""Reasoning, planning, acting and planning again."""

import pytest

import prodsys
from prodsys import Budget, Engine, InputError, Step

TEXT = """\
relation robot(at, trips: int = 0)
facts robot(a), road(a, b), road(b, c), road(c, d), shortcut(a, c)
rule survey if shortcut(?x, ?y) then road(?x, ?y)
rule notice if robot(at=c) then print("at c")
operator go(?to) if robot(at=?from) as ?r, road(?from, ?to) then modify ?r(at=?to)
goal robot(at=d)
"""
PROGRAM = prodsys.parse(TEXT)


def stops(result):
    return "".join(step.arguments[0] for step in result.plan)


def test_a_programs_rules_run_first_and_an_engines_do_not():
    assert stops(prodsys.plan(PROGRAM, optimal=True)) == "cd"
    assert prodsys.validate(PROGRAM, [Step("go", ("c",)), Step("go", ("d",))]).status == "valid"
    assert stops(prodsys.plan(Engine(PROGRAM), optimal=True)) == "bcd"
    assert prodsys.validate(Engine(PROGRAM), [Step("go", ("c",))]).step == 1


def test_the_rules_ignore_the_goal():
    program = prodsys.parse("facts a\nrule r if a then not a, b\noperator o if b then a\ngoal a")
    assert prodsys.plan(program).plan == (Step("o"),)


def test_rules_that_loop_are_named():
    program = prodsys.parse("facts n(0)\nrule spin if n(?x) then not n(?x), n(?x + 1)\ngoal n(-1)")
    result = prodsys.plan(program, budget=Budget(time_limit=0))
    assert (result.status, result.reason[-26:]) == ("gave_up", "last rule to fire was spin")


def test_reason_plan_act_and_plan_again():
    engine = Engine(PROGRAM)
    engine.run()
    before = engine.base_facts()
    first = prodsys.plan(engine, optimal=True).plan[0]
    assert engine.base_facts() == before
    engine.apply(first)
    assert engine.run().output == ["at c"]
    engine.remove(engine.facts("road")[2])
    assert prodsys.plan(engine).status == "unsolvable"
    engine.add_all("road", [("c", "b"), ("b", "d")])
    assert stops(prodsys.plan(engine, goal="robot(at=b)")) == "b"
    for step in prodsys.plan(engine).plan:
        engine.apply(step)
    assert engine.run().status == "goal"


@pytest.mark.parametrize(
    ("step", "message"),
    [(("go", ["d"]), r"`road\(a, d\)` does not hold"), (("go", []), "takes 1 argument"), (("goo", []), "mean go")],
)
def test_a_step_that_does_not_apply(step, message):
    engine = Engine(PROGRAM)
    with pytest.raises(InputError, match=message):
        engine.apply(step)
    assert engine.facts("robot") == [("a", 0)]


def test_planning_uses_the_engines_functions():
    program = prodsys.parse("function ok(?x)\noperator pick(?x) if ?x in 1..5, ok(?x) then done\ngoal done")
    assert prodsys.plan(Engine(program, functions={"ok": lambda x: x == 4})).plan == (Step("pick", (4,)),)
