"""Numbers that change, invariants and objectives keep their meaning in an export."""

import pytest
from hypothesis import note

import prodsys
from prodsys.ecosystem.pddl import export
from tests.ecosystem.pddl.test_exporting import check_states, read_back
from tests.planning.tasks import example
from tests.planning.test_against_twin import program_tasks
from tests.twins.numeric_pddl import Writer
from tests.twins.numeric_programs import MoneyWriter
from tests.twins.planner import ProgramSpace
from tests.twins.seeds import seeded

COUNTER = "facts n(1)\ngoal n(6)\n"
TANKS = "facts tank(a, 4), tank(b, 0.5), size(a, 5), size(b, 3)\n"
FILL = "operator fill(?t) if tank(?t, ?v), size(?t, ?s), ?v + 1 <= ?s then tank(?t, ?v + 1), not tank(?t, ?v)\n"
PURSE = "relation purse(amount: decimal(2))\nfacts purse(0.1), n(1), coin(0.1), coin(0.2)\ngoal purse(0.3)\n"


def paying(value, test="true"):
    effects = f"purse({value}), not purse(?x), n(?n + 1), not n(?n)"
    return f"{PURSE}operator go(?c) if coin(?c), purse(?x), n(?n), {test} then {effects}"


def counting(value, test="true", cost=1):
    return f"{COUNTER}operator go(?by: [1, 2]) cost {cost} if n(?x), {test} then n({value}), not n(?x)"


NUMERIC = {
    "decimals": paying("?x + ?c", "?x + ?c != 0.6"),
    "decimals times a count": paying("?x + decimal(?c) * ?n", "?x * 0.1 + 0.2 != 0.23"),
    "decimals of more places": paying("(?x + ?c) * 0.5 * 2", "?x / 4 <= 0.075"),
    "decimals in choices": paying("max(abs(?x - 0.4), (?c if ?x >= 0.3 else ?x + 0.05))"),
    "decimals as floats": paying("?x + ?c", "float(?x) * 3 != 0.3"),
    "decimals whose places are not declared": paying("?x + ?c / 8").replace("decimal(2)", "decimal"),
    "no bound": counting("?x + ?by"),
    "a product": counting("?x * ?by - -1"),
    "a power": counting("?x ** 2 + ?by", "?x < 99"),
    "a quotient": counting("?x + 4 / (?x + ?by - 2)", "?x + ?by != 2"),
    "a chain of comparisons": counting("?x + ?by", "0 < ?x <= 2 * ?by"),
    "a negated comparison": counting("?x + ?by", "not (?x > 3, ?by == 1)"),
    "a range": counting("?x + ?by", "?x in 1..4"),
    "abs and max": counting("max(abs(?x - 3), ?by) + ?x"),
    "a choice": counting("(?x * 2 if ?x > ?by else ?x + 1)"),
    "a test before its pattern": f"{TANKS}operator go(?t: [a, b, c]) if ?v < 9, tank(?t, ?v) "
    "then tank(?t, ?v * 2), not tank(?t, ?v)\ngoal tank(b, 2)",
    "a sum": f"{TANKS}{FILL}goal sum(?v for tank(_, ?v)) >= 7",
    "a least value": f"{TANKS}{FILL}goal min(?v for tank(_, ?v)) > 2",
    "a conditional sum": f"{TANKS}{FILL}goal sum(?v for tank(_, ?v), ?v < 4) > 2",
    "the": f"{TANKS}{FILL}function level(?t) = the(?v for tank(?t, ?v))\ngoal level(b) * 2 >= level(a)",
    "forall": f"{TANKS}operator rain then forall (tank(?t, ?v), ?v < 5: tank(?t, ?v + 1), not tank(?t, ?v))\n"
    "goal forall (tank(_, ?v): ?v > 3)",
    "a derivation": f"{TANKS}{FILL}derive low(?t) if tank(?t, ?v), ?v < 2\ngoal not low(_)",
    "a fact that comes and goes": f"{TANKS}{FILL}facts size(c, 2)\ngoal tank(c, 1), not tank(a, _)\n"
    "operator build(?t) if size(?t, _), not tank(?t, _) then tank(?t, 0)\n"
    "operator scrap(?t) if tank(?t, ?v) then not tank(?t, ?v)",
    "modify": "relation van(id, fuel: float, place, load: int = 0)\nfacts van(v, 5, a)\ngoal van(place=b, load=2)\n"
    "operator go(?to: [a, b]) if van(id=v) as ?v, ?v.fuel > 1 + ?v.load then modify ?v(place=?to, fuel=?v.fuel - 1.5)\n"
    "operator put if van(place=a) as ?v then modify ?v(load=?v.load + 1)",
}
ROADS = (
    "facts at(a), road(a, lava, 1), road(lava, b, 1), road(a, c, 2), road(c, b, 3), road(a, b, 9), used(4)\n"
    "goal at(b)\noperator go(?to) if at(?from), road(?from, ?to, ?km), used(?u), ?u < 20\n"
    "  then at(?to), not at(?from), used(?u + ?km), not used(?u)\n"
)
JUDGED = {
    "an invariant": (ROADS + "constraint not at(lava), not at(c)", ["b"]),
    "an objective": (ROADS + "minimize the(?u for used(?u))", ["lava", "b"]),
    "both": (ROADS + "constraint not at(lava)\nmaximize 10 - 2 * the(?u for used(?u))", ["c", "b"]),
    "an invariant on a number": (ROADS + "constraint used(?u), ?u != 5, ?u < 13", ["c", "b"]),
    "a broken start": (ROADS + "constraint not at(a)", None),
}


@pytest.fixture(autouse=True, scope="module")
def short_searches():
    """Most of these spaces have no end, so the search for a faulty step would use all its work."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("prodsys.ecosystem.pddl.step_errors._GROUND_SEARCH", 1)
        patch.setattr("prodsys.ecosystem.pddl.step_errors._LIFTED_SEARCH", 1)
        patch.setattr("prodsys.ecosystem.pddl.step_errors._GROUNDING", 3)
        patch.setattr("prodsys.ecosystem.pddl.exporting._MOST_CLASSICAL_CHECKS", 10)
        yield


@pytest.mark.parametrize("text", NUMERIC.values(), ids=NUMERIC)
def test_numbers_keep_their_meaning(text):
    program = prodsys.parse(text)
    exported = export(program, numeric=True)
    assert ":numeric-fluents" in exported.requirements
    check_states(ProgramSpace(program), exported, 12)


@seeded(0.04)
def test_generated_programs_keep_their_steps(rng):
    for text, space, _ in program_tasks(rng):
        note(text)
        try:
            exported = export(prodsys.parse(text), numeric=True)
        except prodsys.InputError as error:
            assert error.position
        else:
            check_states(space, exported, 10)


@seeded(0.1)
def test_generated_amounts_keep_their_steps(rng):
    note(text := MoneyWriter(rng, is_exported=True).domain() + "goal cash(?c), ?c == bill() + 0.1")
    program = prodsys.parse(text)
    exported = export(program, numeric=True)
    assert "cash counts units" in exported.domain
    check_states(ProgramSpace(program), exported, 10)


@seeded(0.2)
def test_numeric_pddl_can_be_exported_again(rng):
    twin = Writer(rng).task()._replace(metric=None)
    note(text := "\n".join(twin.texts()))

    class Space:
        start = twin.start
        is_goal = staticmethod(lambda state: twin.score(state, 0) is not None)
        steps = staticmethod(lambda state: {step: (1, after) for step, after in twin.steps(state).items()})

    try:
        exported = export(prodsys.parse(text), numeric=True)
    except prodsys.InputError as error:
        assert error.position
    else:
        note(exported.domain + exported.problem)
        check_states(Space, exported, 4)


@pytest.mark.parametrize("numeric", [False, True])
@pytest.mark.parametrize(("text", "places"), JUDGED.values(), ids=JUDGED)
def test_invariants_and_objectives_are_kept(text, places, numeric):
    program = prodsys.parse(text)
    exported = export(program, numeric=numeric)
    found = prodsys.plan(read_back(exported), optimal=True)
    assert places == (found.plan and [arguments[0] for _, arguments in exported.original(found.plan)])
    if numeric and program.objective:
        assert found.objective == prodsys.validate(program, exported.original(found.plan)).objective


def test_a_cost_may_read_a_number():
    program = prodsys.parse(counting("?x + ?by", "?x < 6", "min(?x, 3) * 0.5"))
    assert prodsys.plan(read_back(export(program, numeric=True)), optimal=True).objective == 3


def test_numbers_are_objects_only_where_that_takes_few_facts():
    assert ":numeric-fluents" not in export(example("jugs")).requirements
    assert "(increase (n) 1)" in export(prodsys.parse(counting("?x + 1"))).domain
    assert ":numeric-fluents" in export(prodsys.parse(counting("?x + ?by", "?x < 20_000"))).requirements
    with pytest.raises(prodsys.InputError, match="without a known, modest bound"):
        export(prodsys.parse(counting("?x + 1")), numeric=False)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (counting("?x + ?x % 3"), "`%` on a number that changes"),
        (counting("?x + sqrt(?x)"), "`sqrt` of a number that changes"),
        (
            f"{TANKS}goal tank(a, 9)\noperator pour(?a, ?b) if tank(?a, ?m), tank(?b, ?n) "
            "then tank(?a, ?m - 1), tank(?b, ?n + 1), not tank(?a, ?m), not tank(?b, ?n)",
            "two effects that may change one number",
        ),
        (
            f"{COUNTER}maximize abs(the(?x for n(?x)))\noperator go if n(?x) then n(?x + 1), not n(?x)",
            "this `maximize`",
        ),
        ("facts p(1)\ngoal p(2)\nmaximize count(p(_))\noperator go(?x: 1..3) then p(?x)", "this `maximize`"),
    ],
)
def test_what_cannot_be_expressed_is_named_with_its_line(text, message):
    with pytest.raises(prodsys.InputError, match=message) as caught:
        export(prodsys.parse(text), numeric=True)
    assert caught.value.position.line == 3
