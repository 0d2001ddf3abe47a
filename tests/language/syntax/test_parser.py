"""Spans, comments and saved tables; and both front ends against mangled and oversized input."""

import random
import re
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

import prodsys
from prodsys.errors import Source
from prodsys.files import shipped_folder
from prodsys.language.syntax import lalr_tables
from prodsys.language.syntax.parser import parse_file
from prodsys.language.values import RESERVED
from tests.language.pddl.test_translate import DOMAIN, PROBLEM
from tests.language.reading import diagnostics, value_of
from tests.language.resolve.test_errors import CASES

EXAMPLES = [path.read_text("utf-8") for path in sorted(Path(shipped_folder("domains")).glob("*.pddl-lite"))]
SNIPPETS = [marked.replace("§", "") for marked, _, _ in CASES]


def mutated(items, pool, rng):
    items = list(items)
    for _ in range(rng.randint(1, 2)):
        start = rng.randrange(len(items) + 1)
        items[start : start + rng.randint(0, 1)] = rng.sample(pool, rng.randint(0, 1))
    return items


def spans(text):
    (statement,) = parse_file(Source("", text)).statements
    return [(node.kind, text[node.offset : node.end]) for node in statement.walk()]


@pytest.mark.parametrize(
    ("text", "kind", "expected"),
    [
        ("# a\nGOAL a,\n  b,  # c\n\n", "goal", ["GOAL a,\n  b,"]),
        (r'facts a("\u00e9\n", 1)', "STRING", [r'"\u00e9\n"']),
        ("const c = (1 if a else 2 if b else 3) + f( )", "choice", ["(1 if a else 2 if b else 3)", "2 if b else 3"]),
        ("const c = (1 if a else 2) + f( )", "sum", ["(1 if a else 2) + f( )"]),
        ("relation r(a , b: int )", "field", ["a", "b: int"]),
        ("rule r   then a", "options", [""]),
        (r'const c = f"\t{{{ 1 + 2 :>{w}}é"', "TEXT", [r"\t", "{{", ">", "é"]),
        ('const c = f"a{ 1 + 2 :>{w}}"', "placeholder", ["{ 1 + 2 :>{w}}", "{w}"]),
        ('const c = F"a{f"{x}"}" + f""', "format", ['F"a{f"{x}"}"', 'f"{x}"', 'f""']),
    ],
)
def test_a_span_covers_what_was_written(text, kind, expected):
    assert [written for each, written in spans(text) if each == kind] == expected


def test_comments_are_kept_with_their_spans():
    text = '# one\nfacts a("# no"),  #two\n# three\n  b(  # four\n  f"#{1}")\ngoal , # five\n\n  #'
    comments = parse_file(Source("", text)).comments
    assert [comment.text for comment in comments] == ["# one", "#two", "# three", "# four", "# five", "#"]
    assert [text[comment.offset : comment.end] for comment in comments] == [comment.text for comment in comments]


def test_values_are_quoted_for_the_words_that_the_grammar_reserves():
    assert set(lalr_tables.tables().vocabulary.reserved) == {*RESERVED, "_"}


def test_the_lexer_takes_its_tokens_from_the_grammar(tmp_path):
    grammar = lalr_tables.grammar_text().replace("COMMENT: /#.*/", "COMMENT: /;.*/").replace('"goal"i', '"aim"i')
    grammar = grammar.replace('"%"', '"%" | "mod"i | "<<"').replace("| word |", "| word | COLOUR |")
    (tmp_path / "pddl_lite.lark").write_text(grammar + "COLOUR: /@[0-9a-f]{3}/\n", "utf-8")
    script = f"""
from prodsys.errors import Source
from prodsys.language.syntax import lalr_tables
lalr_tables.shipped_folder = lambda _: {str(tmp_path)!r}
from prodsys.language.syntax.parser import parse_file
print(*(node.kind for node in parse_file(Source("", "aim 1 MOD @f00 << 2 ; note")).statements[0].walk()))
"""
    assert python(script).split() == ["goal", "items", "product", "NUMBER", "mod", "COLOUR", "<<", "NUMBER"]


def test_saved_tables_spare_the_import_of_lark(tmp_path):
    (tmp_path / "pddl_lite.lark").write_text(lalr_tables.grammar_text(), "utf-8")
    lalr_tables.save(str(tmp_path))
    script = f"""
import sys, prodsys
from prodsys.language.syntax import lalr_tables
lalr_tables.shipped_folder = lambda _: {str(tmp_path)!r}
print(prodsys.parse('facts a(f"{{1}}")').facts[0], "lark" in sys.modules)
"""
    assert python(script) == "('a', ('1',)) False\n"


def python(script):
    return subprocess.run([sys.executable, "-c", script], stdout=subprocess.PIPE, text=True, check=True).stdout


def test_tables_saved_from_another_grammar_are_not_used(tmp_path, monkeypatch):
    grammar = lalr_tables.grammar_text()
    lalr_tables.save(str(tmp_path))
    grammar = grammar.replace('"goal"', '"aims"')
    (tmp_path / "pddl_lite.lark").write_text(grammar, "utf-8")
    monkeypatch.setattr(lalr_tables, "shipped_folder", lambda _: str(tmp_path))
    monkeypatch.setattr(lalr_tables, "build", lambda text: ("built", text))
    assert lalr_tables.tables.__wrapped__() == ("built", grammar)


@pytest.mark.parametrize("text", EXAMPLES, ids=lambda text: text[2:20])
def test_the_examples_parse(text):
    assert parse_file(Source("example", text)).errors == []


@pytest.mark.parametrize("texts", [SNIPPETS, [DOMAIN + PROBLEM]], ids=["pddl-lite", "PDDL"])
def test_mangled_input_raises_only_our_errors(texts):
    rng = random.Random(0)
    split = [re.findall(r"[?:]?[\w-]+|\s+|.", text) for text in texts]
    pool = [word for words in split for word in words] + ["()", '"', "\0", "\udcff"] * 5
    for _ in range(1500):
        with suppress(prodsys.InputError):
            prodsys.parse("".join(mutated(rng.choice(split), pool, rng)))


@pytest.mark.parametrize(
    ("opening", "closing"), [("(", ")"), ("-", ""), ("not ", ""), ("1 ** ", ""), ("abs(", ")"), ('f"{', '}"')]
)
def test_deep_nesting_is_refused(opening, closing):
    (found,) = diagnostics(f"const c = {opening * 3000}1{closing * 3000}")
    assert "nested" in found.message


def test_long_chains_work():
    assert value_of(" + ".join(["1"] * 3000)) == 3000
    assert value_of(" < ".join(map(str, range(3000)))) is True
    assert value_of("c0", "".join(f"const c{n} = c{n + 1}\n" for n in range(1500)) + "const c1500 = 7") == 7


def test_a_long_chain_of_calls_is_refused():
    (found,) = diagnostics("".join(f"function f{n}() = f{n + 1}()\n" for n in range(1500)) + "function f1500() = 1")
    assert "nested" in found.message
