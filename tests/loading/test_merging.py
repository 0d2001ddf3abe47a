"""Loaded facts among written ones, and the sequence that holds many of them."""

import copy
import pickle
from unittest.mock import patch

import pytest

import prodsys
from prodsys.language.fact_sequence import compact
from prodsys.loading import initialization
from prodsys.loading.merging import MOST_IN_TUPLE

SIZE = MOST_IN_TUPLE + 500
RELATION = "relation r(id: int, name: string, amount: float = none)\n"
ROWS = [(number, f"né{number % 50}", number / 2 if number % 7 else None) for number in range(SIZE)]


@pytest.fixture(scope="module")
def parse(tmp_path_factory):
    folder = tmp_path_factory.mktemp("merging")
    for name, rows in (("a.csv", ROWS), ("b.csv", [ROWS[5000], (-1, "new", None), ROWS[0]])):
        lines = (f"{number},{text},{'' if amount is None else amount}\n" for number, text, amount in rows)
        (folder / name).write_text("id,name,amount\n" + "".join(lines), "utf-8")
    return lambda text: prodsys.parse(RELATION + text, name=str(folder / "main"))


@pytest.fixture(scope="module")
def program(parse):
    return parse('facts start, r(1, "né1", 0.5)\nload r from "a.csv"\nfacts r(2, "né2", 1), end\nload r from "b.csv"')


FACTS = (
    ("start", ()),
    *(("r", row) for row in (ROWS[1], ROWS[0], *ROWS[2:])),
    ("end", ()),
    ("r", (-1, "new", None)),
)


def test_each_fact_stands_where_it_is_first_written(program):
    assert repr(tuple(program.facts)) == repr(FACTS)
    positions = program.fact_positions
    places = [(positions[index].file[-4:], positions[index].line) for index in (1, 2, 3, -3, -2, -1)]
    assert places == [("main", 2), (".csv", 2), (".csv", 4), (".csv", SIZE + 1), ("main", 4), (".csv", 3)]
    assert list(positions) == [positions[index] for index in range(len(FACTS))]
    repeat = program.repeats["r"]
    assert (repeat.row, repeat.first.line, repeat.again.line, repeat.number) == (ROWS[5000], 5002, 2, 2)


def test_many_facts_behave_as_their_tuple(program):
    facts = program.facts
    assert not isinstance(facts, tuple)
    assert facts == FACTS and facts != FACTS[:-1] and facts != FACTS[::-1] and hash(facts) == hash(FACTS)
    assert tuple(reversed(facts)) == FACTS[::-1] and facts[4090:4100:3] == FACTS[4090:4100:3]
    assert FACTS[-1] in facts and facts.index(FACTS[9]) == 9
    for index in (len(FACTS), -len(FACTS) - 1):
        with pytest.raises(IndexError):
            facts[index]
    with pytest.raises(TypeError):
        facts[0] = FACTS[0]
    assert pickle.loads(pickle.dumps(program)) == copy.deepcopy(program) == program


def test_few_facts_are_a_tuple(parse):
    assert type(parse('load r from "b.csv"').facts) is tuple


def test_an_engine_explains_a_loaded_fact(program):
    engine = prodsys.Engine(program)
    assert len(engine) == len(FACTS)
    assert engine.why('r(9000, "né0", 4500.0)').position.line == 9002


@pytest.mark.parametrize(
    "values",
    [[1, -2], [1, 2**31], [1, 2**63], [0.5, None], [None, 2**70], [None], [1, 1.0], [1, 2.5, None], ["a", None]],
)
def test_a_compact_column_has_the_same_values(values):
    column = compact(values)
    assert repr(list(column)) == repr([column[index] for index in range(len(column))]) == repr(values)


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("const n = count(r(_, _, _))", lambda program: program.constants["n"]),
        ("derive d(?i) if r(?i, _, _)\ntype t = ?i for d(?i)", lambda program: len(program.types["t"])),
        ("facts forall (r(?i, _, _): s(?i))", lambda program: len(program.facts) - 3),
        ("rule a priority count(r(_, _, _)) if 1 < 2 then halt", lambda program: program.rules[0].priority.value),
    ],
)
def test_what_is_evaluated_at_the_start_sees_loaded_facts(parse, text, value):
    assert value(parse(f'{text}\nload r from "b.csv"')) == 3


def test_facts_that_nothing_reads_at_the_start_are_not_copied(parse):
    with patch.object(initialization, "Matcher", wraps=initialization.Matcher) as matcher:
        parse('load r from "b.csv"\nfacts s(1), t(2)\nconst n = count(s(_))\nrule a if r(_, _, _) then halt')
    _, database = matcher.call_args.args
    assert [len(database.table(name)) for name in "rst"] == [0, 1, 0]


def test_a_misspelt_string_is_compared_with_loaded_ones(parse):
    (warning,) = parse('load r from "a.csv"\nload r from "b.csv"\ngoal r(_, new, _), r(_, neww, _)').warnings
    assert (warning.message, warning.hint) == ("nothing produces the value neww", "did you mean new?")
