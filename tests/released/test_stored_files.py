"""Files that a release stored must open whole for ever. Each folder is named after the commit that wrote it."""

import datetime
import json
from pathlib import Path

import pytest

import prodsys
from prodsys.games import Book, EndgameTable, Referee

RELEASES = sorted(folder for folder in Path(__file__).parent.iterdir() if (folder / "facts.json").exists())

pytestmark = pytest.mark.parametrize("folder", RELEASES, ids=lambda folder: folder.name)


@pytest.mark.parametrize("name", ["facts.json", "facts.yaml"])
def test_saved_facts(folder, name):
    engine = prodsys.Engine(prodsys.load(folder / "orders.pddl-lite"))
    engine.load(folder / name)
    assert [tuple(order) for order in engine.facts("order")] == [
        (1, 'Zoë "Z"', 1250.5, datetime.date(2024, 3, 1), True, "no"),
        (2, "007", 80.0, datetime.date(2024, 12, 25), False, None),
    ]
    assert [fact.value for fact in engine.facts("reading")] == [10**400, float("inf"), "2024-03-01", 2.5]


def test_saved_members_in_an_earlier_spelling(folder, tmp_path):
    (tmp_path / "old.json").write_text('{"format": "prodsys facts", "version": 1, "facts": [["r", "cafe\\u0301", 1]]}')
    engine = prodsys.Engine(
        prodsys.parse("type shop = cafe\u0301\ntype yes = true, false\nrelation r(a: shop, b: yes)")
    )
    engine.load(tmp_path / "old.json")
    assert repr(engine.base_facts()) == repr([("r", ("caf\u00e9", True))])


def test_plan(folder):
    program = prodsys.load(folder / "blocks.pddl-lite")
    steps = prodsys.read_plan(folder / "blocks.plan", program)
    assert (len(steps), prodsys.validate(program, steps).status) == (4, "valid")


def test_opening_book(folder):
    program = prodsys.load(folder / "tictactoe.pddl-lite")
    result = prodsys.best_move(program, book=Book.read(folder / "book.json"))
    assert (str(result.move), result.stats["book"]) == ("mark(5)", True)


def test_endgame_table(folder):
    table = EndgameTable.read(folder / "table.json")
    assert len(table.entries) == len(json.loads((folder / "table.json").read_text())["positions"])
    result = prodsys.best_move(prodsys.load(folder / "nim.pddl-lite"), table=table)
    assert (str(result.move), result.value, result.exact) == ("take(1, 2)", 1, True)
    assert result.stats["lookups"] > 0


@pytest.mark.parametrize("lifted", [False, True])
def test_a_game_with_every_kind_of_node_and_value(folder, lifted):
    referee = Referee(prodsys.load(folder / "every_form.pddl-lite"), lifted=lifted)
    book, table = Book.read(folder / "every_form.book.json"), EndgameTable.read(folder / "every_form.table.json")
    fresh = EndgameTable.build(referee)
    assert len(fresh.entries) == len(table.entries)
    for move in referee.moves():
        referee.play(move)
        assert table.value(referee) == fresh.value(referee) is not None
        assert referee.best_move(book=book).stats["book"]
        assert referee.best_move(table=table).stats["lookups"] > 0
        assert referee.best_move(table=fresh).stats["lookups"] > 0
        referee.undo()


def test_an_old_file_is_written_back_in_its_own_version(folder, tmp_path):
    Book.read(folder / "book.json").write(tmp_path / "book.json")
    assert (tmp_path / "book.json").read_text() == (folder / "book.json").read_text()
