"""A step that gives a key two facts is an error, in every tool that takes steps."""

import pytest

import prodsys
from prodsys.instance import Instance
from prodsys.language.keys import keys_at_risk
from prodsys.simulator import Simulator
from tests.twins.seeds import seeded

ROBOT = """relation at(robot: string, room: int) key robot
facts at(r, 1)
operator go(?to) if at(r, ?from), ?to in 1..3, ?to == ?from + 1 then at(r, ?to){}
goal at(r, 3)
"""
CARELESS, CAREFUL = ROBOT.format(""), ROBOT.format(", not at(r, ?from)")
LIT = "relation lit(lamp: int, room: int) key lamp\nderive lit(0, ?n) if at(r, ?n)\nderive lit(0, 9) if at(r, {})\n"
STEPS = [("go", 2), ("go", 3)]
TOOLS = {
    "ground": prodsys.plan,
    "lifted": lambda program: prodsys.plan(program, lifted=True),
    "optimal": lambda program: prodsys.plan(program, optimal=True),
    "validate": lambda program: prodsys.validate(program, STEPS),
    "repair": lambda program: prodsys.repair(program, STEPS[1:]),
}


@pytest.mark.parametrize("tool", TOOLS.values(), ids=TOOLS)
def test_each_tool(tool):
    assert tool(prodsys.parse(CAREFUL)).cost == 2
    with pytest.raises(prodsys.RunError) as caught:
        tool(prodsys.parse(CARELESS, name="p"))
    assert caught.value.message.endswith("at(r, 1), given at p:2, and at(r, 2), asserted by the step go(2) at p:3")
    with pytest.raises(prodsys.RunError, match=r"lit\(0, 9\), derived at p:7"):  # on the way, and read by nothing
        tool(prodsys.parse(CAREFUL + LIT.format(2), name="p"))


@pytest.mark.parametrize("tool", [prodsys.plan, prodsys.solve])
def test_derived_facts_at_the_start(tool):
    text = CAREFUL + LIT.format(1) + "goal at(r, 7)\nvar x in 1..2"
    with pytest.raises(prodsys.RunError, match="lit has two facts"):
        tool(prodsys.parse(text))


@seeded(2)
def test_a_key_that_is_not_at_risk_holds_after_every_step(rng):
    def term():
        return rng.choice(["?a", "?a", "?b", "1"])

    def pattern():
        return f"r({term()}, {rng.choice([term(), '_'])})"

    conditions = [f"{pattern()} as ?f", *(rng.choice(["", "not "]) + pattern() for _ in range(rng.randrange(2)))]
    effects = [f"not {pattern()}", "retract ?f", f"r({term()}, {term()})", f"r({term()}, 2)", "modify ?f(v=?b)"]
    effects += ["modify ?f(k=?b)", f"forall (?c in 1..2: r({term()}, ?c))"]
    operator = f"operator o(?a: n, ?b: n) if {', '.join(conditions)} then {', '.join(rng.sample(effects, 2))}"
    program = prodsys.parse(f"type n = 1..3\nrelation r(k: int, v: int) key k\nfacts r(1, 1), r(2, 1)\n{operator}")
    if not keys_at_risk(program):
        for arguments in [(a, b) for a in (1, 2, 3) for b in (1, 2, 3)]:
            simulator = Simulator(Instance(program, program.facts, {}, prodsys.Budget()))
            try:
                simulator.take(("o", arguments))
            except prodsys.RunError as error:
                assert "two facts" not in error.message


@pytest.mark.parametrize(
    "body",
    [
        "if r(?k, ?v) then not r(?k, ?v), r(?k, ?v + 1)",
        "if r(?k, ?v) as ?f then retract ?f, r(?k, 0)",
        "if ?k in 1..2 then not r(?k, _), r(?k, 0)",
        "if ?k in 1..2, not r(?k, _) then r(?k, 0)",
        "if r(?k, ?v) as ?f then modify ?f(v=?v + 1)",
    ],
)
def test_the_usual_updates_are_seen_to_keep_a_key(body):
    assert keys_at_risk(prodsys.parse(f"relation r(k: int, v: int) key k\noperator o(?k) {body}")) == []
