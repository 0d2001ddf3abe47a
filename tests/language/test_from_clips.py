"""What ports from CLIPS need: its mathematical functions, rules without effects, and a pointer for its files."""

import math

import pytest

import prodsys

CLIPS = "; a comment\n(deftemplate p (slot a))\n(defrule r (p (a ?x)) => (println ?x))\n"


def results(text, **options):
    engine = prodsys.Engine(prodsys.parse(text), **options)
    engine.run()
    return [fact[0] for fact in engine.facts("out")]


def value(expression):
    return results(f"relation out(v: any)\nrule r then out(str({expression}))")[0]


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("exp(1)", math.e),
        ("exp(0)", 1.0),
        ("exp(-(10 ** 400))", 0.0),
        ("sin(1)", math.sin(1)),
        ("cos(pi())", -1.0),
        ("tan(0.5)", math.tan(0.5)),
        ("4 * atan(1)", math.pi),
        ("atan2(1, -1)", 3 * math.pi / 4),
        ("atan2(0, 0)", 0.0),
        ("atan2(-1e-300, 1e300)", 0.0),
    ],
)
def test_value(expression, expected):
    assert value(expression) == repr(expected)


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        ("exp(710)", "too large for a float"),
        ("exp(10 ** 400)", "too large for a float"),
        ('sin(float("inf"))', "sin takes a finite angle"),
        ('tan(-float("inf"))', "tan takes a finite angle"),
        ("cos(north)", "number"),
        ("exp(none)", "number"),
    ],
)
def test_a_bad_argument_is_a_run_error(expression, message):
    with pytest.raises(prodsys.RunError, match=message):
        value(expression)


@pytest.mark.parametrize(
    ("condition", "message"),
    [
        ("pi(1) > 3", "pi takes 0 arguments, not 1"),
        ("atan2(1) > 0", "atan2 takes 2 arguments, not 1"),
        ('sin(1) == "a"', r"sin\(1\) is a number"),
        ('pi() == "a"', r"pi\(\) is a number"),
    ],
)
def test_calls_are_checked(condition, message):
    with pytest.raises(prodsys.InputError, match=message):
        prodsys.parse(f"rule r if {condition} then halt")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("function atan(?x, ?y) = ?x + ?y\nrule r then out(atan(1, 2))", [3]),
        ("function cos(?x)\nrule r then out(cos(0))", ["supplied"]),
        ("const pi = 3\nrule r then out(pi), out(floor(pi() * 100))", [3, 314]),
        ("facts sin(pride), exp\nrule r if sin(?x), exp then out(?x)", ["pride"]),
        ("relation job(exp, tan)\nfacts job(exp=sin, tan=pi)\nrule r if job(exp=sin) as ?j then out(?j.tan)", ["pi"]),
    ],
)
def test_the_names_are_not_reserved(text, expected):
    assert results(text, functions={"cos": lambda _: "supplied"} if "cos" in text else {}) == expected


@pytest.mark.parametrize(
    ("constraint", "expected"),
    [
        ("exp(x) > 100, x < 7", [5, 6]),
        ("x < pi(), x > 1", [2, 3]),
        ("sin(x * pi() / 6) == 0.5", [1, 5]),
        ("sin(x * pi() / 6) == 0", [0, 6]),
        ("cos(x * pi() / 6) == 0", [3]),
        ("tan(x * pi() / 4) == 0", [0, 4]),
        ("tan(x * pi() / 4) >= 1", [1, 5]),
        ("atan2(x, 3) == pi() / 4", [3]),
    ],
)
def test_in_constraints(constraint, expected):
    program = prodsys.parse(f"var x in 0..7\nconstraint {constraint}")
    assert sorted(solution["x"] for solution in prodsys.solutions(program)) == expected


def test_a_rule_without_effects_fires_once_for_each_match():
    engine = prodsys.Engine(prodsys.parse("facts p(1), p(2)\nrule r if p(?x) then\nrule s then  # nothing\n"))
    assert (engine.run().firings, len(engine)) == (3, 2)


@pytest.mark.parametrize("text", ["facts p\nrule r if p", "facts p\nrule r if p then\nq", "operator o then"])
def test_a_part_that_was_forgotten_is_still_one_error(text):
    with pytest.raises(prodsys.InputError) as caught:
        prodsys.parse(text)
    assert len(caught.value.diagnostics) == 1


@pytest.mark.parametrize(
    ("name", "text", "others"),
    [
        ("a.clp", CLIPS, ["a.clp"]),
        ("a.CLP", "(clear)\n" + CLIPS, ["a.CLP"]),
        ("a.clp", CLIPS, ["plain", "a.clp"]),
        ("a.clp", CLIPS, ["includes"]),
        ("a.clp", CLIPS, ["loads"]),
    ],
)
def test_a_clips_file_gets_a_pointer(tmp_path, name, text, others):
    files = {
        name: text,
        "plain": "facts a",
        "includes": 'include "a.clp"',
        "loads": 'relation p(a)\nload p from "a.clp"',
    }
    for each, content in files.items():
        (tmp_path / each).write_text(content)
    with pytest.raises(prodsys.InputError) as caught:
        prodsys.load(*(tmp_path / each for each in others))
    (found,) = caught.value.diagnostics
    assert "from-clips.md" in found.hint
    assert found.position.file == str(tmp_path / name)


def test_the_suffix_alone_refuses_nothing(tmp_path):
    (tmp_path / "a.clp").write_text("facts a")
    assert prodsys.load(tmp_path / "a.clp").facts == (("a", ()),)
