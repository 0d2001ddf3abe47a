"""The shipped games have their known values and counts."""

from collections import Counter
from functools import cache, reduce
from operator import xor

import pytest

import prodsys
from prodsys.games import EndgameTable, Referee
from tests.games.conftest import domain


def test_tic_tac_toe_has_its_known_positions_and_games():
    referee = Referee(domain("tictactoe"))
    game = referee.game

    @cache
    def games(state):
        if (utility := game.utility(state)) is not None:
            return Counter([utility])
        return sum((games(game.result(state, move)) for move in game.moves(state)), Counter())

    assert games(game.start) == {1: 131_184, -1: 77_904, 0: 46_080}
    assert games.cache_info().currsize == len(EndgameTable.build(referee).entries) == 5_478
    assert referee.perft(9) == 127_872


@pytest.mark.parametrize("side", ["x", "o"])
def test_the_engine_never_loses_tic_tac_toe(side):
    referee, seen = Referee(domain("tictactoe")), set()

    def worst():
        if referee.turn is None or referee.state in seen:
            return (referee.utility or 0) * (1 if side == "x" else -1)
        seen.add(referee.state)
        results = []
        for move in [referee.best_move(time_limit=600).move] if referee.turn == side else referee.moves():
            referee.play(move)
            results.append(worst())
            referee.undo()
        return min(results)

    assert worst() == 0


def test_the_open_lines_choose_the_centre(lifted):
    result = prodsys.best_move(domain("tictactoe"), depth=2, method="alpha-beta", lifted=lifted)
    assert (str(result.move), result.value, result.exact) == ("mark(5)", 0.1, False)


def test_connect_four():
    referee = Referee(domain("connect_four"))
    assert referee.perft(5) == 7**5
    values = [referee.best_move(depth=4, method=method).value for method in ("minimax", "alpha-beta")]
    assert values[0] == values[1] == prodsys.best_move(domain("connect_four"), depth=4, lifted=True).value
    referee.play_all("4 4 3 3")
    result = referee.best_move(time_limit=600)
    assert (result.value, result.exact, len(result.line)) == (1, True, 3)


def test_a_small_connect_four_is_a_draw():
    assert prodsys.best_move(domain("connect_four", columns=4, rows=3), exact=True)[1:3] == (0, True)


@pytest.mark.parametrize("heaps", [(3, 4, 5), (1, 2, 3), (2, 2, 0), (0, 0, 4), (5, 6, 3)])
def test_nim_follows_boutons_rule(heaps, lifted):
    result = prodsys.best_move(domain("nim", **dict(zip("abc", heaps, strict=True))), exact=True, lifted=lifted)
    assert (result.value, result.exact) == (1 if reduce(xor, heaps) else -1, True)


def test_pig_settles_on_the_value_of_its_equations():
    # With a target of 2, whoever first rolls anything but a 1 wins: v = 5/6 - v/6.
    result = prodsys.best_move(domain("pig", target=2), exact=True)
    assert (result.value, result.exact) == (pytest.approx(5 / 7), False)
    assert "for ever" in result.reason


def test_othello_has_its_known_counts(lifted):
    referee = Referee(domain("othello"), lifted=lifted)
    assert [referee.perft(depth) for depth in (1, 2, 3)] == [4, 12, 56]
    assert referee.space["space"] == ("lifted" if lifted else "ground")


def test_white_wins_the_smallest_othello_by_eight_discs():
    result = prodsys.best_move(domain("othello", n=4), exact=True)
    assert (result.value, result.exact) == (-8, True)


def test_dots_and_boxes_gives_extra_turns(lifted):
    referee = Referee(domain("dots_and_boxes", rows=1, columns=2), lifted=lifted)
    referee.play_all("0 1  0 3  1 0  2 1  2 3  1 2")
    assert referee.turn == "B"
    result = referee.best_move(exact=True)
    assert (str(result.move), result.value, result.stats["space"]) == (
        "draw(1, 4)",
        -2,
        "lifted" if lifted else "ground",
    )
