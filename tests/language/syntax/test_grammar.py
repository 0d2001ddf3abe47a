"""Plain Lark, with the grammar and the post-lexer, is the twin of the fast lexer and parser."""

import re
from functools import cache
from pathlib import Path
from random import Random

import pytest
from lark import Lark, Token, UnexpectedInput

from prodsys.ecosystem.postlexer import PostLexer, grammar_text
from prodsys.errors import Source
from prodsys.language.syntax.lalr_tables import tables
from prodsys.language.syntax.parser import parse_file
from tests.language.resolve.test_errors import CASES
from tests.language.syntax.test_parser import mutated
from tests.twins.constraints import RandomModel
from tests.twins.games import game_text
from tests.twins.programs import rules_program
from tests.twins.seeds import seeded

ROOT = Path(__file__).parents[3]
SHIPPED = {
    str(path.relative_to(ROOT)): path.read_text("utf-8")
    for folder in ("domains", "examples", "benchmarks", "tests")
    for path in sorted((ROOT / folder).rglob("*.pddl-lite"))
} | {
    f"{page.name}-{number}": text
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    for number, text in enumerate(re.findall(r"(?ms)^```pddl-lite\n(.*?)^```$", page.read_text("utf-8")))
}
KINDS = tables().vocabulary.kinds
COMMENTS = []


@cache
def lark():
    options = {"propagate_positions": True, "lexer_callbacks": {"COMMENT": COMMENTS.append}}
    return Lark(grammar_text(), parser="lalr", postlex=PostLexer(), **options)


def lark_shape(node):
    if isinstance(node, Token):
        return KINDS[node.type], (node.start_pos, node.end_pos), []
    span = None if node.meta.empty else (node.meta.start_pos, node.meta.end_pos)
    return node.data, span, [lark_shape(child) for child in node.children]


def our_shape(node):
    edges = [node.offset, *(edge for child in node.children for edge in (child.offset, child.end)), node.end]
    assert edges == sorted(edges), "children lie within their parent, in order"
    span = (node.offset, node.end) if node.offset < node.end else None
    return node.kind, span, [our_shape(child) for child in node.children]


def both_accept(text):
    """Whether the text parses. The two must agree on that, and on the trees, the spans and the comments."""
    ours = parse_file(Source("", text))
    COMMENTS.clear()
    try:
        theirs = lark().parse(text)
    except UnexpectedInput:
        assert ours.errors, f"only Lark refuses {text!r}"
        return False
    assert not ours.errors, f"only Lark accepts {text!r}"
    assert list(map(our_shape, ours.statements)) == list(map(lark_shape, theirs.children)), text
    assert list(map(our_shape, ours.comments)) == list(map(lark_shape, COMMENTS)), text
    return True


SPELLINGS = {
    "NAME": ["a", "f", "cost", "uses", "Goal", "board", "iffy", "_x1", "größe", "नमस्ते", "ın", "aſ"],
    "VARIABLE": ["?x", "?1", "?if", "?é"],
    "NUMBER": ["0", "1_000", "2.50", "1e-7", "2024"],
    "STRING": ['""', "'a \"b\"'", '"# {x}"', r'"\"\\\n\u00e9"'],
    "TEXT": ["f", " ", "# if", ">8", r"\"\'", "{{", "(:"],
}
GAPS = [" "] * 12 + ["\t", "\u00a0", "\n  ", "  # note\n\n# more\n  ", "\n"]
NOISE = [*"\"'{}()[]:,.#\\?-+=!;_ \n\n\n\r\0\udcff²€", "f'", 'f"', "}}", "{{", "\\u12", "2024-01-31", "2nd", "\n  "]


def derivation(rng, symbol, depth):
    """The terminals of a random derivation. Beyond the depth, each rule takes its shortest way out."""
    if not symbol.is_term:
        choices = expansions()[symbol.name]
        chosen = rng.choice(choices) if depth > 0 and rng.random() < 0.6 else choices[0]
        return [name for part in chosen for name in derivation(rng, part, depth - (len(chosen) > 1))]
    return [symbol.name]


@cache
def expansions():
    """Each rule's alternatives, with the one that derives the fewest tokens first."""
    fewest = {}

    def size(expansion):
        return sum(1 if part.is_term else fewest.get(part.name, 999) for part in expansion)

    found = {rule.origin.name: [] for rule in lark().rules}
    for rule in lark().rules:
        found[rule.origin.name].append(rule.expansion)
    for _ in found:
        fewest = {name: min(map(size, choices)) for name, choices in found.items()}
    return {name: sorted(choices, key=size) for name, choices in found.items()}


def random_statement(rng):
    """Any form that the grammar has, in any layout. A line end may fall where it spoils the statement."""
    rule = rng.choice([rule for rule in lark().rules if rule.origin.name == "statement"])
    text, within = "", []
    for terminal in (name for part in rule.expansion for name in derivation(rng, part, rng.randint(1, 5))):
        kind = KINDS.get(terminal) or {"_GIVEN": "given", "_EXPECT": "expect"}.get(terminal, ",")
        if text and not within:
            text += rng.choice(GAPS)
        elif within and kind not in ("TEXT", "{", "}", '"', "'"):
            text += " "
        text += rng.choice(SPELLINGS.get(kind, [kind, kind, kind.upper()]))
        if kind in ('f"', "f'"):
            within.append(kind)
        elif kind in ('"', "'"):
            within.pop()
    return text + rng.choice(["\n", "\n\n", " # end\n"])


def random_format(rng, depth=2):
    quote = rng.choice("\"'")
    pieces = ["a", " ", "{{", "}}", "#", "\\n", "'\"".replace(quote, ""), "{?x}", "{ f(1) :>{2}.{3:1}f}", '{"}"}']
    if depth:
        pieces += [f"{{{random_format(rng, depth - 1)}}}", f"{{1:{{{random_format(rng, depth - 1)}}}}}"]
    return f"f{quote}{''.join(rng.choices(pieces, k=rng.randint(0, 3)))}{quote}"


@pytest.mark.parametrize("name", SHIPPED)
def test_shipped_programs(name):
    assert both_accept(SHIPPED[name])


@seeded(0.1)
def test_generated_programs(rng):
    assert both_accept(rules_program(rng))
    assert both_accept(RandomModel(rng, floats=True).text)
    assert both_accept(game_text(rng))


@seeded()
def test_nested_f_strings(rng):
    assert both_accept(f"goal {random_format(rng)}\n  {random_format(rng)}")


def test_operator_headings():
    rng = Random(0)
    values = ["a", "uses", "cost", "?x", "1", '"d"', 'f"{a}, "', "f(a, b)", "(1)", "-1", "a + b", "[a, b]"]
    words = ["uses", "USES", "cost", "duration"] * 3 + values + [",", "\n "] * 5
    texts = [f"operator o uses {' '.join(rng.choices(words, k=rng.randint(1, 5)))} then p" for _ in range(1500)]
    assert 200 < sum(map(both_accept, texts)) < 1300


def test_the_sections_of_tests():
    rng = Random(0)
    words = ["given", "expect", "EXPECT", "expect(a)", "a", "(a)", "not", '"d"', 'f"{expect}"', "-", ",", "\n "]
    texts = [f"test t given {' '.join(rng.choices(words, k=rng.randint(2, 5)))}" for _ in range(600)]
    assert 10 < sum(map(both_accept, texts)) < 500


def test_every_form_of_the_grammar():
    rng = Random(0)
    accepted = [text for text in (random_statement(rng) for _ in range(6000)) if both_accept(text)]
    assert both_accept("".join(accepted[:200]))
    accepted += [f"goal {random_format(rng)}\n" for _ in range(20)]  # a specification lies too deep for those
    statements = parse_file(Source("", "".join(accepted))).statements
    seen = {node.kind for statement in statements for node in statement.walk()}
    made = {kind for _, kind, _, _, collapses in tables().productions if not collapses and kind[0] != "_"}
    assert made <= seen


def test_mutated_programs_get_the_same_verdict():
    rng = Random(0)
    texts = [marked.replace("§", "") for marked, _, _ in CASES]
    texts += [random_statement(rng) + random_statement(rng) for _ in range(150)]
    texts += [f"goal {random_format(rng)}" for _ in range(150)]
    split = [re.findall(r"\w+|\n|.", text) for text in texts]
    pool = rng.sample([word for words in split for word in words], 100) + NOISE
    verdicts = [both_accept("".join(mutated(rng.choice(split), pool, rng))) for _ in range(3000)]
    assert 500 < sum(verdicts) < 2500


@pytest.mark.parametrize(
    ("text", "accepted"),
    [
        ("", True),
        ("goal a", True),
        ("# only a comment \udcff", True),
        ("goal a\r\n  b\r\n", True),
        ("goal a(\nboard,\ngoals)", True),
        ("goal a\n  + b\n  - c", True),
        ("goal ın(aſ)", True),
        ("goal a(\ngoal)", False),
        (" goal a", False),
        ("goal a\nb", False),
        ("goal a goal b", False),
        ("factſ a", False),
        ("relation if(a)", False),
        ("goal a€", False),
        ("goal ?a€", False),
        ("goal 2024-01-31 > 1", False),
        ('goal f"a\n  b"', False),
        ('goal (f"{1 +\n  2}")', False),
        ('goal f"{1 # }"\n}"', False),
        (r'goal "\ud800"', False),
    ],
    ids=ascii,
)
def test_the_edges_of_the_layout(text, accepted):
    assert both_accept(text) == accepted
