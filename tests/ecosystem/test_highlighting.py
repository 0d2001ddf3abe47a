import tomllib
from importlib.metadata import EntryPoint
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from prodsys.files import shipped_folder

pytest.importorskip("pygments")

from prodsys.ecosystem.highlighting import PddlLiteLexer


def kinds(text):
    return [(word, str(kind)[6:]) for kind, word in PddlLiteLexer().get_tokens(text) if word.strip()]


@pytest.mark.parametrize(
    "path", sorted(Path(shipped_folder("domains")).rglob("*.pddl-lite")), ids=lambda path: path.name
)
def test_the_examples_have_no_errors(path):
    assert [word for word, kind in kinds(path.read_text("utf-8")) if kind == "Error"] == []


@pytest.mark.parametrize(
    ("text", "word", "expected"),
    [
        ("GOAL goal(x), GOAL", "GOAL", ["Keyword.Declaration", "Name"]),
        ("operator go(?a: cost) cost cost\n  if cost(?a) then p", "cost", ["Name", "Keyword", "Name", "Name"]),
        ("operator o uses a, uses if uses(a) then p", "uses", ["Keyword", "Name", "Name"]),
        ("test t\n  given given(1), p(given)\n  expect given(1)", "given", ["Keyword", "Name", "Name", "Name"]),
        ("test t given p, expect(1) expect expect(1)\nfacts expect(2)", "expect", ["Name", "Keyword", "Name", "Name"]),
        ("capacity a, 2 if p(capacity)", "capacity", ["Keyword.Declaration", "Name"]),
        ("rule group group g then p\nfacts group", "group", ["Name.Function", "Keyword", "Name"]),
        ('facts p("# no") # no', "# no", ["Literal.String", "Comment.Single"]),
        ('goal f"{?é:,.2f} is ?é {{?é }}" == ?é', "?é", ["Name.Variable", "Name.Variable"]),
        ("type t = 1..3, 1.5", "1", ["Literal.Number.Integer"]),
        ("const c = 1_0e-3", "1_0e-3", ["Literal.Number.Float"]),
        ("goal ?f.a in 1..3", "..", ["Operator"]),
        ("facts if2, if_, ifé", "if2", ["Name"]),
        ("relation r(a: int = int(2))", "int", ["Keyword.Type", "Name.Builtin"]),
        ("facts notes, not_a, not a", "not", ["Operator.Word"]),
        ('facts p("open\ngoal p', "goal", ["Keyword.Declaration"]),
        ('load from from "a.csv"', "from", ["Name", "Keyword"]),
    ],
)
def test_a_word_is_coloured_by_its_place(text, word, expected):
    assert [kind for each, kind in kinds(text) if each == word] == expected


@given(st.lists(st.sampled_from(["rule a", "cost", "if", "f", *"\"'{}():\\\n #?1é"])).map("".join))
def test_no_text_is_lost(text):
    assert "".join(word for *_, word in PddlLiteLexer().get_tokens_unprocessed(text)) == text


def test_the_entry_point_leads_to_the_lexer():
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text("utf-8"))["project"]
    ((name, target),) = project["entry-points"]["pygments.lexers"].items()
    assert EntryPoint(name, target, "pygments.lexers").load() is PddlLiteLexer
