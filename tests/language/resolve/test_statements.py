"""One example of each statement, condition, expression and effect."""

import datetime

import pytest

import prodsys
from prodsys.language.printing import Printer
from prodsys.language.program import STRATEGIES
from tests.language.reading import rows, value_of

WORLD = """
type few = 1, 2
relation item(name: string, weight: int, shelf: string = "low")
facts n(1), n(2), n(3), edge(1, 2), edge(2, 3), ready, item(a, 2), item(b, 2, high), item(weight=5, name=c)
function double(?x) = ?x * 2
function heaviest() = max(?w for item(weight=?w))
derive path(?a, ?b) if edge(?a, ?b)
derive path(?a, ?c) if path(?a, ?b), edge(?b, ?c)
"""


@pytest.mark.parametrize(
    ("conditions", "matches"),
    [
        ("edge(?x, 3)", [2]),
        ("edge(?x, _), ready", [1, 2]),
        ("edge(?x, ?x)", []),
        ("n(?x), n(?x + 1)", [1, 2]),
        ("n(?x + 1), n(?x)", [1, 2]),
        ("item(?x, shelf=low)", ["a", "c"]),
        ("item(weight=5) as ?f, ?x = ?f.name", ["c"]),
        ("n(?x), not edge(?x, _)", [3]),
        ("not edge(?x, ?y), n(?x)", [3]),
        ("not edge(?x, ?y), n(?x), ?y = 2", [2, 3]),
        ("n(?x), not (edge(?x, ?y), edge(?y, _))", [2, 3]),
        ("n(?x), exists (n(?y), ?y > ?x)", [1, 2]),
        ("n(?x), forall (edge(?x, ?y): n(?y), ?y > 2)", [2, 3]),
        ("(edge(?x, 2) or edge(2, ?x) or ?x = 1)", [1, 3]),
        ("n(?x) and ?x > 1 and not ?x == 3", [2]),
        ("n(?x), ?x == 1 or ?x == 2 and false", [1]),
        ("n(?x), 1 < ?x <= 2", [2]),
        ("?x = double(?y), n(?y)", [2, 4, 6]),
        ("?x = 2, n(?x)", [2]),
        ("n(?x), ?x + 1 = 3", [2]),
        ("?x in few", [1, 2]),
        ("?x in 1 + 1..3", [2, 3]),
        ("?x in 3..1", []),
        ("?x in [b, a, b]", ["a", "b"]),
        ("n(?x), ?x not in few", [3]),
        ("?d in 0..1, ?d != 0, ?x = 4 / ?d", [4]),
        ("n(?y), ?x = min(?z for edge(?y, ?z))", [2, 3]),
        ("path(1, ?x)", [2, 3]),
    ],
)
def test_conditions(conditions, matches):
    text = f"{WORLD}facts forall ({conditions}: out(?x))\ngoal {conditions}"
    assert sorted(x for (x,) in rows(text)) == matches
    if " as " not in conditions:
        program = prodsys.parse(text)
        printed = Printer(program).conditions(program.goals[0].conditions)
        assert sorted(x for (x,) in rows(f"{WORLD}facts forall ({printed}: out(?x))")) == matches


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("1 + 2 * 3 - 4", 3),
        ("7 / 2", 3.5),
        ("-7 // 2", -4),
        ("-7 % 3", 2),
        ("-2 ** 2", -4),
        ("2 ** 3 ** 2", 512),
        ("2 ** -1", 0.5),
        ('cough + "s"', "coughs"),
        ('cough == "cough"', True),
        ("not 1 > 2 and (false or true)", True),
        ("(1 if not ready else 2 if n(3) else 3)", 2),
        ("2 in few", True),
        ("abs(-2) + min(3, 1, 2) + max(1, 2)", 5),
        ("round(2.5) + floor(-1.5) + ceil(1.2)", 2),
        ("round(2.345, 1)", 2.3),
        ("sqrt(9) + log(8, 2) + log(1)", 6.0),
        ('int("12") + float("0.5")', 12.5),
        ("str(true) + str(1.5)", "true1.5"),
        ("len(lower(ABC) + upper(d))", 4),
        ("contains(abc, b) and starts_with(abc, a) and not ends_with(abc, a)", True),
        ('date("2024-03-01") - date("2024-02-01")', 29),
        ('date("2024-02-28") + 2', datetime.date(2024, 3, 1)),
        ('date("2024-02-28") < date("2024-10-01")', True),
        ("count(n(?x), ?x > 1)", 2),
        ("sum(?w for item(weight=?w))", 9),
        ("product(?w for item(weight=?w))", 20),
        ("mean(?w for item(weight=?w))", 3.0),
        ("the(?w for item(c, ?w, _))", 5),
        ('join("-", 4 - ?x for n(?x))', "1-2-3"),
        ("sum(?x for n(?x), ?x > 9)", 0),
        ("double(heaviest())", 10),
    ],
)
def test_expressions(expression, value):
    found = value_of(expression, WORLD)
    assert found == value
    assert isinstance(found, type(value))


@pytest.mark.parametrize(
    ("effects", "after"),
    [
        ("item(d, 1)", "item(d, 1, low)"),
        ("n(1)", "count(n(_)) == 3"),
        ("not edge(_, _)", "not edge(_, _), not path(_, _)"),
        ("not item(weight=2)", "count(item(_, _, _)) == 1"),
        ("retract ?f", "not item(name=a)"),
        ("modify ?f(weight=?f.weight + 1, shelf=top)", "item(a, 3, top), not item(a, 2, _)"),
        ("forall (n(?x): not n(?x), n(?x + 1))", "not n(1), n(2), n(3), n(4)"),
        ("ready, not ready", "ready"),
        ("not n(1), n(count(n(_)) * 10)", "n(30)"),
    ],
)
def test_effects(effects, after):
    program = prodsys.parse(f"{WORLD}operator go if item(name=a) as ?f then {effects}\ngoal {after}")
    assert prodsys.validate(program, [("go", ())]).status == "valid"


def test_the_effects_of_rules():
    text = """
relation temperature(name, degrees: float)
function notify(?x)
rule r group g if temperature(?n, _)
  then print(?n, 1), focus(g), notify(?n), halt
       ask temperature(?n, _) f"{?n}?"
       ask sure "Sure?"
"""
    *commands, degrees, sure = prodsys.parse(text).rules[0].effects
    assert [command.verb for command in commands] == ["print", "focus", "call", "halt"]
    assert (degrees.relation, degrees.arguments[1]) == ("temperature", None)
    assert (sure.relation, sure.arguments) == ("sure", ())


def test_a_rule_has_defaults():
    plain, ranked = prodsys.parse("const top = 9\nrule a then x\nrule b group g priority -top if x then y").rules
    assert (plain.priority.value, plain.group, ranked.priority.value, ranked.group) == (0, "main", -9, "g")


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_strategies(strategy):
    assert prodsys.parse(f"strategy {strategy}").strategy == strategy


def test_a_constraint_model():
    program = prodsys.parse("""
type row = 1..3
var x, y in row
var cell[row, 1..2], next[[1, 2]] in [1, 2]
facts allowed(1, 2)
constraint all_different(x, y), allowed(x, y), next[next[1]] == 1
constraint forall (?r in row: all_different(cell[?r, ?c] for ?c in 1..2))
maximize x + count(?r in row, cell[?r, 1] == y)
""")
    assert {name: len(d.indexes) for name, d in program.decisions.items()} == {"x": 0, "y": 0, "cell": 2, "next": 1}
    assert (len(program.constraints), program.objective.keyword) == (2, "maximize")


def test_a_game():
    program = prodsys.parse("""
players me, you
facts turn(chance)
operator toss weight 3 if turn(chance) then turn(me)
utility 1 if turn(me)
utility -1 if turn(you)
evaluate 0
""")
    assert (program.players, len(program.utilities), program.operators[0].weight.value) == (("me", "you"), 2, 3)
    assert (program.evaluation.value.value, program.warnings) == (0, ())


def test_a_programs_own_names_hide_the_built_in_ones():
    assert rows("facts floor(3), forall (floor(?x): out(abs(?x)))\nfunction abs(?x) = -?x") == [(-3,)]
