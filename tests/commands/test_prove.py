"""The `prove` command: verdicts, exit codes, explanations, pages and the terminal."""

import json
from pathlib import Path

import pytest
import yaml

import prodsys
from prodsys.cli.main import main
from prodsys.commands.answers import ask_at_terminal
from prodsys.files import shipped_folder
from tests.rules.test_proving import CLINIC

PLANT = Path(shipped_folder("domains"), "houseplant")
FLU = {"Temperature?": 39.2, "Rash?": "no", "Cough?": "yes", "head?": "yes", "chest?": "unknown"}


@pytest.fixture
def prove(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def prove(*options, answers=FLU, text=CLINIC + "goal diagnosis(?d)"):
        Path("clinic").write_text(text, "utf-8")
        Path("answers.yaml").write_text(yaml.safe_dump(answers), "utf-8")
        code = main(["prove", "clinic", "--answers", "answers.yaml", *options])
        out, err = capsys.readouterr()
        return code, json.loads(out) if "--json" in options else out + err

    return prove


@pytest.mark.parametrize(
    ("options", "code", "text"),
    [
        ((), 0, "Proved: diagnosis(?d)\n  ?d = flu\n"),
        (("--all",), 0, 'Proved: diagnosis(?d)\n  ?d = flu\nOther answers are open: "chest?" was answered unknown.\n'),
        (("--goal", "diagnosis(measles)"), 1, "Refuted: diagnosis(measles) is false.\n"),
        (
            ("--goal", "hurts(chest)"),
            3,
            'Open: hurts(chest) is neither true nor false, since "chest?" was answered unknown.\n',
        ),
    ],
)
def test_each_verdict_has_its_exit_code(prove, options, code, text):
    assert prove(*options) == (code, text)


def test_the_rules_run_first_with_no_regard_to_the_goal(prove):
    text = 'askable a "a"\nfacts done\nrule r then a, print("ran")\ngoal done'
    code, data = prove("--goal", "a", "--json", text=text)
    assert (code, data["status"], data["asked"], data["output"]) == (0, "proved", [], ["ran"])


@pytest.mark.parametrize(
    ("options", "arguments", "message"),
    [
        (("--goal", "diagnossis(?d)"), {}, "did you mean diagnosis?"),
        (("--why", "fevver"), {}, "did you mean fever?"),
        ((), {"text": CLINIC}, "the program has no goal"),
        ((), {"answers": {}}, 'clinic:3:1: error: the proof asks "Temperature?", which is not among the answers'),
        ((), {"answers": {"Temperature?": "warm"}}, "the answer must be a number"),
    ],
)
def test_bad_input_is_named(prove, options, arguments, message):
    code, text = prove(*options, **arguments)
    assert code == 2 and message in text


def test_explanations_follow_the_proof(prove):
    assert 'cough is the answer to "Cough?"' in prove("--why", "diagnosis(flu)")[1]
    assert '"Rash?" was answered no' in prove("--goal", "diagnosis(measles)", "--explain")[1]
    assert prove("--why") == prove("--explain") != prove()
    assert prove("--explain", "--json")[1]["explanation"][0]["steps"][0]["fact"] == ["diagnosis", "flu"]


def test_the_page_has_the_proof_and_every_question_as_text(prove):
    text = CLINIC.replace('"Rash?"', '"<b>Rash?"') + "goal diagnosis(?d)"
    prove("--report", "page.html", "--graph", "proof.dot", text=text, answers=FLU | {"<b>Rash?": "no"})
    page = Path("page.html").read_text("utf-8")
    assert "&lt;b&gt;Rash?" in page and "<b>" not in page
    assert all(words in page for words in ("<h2>Proof</h2>", "<h2>Questions</h2>", "diagnosis(measles)"))
    assert "temperature(39.2)" in Path("proof.dot").read_text("utf-8")


def test_why_at_the_prompt_leads_up_to_the_goal(capsys):
    question = prodsys.Engine(prodsys.parse(CLINIC, name="c"), ask=prodsys.PAUSE).prove("diagnosis(?d)").question
    assert ask_at_terminal(question, iter(["why\n", "unknown\n"]).__next__) == "unknown"
    assert capsys.readouterr().err.splitlines() == [
        'Temperature? I need temperature(_) to establish fever, by "38 or more" (c:7):',
        '  derive fever "38 or more" if temperature(?t), ?t >= 38',
        "and that to establish diagnosis(measles) (c:8):",
        "  derive diagnosis(measles) if fever, rash",
        "and that to prove the goal, diagnosis(?d).",
        "Temperature? ",
    ]


def test_the_houseplant_asks_just_what_its_answers_file_has():
    answers = yaml.safe_load((PLANT / "answers.yaml").read_text("utf-8"))
    (found,) = prodsys.Engine(prodsys.load(PLANT / "houseplant.pddl-lite"), ask=answers.pop).prove().bindings
    overwatered = 0.7 + 0.4 - 0.7 * 0.4
    rot = 1 - (1 - 0.6 * overwatered) * (1 - 0.8 * overwatered)
    assert (found["ailment"], found["certainty"], answers) == ("root_rot", round(rot, 2), {})


@pytest.mark.parametrize(
    ("answers", "ailment"),
    [
        ({"soil feel": "soggy", "hole": True}, "overwatered"),
        ({"soil feel": "dry", "crisp": True, "days": 9}, "thirst"),
        ({"soil feel": "unknown", "speckled": True, "webs": True}, "spider_mites"),
        ({"soil feel": "moist", "metres": 4, "thin": True, "hole": True}, "too_dark"),
        ({"soil feel": "moist", "metres": 1, "hole": True}, None),
    ],
)
def test_each_ailment_of_the_houseplant_can_be_found(answers, ailment):
    def ask(question):
        return next((answer for words, answer in answers.items() if words in question), False)

    result = prodsys.Engine(prodsys.load(PLANT / "houseplant.pddl-lite"), ask=ask).prove()
    assert [each["ailment"] for each in result.bindings] == ([ailment] if ailment else [])
