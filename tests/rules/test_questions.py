"""`ask`, answered by a callback, a mapping or nobody."""

import datetime

import pytest

from prodsys import InputError, RunError
from tests.rules.clinic import after_run, engine_of


def asking(kind):
    return f'type size = small, Large, 2\nrelation r(x: {kind})\nfacts go\nrule q if go then ask r(_) "What? "'


@pytest.mark.parametrize(
    ("kind", "answer", "value"),
    [
        ("int", " -12 ", -12),
        ("int", 3, 3),
        ("float", "3", 3.0),
        ("float", "-.5", -0.5),
        ("float", "1e3", 1000.0),
        ("string", "007", "007"),
        ("bool", "Y", True),
        ("bool", "no", False),
        ("date", "2024-03-01", datetime.date(2024, 3, 1)),
        ("size", "large", "Large"),
        ("size", "2", 2),
        ("any", "1.5", 1.5),
        ("any", "red", "red"),
    ],
)
def test_an_answer_is_read_by_its_fields_type(kind, answer, value):
    ((stored,),) = after_run(asking(kind), ask={"What?": answer}).facts("r")
    assert (stored, str(stored)) == (value, str(value))


@pytest.mark.parametrize(
    ("kind", "answer", "wanted"),
    [
        *(("int", answer, "a whole number") for answer in ("1.5", "", "many", True, None, [1])),
        *(("float", answer, "a number") for answer in ("1,5", "nan", "inf", "1e999", "1_0")),
        ("string", " ", "some text"),
        ("bool", "perhaps", "yes or no"),
        ("date", "01/02/2024", "a date"),
        ("size", "medium", "one of small, Large, 2"),
    ],
)
def test_an_unfit_answer(kind, answer, wanted):
    with pytest.raises(InputError, match=f"the answer must be {wanted}") as caught:
        after_run(asking(kind), ask=lambda _: answer)
    assert caught.value.position.line == 4


def test_a_callback_is_told_what_is_asked_and_why():
    questions = []
    after_run(asking("size"), ask=lambda question: questions.append(question) or "small")
    (question,) = questions
    assert (question, question.type, question.choices) == ("What? ", "size", ("small", "Large", 2))
    assert (question.match.rule, question.match.facts) == ("q", ((),))
    with pytest.raises(ValueError, match="one of small") as caught:
        question.accept("medium")
    assert isinstance(caught.value, InputError)


@pytest.mark.parametrize("answer", [True, False])
def test_no_question_is_asked_twice(answer):
    asked = []
    text = 'facts n(1), n(2)\nrule q if n(_) then ask sure "Sure?", ask sure "Sure?"'
    engine = after_run(text, ask=lambda question: asked.append(question) or answer)
    other = engine.copy()
    other.add("n", 3)
    other.run()
    assert (len(asked), len(engine.facts("sure"))) == (1, answer)
    engine.reset()
    engine.run()
    assert len(asked) == 2


def test_a_firing_that_is_tried_again_keeps_its_answers():
    answers = {"A?": "yes"}
    engine = engine_of('facts go\nrule q if go then ask a "A?", ask b "B?"', ask=answers)
    with pytest.raises(InputError, match="which is not among the answers"):
        engine.run()
    assert engine.facts("a") == []
    answers |= {"A?": "no", "B?": "yes"}
    engine.run()
    assert engine.facts("a") == [()] == engine.facts("b")


def test_nobody_to_answer():
    with pytest.raises(InputError, match="there is nobody to answer"):
        after_run(asking("int"))


def test_a_callbacks_exception():
    with pytest.raises(RunError, match="in rule q") as caught:
        after_run(asking("int"), ask=lambda _: int("x"))
    assert isinstance(caught.value.__cause__, ValueError)
