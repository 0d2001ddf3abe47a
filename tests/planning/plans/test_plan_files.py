import datetime
import random
from contextlib import suppress

import pytest

import prodsys
from prodsys import Step
from prodsys.planning.results import PlanResult
from prodsys.report.plans import plan_report

LITE = prodsys.parse("operator go then a")
PDDL = prodsys.parse("(define (domain d))")
ODD_VALUES = (
    *("plain", "", "two words", 'a "quote"', "back\\slash\\n", "a;b#c", "(x), y", "line\nend\t\r", "\0\x1b\u2028"),
    *("12", "-1.5", "true", "None", "if", "_", "date", "2024-01-01", "日本", "new-york"),
    *(0, -3, 10**700, 2.0, -0.5, 1e-9, 1e22, True, False, None, datetime.date(2024, 2, 29)),
)

# Users keep their plans: this sample must always open.
FORMAT_1 = """\
; prodsys plan, format 1
(unstack B A)
(rest)
(pay "Ada \\"L\\"" -3 2.5 true none date("2024-03-01"))
; cost = 3 (unit cost)
"""


@pytest.fixture
def read(tmp_path):
    def read(text, program=LITE):
        (tmp_path / "plan").write_bytes(text.encode(errors="surrogateescape"))
        return prodsys.read_plan(tmp_path / "plan", program)

    return read


def test_format_1(read):
    paid = 'Ada "L"', -3, 2.5, True, None, datetime.date(2024, 3, 1)
    assert read(FORMAT_1) == [("unstack", ("B", "A")), ("rest", ()), ("pay", paid)]


def test_a_later_format_is_refused(read):
    with pytest.raises(prodsys.InputError, match="upgrade"):
        read(FORMAT_1.replace("format 1", "format 2"))


def test_both_forms_round_trip(read, tmp_path):
    steps = [Step("go", (value,)) for value in ODD_VALUES] + [Step("date", ODD_VALUES), Step("go")]
    prodsys.write_plan(tmp_path / "written", LITE, steps, 1)
    printed = plan_report(LITE, PlanResult("solved", steps, 1, True, "", (), {})).text
    for found in (prodsys.read_plan(tmp_path / "written", LITE), read(printed)):
        assert found == steps
        assert all(map(isinstance, found[-2].arguments, map(type, ODD_VALUES)))


@pytest.mark.parametrize(("cost", "kind"), [("", "unit"), ("cost 2", "general")])
def test_the_competition_format(tmp_path, cost, kind):
    prodsys.write_plan(tmp_path / "plan", prodsys.parse(f"operator go {cost} then a"), [Step("go", ("A", 1))], 2)
    assert (tmp_path / "plan").read_text() == f"(go A 1)\n; cost = 2 ({kind} cost)\n"


@pytest.mark.parametrize(
    "text",
    [
        "(go a 1)\n(stop)",
        "\ufeff( go  a\t1 ) ; first\r\n\r\n# caf\udce9\r\n(stop )\r\n",
        "(go a 1) (stop)",
        "0: (go a 1) [1]\n1.000: (stop) [1.000]",
        "go(a, 1)  # first\nstop",
        " 1. go(a, 1)\n2) stop()\nPlan\xa0 of 2 steps, cost 2 (optimal).",
    ],
)
def test_other_layouts(read, text):
    assert read(text) == [("go", ("a", 1)), ("stop", ())]


def test_pddl_arguments_are_lower_case_names(read):
    assert read("(PICK-UP 1 True Bay#2)", PDDL) == [("pick-up", ("1", "true", "bay#2"))]


@pytest.mark.parametrize("line", ["(go a", "go a b", '(go "a)', "((go))", '(go date("soon"))', "(go \udce9)"])
def test_every_bad_line_is_named(read, line):
    with pytest.raises(prodsys.InputError) as raised:
        read(f"(go)\n{line}\n(go)\n{line}")
    assert [found.position.line for found in raised.value.diagnostics] == [2, 4]


def test_mangled_plans_raise_only_our_errors(read):
    rng = random.Random(0)
    for _ in range(500):
        start = rng.randrange(len(FORMAT_1))
        with suppress(prodsys.InputError):
            read(FORMAT_1[:start] + rng.choice(FORMAT_1 + "\0\udce9") + FORMAT_1[start + rng.randrange(4) :])
