"""Errors and warnings in programs that parse."""

import pytest

import prodsys
from tests.language.reading import assert_one_error, diagnostics

CASES = [
    ("facts clear(a)\ngoal §claer(a)", "neither declared nor asserted", "did you mean clear?"),
    ("rule r then not §gone", "neither declared nor asserted", "relation gone"),
    ("facts on(a), §On(a)", "only in letter case", "write on"),
    ("facts on(a, b)\ngoal §on(a)", "2 fields, not 1", "1:7"),
    ("facts p(1)\ngoal p(§a=1)", "have no names", "relation p(a"),
    ("relation p(name, age)\ngoal §p(?n)", "2 fields, not 1", "write _"),
    ("relation p(name, age)\ngoal p(§nmae=?n)", "no field nmae", "did you mean name?"),
    ("relation p(name, age)\ngoal p(a, §name=b)", "given twice", "remove"),
    ("relation p(name, age)\ngoal p(§name=b, 1)", "stands before", "last"),
    ("relation p(name, age)\nfacts §p(a)", "age of p has no value", "default"),
    ("relation p(a, §a)", "already has a field", "rename"),
    ("relation p(a: §str)", "no type str", "string"),
    ("relation p(a: §Integer)", "no type Integer", "int?"),
    ("relation p(a: int = §1.5)", "not of type int", "int"),
    ("relation p(a: int)\nfacts §p(true)", "not of type int", "int"),
    ("relation p(a: int)\nfacts §p(none)", "does not take none", "default"),
    ("type t = red, green\nrelation p(a: t)\ngoal p(§gren)", "not of type t", "green"),
    ("type t = red\nrelation p(a: t)\nrule r then p(§blue)", "not of type t", "red"),
    ("facts q(1)\nrelation §p(a = count(q(_)))", "reads the database", "constant"),
    ("type block = A\ngoal ?x in §blok", "not a declared type", "did you mean block?"),
    ('facts a("xy")\ngoal a(?s), "x" in §?s', "expected a type", "contains(text, part)"),
    ("var x in §int", "no list of members", "0..100"),
    ("var x[§3] in 1..3", "expected a type", "1..3"),
    ("const n = 3\nvar x[§n] in 1..3", "a constant, not a type", "1..n"),
    ("var x in 1..3\nconstraint §?x > 2", "nothing binds ?x", "write x"),
    ("var x[1..3] in 1..3\nconstraint §x(1) == 1", "is a decision variable", "x[...]"),
    ("var x[1..3] in 1..3\nconstraint §x == 1", "takes 1 index, not 0", "`var`"),
    ("var x in 1..3\nconstraint §all_different(x)", "2 arguments or more", "for conditions"),
    ("var x[1..3, 1..3] in 1..3\nconstraint x[1]§[2] == 1", "unexpected", "cell[1, 2]"),
    ("var x, y in bool\nconstraint x -§> y", "unexpected", "not a or b"),
    ("var x, y in bool\nconstraint x §implies y", "unexpected", "not a or b"),
    ("var x, y in bool\nconstraint §if x then y", "unexpected", "not a or b"),
    ("§action go(?x) if a(?x) then b(?x)", "cannot start with `action`", "did you mean operator?"),
    ("§DEFRULE r if a then b", "cannot start", "did you mean rule?"),
    ("§deffacts a, b", "cannot start", "did you mean facts?"),
    ("§init a, b", "cannot start", "did you mean facts?"),
    ("§variable x in 1..3", "cannot start", "did you mean var?"),
    ("§objective 1", "cannot start", "minimize or maximize"),
    ("§(defrule r (a) => (assert (b)))", "expected (define", "rule name if"),
    ("type §int = 1", "built-in type", "another name"),
    ("const A = 1\ntype t = §A", "both a constant and a member", "(A)"),
    ("const n = 1\nconst §n = 2", "already the name of the constant", "rename"),
    ("rule r then a\nrule §r then b", "already the name of the rule", "rename"),
    ("function f() = 1\nrelation §f(x)", "already the name of the function", "rename"),
    ("§function f(?x) = g(?x)\nfunction g(?x) = f(?x)", "calls itself", "derive"),
    ("function f(?x) = ?x\nconst c = §f(1, 2)", "takes 1 argument, not 2", "argument"),
    ("const c = §summ(?x for ?x in 1..2)", "not an aggregate", "did you mean sum?"),
    ("const c = §sum(1)", "is an aggregate", "for conditions"),
    ("const c = §join(?x for ?x in 1..2)", "wrong arguments", "separator"),
    ("const c = §[1]", "not a value", "in"),
    ("rule r then a(§_)", "only for an argument of a pattern", "value"),
    ("goal §1 + 2", "neither true nor false", "compare"),
    ("rule r if §?x > 1, ?y = ?x then a(?x, ?y)", "nothing binds ?x", "bind it"),
    ("rule r if a(?name) then a(§?nmae)", "nothing binds ?nmae", "did you mean ?name?"),
    ("rule r if not a(?x) then a(§?x)", "nothing binds ?x", "bind it"),
    ("rule r if count(a(?x)) > 0 then a(§?x)", "nothing binds ?x", "bind it"),
    ("rule r if (a(?x) or a(1)) then a(§?x)", "only some branches", "every branch"),
    ("goal §?x = ?y, ?y = ?x", "has no value here", "bind it"),
    ("operator o(§?x: int) then a(?x)", "nothing binds the parameter", "declared type"),
    ("operator o(?x) if §?x > 1 then a(?x)", "nothing binds ?x", "bind it"),
    ("operator o(?x: [1], §?x) then a", "already a parameter", "rename"),
    ("§operator o cost -1 then a", "not negative", "0 or more"),
    ('operator o then §print("x")', "only a rule can print", "relation"),
    ("operator o then §halt", "only a rule can halt", "rule"),
    ('operator o then §ask a "?"', "only a rule can ask", "rule"),
    ('rule r then §ask a(_, _) "?"', "one field", "keep one"),
    ("rule r if a(?x) then a(1), retract §?x", "a value, not a fact", "as ?x"),
    ("rule r if a(?x) then a(1), §?x > 1", "not an effect", "before `then`"),
    ("rule r §prioirty 1 then a", "unexpected", "did you mean priority?"),
    ("§rule r priority high then a", "not a number", "constant"),
    ("rule r group checks then §focus(cheks)", "no rule is in the group", "did you mean checks?"),
    ("facts a, §not a", "can only assert", "leave it out"),
    ("derive d if true\nfacts §d", "is derived", "derived from"),
    ("derive d if true\noperator o then not §d", "is derived", "derived from"),
    ("derive d if true\nrule r if d as ?f then §retract ?f", "is derived", "derived from"),
    ("derive p if §not q\nderive q if p", "through `not`, by way of q", "plain patterns"),
    ("derive p(1) if §forall (?x in 1..2: p(?x))", "through `forall`", "plain patterns"),
    ("derive p(?n) if §?n = count(?i in 1..2, not p(?i))", "through `not`", "and aggregates"),
    ("derive p(1) if §not count(p(_)) > 1", "through `not`", "and aggregates"),
    ("function f() = count(forall (?i in 1..2: p(?i)))\nderive p(1) if §f() > 0", "through `forall`", "and aggregates"),
    ("§derive p((1 if p(2) else 2)) if true", "through an expression", "and aggregates"),
    ("function f() = p(1)\nderive p(2) if §f()", "or a function", "plain patterns"),
    ("strategy §bredth", "no strategy", "did you mean breadth?"),
    ("strategy lex\n§strategy mea", "already states", "keep one"),
    ('load §p from "p.csv"', "not declared", "relation p("),
    ("var x in 1..3\n§goal x == 1", "only in constraints", '"x"'),
    ("var q[1..3] in 1..3\nconstraint §q == 1", "takes 1", "each set"),
    ("var x in 1..3\nminimize x\n§maximize x", "already states its objective", "keep one"),
    ("§players a, a", "cannot be a game's players", "different"),
    ("§utility 1", "no players", "players"),
]


@pytest.mark.parametrize(("marked", "message", "hint"), CASES)
def test_an_error_has_its_place_and_a_hint(marked, message, hint):
    assert_one_error(marked, message, hint)


def test_all_errors_come_at_once_in_reading_order():
    text = """\
goal missing(1), broken(2), ?x in shapes, p(size), p(size-1)
facts broken(1 2)
relation p(a: int)
type shapes = a; b
rule r if p(?x) then p(?y), p("one")
const size = (
rule s then p(?y)
"""
    places = [(found.position.line, found.position.column) for found in diagnostics(text)]
    assert places == [(1, 6), (2, 16), (4, 16), (5, 24), (5, 31), (6, 14), (7, 15)]


def test_a_flood_of_errors_is_cut_short():
    found = diagnostics("\n".join(f"goal misspelt{n}\nfacts misspeld{n}" for n in range(150)))
    assert (found[0].hint, found[-1].message) == ("did you mean misspeld0?", "50 more messages are not shown")


@pytest.mark.parametrize(
    "conditions",
    [
        "has(couhg)",
        "not has(couhg)",
        "has(?x), ?x == couhg",
        "has(?x), ?x = couhg",
        "?x = couhg, has(?x)",
        "has(?x), (?x = couhg or ?x = cough)",
        "has(?x), ?x in [cough, couhg]",
        "has(?x), ?x not in [couhg]",
    ],
)
def test_a_string_that_nothing_produces_gets_a_warning(conditions):
    text = f"type symptom = cough\nfacts has(cough)\ngoal {conditions}"
    (warning,) = prodsys.parse(text).warnings
    assert (warning.severity, warning.hint) == ("warning", "did you mean cough?")
    assert warning.position.offset == text.index("couhg")


@pytest.mark.parametrize(
    "text",
    [
        "goal has(fever)",
        'goal has("couhg")',
        "goal has(coughs)\nrule r then has(coughs)",
        "rule r if ?x in [coughs] then has(?x)",
        "rule r if (?x = coughs or ?x = coughed) then has(?x)",
    ],
)
def test_other_strings_get_none(text):
    assert prodsys.parse(f"facts has(cough)\n{text}").warnings == ()


def test_a_weight_outside_a_game_gets_a_warning():
    (warning,) = prodsys.parse("operator o weight 2 then a").warnings
    assert "cost" in warning.hint
