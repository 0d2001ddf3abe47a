"""The shell's commands, from a script."""

import json
import re
from pathlib import Path

import pytest

from prodsys.shell.commands import COMMANDS
from tests.rules.clinic import TEXT

ROOT = Path(__file__).parents[2]
MANUAL = (ROOT / "docs/shell.md").read_text("utf-8")


def test_the_session_in_the_manual(shell):
    Path("orders.pddl-lite").write_text(re.search(r"```pddl-lite\n(.*?)```", MANUAL, re.S)[1])
    lines = re.search(r"```text\n(.*?)```", MANUAL, re.S)[1].splitlines()
    typed = [line for line in lines if line.startswith(("prodsys>", "     ..."))]
    shown = [line for line in lines if line not in typed]
    assert shell(*(line[9:] for line in typed), arguments=["orders.pddl-lite"]) == (shown, "")


@pytest.mark.parametrize("name", COMMANDS)
def test_each_command_is_in_the_help_and_the_manual(shell, name):
    assert re.search(f"`{name}[` ]", MANUAL)
    assert shell(f"help {name}")[0][1].strip() in "\n".join(shell("help")[0])


@pytest.mark.parametrize(
    ("entry", "output"),
    [
        ("facts symptom, open", ["symptom(Omar, cough)", "open"]),
        ("open, fever(Omar)", ["Yes."]),
        ("query open", ["Yes."]),
        ("not fever(Omar)", ["No."]),
        ("?n = count(fever(_))", ["?n = 2"]),
        ("symptom(_, _) as ?s", ["?s = symptom(Omar, cough)"]),
        ('ADD symptom(Kai, "a # b, c")  # remark', ['+ symptom(Kai, "a # b, c")']),
        ("add open", ["Nothing changed."]),
        ("remove symptom(_, cough), open", ["- symptom(Omar, cough)", "- open"]),
        ("retract patient(name=Kai)", ["- patient(Kai, 1, 37.0, waiting, none)", "- frail(Kai)"]),
        ('modify symptom(?n, _), fever(?n) set sign=" set "', ["- symptom(Omar, cough)", '+ symptom(Omar, " set ")']),
        ("why open", ["open is given (clinic:4)"]),
        ("why symptom(Bo, a)", ["symptom(Bo, a) does not hold: it was not given, and no rule can give it"]),
        ("why not urgent", ["rule urgent has 1 match ready, still to fire"]),
        ("rules", ["urgent priority 10 (clinic:7)", "isolate (clinic:10)"]),
        ("rules isolate", TEXT.splitlines()[-3:]),
        ("run", ["urgent: Zoë", "isolate: Omar", "Stopped after 2 firings: no rule is ready."]),
    ],
)
def test_one_command(shell, entry, output):
    assert shell(entry) == (output, "")


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ("rn", "did you mean run?"),
        ("run()", "no brackets"),
        ("exit()", "no brackets"),
        ("add man(socrates)", "declare it with `relation man(...)`"),
        ("run ten", "not a number of firings"),
        ("step " + "9" * 5000, "not a number of firings"),
        ("reset now", "takes nothing"),
        ("add", "needs FACTS"),
        ("add symptom(Bo", "never closed"),
        ("add symptom(Bo, a), patient(Bo, old)", "not of type int"),
        ("add likes(a)", "hint: declare it with `relation likes"),
        ("add fever(Bo)", "is derived"),
        ("add open(" + "(" * 5000, "error"),
        ("add symptom(Bo, \udcff)", "UTF-8"),
        ("remove urgent", "drop urgent"),
        ("modify patient(name=Kai)", "needs a pattern, `set`"),
        ("facts open(1)", "use `add open(1)`"),
        ("facts patent", "did you mean patient?"),
        ("1 / 0 > 1", "division by zero"),
        ("goal open", "put it in a file"),
        ("rule urgent if opn then halt", "did you mean open?"),
        ("drop isolate urgnt", "did you mean urgent?"),
        ("break urgnt", "did you mean urgent?"),
        ("focus other", "no rule is in the group"),
        ("trace maybe", "on or off"),
        ("plan", "has no goal"),
        ("plan --best", "no option --best"),
        ("apply", "no step to apply"),
        ("open missing", "cannot read missing"),
        ("load missing.json", "cannot read"),
        ("load rules.clp", "written for CLIPS"),
        ("save clinic/x.json", "cannot write"),
        ("save 'x.json", "not closed"),
        ("help rn", "did you mean run?"),
    ],
    ids=lambda value: ascii(value[:30]),
)
def test_an_error_is_reported_and_changes_nothing(shell, entry, message, monkeypatch):
    state = ("facts", "rules", "agenda")
    before, _ = shell(*state)
    out, err = shell(entry, *state)
    assert message in err
    assert out == before


def test_a_rule_that_raises_stays_ready(shell):
    out, err = shell("rule r priority 99 if patient(Kai, ?a, ward=_) then print(1 / (?a - 1))", "run", "agenda 1")
    assert "division by zero" in err
    assert out[1].startswith("1. r: patient(Kai")


def test_breakpoints(shell):
    out, _ = shell("break a", "run", "run", "run 1", "run", "run 2", "unbreak", "run 3", arguments=["loop"])
    assert out == [
        "A run pauses before a.",
        "Paused after 0 firings, before a: on.",
        "Paused after 2 firings, before a: on.",
        "Gave up: the limit of 1 firing was reached; the last rule to fire was a.",
        "Paused after 1 firing, before a: on.",
        "Paused after 2 firings, before a: on.",
        "No breakpoints.",
        "Gave up: the limit of 3 firings was reached; the last rules to fire were a, b.",
    ]


def test_only_the_match_that_was_paused_at_is_passed(shell):
    out, _ = shell("break urgent", "run", "add patient(Bo, 90, 40)", "run")
    assert out[-1].startswith("Paused after 0 firings, before urgent: patient(Bo")


def test_a_traced_run_prints_each_line_once(shell):
    out, _ = shell("trace", "run", "trace off", "reset", "run 1")
    assert [line[:7] for line in out if line[0] != " "][1:5] == ["cycle 1", "urgent:", "cycle 2", "isolate"]
    assert out[2].startswith("  beat isolate")
    assert out[-2] == "urgent: Zoë"


def test_a_step_at_the_end(shell):
    assert shell("run", "step")[0][-1] == "Stopped after 0 firings: no rule is ready."


def test_rules_from_nothing(shell):
    script = [
        "relation guest(name)",
        "add guest(Al)",
        "rule greet",
        "if guest(?n)",
        "  then print(?n)",
        "",
        "    met(?n)",
    ]
    script += ["run", "rule greet group g if met(?n) then print(1)", "run", "focus g", "run", "drop greet", "rules"]
    assert shell(*script, arguments=[])[0][2:] == [
        "Added rule greet.",
        "Al",
        "Stopped after 1 firing: no rule is ready.",
        "Replaced rule greet.",
        "Stopped after 0 firings: no rule is ready.",
        "Group g has the focus.",
        "1",
        "Stopped after 1 firing: no rule is ready.",
        "Dropped rule greet.",
        "No rules.",
    ]


def rewrite(text):
    return lambda: Path("loop").write_text(text)


def test_reload_keeps_what_was_typed(shell):
    typed = ["rule c if on then halt", "rule d if off then halt", "rule e if on then seen", "rule c if seen then halt"]
    script = [*typed, "rule f then halt", "break c a", rewrite("facts on\nrule f if on then halt"), "reload", "rules"]
    out, err = shell(*script, arguments=["loop"])
    assert out[-4:] == ["loop: 3 rules, 1 fact.", "f (loop:2)", "e (<typed>:1)", "c (<typed>:1), breakpoint"]
    assert "the typed rule d is left out until it fits again" in err
    assert "the files' rule f replaces the typed one" in err


def test_a_reload_that_fails_loses_nothing(shell):
    out, err = shell("add off", rewrite("facts on("), "reload", "facts", arguments=["loop"])
    assert (out[1:], err[:16]) == (["on", "off"], "loop:1:9: error:")


def test_save_reset_load_and_open(shell):
    out, _ = shell(
        "add off", 'save "my facts.yaml"', "reset", 'load "my facts.yaml"', "open clinic", arguments=["loop"]
    )
    assert out[1:] == [
        "Saved 2 facts to my facts.yaml.",
        "Back to 1 fact, with nothing fired.",
        "Loaded 2 facts, with nothing fired.",
        "clinic: 2 rules, 9 facts.",
    ]


def test_a_loaded_case_goes_on_with_the_reference_data_that_is_asked_for(shell):
    for name, rate in (("old", 5), ("new", 7)):
        with open(name, "w") as file:
            file.write(f"facts rate({rate})\nrelation due(id)\nrule r if due(?i), rate(?r) then print(?i * ?r)")
    shell("add due(1)", "run", "add due(2)", "save c.json", arguments=["old"])
    assert "rate has gained rate(7)" in shell("load c.json", arguments=["new"])[1]
    assert "program or saved" in shell("load --reference mine c.json", arguments=["new"])[1]
    out, _ = shell("load --reference saved c.json", "run", arguments=["new"])
    assert out[:-1] == ["Loaded 3 facts, after 1 firing.", "10"]
    assert shell("load c.json --reference=program", "run", arguments=["new"])[0][1:-1] == ["14", "7"]


def test_a_plan_is_applied_until_a_step_fails(shell):
    script = ["plan --optimal on(A, B)", "apply 2", "remove armempty", "apply", "add armempty", "apply", "on(A, B)"]
    out, err = shell(*script, arguments=[str(ROOT / "domains/blocks.pddl-lite")])
    assert (out[4], out[-1]) == ("Plan of 4 steps, cost 4 (optimal).", "Yes.")
    assert "the step pickup does not apply: `armempty` does not hold" in err


def test_the_time_limit_holds_for_each_command(shell):
    out, err = shell(
        "run", "?n = count(?i in 1..10 ** 6, ?j in 1..10 ** 6)", "step", arguments=["loop", "--time-limit", "0.3"]
    )
    assert out[0].startswith("Gave up: the time limit")
    assert "the time limit" in err
    assert out[1].startswith("cycle ")


def test_options_and_answers(shell):
    Path("p").write_text('const n = 1\nfacts c(n), c(9)\nrule q if c(?n) then print(?n), ask ok "OK?"')
    Path("a.yaml").write_text("OK?: yes")
    out, _ = shell("run", "ok", arguments=["p", "--set", "n=4", "--strategy", "breadth", "--answers", "a.yaml"])
    assert (out[:2], out[-1]) == (["4", "9"], "Yes.")
    assert "nobody to answer" in shell("run", arguments=["p"])[1]


def test_json(shell):
    (out,), _ = shell("add off", "rn", "exit", "facts", arguments=["loop", "--json"])
    first, second, _ = json.loads(out)["commands"]
    assert first == {"command": "add off", "output": ["+ off"], "errors": [], "warnings": []}
    assert second["errors"][0]["message"] == "there is no command rn"


def test_descriptions_and_every_reason(shell):
    Path("two").write_text('facts a, b\nrule r "Policy 1" priority 1 if a then out\nrule s "Policy 2" if b then out')
    assert shell("rules", "agenda", arguments=["two"])[0] == [
        'r "Policy 1" priority 1 (two:2)',
        's "Policy 2" (two:3)',
        '1. r: a "Policy 1" (priority 1)',
        '2. s: b "Policy 2"',
    ]
    assert (
        'out also comes from rule s "Policy 2", in cycle 2 (two:3)' in shell("run", "why-all out", arguments=["two"])[0]
    )
