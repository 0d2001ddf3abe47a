"""Books and endgame tables."""

import json
from pathlib import Path

import pytest

import prodsys
from prodsys.games import Book, EndgameTable, Referee
from tests.games.conftest import domain, path_of

NIM = Path(path_of("nim")).read_text("utf-8")


@pytest.fixture
def table_file(tmp_path):
    EndgameTable.build(Referee(domain("nim"))).write(tmp_path / "table.json")
    return tmp_path / "table.json"


def test_a_table_answers_at_once_also_from_a_larger_start(table_file, lifted):
    table = EndgameTable.read(table_file)
    result = prodsys.best_move(domain("nim"), table=table, lifted=lifted)
    assert (str(result.move), result.value, result.exact, result.stats["nodes"]) == ("take(1, 2)", 1, True, 13)
    assert len(result.line) == len(prodsys.best_move(domain("nim"), exact=True).line)
    larger = prodsys.best_move(domain("nim", a=6), table=table, exact=True, lifted=lifted)
    assert (str(larger.move), larger.exact, larger.stats["lookups"] > 0) == ("take(1, 5)", True, True)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("utility 1", "utility 2"),
        ("?n == 0", "?n <= 1"),
        ("1..?n\n", "1..1\n"),
        ("other(second, first)", "other(x, y)"),
    ],
)
def test_other_rules_are_refused(table_file, old, new):
    with pytest.raises(prodsys.InputError, match="built for other rules"):
        prodsys.best_move(prodsys.parse(NIM.replace(old, new, 1)), table=EndgameTable.read(table_file))


def test_layout_and_evaluation_are_not_rules(table_file):
    program = prodsys.parse(f"\n# more\n{NIM}\nevaluate 0.5")
    assert prodsys.best_move(program, table=EndgameTable.read(table_file)).stats["lookups"] == 12


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda text: text[:-20], "not valid JSON"),
        (lambda text: text.replace('"version": 2', '"version": 3'), "format 3"),
        (lambda text: text.replace("[1.0", "[-1.0", 1), "damaged"),
        (lambda text: text.replace("[1.0", "[null", 1), "damaged"),
        (lambda text: text.replace("endgame table", "opening book"), "not an endgame table"),
        (lambda text: "[]", "not an endgame table"),
    ],
)
def test_a_bad_file_is_refused(table_file, change, message):
    table_file.write_text(change(table_file.read_text()))
    with pytest.raises(prodsys.InputError, match=message):
        EndgameTable.read(table_file)


def test_a_file_may_be_reformatted(table_file):
    entries = EndgameTable.read(table_file).entries
    table_file.write_text(json.dumps(json.loads(table_file.read_text()), indent=1), "utf-8-sig", newline="\r\n")
    assert EndgameTable.read(table_file).entries == entries


def test_a_book_from_searches(tmp_path):
    referee = Referee(domain("tictactoe"))
    Book.from_searches(referee, 2, depth=2).write(tmp_path / "book.json")
    book = Book.read(tmp_path / "book.json")
    assert (len(book.entries), referee.history) == (10, ())
    result = referee.best_move(book=book)
    assert (str(result.move), result.value, result.exact, result.stats["book"]) == ("mark(5)", 0.1, False, True)
    assert referee.best_move(book=book, exact=True).exact
    referee.play_all("5 1")
    assert "book" not in referee.best_move(book=book, depth=1).stats


def test_a_book_has_no_move_that_was_not_searched():
    assert not Book.from_searches(Referee(domain("tictactoe")), 2, time_limit=0).entries


def test_a_book_from_games_prefers_a_good_record_to_one_lucky_game():
    referee = Referee(domain("tictactoe"))
    games = [("1 2", 1)] + [("5 1", 1)] * 9 + [("5 1", 0)] + [("2 5", -1)] * 10
    book = Book.from_games(referee, games, 2)
    assert (str(book.look_up(referee).move), book.look_up(referee).value) == ("mark(5)", 0.9)
    referee.play(("mark", 1))
    assert book.look_up(referee) is None  # its one reply lost


def test_each_bad_record_is_named_by_its_line(tmp_path):
    path = tmp_path / "games.txt"
    path.write_text("# games\n5 1 = draw\n\n5 5 = 0\n5 1 0\n1 4 2 5 3 = 0-1\n", "utf-8-sig", newline="\r\n")
    with pytest.raises(prodsys.InputError) as caught:
        Book.from_games(Referee(domain("tictactoe")), path, 2)
    assert [(found.position.line, found.message) for found in caught.value.diagnostics] == [
        (4, "move 2: 5 is not a legal move"),
        (5, "this game has no result"),
        (6, "this game ends with 1, and its result is given as -1"),
    ]


@pytest.mark.parametrize("name", ["connect_four", "dots_and_boxes", "pig", "tictactoe"])
def test_the_rules_do_not_depend_on_where_they_are_written(name):
    moved = prodsys.parse("# more\n\n" + Path(path_of(name)).read_text("utf-8"))
    assert Referee(moved).game.rules_text() == Referee(domain(name)).game.rules_text()
