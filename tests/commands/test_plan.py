"""`plan --method`, `repair`, `audit` and `compare`."""

import sys
from pathlib import Path

import pytest

from prodsys.limits import Budget
from prodsys.planning.options import METHODS
from prodsys.planning.planner import Planner
from tests.planning.tasks import path_of

BLOCKS, DELIVERY, MAZE, ROUTE = map(path_of, ("blocks", "delivery", "maze", "route"))
# Nine pigeons never fit eight holes, and no heuristic sees that.
PIGEONS = """
operator put(?p: 1..9, ?h: 1..8) if not home(?p), not full(?h) then home(?p), full(?h), sits(?p, ?h)
operator lift(?p, ?h) if sits(?p, ?h) then not home(?p), not full(?h), not sits(?p, ?h)
goal forall (?p in 1..9: home(?p))
"""


@pytest.fixture(autouse=True)
def _in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("pigeons").write_text(PIGEONS)
    Path("empty").write_text("")


@pytest.fixture
def when_busy(monkeypatch):
    """Acts on the budget at its first check within a search."""

    def arrange(act):
        def check(budget, check=Budget.check):
            if budget.activity().startswith(("searching", "exploring")) and not budget.reached:
                act(budget)
            check(budget)

        monkeypatch.setattr(Budget, "check", check)

    return arrange


def interrupt(budget):
    budget.reached = True
    raise KeyboardInterrupt


def expire(budget):
    budget.time_limit = 0


@pytest.mark.parametrize("method", METHODS)
def test_each_method_shows_its_reasoning(text, data, method):
    code, found = data("plan", ROUTE, "--method", method, "--trace")
    assert (code, found["status"]) == (0, "solved") and found["trace"]
    out = text("plan", ROUTE, "--method", method, "--trace")[1]
    assert all(event["action"] in out for event in found["trace"])


@pytest.mark.parametrize("options", [("--method", "partial-order"), ("--relax",)])
def test_stages_read_back(text, data, options):
    Path("staged").write_text(out := text("plan", DELIVERY, *options)[1])
    assert ("Relaxed" in out) == ("--relax" in options)
    Path("again").write_text(text("validate", DELIVERY, "--plan", "staged", "--relax")[1])
    found = data("plan", DELIVERY, *options)[1]
    assert all(0 <= first < second < len(found["plan"]) for first, second in found["orderings"])
    for name in ("staged", "again"):
        assert data("validate", DELIVERY, "--plan", name)[1]["cost"] == found["cost"]


def test_a_repaired_plan_reads_back(text, data):
    Path("old").write_text('unstack(B, A)\nfly("a\\nb")\npickup(C)\nstack(C, A)\n')
    code, out, _ = text("repair", BLOCKS, "--plan", "old", "--plan-file", "written")
    assert code == 0 and "stack(B, D)  # added" in out and "3 kept, 1 dropped, 1 added" in out
    Path("printed").write_text(out)
    for name in ("written", "printed"):
        assert data("validate", BLOCKS, "--plan", name)[1]["cost"] == 4


def test_giving_up_is_not_a_proof(data):
    code, found = data("plan", MAZE, "--method", "greedy", "--heuristic", "file")
    assert (code, found["status"]) == (3, "gave_up")
    assert data("plan", path_of("locked_out"), "--method", "goal-stack")[0] == 3
    assert data("repair", path_of("locked_out"), "--plan", "empty")[0] == 1


def test_an_audit(data):
    code, found = data("audit", ROUTE)
    assert (code, found["admissible"], found["monotonic"]) == (0, True, False)
    assert found["counter_examples"]["monotonic"]["path"] == ["drive(s, a)"]
    code, found = data("audit", MAZE, "--limit", "3")
    assert (code, found["admissible"], found["monotonic"]) == (3, None, None)


def test_a_comparison(text, data):
    arguments = "compare", MAZE, "--method", "astar:file", "--method", "beam", "--width", "3"
    assert [line.split()[:2] for line in text(*arguments)[1].splitlines()[1:]] == [
        ["astar:file", "file"],
        ["beam", "ff"],
    ]
    assert [entry["cost"] for entry in data(*arguments)[1]["methods"]] == [10, 10]


def test_a_comparison_charges_no_import_to_a_method(data, monkeypatch):
    usual = Planner.run

    def run(planner):
        seconds = 0.25 if "slow_to_import" in sys.modules else 0.75
        monkeypatch.setitem(sys.modules, "slow_to_import", sys)
        result = usual(planner)
        return result._replace(stats=result.stats | {"seconds": seconds})

    monkeypatch.setattr(Planner, "run", run)
    _, found = data("compare", ROUTE, "--method", "astar", "--method", "breadth-first")
    assert [entry["stats"]["seconds"] for entry in found["methods"]] == [0.25, 0.25]


@pytest.mark.parametrize(("act", "code", "reason"), [(interrupt, 130, "interrupted"), (expire, 3, "time limit")])
@pytest.mark.parametrize(
    "arguments",
    [*(("plan", "--method", m) for m in METHODS), ("repair", "--plan", "empty"), ("audit", "--heuristic", "max")],
    ids=" ".join,
)
def test_a_limit_or_ctrl_c_stops_everything(data, when_busy, arguments, act, code, reason):
    when_busy(act)
    exit_code, found = data(*arguments, "pigeons")
    assert (exit_code, found["status"]) == (code, "gave_up") and reason in found["reason"]
    assert found["stats"] or arguments[0] == "repair"


@pytest.mark.parametrize(("act", "code", "rows"), [(interrupt, 130, 0), (expire, 0, 2)])
def test_a_comparison_goes_on_after_a_limit_and_not_after_ctrl_c(data, when_busy, act, code, rows):
    when_busy(act)
    exit_code, found = data("compare", "pigeons", "--method", "breadth-first", "--method", "depth-first")
    assert (exit_code, [entry["status"] for entry in found["methods"]]) == (code, ["gave_up"] * rows)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("plan", "--method", "astra"), "did you mean astar?"),
        (("plan", "--width", "3"), "setting of beam"),
        (("plan", "--method", "beam", "--climb", "simple"), "hill-climbing"),
        (("plan", "--method", "weighted-astar", "--weight", "nan"), "weight must be"),
        (("plan", "--method", "beam", "--optimal"), "cannot prove"),
        (("plan", "--method", "astar", "--heuristic", "ff,max"), "one heuristic"),
        (("plan", "--method", "goal-stack", "--lifted"), "ground task"),
        (("compare", "--method", "astar:mx"), "did you mean max?"),
        (("audit",), "--heuristic"),
    ],
)
def test_bad_usage(text, arguments, message):
    code, out, err = text(*arguments, BLOCKS)
    assert (code, out) == (2, "") and message in err
