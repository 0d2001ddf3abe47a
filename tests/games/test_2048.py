import runpy
from pathlib import Path

import pytest

from prodsys.games import Referee

EXAMPLE = runpy.run_path(str(Path(__file__).parents[2] / "examples" / "game_2048.py"))


def at(*rows, tile_is_due=False):
    game = EXAMPLE["Game2048"]()
    game.start = rows, tile_is_due
    return Referee(game)


@pytest.mark.parametrize(
    ("row", "slid"),
    [((1, 1, 1, 1), (2, 2, 0, 0)), ((0, 2, 1, 1), (2, 2, 0, 0)), ((1, 0, 1, 1), (2, 1, 0, 0))],
)
def test_a_tile_merges_once_in_a_move(row, slid):
    assert EXAMPLE["slid_left"](row) == slid


def test_both_players_take_the_win():
    referee = at((10, 1, 2, 1), (10, 2, 1, 2), (1, 3, 4, 3), (2, 4, 3, 4))
    assert referee.moves() == ["up", "down"]
    for player in ("greedy", "expected_value"):
        referee.play(EXAMPLE[player](referee))
        assert (referee.turn, EXAMPLE["best_tile"](referee)) == (None, 2048)
        referee.undo()


def test_a_new_tile_is_a_four_one_time_in_ten():
    # A 2 in the corner leaves no move, and a 4 leaves one.
    referee = at((0, 2, 3, 4), (3, 4, 5, 6), (4, 5, 6, 7), (5, 6, 7, 8), tile_is_due=True)
    with_four = referee.game.evaluate(referee.game.result(referee.state, (0, 0, 2)))
    value = referee.best_move(depth=1, method="minimax").value
    assert value == pytest.approx(0.9 * EXAMPLE["LOST"] + 0.1 * with_four)
