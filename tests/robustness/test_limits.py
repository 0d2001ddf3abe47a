"""Each limit holds in every phase, and what is just within it works."""

import sys

import pytest

import prodsys
from prodsys import files
from prodsys.commands.table import report_of
from prodsys.language.values import to_python
from prodsys.text import suggest

HELPERS = """
const big = 10 ** 99999 * 9
const inf = float("inf")
function d0(?s) = ?s + ?s
function f0(?s) = f"{?s}{?s}"
function j0(?s) = join(?s, ?i for ?i in 1..3)
""" + "".join(f"function {f}{n + 1}(?s) = {f}{n}({f}{n}(?s))\n" for f in "dfj" for n in range(6))
DIGITS, CHARACTERS, NAN = "100,000 digits", "10,000,000 characters", "not a number"
TOO_MUCH = {
    "9 ** 9 ** 9": DIGITS,
    "10 ** 100000": DIGITS,
    "big * big": DIGITS,
    "big + big": DIGITS,
    "0 - big - big": DIGITS,
    "big * 1 + big": DIGITS,
    "sum(big for ?i in 1..2)": DIGITS,
    "product(big for ?i in 1..2)": DIGITS,
    "len(d6(ab))": CHARACTERS,
    "len(f6(ab))": CHARACTERS,
    "len(j6(ab))": CHARACTERS,
    'len(f"{1:100001}")': "at most 100,000",
    "count(?i in 0..10 ** 8)": "100,000,000 members",
    **dict.fromkeys(["inf - inf", "inf * 0", "inf / inf", "inf // 1", "inf % 2", "log(inf, inf)"], NAN),
    "1 * 1 * 1 * inf + -inf + 1": NAN,
}
PHASES = {
    "const": ("const c = {}", lambda program: None),
    "facts": ("facts p({})", lambda program: None),
    "derive": ("derive p({}) if true", prodsys.Engine),
    "rule": ("rule r if {} > 0 then p", lambda program: prodsys.Engine(program).run()),
    "operator": ("operator o(?x: 1..2) if {} > ?x then p\ngoal p", prodsys.plan),
    "constraint": ("var x in 1..2\nconstraint {} > x", prodsys.solve),
}


@pytest.mark.parametrize("phase", PHASES)
@pytest.mark.parametrize("expression", TOO_MUCH)
def test_a_value_past_a_limit(expression, phase):
    text, use = PHASES[phase]
    with pytest.raises(prodsys.Error, match=TOO_MUCH[expression]) as raised:
        use(prodsys.parse(text.format(expression) + HELPERS))
    assert raised.value.position.line <= 2


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("len(str(big + (10 ** 99999 - 1)))", 100_000),
        ("len(str(0 * big))", 1),
        ('int("-" + str(big)) == -big', True),
        ('len(join("", f"{1:100000}" for ?i in 1..100))', 10_000_000),
        ("(exists (?i in 1..10 ** 8, ?i > 2))", True),
        ("(10 ** 20 in 1..10 ** 30)", True),
        ("inf + inf > big", True),
    ],
)
def test_a_value_within_the_limits(expression, value):
    assert to_python(prodsys.parse(f"const c = {expression}{HELPERS}").constants["c"]) == value


def test_a_long_integer_outside_its_type():
    with pytest.raises(prodsys.InputError, match="is not of type t"):
        prodsys.parse("type t = a\nrelation r(v: t)\nfacts r(10 ** 5000)")


def test_large_values_count_as_work():
    """Or a few thousand firings would fill the memory between two looks at it."""
    text = 'facts s(f"{1:100000}")\nrule r if s(?s) then s(?s + a)'
    engine, budget = prodsys.Engine(prodsys.parse(text)), prodsys.Budget()
    budget.check = lambda: looks.append(1)
    looks = []
    engine.run(100, budget=budget)
    assert len(looks) >= 3


@pytest.mark.parametrize(
    "form", ["({})", "-{}", "str({})", 'f"{{{}}}"', "count(?x = {})", "(1 + {})", "(1 if {} else 2)"]
)
def test_deep_nesting_is_refused(form):
    text = "1"
    for _ in range(3_000):
        text = form.format(text)
    with pytest.raises(prodsys.InputError, match="nested"):
        prodsys.parse(f"const c = {text}")


def test_includes_nest_100_deep(tmp_path):
    for n in range(101):
        (tmp_path / f"{n}").write_text(f'include "{n + 1}"')
    (tmp_path / "101").write_text("facts a")
    assert prodsys.load(tmp_path / "1").facts == (("a", ()),)
    with pytest.raises(prodsys.InputError, match="more than 100 deep"):
        prodsys.load(tmp_path / "0")


@pytest.mark.parametrize("path", ["big", *["/dev/zero"] * (sys.platform == "linux")])
def test_a_file_past_the_limit(tmp_path, monkeypatch, path):
    monkeypatch.setattr(files, "MAX_FILE_SIZE", 5_000_000)
    (tmp_path / "big").write_text("#" * 5_000_000)
    assert prodsys.load(tmp_path / "big").facts == ()
    (tmp_path / "big").write_text("#" * 5_000_001)
    with pytest.raises(prodsys.InputError, match="at most 5 MB"):
        prodsys.load(tmp_path / path)


def test_a_folder_gets_a_hint(tmp_path):
    (tmp_path / "car.pddl-lite").touch()
    (error,) = report_of(["run", str(tmp_path)], []).data["errors"]
    assert error["message"].endswith("it is a folder")
    assert error["hint"].endswith("car.pddl-lite")


def test_a_transposition_is_the_first_suggestion():
    assert suggest("plna", ["play", "plan"]) == suggest("plna", ["plan", "play"]) == "did you mean plan?"


def test_check_takes_no_seed():
    assert "--seed" in report_of(["check", "p", "--seed", "1"], []).data["errors"][0]["message"]
