"""The LALR driver against Lark's own, and both front ends against mangled and oversized input."""

import random
import re
from contextlib import suppress
from pathlib import Path

import pytest
from lark import Lark, Token, UnexpectedToken

import prodsys
from prodsys.errors import Source
from prodsys.files import shipped_folder
from prodsys.language import tables
from prodsys.language.lexer import Lexer
from prodsys.language.parser import _parse, parse_file
from prodsys.language.syntax import BadSyntax
from tests.language.pddl.test_translate import DOMAIN, PROBLEM
from tests.language.reading import diagnostics, value_of
from tests.language.test_errors import CASES

EXAMPLES = [path.read_text("utf-8") for path in sorted(Path(shipped_folder("domains")).glob("*.pddl-lite"))]
SNIPPETS = [marked.replace("§", "") for marked, _, _ in CASES]


def mutated(items, pool, rng):
    items = list(items)
    for _ in range(rng.randint(1, 2)):
        start = rng.randrange(len(items) + 1)
        items[start : start + rng.randint(0, 1)] = rng.sample(pool, rng.randint(0, 1))
    return items


def test_lark_accepts_the_same_token_streams():
    lark = Lark(tables.grammar_text(), parser="lalr", lexer="basic", start="statement")
    names = {terminal.pattern.value: terminal.name for terminal in lark.terminals}

    def lark_accepts(tokens):
        parser = lark.parse_interactive("")
        try:
            for token in tokens:
                parser.feed_token(Token(names.get(token.kind, token.kind), token.text))
            parser.feed_eof()
        except UnexpectedToken:
            return False
        return True

    def we_accept(tokens):
        try:
            _parse(tokens, "statement", text)
        except BadSyntax:
            return False
        return True

    text = "\n".join([*EXAMPLES, *SNIPPETS, 'const c = (f"{1:>{2}}" if ?f.a else -2 ** 3)'])
    streams = [tokens for tokens, _ in Lexer(text).statements()]
    pool = [token for tokens in streams for token in tokens]
    rng = random.Random(0)
    streams += [mutated(rng.choice(streams), pool, rng) for _ in range(2000)]
    verdicts = [we_accept(tokens) for tokens in streams]
    assert verdicts == [lark_accepts(tokens) for tokens in streams]
    assert 200 < sum(verdicts) < len(streams) - 200


def test_tables_saved_from_another_grammar_are_not_used(tmp_path, monkeypatch):
    grammar = tables.grammar_text()
    (tmp_path / tables.TABLES_FILE).write_text('[[1, "old"], [[], [], {}, {}]]')
    (tmp_path / "pddl_lite.lark").write_text(grammar, "utf-8")
    monkeypatch.setattr(tables, "shipped_folder", lambda _: str(tmp_path))
    monkeypatch.setattr(tables, "build", lambda text: ("built", text))
    assert tables.tables.__wrapped__() == ("built", grammar)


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
