"""`prodsys solve`: its text, its JSON and its exit codes."""

import subprocess
import sys

import pytest

QUEENS, ROTA = "domains/queens.pddl-lite", "domains/rota.pddl-lite"


@pytest.fixture
def model(tmp_path):
    def model(source):
        (tmp_path / "model.pddl-lite").write_text(source, "utf-8")
        return str(tmp_path / "model.pddl-lite")

    return model


def test_variables_print_as_values_lists_and_grids(text, model):
    source = """var n in [7]\nvar row[1..2] in [a]\nvar by[[mon, tuesday]] in [1]\nvar grid[1..2, [x, y]] in 9..10
constraint forall (?i in 1..2: grid[?i, x] < grid[?i, y])"""
    shown = "n = 7\nrow = [a, a]\nby:\n  mon      1\n  tuesday  1\n"
    shown += "grid:\n       x   y\n  1 |  9  10\n  2 |  9  10\nSolved.\n"
    assert text("solve", model(source)) == (0, shown, "")


def test_wide_letters_keep_a_grid_straight(text, model):
    shown = "on:\n          x\n  山田 |  1\n    Bo |  1\nSolved.\n"
    assert text("solve", model("var on[[山田, Bo], [x]] in [1]")) == (0, shown, "")


def test_listing_counting_and_optimising(text):
    listed = "queen = [2, 4, 1, 3]\n\nqueen = [3, 1, 4, 2]\n\n2 solutions.\n"
    assert text("solve", QUEENS, "--set", "n=4", "--all") == (0, listed, "")
    assert text("solve", QUEENS, "--count") == (0, "92 solutions.\n", "")
    assert text("solve", QUEENS, "--limit", "1")[1].endswith("]\n\n1 solution, and there may be more.\n")
    assert text("solve", "domains/knapsack.pddl-lite")[1].endswith("\nObjective 220 (optimal).\n")


def test_solutions_are_printed_as_they_are_found(model):
    command = [sys.executable, "-m", "prodsys", "solve", model("var x[1..30] in 1..9"), "--all", "--time-limit", "60"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.readline().startswith(b"x = [1, 1, ")
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 141)


def test_the_json_of_a_solution(data):
    code, found = data("solve", "domains/knapsack.pddl-lite", "--trace")
    assert (code, found["status"], found["objective"], found["optimal"], found["count"]) == (0, "solved", 220, True, 1)
    assert found["solutions"] == [{"take[lamp]": 0, "take[clock]": 1, "take[radio]": 1}]
    assert found["trace"] and found["stats"]["variables"] == 3


def test_no_solution_exits_with_1_and_shows_the_conflict(text, data):
    code, found = data("solve", ROTA)
    assert (code, found["status"], found["minimal"], found["solutions"]) == (1, "unsolvable", True, [])
    first = {"constraint": "on_duty[wed] != ana", "bindings": {"n": "ana", "d": "wed"}, "file": ROTA, "line": 11}
    assert first.items() <= found["conflict"][0].items()
    assert "    on_duty[wed] != ben\n" in text("solve", ROTA)[1]


def test_giving_up_exits_with_3(data, model):
    for arguments in (
        [ROTA, "--method", "min-conflicts"],
        [model("var x[1..30] in 1..9"), "--count", "--time-limit", "0.2"],
    ):
        code, found = data("solve", *arguments)
        assert (code, found["status"]) == (3, "gave_up") and found["reason"]


def test_bad_usage_exits_with_2_and_an_error_of_the_program_with_4(text, model):
    code, _, message = text("solve", QUEENS, "--method", "backtraking")
    assert code == 2 and "did you mean backtracking?" in message
    assert text("solve", QUEENS, "--limit", "0")[0] == text("solve", "domains/jugs.pddl-lite")[0] == 2
    code, _, message = text("solve", model("var x[1..2] in 1..2\nconstraint x[3] > 1"))
    assert code == 4 and ":2:12: error: x has no index 3" in message


def test_ortools_is_imported_only_when_it_is_used():
    script = f"import prodsys, sys; prodsys.solve(prodsys.load({QUEENS!r})); sys.exit('ortools' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
