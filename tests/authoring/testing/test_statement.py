"""The `test` statement, as it is read and checked."""

import pickle

import pytest

import prodsys
from prodsys.errors import Source
from prodsys.language.printing import Printer
from prodsys.loading.analysis import analyse
from prodsys.loading.rule_tests import read_tests
from tests.language.syntax.test_grammar import both_accept

WORDS = "facts given(1), expect(1), test(1), a, b\n"


@pytest.mark.parametrize(
    ("test", "given", "expected"),
    [
        ("test t expect a", [], "a"),
        ('test t "about"\n  GIVEN a\n    b,\n  Expect a\n    b', ["a", "b"], "a, b"),
        ('test t\n  "about"\n  given\n    a\n  expect\n    not b', ["a"], "not b"),
        ("test t given a expect not b", ["a"], "not b"),
        ("test t given a, expect (a or b)", ["a"], "(a or b)"),
        ("test t given a expect(a or b)", ["a"], "(a or b)"),
        ("test t given (a, b)\n  expect -1 < 2", ["a", "b"], "-1 < 2"),
        ('test t given a\n  expect f"{1}" == "1"', ["a"], None),
        ("test given given given(2), expect(2)\n  expect(3)\n  expect expect(2)", ["given", "expect", "expect"], None),
        ("test expect given expect(2), test(expect) expect given(1), test(1)", ["expect", "test"], "given(1), test(1)"),
    ],
)
def test_its_words_are_keywords_only_in_their_places(test, given, expected):
    program = prodsys.parse(WORDS + test)
    (found,) = read_tests(program)
    assert [effect.relation for effect in found.given] == given
    assert expected in (None, Printer(program).conditions(found.expected))
    assert found.description == ("about" if "about" in test else "")
    assert found.span.text == test
    assert both_accept(WORDS + test)


def test_in_brackets_test_is_a_name_in_column_1():
    assert len(prodsys.parse("facts (a,\ntest(1))").facts) == 2


BASE = """type colour = red, green
const k = 2
relation p(n: int, c: colour = red)
derive d(?n) if p(?n, _)
askable q "Is it?"
"""


@pytest.mark.parametrize(
    ("test", "message"),
    [
        ("test t given p(1)§", "the form is: test name given effects expect conditions"),
        ("test t §when p(1) expect d(1)", "the form is: test name"),
        ("test t given p(1) §then d(1)", "the form is: test name"),
        ("test t\n§given p(1)", "A test's `given` is indented"),
        ("test t expect d(1)\ntest §t expect d(2)", "t is already the name of the test at"),
        ("test t given §r(1) expect d(1)", "r is neither declared nor asserted"),
        ("test t given §d(1) expect d(1)", "d is derived"),
        ("test t given §halt expect d(1)", "only a rule can halt"),
        ("test t given p(§one) expect d(1)", "int"),
        ("test t given p(1, §gren) expect d(1)", "did you mean green?"),
        ("test t expect §d(1, 2)", "d has 1 field, not 2"),
        ('test t expect d(?n), §?n == "1"', "string"),
        ("test t expect d(?number), p(§?nubmer, _)", "misspelling"),
        ("test t expect §?x > 1", "?x"),
        ("test t given forall (p(?n, _), not §q: p(?n + 1)) expect d(1)", "q is askable"),
    ],
)
def test_a_mistake_is_found_by_analysis_and_by_check(test, message, write, data):
    source = BASE + test.replace("§", "")
    (found,) = analyse([Source("p", source)]).diagnostics
    assert message in f"{found.message} {found.hint}"
    assert found.position.offset == len(BASE) + test.index("§")
    code, report = data("check", write("p.pddl-lite", source))
    assert (code, [error["line"] for error in report["errors"]]) == (2, [found.position.line])


def test_check_knows_the_members_that_data_gives(write, data):
    write("p.pddl-lite", "facts n(a)\ntype t = ?x for n(?x)\nrelation r(x: t)\ntest t given r(b) expect r(_)")
    code, report = data("check", "p.pddl-lite")
    assert code == 2 and "b" in report["errors"][0]["message"]
    assert data("run", "p.pddl-lite")[0] == 0


def test_given_does_not_make_a_relation_asserted():
    with pytest.raises(prodsys.InputError, match="seen is neither declared nor asserted"):
        prodsys.parse("rule r if seen(?x) then done\ntest t given seen(1) expect done")


def test_tests_change_nothing_else_of_a_program():
    text = "facts price(2)\nrule r if price(?p), sort(big) then taxed(?p / 3)\nrelation sort(s)\n"
    tests = 'test t given price(decimal("1.5")), price(datetime("2024-01-01 10:00")), sort(bag), price(0.25) expect r2'
    plain, tested = prodsys.parse(text), prodsys.parse(text + tests)
    assert len(tested.tests) == 1
    assert repr(plain.statements()) == repr(tested.statements())
    for name in ("facts", "has_decimals", "has_times", "written_floats", "warnings"):
        assert getattr(plain, name) == getattr(tested, name)


def test_a_case_is_saved_alike_with_tests_and_without(tmp_path):
    text = "facts n(1)\nrule r if n(?x) then m(?x)\n"
    for name, source in (("a.json", text), ("b.json", text + "test t given n(2.5) expect m(2.5)")):
        engine = prodsys.Engine(prodsys.parse(source))
        engine.run()
        engine.save(tmp_path / name)
    assert (tmp_path / "a.json").read_text() == (tmp_path / "b.json").read_text()


def test_a_pickled_program_keeps_its_tests():
    program = pickle.loads(pickle.dumps(prodsys.parse("facts a\ntest t expect a")))
    assert prodsys.run_tests(program).passed == 1


def test_a_live_engine_takes_no_test():
    with pytest.raises(prodsys.InputError, match="a `test` statement cannot be added"):
        prodsys.Engine(prodsys.parse("facts a")).add_rule("test t expect a")


@pytest.mark.parametrize("broken", ['facts a("x)', "facts a($,\ntest(1),\ntest in [1])"])
def test_tests_are_read_after_a_fault_in_a_token(broken):
    found = analyse([Source("p", f"{broken}\ntest t expect\ntest u expect a +")]).diagnostics
    below = broken.count("\n")
    assert [each.position.line for each in found] == [1, below + 2, below + 3]
