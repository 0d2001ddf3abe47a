"""When an error in a condition or an effect counts."""

import pytest

import prodsys
from tests.matching.engine import Engine, answers, value

# Whichever table is the smaller goes first in the join.
FEW_DIVISORS = "facts d(0), d(2), forall (?i in 1..50: safe(?i, ?i))"
MANY_DIVISORS = "facts forall (?i in 0..50: d(?i)), safe(2, 2)"
GUARDS = [
    "?x == 2",
    "safe(?x, _)",
    "safe(?x, ?y), ?y > 0",
    "safe(?y, _), ?y == ?x",
    "safe(?y, _), ?x = ?y",
    "exists (safe(?x, _))",
    "not (?y = ?x, not safe(?y, _))",
    "(safe(?x, ?y) or safe(?y, ?x))",
    "?y in 2..?x, ?x < 3",
    "count(safe(?x, _)) > 0",
]
DIVISIONS = [
    "4 / ?x == 2",
    "?z = 4 / ?x",
    "d(4 // ?x)",
    "not d(-4 // ?x)",
    "?z in 1..4 // ?x",
    "?z in [4 / ?x]",
    "exists (d(?z), ?z == 4 / ?x)",
    "forall (?z in 1..2: ?z / ?x > 0)",
    "(4 / ?x == 2 or ?x == 2)",
    "(?z = 4 / ?x or ?z = 1)",
    "sum(?z / ?x for ?z in 1..2) > 0",
    "quarter(?x) == 2",
]
QUARTER = "\nfunction quarter(?n) = 4 / ?n"


@pytest.mark.parametrize("facts", [FEW_DIVISORS, MANY_DIVISORS], ids=["few", "many"])
@pytest.mark.parametrize("guard", GUARDS)
def test_an_error_does_not_count_if_an_earlier_condition_fails(facts, guard):
    for division in DIVISIONS:
        for conditions in (f"d(?x), {guard}, {division}", f"{guard}, {division}, d(?x)"):
            assert answers(conditions, facts + QUARTER) == {2}, conditions


@pytest.mark.parametrize("division", DIVISIONS)
def test_an_error_counts_if_every_condition_before_it_holds(division):
    with pytest.raises(prodsys.RunError, match="division by zero"):
        answers(f"d(?x), safe(_, ?y), ?y > ?x, {division}", FEW_DIVISORS + QUARTER)


def test_an_earlier_condition_guards_even_if_it_shares_no_variable():
    assert answers("empty(?y), d(?x), 1 / ?x > 0", "relation empty(a)\nfacts d(0)") == set()
    assert answers("d(?x), ?x > 0, 1 / 0 > 0", "facts d(0)") == set()


def test_an_earlier_condition_guards_even_if_a_later_one_binds_its_variable():
    assert answers("?y > 99, d(?x), 1 / ?x > 0, safe(?y, _)", FEW_DIVISORS) == set()


@pytest.mark.parametrize("guard", ["e(?x)", "?x in 1..50", "(e(?x) or e(?x))"])
@pytest.mark.parametrize(
    "choice",
    ["((d(?x), 1 / ?x > 0) or d(?x))", "((d(?x), ?y = 1 / ?x) or (d(?x), ?y = 7))", "(d(?x) or (d(?x), d(1 // ?x)))"],
)
def test_an_earlier_condition_guards_an_or_that_could_bind_its_variable(guard, choice):
    assert answers(f"{guard}, {choice}", "facts d(0), d(1), forall (?i in 1..50: e(?i))") == {1}


def test_an_error_names_its_statement_its_bindings_and_its_place():
    with pytest.raises(prodsys.RunError, match=r"division by zero, in rule r with \?x = 0") as caught:
        answers("d(?x),\n  1 / ?x > 0", "facts d(0)")
    assert (caught.value.position.line, caught.value.position.column) == (3, 3)


def test_a_guard_holds_in_every_round_of_a_recursion():
    text = """
facts start(40), forall (?n in 1..40: allowed(?n, ?n))
derive down(?n) if start(?n)
derive down(?n - 1) if allowed(?n, _), 1 / ?n > 0, down(?n)
"""
    assert answers("down(?x)", text) == set(range(41))


@pytest.mark.parametrize("name", ["min", "max", "mean", "the"])
class TestAggregateOfNothing:
    def test_fails_the_condition_that_holds_it(self, name):
        nothing, facts = f"{name}(?n for p(?n), ?n > 5)", "facts p(1)"
        for condition in (
            f"?y = {nothing}",
            f"{nothing} == 1",
            f"{nothing} != 1",
            f"p({nothing})",
            f"1 in [{nothing}]",
        ):
            assert answers(f"p(?x), {condition}", facts) == set()
            assert answers(f"p(?x), not ({condition})", facts) == {1}
            assert answers(f"p(?x), ({condition} or p(1))", facts) == {1}

    def test_fails_a_condition_that_calls_it(self, name):
        assert answers("p(?x), f(?x) > 0", f"facts p(1), p(2)\nfunction f(?m) = {name}(?n for p(?n), ?n > ?m)") == {1}

    def test_raises_in_an_effect(self, name):
        program = prodsys.parse(f"facts p(1)\nrule r if p(1) then q({name}(?n for p(?n), ?n > 5))")
        with pytest.raises(prodsys.RunError, match="no matches"):
            Engine(program).changes(program.rules[0], {})

    def test_raises_in_a_derived_head(self, name):
        with pytest.raises(prodsys.Error, match="no matches"):
            answers("q(?x)", f"facts p(1)\nderive q({name}(?n for p(?n), ?n > 5)) if p(1)")


def test_the_other_aggregates_of_nothing_have_values():
    assert value("count(?n in 1..0)") == value("sum(?n for ?n in 1..0)") == 0
    assert value("product(?n for ?n in 1..0)") == 1
    assert value('join(", ", ?n for ?n in 1..0)') == ""


def test_the_takes_equal_values_but_not_different_ones():
    assert value("the(?n for p(?n, _))", "facts p(1, a), p(1, b)") == 1
    with pytest.raises(prodsys.RunError, match="several values"):
        value("the(?n for p(_, ?n))", "facts p(1, a), p(1, b)")


@pytest.mark.parametrize("given", ["1", "0", "0.0", "yes", '""', "none"])
@pytest.mark.parametrize(
    "test", ["?x", "same(?x)", "not ?x", "(?x or p(_))", "forall (p(_): ?x)", "1 == (1 if ?x else 2)"]
)
def test_a_test_must_be_true_or_false(given, test):
    with pytest.raises(prodsys.RunError, match="true or false"):
        answers(f"p(?x), {test}", f"facts p({given})\nfunction same(?v) = ?v")


def test_a_boolean_variable_is_a_test():
    assert answers("p(?x, ?ok), ?ok", "facts p(a, true), p(b, false)") == {"a"}


@pytest.mark.parametrize(
    ("effects", "message"),
    [
        ("modify ?f(n=2), modify ?f(n=3)", "two values"),
        ("modify ?f(n=2), retract ?f", "both modifies and retracts"),
        ("not p(_), modify ?f(n=2)", "both modifies and retracts"),
        ("p(?f.n / 2)", "not of type int"),
        ("p(2), p(1 // (?f.n - 1))", "division by zero"),
    ],
)
def test_effects_that_raise_change_nothing(effects, message):
    program = prodsys.parse(f"relation p(n: int)\nfacts p(1)\nrule r if p(_) as ?f then {effects}")
    engine = Engine(program)
    with pytest.raises(prodsys.RunError, match=message):
        engine.changes(program.rules[0], {"?f": (1,)})
    assert engine.facts() == {("p", (1,))}


@pytest.mark.parametrize("argument", ["1 / 0", "sqrt(-1)"])
def test_a_fixed_argument_of_a_pattern_that_starts_a_match(argument):
    program = prodsys.parse(f"facts p(1)\nrule r if p({argument}) then a")
    with pytest.raises(prodsys.RunError, match="in rule r") as raised:
        prodsys.Engine(program).run()
    assert raised.value.position.line == 2


def test_integers_that_python_refuses_to_write():
    program = prodsys.parse("operator o(?x: [1, 10 ** 5000]) then a(?x)\ngoal a(1)")
    assert prodsys.plan(program, lifted=True).cost == 1
    with pytest.raises(prodsys.RunError, match="no rule is in the group"):
        prodsys.Engine(prodsys.parse("rule r if true then focus(10 ** 5000)")).run()
