"""The layout, and its laws: the program and its comments stay, and a second pass changes nothing."""

import re
from textwrap import dedent
from unicodedata import normalize

import pytest

import prodsys
from prodsys import format_text
from prodsys.authoring.layout import formatter, lines
from prodsys.authoring.layout.equivalence import is_equivalent
from prodsys.authoring.layout.passages import passages
from prodsys.errors import Source
from prodsys.language.syntax.lexer import Lexer
from prodsys.language.syntax.parser import parse_file
from tests.language.syntax.test_grammar import ROOT, SHIPPED, random_statement
from tests.twins.constraints import RandomModel
from tests.twins.games import game_text
from tests.twins.programs import rules_program
from tests.twins.seeds import seeded

LAID_OUT = [path for top in ("domains", "examples", "benchmarks") for path in (ROOT / top).rglob("*.pddl-lite")]

# What is written, and below the dashes what it becomes.
CASES = """
facts n( 1 ),n(2) ,
RULE   r PRIORITY - 1 IF n(?x),NOT(?x>1) # big
      Then print( ?x )
goal n(2)
---
facts n(1), n(2)

rule r priority -1
  if   n(?x), not (?x > 1)  # big
  then print(?x)

goal n(2)
===
relation p ( a : int=1 , b:decimal (2) , ) KEY a
load p FROM 'x.csv'
var x [ 1 .. 3 ] in[1,2]
constraint forall(p(a = ?a)as ?f:x[?f . a]==- ?a**2),exists(p(_,_)),?y=(1 if TRUE else 2)
---
relation p(a: int = 1, b: decimal(2)) key a
load p from 'x.csv'
var x[1..3] in [1, 2]
constraint forall (p(a=?a) as ?f: x[?f.a] == -?a ** 2), exists (p(_, _)), ?y = (1 if true else 2)
===
facts at(8), at(6),
        at(2), at(5),


    # the last row
# at(0)
 at(3)
      # at(4)

   # the end
---
facts
  at(8), at(6)
  at(2), at(5)

  # the last row
  # at(0)
  at(3)
  # at(4)

# the end
===
const a = 1
# About r.
rule r
 if
   a
   , b # one
   , # two
   c or
 d
 then
# About s.
rule s then # nothing yet
  halt
---
const a = 1

# About r.
rule r
  if   a
       b  # one
       # two
       c or
         d
  then

# About s.
rule s
  then  # nothing yet
       halt
===
relation wide(
a: int,        # first
      größe: float,  # second
   名前: string,     # third
)
const b = 2     # aligned
const long = 3  # too
---
relation wide(
  a: int,  # first
  größe: float,  # second
  名前: string,  # third
)
const b = 2     # aligned
const long = 3  # too
===
operator go(?a) uses x,
   "y"
   "Goes" if p(?a), ?a >
  1,
  -?a < 0 then forall (p(?b):
 q(F"{ ?b+1 :>3}  "))
---
operator go(?a) uses x,
  "y"
  "Goes"
  if   p(?a), ?a >
         1,
       -?a < 0
  then forall (p(?b):
         q(F"{ ?b+1 :>3}  "))
===
const n = 3
facts at(new-york), room(hall-1), size(n-1), gap(2-abs(n))
---
const n = 3
facts at(new-york), room(hall-1), size(n - 1), gap(2 - abs(n))
===
tasks go( 1 ),forall(p(?x):go(?x))
method here for go(?to)if at(?to)
method onward for go( ?to:place ) "On" if at(?a) then drive(?a),go(?to)
---
tasks go(1), forall (p(?x): go(?x))
method here for go(?to) if at(?to)

method onward for go(?to: place) "On"
  if   at(?a)
  then drive(?a), go(?to)
===
test young GIVEN applicant(1,19),
 driver(1) expect quote( 1 ),not flag(1)
test idle expect ready
---
test young
  given  applicant(1, 19)
         driver(1)
  expect quote(1), not flag(1)

test idle
  expect ready
===
test named "A fact may be called expect", given a, expect,
 b, expect(1), EXPECT(a or b), expect
   -1 < 0
---
test named "A fact may be called expect"
  given  a, expect,
         b, expect(1), EXPECT(a or b)
  expect -1 < 0
"""


@pytest.mark.parametrize("case", CASES[1:].split("===\n"), ids=lambda case: case[:12])
def test_the_layout(case):
    before, after = case.split("---\n")
    assert format_text(before) == after == format_text(after)


@pytest.mark.parametrize("path", LAID_OUT, ids=lambda path: path.name)
def test_the_shipped_programs_are_in_the_layout_which_their_line_breaks_alone_give(path):
    text = path.read_text("utf-8")
    assert format_text(text) == text
    assert format_text(re.sub(r"(?m)^ +(?=[^ #])", "\t", text)) == text


def test_a_long_line_breaks_within_the_fewest_brackets(monkeypatch):
    monkeypatch.setattr(lines, "WIDTH", 40)
    text = """\
        facts road(aaaa, bbbb), road(cccc, dddd), road(eeee, ffff), a, b
        derive near(?a, ?b) if road(?a, ?b), road(?b, ?a)
        goal forall (road(?a, ?b): near(?a, ?b), near(?b, ?a)), done
        const text = "a string that is much too long for any line"
        """
    assert format_text(dedent(text)) == dedent("""\
        facts
          road(aaaa, bbbb), road(cccc, dddd)
          road(eeee, ffff), a, b
        derive near(?a, ?b)
          if road(?a, ?b), road(?b, ?a)
        goal
          forall (road(?a, ?b):
            near(?a, ?b), near(?b, ?a))
          done
        const text = "a string that is much too long for any line"
        """)


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("mark", ["", "\ufeff"])
def test_the_encoding_stays(mark, ending):
    name = normalize("NFD", "Zoë")
    text = f"{mark}facts  p({name}) # \udcff\u2028\x0c😀\ngoal  p(_)".replace("\n", ending)
    assert format_text(text) == f"{mark}facts p({name})  # \udcff\u2028\x0c😀\ngoal p(_)\n".replace("\n", ending)


@pytest.mark.parametrize(("text", "result"), [("", ""), (" \n\n", ""), ("\n  # a ", "# a\n"), ("facts\n\n", "facts\n")])
def test_next_to_nothing(text, result):
    assert format_text(text) == result


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("facts a\ngoal p(1\n", "x:2:7: error: this ( is never closed"),
        ("; blocks\n(define (domain d))", "x:1:1: error: this file is PDDL"),
    ],
)
def test_what_is_refused(text, message):
    with pytest.raises(prodsys.InputError, match=re.escape(message)):
        format_text(text, name="x")


@pytest.mark.parametrize(("old", "new"), [("1, 2", "2, 1"), ("# why", ""), ("p", "P"), (")", ""), ("-", "+")])
def test_a_layout_that_would_change_the_program_is_refused(monkeypatch, old, new):
    assembled = formatter.assembled
    monkeypatch.setattr(formatter, "assembled", lambda found: assembled(found).replace(old, new))
    with pytest.raises(prodsys.Error, match="would change this program"):
        format_text("facts  p(1, 2, -3) # why")


def scrambled(text, rng):
    """The same tokens, with other spaces, line ends and letter case, and with comments."""
    pieces = []
    for tokens, _ in Lexer(text).statements():
        end, depth, within, after_comma = None, 0, 0, False
        for token in tokens:
            if end is not None and within:
                pieces.append(text[end : token.offset])
            elif end is not None:
                breaks = ["\n ", "\n\n\n\t  ", f" # {rng.random()}, (:\n   ", f"\n#{rng.random()}\n\n  # '\n "]
                may_break = depth or after_comma or token.kind in ("if", "then", "and", "==")
                pieces.append(rng.choice(breaks if may_break and rng.random() < 0.2 else [" ", " ", "   ", "\t"]))
            spelling = text[token.offset : token.end] or ","
            is_keyword = token.kind == spelling and spelling.isalpha() and not within
            pieces.append(spelling.upper() if is_keyword and rng.random() < 0.2 else spelling)
            within += (token.kind in ('f"', "f'")) - (token.kind in ('"', "'"))
            depth += (token.kind in ("(", "[")) - (token.kind in (")", "]"))
            end, after_comma = token.end, token.kind == ","
        pieces.append(rng.choice(["\n", "\n\n\n", "  # after\n", "\n  # below\n# next\n", " \n \n"]))
    return "".join(pieces)


def comments_of(text):
    return [comment.text.rstrip() for comment in parse_file(Source("", text)).comments]


def check_laws(text):
    result = format_text(text)
    assert comments_of(result) == comments_of(text)
    assert format_text(result) == result, text
    assert not re.search(r"[ \t]\n|\n\n\n|\A\n|\n\n\Z", result)
    return result


def meaning(text):
    """What the resolver makes of a text, without the places."""
    program = prodsys.parse(text)
    return re.sub(r"<text>:\d+:\d+", "", repr((program.statements(), program.facts, program.types, program.constants)))


@seeded(0.15)
def test_generated_programs_in_generated_layouts(rng):
    for text in (rules_program(rng), RandomModel(rng, floats=True).text, game_text(rng)):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(lines, "WIDTH", rng.choice([20, 50, 120]))
            assert meaning(check_laws(scrambled(text, rng))) == meaning(text)


@seeded(0.4)
def test_every_form_of_the_grammar(rng):
    statements = [random_statement(rng) for _ in range(25)]
    text = "".join(each for each in statements if not parse_file(Source("", each)).errors)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(lines, "WIDTH", rng.choice([10, 30, 120]))
        assert is_equivalent(text, check_laws(text))


def test_the_programs_of_the_manual_and_of_old_releases():
    for text in SHIPPED.values():
        check_laws(text)


def test_a_passage_starts_only_where_a_statement_does():
    text = "# a\nfacts p(\nboard,\nboard in t,\ngoals)\nboard ?r, 1, 2\nGOAL(a)\n"
    assert passages(text) == ["# a\n", "facts p(\nboard,\nboard in t,\ngoals)\n", "board ?r, 1, 2\n", "GOAL(a)\n"]
