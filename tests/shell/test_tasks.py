"""Planning for tasks at the prompt."""

from pathlib import Path

TEXT = """facts n(0)
method twice for raise(?by) then add(?by), add(?by)
operator add(?by) if n(?x) then not n(?x), n(?x + ?by)
"""


def test_tasks_are_planned_from_the_present_facts_and_applied(shell):
    Path("library").write_text(TEXT)
    lines = "plan --tasks raise(2)", "apply", "plan --optimal --tasks add(1)", "apply", "query n(?x)"
    out, err = shell(*lines, arguments=["library"])
    assert "#  raise(2) -> twice" in out and "Plan of 1 step, cost 1 (optimal)." in out and not err
    assert "5" in " ".join(out[-2:])


def test_without_tasks_it_takes_the_programs(shell):
    Path("library").write_text(TEXT)
    Path("problem").write_text("tasks raise(3)")
    assert "2.   add(3)" in shell("plan", arguments=["library", "problem"])[0]
    assert shell("plan", "plan --tasks", arguments=["library"])[1].count("there are no tasks to do") == 2


def test_options_are_taken_as_the_command_line_has_them(shell):
    Path("library").write_text(TEXT)
    lines = 'plan --tasks "add(1)" --optimal', "plan --optimal --tasks='add(1)'", "plan --tasks add(1) --optimal"
    out, err = shell(*lines, arguments=["library"])
    assert out.count("Plan of 1 step, cost 1 (optimal).") == 3 and not err
    assert "raise is a task, not a relation" in shell("plan raise(1)", arguments=["library"])[1]
