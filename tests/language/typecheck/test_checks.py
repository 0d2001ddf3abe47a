"""Comparisons and joins that can never hold are errors, and nothing else is."""

import pickle
import sys

import pytest

import prodsys
from prodsys.errors import Source
from prodsys.language.typecheck import checks, types
from prodsys.language.typecheck.inference import Inference
from prodsys.loading.fragments import read_effects
from tests.language.reading import assert_one_error, diagnostics

SCHEMA = """
type colour = red, amber, green
type warm = red, amber
type size = small, large
type digit = 1..9
relation lamp(shows: colour)
relation fire(shows: warm)
relation box(size: size)
relation cell(digit: digit)
relation invoice(id: int, due: date)
relation name(text: string)
relation zip(code: int)
relation reading(value: float)
relation flag(on: bool)
relation note(text: string = none)
relation loose(value)
relation out(value)
"""


def rule(conditions, context=""):
    return f"{SCHEMA}{context}\nrule r if {conditions} then halt"


@pytest.mark.parametrize(
    ("conditions", "message", "hint"),
    [
        ('invoice(_, ?d), §?d == "2031-01-09"', "?d is a date (from field due of invoice)", 'date("2031-01-09")'),
        ('invoice(_, ?d), §"2031-01-09" != ?d', '"2031-01-09" is a string', 'date("2031-01-09")'),
        ('invoice(_, ?d), §?d < "2031-01-09"', "they have no order", 'date("2031-01-09")'),
        ('invoice(_, ?d), §?d = "2031-01-09"', "never be equal", 'date("2031-01-09")'),
        ('§?d == "2031-01-09", invoice(_, ?d)', "never be equal", ""),
        ("invoice(_, ?d), §name(?d)", "field text of name is a string", "str(?d)"),
        ("§invoice(?x, ?x)", "field due of invoice is a date", ""),
        ("name(?z), not §zip(?z)", "field code of zip is an int", "int(?z)"),
        ("name(?z), exists (§zip(?z))", "never be equal", ""),
        ("name(?z), reading(?v), §?z == ?v", "?v is a float", "float(?z)"),
        ("name(?z), §?z == 10001", "10001 is an int", '"10001"'),
        ('zip(?z), §?z == "10001"', "is a string", "write 10001"),
        ("forall (name(?z): §zip(?z))", "never be equal", ""),
        ("name(?z), (loose(?z) or §zip(?z))", "never be equal", ""),
        ('(§?z == "a" or ?z == 1), zip(?z)', "never be equal", ""),
        ("(name(?z) or lamp(?z)), §?z == 1", "the branches of the `or`", ""),
        ("name(?z), count(§zip(?z)) > 0", "never be equal", ""),
        ("zip(?z), §name(?z + 1)", "?z + 1 is a number", "str(?z + 1)"),
        ('invoice(_, ?d), §?d + 1 == "a"', "is a date", ""),
        ("invoice(_, ?d), §?d - ?d == ?d", "is an int", ""),
        ('?b = ?a, ?a = 1 + 1, §?b == "a"', "from `?b = ?a`", ""),
        ('invoice(_, _) as ?f, ?d = ?f.due, §?d == "a"', "is a date", ""),
        ("invoice(_, _) as ?f, §?f.due == 3", "from field due of invoice", ""),
        ('§max(?d for invoice(_, ?d)) == "a"', "is a date", ""),
        ('§count(loose(_)) == "0"', "is an int", "write 0"),
        ('loose(?x), §f"{?x}" == 1', "is a string", ""),
        ("loose(?x), §0 < len(?x) < str(?x)", "no order", ""),
        ("flag(?b), §?b == 1", "?b is a bool", "write true"),
        ("zip(?z), §?z == true", "true is a bool", "write 1"),
        ("zip(?z), §?z != none", "none", "only if its default is none"),
        ("note(?n), §?n == 1", "a string or none", ""),
        ("lamp(?c), §?c == gren", "of type colour", "did you mean green?"),
        ("lamp(?c), §?c != purple", "purple is not a member", "colour has: amber, green, red"),
        ("lamp(?c), §?c in [red, gren]", "gren", "did you mean green?"),
        ("lamp(?c), §?c not in [red, gren]", "gren", "did you mean green?"),
        ("lamp(?c), §box(?c)", "of type size", ""),
        ("lamp(?c), §?c in size", "type size has none of its values", ""),
        ("lamp(?c), fire(?c), §?c == green", "of type warm", ""),
        ("?c in colour, §?c == 1", "from `?c in colour`", ""),
        ("?n in [10, 11], cell(?d), §?n == ?d", "?n is 10 or 11", "1..9"),
        ("cell(?d), §?d == 10", "of type digit", "1..9"),
        ("cell(?d), §?d == 2.5", "of type digit", ""),
        ("name(?n), §?n in 1..9", "no order", ""),
        ('?n in 1..9, §?n == "a"', "is an int", ""),
    ],
)
def test_a_mismatch_in_conditions(conditions, message, hint):
    assert_one_error(rule(conditions), message, hint)


@pytest.mark.parametrize(
    "text",
    [
        "rule r if name(?z) then not §zip(?z)",
        "rule r if name(?z) then forall (§zip(?z): out(1))",
        "rule r if name(?z) then §print(?z == 1)",
        "rule r if zip(?z) as ?f then §modify ?f(code=int(?z == red))",
        "operator o(?c: colour) if §?c == 1 then out(1)",
        "§operator o(?c: colour) cost int(?c == 1) then out(1)",
        "derive d(?z) if name(?z), §zip(?z)",
        "goal name(?z), §zip(?z)",
        "heuristic count(name(?z), §zip(?z))",
        "const c = count(name(?z), §zip(?z))",
        "type t = ?z for name(?z), §zip(?z)",
        "facts forall (name(?z), §zip(?z): out(1))",
        "function f() = count(name(?z), §zip(?z))",
        "players a, b\nutility 1 if name(?z), §zip(?z)",
        "players a, b\nevaluate count(name(?z), §zip(?z))",
        "players a, b\nunsettled name(?z), §zip(?z)",
        "players a, b\nboard 1, 1, ?z if name(?z), §zip(?z)",
        "var c in colour\nconstraint §c != gren",
        'var x in 1..3\n§minimize int(x == "1")',
        'const cutoff = "2031-01-09"\ngoal invoice(_, ?d), §?d == cutoff',
        "const a = b + 1\nconst b = 2\ngoal name(?n), §?n == a",
        'const n = 3\ngoal §n == "3"',
        "const verbose = true\ngoal §verbose == 1",
        "type t = ?z for zip(?z)\ngoal name(?z), §?z in t",
        'derive late(?d + 30) if invoice(_, ?d)\ngoal §late("2031-01-09")',
        "derive a(?x) if b(?x)\nderive b(?x + 1) if a(?x), ?x < 9\nderive b(?x) if zip(?x)\ngoal name(?n), §a(?n)",
        "derive lit(?c) if lamp(?c)\ngoal §lit(gren)",
        "function next(?x) = ?x + 1\ngoal invoice(?i, ?d), next(?i) == 2, §next(?d) == 2",
        "function same(?a, ?b) = ?a == ?b\ngoal zip(?z), name(?n), same(?z, ?z), §same(?z, ?n)",
        "function f(?a) = zip(?a)\nfunction g(?a) = f(?a)\ngoal name(?n), §g(?n)",
        'function fee(?d) = (0 if ?d == "2031-01-09" else 5)\ngoal invoice(_, ?d), §fee(?d) > 0',
        "function go(?c) = (1 if ?c == gren else 0)\ngoal lamp(?c), §go(?c) > 0",
    ],
)
def test_a_mismatch_in_each_kind_of_statement(text):
    assert_one_error(SCHEMA + text, "never be equal")


def test_a_message_says_where_a_type_was_derived_and_where_a_function_compares():
    text = "relation n(v: int)\nderive d(?v) if n(?v)\nfunction f(?a) = d(?a)\ngoal f(a)"
    (found,) = diagnostics(text, name="p")
    assert found.message == (
        "in this call of f (p:3), ?a is a string (from the argument), "
        "and field 1 of d as derived at p:2 is an int, so they can never be equal"
    )


@pytest.mark.parametrize(
    ("conditions", "context"),
    [
        ("zip(?z), reading(?z), ?z == 2.5", ""),
        ("cell(?d), ?d == 2.0, ?d < 100, ?d + 1 == 10", ""),
        ("reading(?t), ?t in 38..40, ?t == 38.5", ""),
        ("?t in 38..40, reading(?t), ?t == 38.5", ""),
        ("flag(?b), ?b + ?b == 2, ?b > 0", ""),
        ("note(?n), ?n != none, name(?n)", ""),
        ('loose(?x), ?x == 1, ?x != "a", ?x != none', ""),
        ('undeclared(?x), ?x == "a"', "facts undeclared(1)"),
        ("1 == 2, a != b", ""),
        ("lamp(?c), ?c != green, fire(?c), ?c not in [green]", ""),
        ("lamp(?c), name(?c), fire(?c), ?c < zzz", ""),
        ("lamp(?c), not fire(?c), ?c == green", ""),
        ("lamp(?c), (fire(?c) or ?c == green), ?c != amber", ""),
        ("lamp(?c), (1 if fire(?c) else 0) == 0, ?c == green", ""),
        ("not zip(?x), not name(?x)", ""),
        ('loose(?x), (1 if ?x > 0 else "none") == "none"', ""),
        ('loose(?x), (0 or "a") == "a"', ""),
        ("(zip(?x) or name(?x)), ?x == 1, ?x != a", ""),
        ("(zip(?x) or name(?x)), reading(?x)", ""),
        ("?x in [red, 1], lamp(?x)", ""),
        ("zip(?z), note(?n), none in [?z, ?n]", ""),
        ("mode == fast, mode != 0", "const mode = slow"),
        ("zip(?z), (limit == auto or ?z < limit)", "const limit = auto"),
        ("zip(?z), limit != none, ?z < limit", "const limit = 5"),
        ("zip(?z), ?z == wanted", "const wanted = none"),
        ("lamp(?c), ?c != skipped", "const skipped = nothing"),
        ("?x in t, ?x == a, ?x == 1", "type t"),
        ("?x in t, ?x == b, ?x == 1", "type t\ntype t = a"),
        ("?x in t, ?x == west", "type t = ?n for name(?n)\nfacts name(east)"),
        ("?x in t, ?x == 1", "type t = ?n for loose(?n)\nfacts loose(east)"),
        ("?x in t, ?x == 9", "const n = 3\ntype t = 1..n"),
        ("?x in t, ?x == b", "const n = a\ntype t = (n)"),
        ("?x in t, ?x == b", "type t = ?x for r(?x)\nrelation r(x: t)"),
        ("d(?x), ?x == other", "derive d(one) if true"),
        ('d(?x), ?x == "a"', "derive d(1) if true\nderive d(str(?x)) if e(?x)\nderive e(?x) if d(?x), zip(?x)"),
        ("d(?x), ?x == 1", "derive d(?x) if d(?x)"),
        ("f(1) == 1, f(a) == a", "function f(?x) = ?x"),
        ("f(1) == 1, f(1) == a", "function f(?x)"),
        ("zip(?z), given(?z)", "function given(?x) = ?x != none"),
        ("zip(?z), cap(?z, 5) > 0", "function cap(?n, ?most) = (?n if ?most == auto else min(?n, ?most))"),
        ("zip(?z), fits(?z, auto)", "function fits(?n, ?most) = ?most == auto or ?n < ?most"),
        ("zip(?z), f(?z, auto)", "function less(?a, ?b) = ?a < ?b\nfunction f(?n, ?m) = ?m == auto or less(?n, ?m)"),
        ("zip(?z), blank(?z)", 'function blank(?x) = ?x == 0 or ?x == ""'),
        ("zip(?z), name(?n), f(?z), f(?n)", "function f(?x) = zip(?x) or name(?x)"),
        ("fire(?c), go(?c) > 0", "function go(?c) = (1 if ?c == green else 0)"),
    ],
)
def test_what_may_be_meant_is_accepted(conditions, context):
    assert len(prodsys.parse(rule(conditions, context)).rules) == 1


def test_a_decision_variable_compares_with_truths_and_numbers():
    text = "var b in bool\nvar x in 0..1\nconstraint b == 1, b != false, x == (b > 0), (x > 0) == 1"
    assert len(prodsys.parse(text).constraints) == 1


def test_a_constant_has_the_type_that_it_is_set_to():
    text = rule("name(?n), ?n == wanted", "const wanted = a")
    assert prodsys.parse(text, constants={"wanted": "b"}).constants["wanted"] == "b"
    assert "the constant wanted is an int" in diagnostics(text, constants={"wanted": 1})[0].message


def test_a_type_that_another_file_adds_to_may_lack_a_member(tmp_path):
    (tmp_path / "domain.pddl-lite").write_text("type place = depot\ngoal ?p in place, ?p != mill")
    (tmp_path / "problem.pddl-lite").write_text("type place = farm")
    assert len(prodsys.load(tmp_path / "domain.pddl-lite", tmp_path / "problem.pddl-lite").types["place"]) == 2


class TestFurtherText:
    @pytest.fixture(params=[False, True], ids=["loaded", "unpickled"])
    def engine(self, request):
        text = "const mode = 1\ntype seen = ?n for name(?n)\nfacts name(a)\nderive due(?d) if invoice(_, ?d)\n"
        program = prodsys.parse(SCHEMA + text + "operator o then out(1)")
        return prodsys.Engine(pickle.loads(pickle.dumps(program)) if request.param else program)

    @pytest.mark.parametrize("text", ['due("2031-01-09")', "lamp(gren)", "name(?n), zip(?n)"])
    def test_a_mismatch_is_refused(self, engine, text):
        for call in engine.query, lambda text: prodsys.plan(engine.program, goal=text):
            with pytest.raises(prodsys.InputError, match="never be equal"):
                call(text)

    def test_effects_with_a_mismatch_are_refused(self, engine):
        assert len(read_effects(engine.program, Source("<change>", "not zip(?z)"), ("?z",))) == 1
        with pytest.raises(prodsys.InputError, match="never be equal"):
            read_effects(engine.program, Source("<change>", "forall (name(?n): not zip(?n))"))

    def test_a_rule_with_a_mismatch_is_not_added(self, engine):
        with pytest.raises(prodsys.InputError, match="field n of extra"):
            engine.add_rule("relation extra(n: int)\nrule r if name(?n), extra(?n) then halt")
        assert not engine.program.rules

    def test_what_may_be_meant_is_accepted(self, engine):
        assert engine.query("?n in seen, ?n == b") == engine.query("mode == auto") == []
        assert engine.query("?m = ?n, name(?m)", n="a") == [{"n": "a", "m": "a"}]


class TestWork:
    @pytest.fixture
    def steps(self, monkeypatch):
        taken = []

        class Counted(Inference):
            def value(self, node, known):
                taken.append(node)
                return super().value(node, known)

        monkeypatch.setattr(checks, "Inference", Counted)
        return taken

    def test_functions_that_call_each_other_with_ever_new_types(self, steps):
        parameters = [f"?p{i}" for i in range(12)]
        lines = [f"function f0({', '.join(parameters)}) = ?p0"]
        for level in range(1, 30):
            calls = (f"f{level - 1}({', '.join([*parameters[1:], new])})" for new in ("1", "a", "true"))
            lines.append(f"function f{level}({', '.join(parameters)}) = max({', '.join(calls)})")
        prodsys.parse("\n".join(lines) + f"\nrule r if f29({', '.join('1' * 12)}) == 1 then halt")
        assert 30 < len(steps) < 30 * 130 * 45  # and not 3 ** 29

    def test_a_long_cycle_of_derived_relations(self, steps):
        lines = [f"derive d{i}(?x) if d{(i + 1) % 500}(?x)" for i in range(500)]
        text = "\n".join([*lines, "derive d499(1) if true", "goal §d0(a)"])
        assert_one_error(text, "never be equal")
        assert 500 < len(steps) < 10 * 500

    def test_long_chains_need_no_deep_stack(self):
        count = sys.getrecursionlimit()
        lines = [f"const c{i} = c{i + 1}" for i in range(count)]
        bindings = ", ".join(f"?v{i} = ?v{i + 1}" for i in range(count))
        text = "\n".join([*lines, f"const c{count} = 1", f"goal {bindings}, ?v{count} = c0, §?v0 == a"])
        assert_one_error(text, "never be equal")

    def test_a_union_of_many_literals_stays_small(self):
        program = prodsys.parse("\n".join(f"derive d({i}) if true" for i in range(100)))
        assert program.signatures.derived["d"] == [types.INT]
