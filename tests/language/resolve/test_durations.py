"""`duration`, `uses` and `capacity`, as they are read and checked."""

import pytest

import prodsys
from prodsys.instance import instance_from
from prodsys.language.printing import Printer
from prodsys.matching.capacities import capacities
from prodsys.simulator import Simulator
from tests.language.reading import assert_one_error


@pytest.mark.parametrize(
    ("heading", "duration", "uses", "cost", "description"),
    [
        ("duration 3", "3", [], "1", ""),
        ("uses a, ?x, a duration ?x + 1", "?x + 1", ["a", "?x", "a"], "1", ""),
        ("Uses a, b, DURATION (?x + 1) * 2, cost 4", "(?x + 1) * 2", ["a", "b"], "4", ""),
        ('duration 1 uses a, b "Does it" cost 2', "1", ["a", "b"], "2", "Does it"),
        ('"Does it" duration 1 uses "oven 1", "oven 2"', "1", ['"oven 1"', '"oven 2"'], "1", "Does it"),
        ('\n  uses\n    a\n    b\n  "Does it"\n  duration 2\n ', "2", ["a", "b"], "1", "Does it"),
        ("duration 1 uses a, b,\n ", "1", ["a", "b"], "1", ""),
        ("duration 1 uses cost, uses, duration", "1", ["cost", "uses", "duration"], "1", ""),
        ('duration 1 uses min(?x, 2), f"bay {?x}", a', "1", ["min(?x, 2)", 'f"bay {?x}"', "a"], "1", ""),
        ('cost uses(?x), "Does it"', None, [], "uses(?x)", "Does it"),
    ],
)
def test_a_heading(heading, duration, uses, cost, description):
    program = prodsys.parse(f"facts p(1)\nfunction uses(?a) = 2\noperator o(?x) {heading} if p(?x) then q")
    (operator,), text = program.operators, Printer(program).expression
    assert (operator.duration and text(operator.duration), list(map(text, operator.uses))) == (duration, uses)
    assert (text(operator.cost), operator.description) == (cost, description)
    assert program.is_temporal == (duration is not None)


def test_the_words_are_not_reserved():
    program = prodsys.parse(
        "relation uses(capacity: int, duration: int)\nfacts uses(1, 2), capacity(a, 3), (\ncapacity(b, 1))\n"
        "capacity ?m, ?n if capacity(?m, ?n)\ncapacity capacity, 4 / 2\n"
        "operator duration(?m) duration ?d uses ?m, capacity if uses(duration=?d), capacity(?m, _) then done"
    )
    found = capacities(Simulator(instance_from(program, None, prodsys.Budget())).matcher)
    assert found == {"a": 3, "b": 1, "capacity": 2}
    assert program.warnings == ()


@pytest.mark.parametrize(
    ("marked", "message", "hint"),
    [
        ("§operator o duration -1 then p", "duration of o must be a number", "0 or more"),
        ("§operator o duration long then p", "duration of o must be a number", ""),
        ("const d = 1 - 2\n§operator o duration d then p", "the duration of o is -1", "0 or more"),
        ("relation j(h: string)\n§operator o duration ?h if j(?h) then p", "of type string", "int"),
        ("operator o duration §?h then p", "nothing binds ?h", ""),
        ("operator o duration 1 uses a, §?e then p", "nothing binds ?e", ""),
        ("operator o uses a, §duraton 1 then p", "unexpected `duraton`", "did you mean duration?"),
        ("operator o duration 1 uses a §uses b then p", "given twice", "one list"),
        ("operator o(?e: 1..2) uses a §?e then p", "unexpected `?e`", "comma"),
        ("rule r §duration 2 then p", "belongs to an operator", ""),
        ("players a, b\n§operator o duration 2 then p", "a game's moves take no time", ""),
        ("players a, b\n§capacity a, 2", "this is a game", ""),
        ("§capacity a", "two values", "resource, units"),
        ("facts p\n§capacity(a, 2)", "in column 1", "indent"),
        ("§resource a, 2", "cannot start", "did you mean capacity?"),
        ("§capacity a, 1.5", "cannot be 1.5", "whole number"),
        ("§capacity a, -1", "cannot be -1", "whole number"),
        ("§capacity a, true", "cannot be true", "whole number"),
        ("facts m(a, 2.5)\n§capacity ?m, ?n if m(?m, ?n)", "the capacity of a is 2.5", "whole number"),
        ("facts m(a, 2), m(a, 3)\n§capacity ?m, ?n if m(?m, ?n)", "a has two capacities: 2 and 3", ""),
        ("relation m(a, n: date)\n§capacity ?m, ?n if m(?m, ?n)", "of type date", ""),
        ("derive d if p\noperator o then p\n§capacity ?a, 2 if d, ?a = 1", "reads d, which operators change", ""),
        ("var x in 1..2\n§capacity ?a, x if ?a = 1", "only in constraints", ""),
        ("facts m(a, 1)\ncapacity ?a, 1 if m(?machine, ?a), m(§?machnie, _)", "misspelling", ""),
    ],
)
def test_errors(marked, message, hint):
    assert_one_error(
        marked + ("\noperator z(?z: 1..2) uses ?z duration 1 then z" * ("players" not in marked)), message, hint
    )


@pytest.mark.parametrize(
    ("text", "message", "hint"),
    [
        ("capacity links, 2\noperator o(?e: 1..2) duration 1 uses link, ?e then p", "no operator uses", "mean link?"),
        ("capacity crane, 2\noperator o duration 1 then p", "no operator uses crane", "uses crane"),
        ("operator o uses link then p", "no operator has a duration", "duration 5"),
        ("operator o(?van: 1..2) duration 1 uses van then p", "a single resource", "write ?van"),
        ("type van = a, b\noperator o duration 1 uses van then p", "a single resource", "of type van"),
    ],
)
def test_warnings(text, message, hint):
    (warning,) = prodsys.parse(text).warnings
    assert message in warning.message
    assert hint in warning.hint


def test_a_capacity_that_rules_settle_is_not_judged_before_they_run():
    program = prodsys.parse(
        "facts m(a, -1)\nrule fix if m(?m, -1) then not m(?m, -1), m(?m, 2)\ncapacity ?m, ?n if m(?m, ?n)"
    )
    assert capacities(Simulator(instance_from(program, None, prodsys.Budget())).matcher) == {"a": 2}
