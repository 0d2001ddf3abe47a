"""An endless `derive` ends at a limit that names it, wherever it is evaluated."""

import pytest

import prodsys
from prodsys.commands.table import report_of
from prodsys.matching.datalog import divergence

COUNTING = "derive n(0) if go\nderive n(?x + 1) if n(?x)\n"
NAMED = r"in derive n \(<text>:2\)"


@pytest.fixture(autouse=True)
def _low_limits(monkeypatch):
    monkeypatch.setattr(divergence, "MAX_ROUNDS", 500)
    monkeypatch.setattr(divergence, "MAX_FACTS", 2_000)
    monkeypatch.setattr(divergence, "MAX_BYTES", 1 << 20)


@pytest.mark.parametrize(
    ("step", "limit"),
    [
        ("n(?x + 1) if n(?x)", "500 rounds"),
        ("n(?y) if n(?x), ?y = ?x + 1", "500 rounds"),
        ("n(?y) if n(?x), (?y in [?x + 1] or n(?y))", "500 rounds"),
        ("n(?y) if n(?x), ?y in 2 * ?x..2 * ?x + 1", "2,000 derived facts"),
        ('n(f"{?x}{1:500}") if n(?x)', "1 MB"),
    ],
)
def test_each_way_to_grow(step, limit):
    with pytest.raises(prodsys.LimitReached, match=f"{limit}.*{NAMED}") as raised:
        prodsys.Engine(prodsys.parse(f"derive n(1) if true\nderive {step}"))
    assert raised.value.position.line == 2


def test_doubling_ends_long_before_the_limit_on_digits(monkeypatch):
    monkeypatch.undo()
    with pytest.raises(prodsys.LimitReached, match=f"50 MB of large derived integers.*{NAMED}"):
        prodsys.Engine(prodsys.parse("derive n(1) if true\nderive n(?x * 2) if n(?x)"))


def test_many_integers_of_middling_size_count():
    with pytest.raises(prodsys.LimitReached, match=f"1 MB of large derived values.*{NAMED}"):
        prodsys.Engine(prodsys.parse("derive n(?x * 10 ** 2000) if ?x in 1..5\nderive n(?x + 1) if n(?x)"))


def test_while_loading():
    with pytest.raises(prodsys.LimitReached, match=NAMED):
        prodsys.parse(f"{COUNTING}facts go\nconst c = count(n(_))")


def test_after_a_change_which_is_undone():
    engine = prodsys.Engine(prodsys.parse(f"{COUNTING}relation go"))
    with pytest.raises(prodsys.LimitReached, match=NAMED):
        engine.add("go")
    assert len(engine) == 0


@pytest.mark.parametrize(
    ("command", "rest"),
    [
        ("run", "rule r if true then go"),
        ("plan", "facts go\noperator o if n(3) then a\ngoal a"),
        ("plan", "operator o then go\ngoal n(3)"),
        ("solve", "facts go\nvar x in 1..3\nconstraint n(x)"),
    ],
)
def test_commands_give_up(tmp_path, command, rest):
    (tmp_path / "p").write_text(COUNTING + rest)
    report = report_of([command, str(tmp_path / "p")], [])
    assert report.exit_code == 3
    assert f"in derive n ({tmp_path / 'p'}:2)" in report.data["reason"]


def test_the_budget_names_it_too():
    program = prodsys.parse("facts go\nderive n if ?a in 1..10 ** 6, ?b in 1..10 ** 6, ?a * ?b < 0")
    with pytest.raises(prodsys.LimitReached, match=f"time limit.*{NAMED}"):
        prodsys.Engine(program, budget=prodsys.Budget(0.2))


def test_recursion_that_makes_no_values_has_no_limit():
    text = (
        "facts forall (?i in 0..2999: e(?i, ?i + 1))\nderive n(0) if true\nderive n(?y) if n(?x), e(?x, ?y), ?y + 1 > 0"
    )
    assert len(prodsys.Engine(prodsys.parse(text)).facts("n")) == 3001


def test_an_f_string_of_decision_variables_has_the_limit_on_strings():
    text = 'function f0(?s) = f"{?s}{?s}"\n' + "".join(f"function f{n + 1}(?s) = f{n}(f{n}(?s))\n" for n in range(6))
    with pytest.raises(prodsys.Error, match="10,000,000 characters"):
        prodsys.solve(prodsys.parse(f"{text}var x in [a, b]\nconstraint f6(x) == c"))
