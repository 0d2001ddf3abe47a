"""The layout of a file, its names and its literals."""

import datetime
from contextlib import suppress

import pytest

import prodsys
from prodsys.language.syntax.lexer import STATEMENTS, Lexer, _any_token
from prodsys.language.syntax.tree import BadSyntax
from prodsys.language.values import RESERVED, text_of, written
from tests.language.reading import assert_one_error, diagnostics, rows, value_of
from tests.twins.seeds import seeded


@pytest.mark.parametrize(
    "text",
    [
        "facts out(1), out(2)",
        "facts out(1), out(2),",
        "facts out(1,), out(2),\n",
        "facts\n out(1)\n\t\tout(2)",
        "facts out(1),\n  out(2),\n",
        "# first\n\nfacts out(1)  # one\n\n# in column 1\n   \n  out(2)\n# last",
        "facts out(1)\r\n  out(2)\r\n",
        "facts out(1)\r  out(2)\r",
        "\ufefffacts out(1), out(2)",
        "facts out(\n1\n), out(1\n  + 1)",
        "facts out(one), out(two)\nconst two = one +\n  1\nconst one = 1",
        "facts out(1) and out(2)",
        "facts\nFacts out(1)\nFACTS out(2), out(1)",
    ],
)
def test_layouts(text):
    assert rows(text) == [(1,), (2,)]


def test_a_line_end_separates_a_name_from_a_bracket():
    (rule,) = prodsys.parse("facts a, b\nrule r if a\n  (a or b)\n  not b\n  then b\n  not a").rules
    assert [type(node).__name__ for node in rule.conditions] == ["Pattern", "Or", "Not"]
    assert [type(node).__name__ for node in rule.effects] == ["Assert", "Retract"]


def test_keywords_in_any_case():
    text = 'RULE r PRIORITY 2 GROUP g IF a AND NOT b, TRUE THEN b, PRINT("x"), Focus(g), HALT\nFACTS a\nSTRATEGY LEX'
    program = prodsys.parse(text)
    (rule,) = program.rules
    assert (rule.priority.value, rule.group, program.strategy) == (2, "g", "lex")
    assert [effect.verb for effect in rule.effects[1:]] == ["print", "focus", "halt"]


@pytest.mark.parametrize("word", [*STATEMENTS, "cost", "weight", "move", "priority", "group", "from", "floor", "count"])
def test_a_soft_keyword_is_a_name(word):
    text = f"""
relation {word}({word})
facts
  {word}({word})
operator {word}(?{word}) cost 2
  if {word}({word}=?{word})
  then done
goal done
"""
    result = prodsys.plan(prodsys.parse(text))
    assert (result.plan, result.cost) == (((word, (word,)),), 2)


@pytest.mark.parametrize("word", sorted(RESERVED))
def test_a_reserved_word_is_no_name(word):
    assert_one_error(f"relation §{word}(a)", "unexpected", "reserved word")


@pytest.mark.parametrize("name", ["größe", "дом", "日本", "नमस्ते", "مدينة", "_x1"])
def test_names_in_any_script(name):
    assert rows(f"facts {name}({name}), forall ({name}(?{name}): out(?{name}))") == [(name,)]


def test_names_keep_their_case():
    assert rows("facts out(a), out(A)") == [("a",), ("A",)]


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("cough", "cough"),
        ('"a # b"', "a # b"),
        ("'say \"x\"'", 'say "x"'),
        (r'"\"\\\n\t\u00e9\u0000"', '"\\\n\té\0'),
        ('"if"', "if"),
        ('""', ""),
        ("-12", -12),
        ("1_000", 1000),
        ("1" + "0" * 700, 10**700),
        ("2.50", 2.5),
        ("1e-7", 1e-7),
        ("True", True),
        ("false", False),
        ("NONE", None),
        ('date("2024-02-29")', datetime.date(2024, 2, 29)),
    ],
    ids=lambda value: repr(value)[:20],
)
def test_a_literal_and_its_spelling(text, value):
    found = value_of(text)
    assert found == value
    assert isinstance(found, type(value))
    assert value_of(written(found)) == value


def test_an_integer_may_be_longer_than_python_would_print():
    assert text_of(value_of("9" * 6000 + " + 1")) == "1" + "0" * 6000


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ('f"{1234.5:,.2f} due"', "1,234.50 due"),
        ('F"{{{1 + 1}}}"', "{2}"),
        ('f"{\'x\':>{1 + 2}}|{"y"}"', "  x|y"),
        ('f"{true} {none} {cough}"', "true none cough"),
        ('f"{(1 if 2 > 3 else 4):03}"', "004"),
        ("f\"{f'{1}'}\"", "1"),
        ('f"{date("2024-03-01"):%d/%m}"', "01/03"),
        ('f""', ""),
    ],
)
def test_f_strings(text, value):
    assert value_of(text) == value


@pytest.mark.parametrize(
    ("marked", "message", "hint"),
    [
        ("operator §pick-up(?x) then b", "no hyphens", "pick_up"),
        ("facts §on-the-table(A)", "no hyphens", "on_the_table"),
        ("facts at(§room-1)", "no hyphens", "room_1"),
        ("facts at(a)\ngoal at(§?my-var)", "no hyphens", "?my_var"),
        ("goal on§(?x, B\nfacts on(A, B)", "never closed", "add )"),
        ('facts a(§"x)\ngoal a(1)', "string is never closed", '"'),
        ('facts a(f"§{1")', "{ is never closed", "{{"),
        ('facts a(f"§}")', "closes nothing", "}}"),
        ('facts a("§\\q")', "unknown escape", "\\\\"),
        ("facts a(§“x”)", "unexpected character", "straight quotes"),
        ("facts a(§\u22121)", "unexpected character", "plain minus"),
        ("facts a§; b", "unexpected character", "commas"),
        ("facts a(§.5)", "unexpected character", "0.5"),
        ("facts a(5§.)", "unexpected `.`", "both sides"),
        ("facts a(§2nd)", "neither a number nor a name", '"2nd"'),
        ("facts a(§1e999)", "too large", ""),
        ("facts a(§2024-01-31)", "subtraction", 'date("2024-01-31")'),
        ('facts a(date(§"2023-02-29"))', "not a date", "year-month-day"),
        ("facts §in(a, b)", "unexpected `in`", "reserved word"),
        ('facts a("x" §"y")', 'unexpected `"y"`', "comma"),
        ("facts a(1\n  §2)", "unexpected `2`", "comma"),
        ("  §facts a", "column 1", "indentation"),
        ("facts a\n  goal §a", "unexpected `a`", "indentation"),
        ("§fatcs a\ngoal a", "cannot start with", "did you mean facts?"),
        ("facts a\nrule r\n§if a\nthen b\ngoal b", "cannot start with `if`", "indent"),
        ("facts a(1)\nderive b(?x)\n§if a(?x)", "cannot start with `if`", "indent"),
        ("§// note", "cannot start with", "#"),
        ("facts a\nrule r\n  if a\n  than §b", "unexpected", "did you mean then?"),
        ("facts a\nrule r if a§", "expected `then`", "the form is"),
        ("facts a\nrule r §when a then a", "unexpected `when`", "`if`"),
        ("rule r if 1 =§> 1 then a", "unexpected `>`", ">="),
        ("rule r if a(?x), ?x §is 1 then a(1)", "unexpected `is`", "=="),
        ("rule r if a then assert §b", "unexpected `b`", "fact alone"),
        ("rule r if a then retract §a", "unexpected `a`", "as ?f"),
        ("goal forall (a(?x), b(?x)§)", "expected `:`", "forall (conditions:"),
        ("goal sum(?x for a(?x) §if ?x > 0) > 0", "unexpected `if`", "commas"),
        ("facts a(x§: 1)", "unexpected `:`", "x=value"),
        ("const n = 1 §if true else 2", "unexpected `if`", "brackets"),
        ("const n = 1\n  §- 3", "line break", "end the line above"),
        ("type t = §{a, b}", "unexpected character", "commas"),
    ],
)
def test_a_slip_gives_one_message(marked, message, hint):
    assert_one_error(marked, message, hint)


def test_a_constant_may_be_subtracted_from_without_spaces():
    assert value_of("n-1", "const n = 3") == 2


def test_a_message_shows_the_line_and_a_caret():
    (found,) = diagnostics("facts née(1)\ngoal\n\tnée(?x), ?y > 1", name="f")
    assert str(found).splitlines()[:3] == ["f:3:11: error: nothing binds ?y", "   née(?x), ?y > 1", "            ^"]


PIECES = [
    *"a Z _ ? ?x 0 17 2024 -01-31 . .. e E5 + - * / < = ! , : # é ٣ ² ~ \\ \\n ' \"".split(),
    *(" ", "\t", "\n", "\u00a0", "\x00", "\x7f", "'a b'", '"a\'#"'),
]


def by_the_grammar(text):
    """The extent of each token that the grammar's patterns find, up to the first fault."""
    for match in _any_token().finditer(text):
        kind = match.lastgroup
        if kind == "other" or (kind in ("NAME", "VARIABLE") and not match[kind].replace("?", "_").isidentifier()):
            return
        if kind not in ("line_end", "COMMENT"):
            yield match.span(kind)


@seeded()
def test_the_scanner_of_plain_tokens_agrees_with_the_grammar(rng):
    for _ in range(100):
        text = "".join(rng.choices(PIECES, k=rng.randint(1, 8)))
        lexer = Lexer(text)
        with suppress(BadSyntax):
            lexer.fragment()
        assert [(token.offset, token.end) for token in lexer.tokens] == list(by_the_grammar(text)), text
