"""The rules that run before a command's own work, and what is told of them even if that fails."""

import pytest

import prodsys

GREETING = 'facts seen(yellow)\nrule greet priority 1 then print("hello")\nrule idle if seen(yelow) then halt\n'
RAISING = "facts n(0)\nrule divide if n(?n) then m(1 / ?n)\n"
GAME = "players a, b\nfacts turn(a)\noperator move if turn(a) then not turn(a)\nutility 1 if not turn(a)\n"
PLAN = "operator go then there\ngoal there\n"
COMMANDS = {
    "plan": PLAN,
    "compare": PLAN,
    "audit --heuristic blind": PLAN,
    "export": PLAN,
    "solve": "var x in 1..2\n",
    "play --best": GAME,
}


def written(tmp_path, text):
    (tmp_path / "p").write_text(text)
    return str(tmp_path / "p")


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize(("rule", "expected"), [("", 0), (RAISING, 4)])
def test_what_the_rules_printed_and_the_warnings_are_told_once(text, tmp_path, command, rule, expected):
    name, *options = command.split()
    code, out, err = text(name, written(tmp_path, GREETING + rule + COMMANDS[command]), *options)
    assert (code, out.count("hello"), err.count("hello\n"), err.count("warning:")) == (expected, 0, 1, 1)


@pytest.mark.parametrize(
    ("command", "program"),
    [("play --best --after jump", GAME), ("validate --plan absent", PLAN), ("repair --plan absent", PLAN)],
)
def test_so_they_are_after_a_refusal(text, tmp_path, command, program):
    name, *options = command.split()
    code, _, err = text(name, written(tmp_path, GREETING + program), *options)
    assert code == 2
    assert err.index("hello\n") < err.index("warning:") < err.index("error:")


@pytest.mark.parametrize("command", COMMANDS)
def test_the_seed_reaches_the_rules(text, tmp_path, command):
    name, *options = command.split()
    path = written(tmp_path, "strategy random\nrule draw if ?n in 1..8 then print(?n)\n" + COMMANDS[command])
    drawn = [text(name, path, *options, "--seed", seed)[2].splitlines()[:8] for seed in "12"]
    assert drawn == [text("run", path, "--seed", seed)[1].splitlines() for seed in "12"]
    assert drawn[0] != drawn[1]


@pytest.mark.parametrize("seed", [1, 2])
def test_so_it_does_from_python(seed):
    draw = "strategy random\nrule draw if ?n in 1..1000, not drawn(_) then drawn(?n)\n"
    model = prodsys.parse(draw + "var x in 1..1000\nconstraint drawn(?n), x == ?n")
    task = prodsys.parse(draw + "operator say(?n) if drawn(?n) then said\ngoal said")
    engine = prodsys.Engine(model, seed=seed)
    engine.run()
    ((drawn,),) = engine.facts("drawn")
    assert prodsys.solve(model, seed=seed).solutions[0]["x"] == drawn
    assert [each["x"] for each in prodsys.solutions(model, seed=seed)] == [drawn]
    assert prodsys.plan(task, seed=seed).plan == (("say", (drawn,)),)
    assert prodsys.compare(task, "astar", seed=seed)[0].result.plan == (("say", (drawn,)),)


@pytest.mark.parametrize("command", ["run", "prove"])
def test_the_json_of_an_error_has_the_output_and_the_warnings(data, tmp_path, command):
    code, found = data(command, written(tmp_path, GREETING + RAISING + "goal n(1)\n"))
    assert (code, found["output"], [each["line"] for each in found["warnings"]]) == (4, ["hello"], [3])
