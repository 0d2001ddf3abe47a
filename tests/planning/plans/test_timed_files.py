import pickle

import pytest

import prodsys
from prodsys import Step
from prodsys.steps import schedule_of

LITE = prodsys.parse("operator go(?x) duration 2 if q(?x) then p\nfacts q(a)\ngoal p")
PDDL = prodsys.parse("(define (domain d) (:durative-action go :duration (= ?duration 2)) (:action stop))")

# Users keep their plans: this sample must always open.
FORMAT_1 = """\
0.000: (go a) [2.000]
0.0000001: (go "b c") [3.3333333333333335]
100000000000000000000.000: (go 3) [0.000]
; cost = 3 (unit cost)
"""
STEPS = [Step("go", ("a",)), Step("go", ("b c",)), Step("go", (3,))]
SCHEDULE = [(0, 2), (1e-7, 10 / 3), (1e20, 0)]


@pytest.fixture
def read(tmp_path):
    def read(text, program=LITE):
        (tmp_path / "plan").write_text(text)
        return prodsys.read_plan(tmp_path / "plan", program)

    return read


def test_times_are_written_and_read_whole(read, tmp_path):
    prodsys.write_plan(tmp_path / "written", LITE, STEPS, 3, schedule=SCHEDULE)
    assert (tmp_path / "written").read_text() == FORMAT_1
    steps = pickle.loads(pickle.dumps(read(FORMAT_1)))
    assert (steps, schedule_of(steps), type(steps[0].duration)) == (STEPS, SCHEDULE, int)
    prodsys.write_plan(tmp_path / "again", LITE, steps, 3)
    assert (tmp_path / "again").read_text() == FORMAT_1


def test_an_instantaneous_action_has_no_duration(tmp_path):
    prodsys.write_plan(tmp_path / "plan", PDDL, [Step("go"), Step("stop")], 2, schedule=[(0, 2), (2.001, 0)])
    assert (tmp_path / "plan").read_text().startswith("0.000: (go) [2.000]\n2.001: (stop)\n;")


@pytest.mark.parametrize(
    "text",
    [
        "; Time 0.02\n0.100: (go a)  [0.200]\n2.500: (go b)  [2.000]\n",
        "0.10000000: (go a) [0.20000000]\r\n2.50000000: (go b) [2.00000000]",
        " 0.1000:   (GO A) [0.2000])\n 2.5000:   (GO B) [D:2.0000; C:0.1000]",
        "1e-01:\t(go a)\t[2e-1]\n2.5 : (go b)[ 2 ] ; last",
        "0.1: go(a) [0.2]\n2.5: go(b) [2.0]",
        "start  end  step\n  0.1  0.3  go(a)\n  2.5  4.5  go(b)\nPlan of 2 steps, makespan 4.5, cost 2 (optimal).\n",
    ],
)
def test_other_planners_layouts(read, text):
    steps = read(text, PDDL)
    assert (steps, schedule_of(steps)) == ([("go", ("a",)), ("go", ("b",))], [(0.1, 0.2), (2.5, 2)])


@pytest.mark.parametrize("text", ["(go a)\n(go a)", "1. go(a)\n2. go(a)", "0: (go a)\n1: (go a)"])
def test_a_list_without_times(read, text):
    assert prodsys.validate(LITE, read(text)).makespan == 4


def test_validate_takes_what_is_read_as_it_is(read):
    steps = read("1: (go a) [2]\n2: (go a) [2]")
    assert prodsys.validate(LITE, steps).time == 2
    assert prodsys.validate(LITE, steps[1:]).makespan == 4
    assert prodsys.validate(LITE, steps, schedule=[(0, 2), (7, 2)]).makespan == 9
    with pytest.raises(prodsys.InputError, match="only some"):
        prodsys.validate(LITE, [*steps, ("go", "a")])


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("(go a) [2]", "no start time"),
        ("1: (go a) [1.2.3]", "expected a time"),
        ("1: (go a) [-2]", "from 0"),
        ("1e999: (go a) [2]", "from 0"),
        ("-1: (go a) [2]", "not -1"),
        ("1,5: (go a) [2,5]", "expected a step"),
        ("5  3  go(a)", "ends before it starts"),
    ],
)
def test_bad_times_are_named(read, line, message):
    with pytest.raises(prodsys.InputError, match=message) as raised:
        read(f"0: (go a) [2]\n{line}")
    assert raised.value.diagnostics[0].position.line == 2
