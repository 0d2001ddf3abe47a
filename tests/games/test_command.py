import io

import pytest

import prodsys
from prodsys.games import Referee
from tests.games.conftest import path_of

TICTACTOE = path_of("tictactoe")


@pytest.fixture
def typed(monkeypatch):
    return lambda *lines: monkeypatch.setattr("sys.stdin", io.StringIO("".join(f"{line}\n" for line in lines)))


def test_analysis(data):
    code, found = data("play", TICTACTOE, "--best", "--after", "mark(1), mark(4) 2 5", "--exact")
    assert (code, found["status"], found["move"], found["value"], found["exact"]) == (
        0,
        "analysed",
        ["mark", 3],
        1,
        True,
    )
    _, found = data("play", TICTACTOE, "--best", "--after", "1 4 2 5 3")
    assert (found["move"], found["value"], found["line"]) == (None, 1, [])
    assert data("play", TICTACTOE, "--perft", "0")[1]["count"] == 1


@pytest.mark.parametrize("asked", [("--exact",), ("--depth", "3"), ("--after", "roll")])
def test_a_limit_that_comes_before_any_answer_is_giving_up(data, asked):
    code, found = data("play", path_of("pig"), "--time-limit", "1e-9", *asked)
    assert (code, found["status"], "value" in found) == (3, "gave_up", False)


def test_thinking_always_has_a_move(data):
    code, found = data("play", TICTACTOE, "--time-limit", "1e-9")
    assert (code, found["move"], found["exact"]) == (0, ["mark", 1], False)


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_piped_moves_with_any_line_end(data, monkeypatch, end):
    piped = io.BytesIO(end.join("14253").encode())
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(piped, "utf-8", newline="\n"))
    assert data("play", TICTACTOE, "--side", "both")[1]["value"] == 1


def test_an_arrow_key_is_not_echoed(text, typed):
    typed("\x1b[A")
    assert "'\\x1b[A' is not a legal move" in text("play", TICTACTOE)[1]


def test_terms_add_up_to_the_value(data):
    _, found = data("play", TICTACTOE, "--terms", "--depth", "2")
    assert [(term["text"], term["weight"], term["value"]) for term in found["terms_at_end"]] == [
        ("open_against(o)", 0.1, 5),
        ("open_against(x)", -0.1, 4),
    ]
    assert sum(term["share"] for term in found["terms_at_end"]) == pytest.approx(found["value"])


def test_a_game_with_a_slip_a_hint_and_an_undo(text, typed):
    typed("1", "5", "hint", "undo", "undo", "1", "2", "4")
    code, out, _ = text("play", TICTACTOE, "--exact")
    assert code == 0
    for expected in ("x 2 3\n4 o 6\n7 8 9", "5 is not a legal move", "Try mark(2)", "no move of yours"):
        assert expected in out
    assert out.endswith("x x o\nx o 6\no 8 9\n\no wins, by 1.\n")


def test_the_other_side_and_the_end_of_input(data, typed):
    typed()
    _, found = data("play", TICTACTOE, "--side", "o", "--depth", "2")
    assert (found["status"], found["moves"]) == ("unfinished", [["mark", 5]])


def test_a_match_is_repeatable_and_its_record_makes_a_book(data, tmp_path):
    record, book = str(tmp_path / "games.txt"), str(tmp_path / "book.json")
    command = "play", TICTACTOE, "--match", "random", "--match", "alpha-beta:exact", "--games", "6", "--record", record
    first, again, other = (data(*command, "--seed", seed)[1] for seed in "112")
    assert first["games"] == again["games"] != other["games"]
    engine, random = first["scores"]
    assert (engine["engine"], engine["games"], engine["lost"]) == ("alpha-beta:exact", 6, 0)
    assert engine["won"] == random["lost"] == engine["points"] > 0
    assert data("play", TICTACTOE, "--build-book", book, "--from-games", record)[1]["status"] == "built"
    assert data("play", TICTACTOE, "--best", "--book", book)[1]["stats"]["book"]


def test_a_record_starts_at_the_first_position(data, tmp_path):
    record = tmp_path / "games.txt"
    data("play", TICTACTOE, "--after", "1 4 2 5", "--match", "greedy", "--match", "auto", "--record", str(record))
    assert record.read_text().splitlines()[1].startswith("mark(1) mark(4) mark(2) mark(5) mark(3) = 1")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--best --after 10", "move 1: 10 is not a legal move"),
        ("--best --perft 2", "--best does not go with --perft"),
        ("--perft 2 --depth 2", "--depth does not go with --perft"),
        ("--games 2", "--games belongs to --match"),
        ("--match random", "at least 2 engines"),
        ("--match random --match auto:fast", "cannot read `fast`"),
        ("--side z", "there is no side z"),
        (f"--build-table {TICTACTOE}", "is also read by this command"),
    ],
)
def test_bad_usage(text, arguments, message):
    code, _, errors = text("play", TICTACTOE, *arguments.split())
    assert code == 2 and message in errors


def test_a_program_that_is_no_game(text):
    code, _, errors = text("play", path_of("blocks"))
    assert code == 2 and "has no players" in errors


def test_board_is_still_free_as_a_name():
    text = "players a\nfacts turn(a), forall (?i in 1..2:\nboard(?i))\nutility 0\nboard 1, ?i, ?i * 5 if board(?i)"
    assert Referee(prodsys.parse(text)).show() == "5 10"
    with pytest.raises(prodsys.InputError, match="three values"):
        prodsys.parse("board 1, 2")
