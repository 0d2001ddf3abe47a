"""What a search counts, and where its time goes, under a limit. The clock is one that each evaluation moves on."""

from types import SimpleNamespace

import pytest

import prodsys
from prodsys import kernels
from prodsys.games import referee
from prodsys.games.search import clock
from prodsys.games.search.iterative_deepening import COUNTERS
from tests.games.conftest import domain
from tests.games.search.test_search import Tree


class Slow:
    """An endless game, in which an evaluation takes a second."""

    players, start, seconds = ("max", "min"), (), 0

    def turn(self, state):
        return self.players[len(state) % 2]

    def moves(self, state):
        return range(3)

    def result(self, state, move):
        return (*state, move)

    def utility(self, state):
        return None

    def evaluate(self, state):
        self.seconds += 1
        return sum(state) % 5


@pytest.fixture
def slow(monkeypatch):
    game = Slow()
    for module in (clock, referee):
        monkeypatch.setattr(module, "time", SimpleNamespace(monotonic=lambda: game.seconds))
    return game


def counts(result):
    return [result.stats[counter] for counter in COUNTERS]


@pytest.mark.skipif(not kernels.compiled(), reason="too slow uncompiled")
def test_minimax_counts_the_textbooks_nodes():
    result = prodsys.best_move(domain("tictactoe"), method="minimax", plain=True, depth=9, time_limit=600)
    assert result.stats["nodes"] == 549_946


@pytest.mark.parametrize("method", ["minimax", "alpha-beta", "auto"])
@pytest.mark.parametrize("depth", [3, 6, 9])
def test_a_limit_that_is_not_met_changes_no_plain_count(method, depth):
    settings = {"method": method, "plain": True, "depth": depth, "after": "1 2 5"}
    timed, untimed = (prodsys.best_move(domain("tictactoe"), time_limit=limit, **settings) for limit in (600, None))
    assert (timed[:6], counts(timed)) == (untimed[:6], counts(untimed))


def test_a_value_that_is_proved_early_does_not_shorten_a_plain_search():
    game = Tree(5, (1, (((7, 8), 9), 6)))
    timed, untimed = (prodsys.best_move(game, method="minimax", plain=True, depth=6, time_limit=t) for t in (600, None))
    assert (timed.depth, counts(timed)) == (6, counts(untimed))


def test_a_limit_that_is_met_gives_the_last_whole_search_with_its_counts(slow):
    result = prodsys.best_move(slow, method="minimax", plain=True, depth=9, time_limit=100)
    assert (result.depth, result.stats["nodes"], result.reason) == (3, 1 + 3 + 9 + 27, "the time limit was reached")


@pytest.mark.parametrize("probcut", [False, True])
@pytest.mark.parametrize("seconds", [6, 10, 30, 70, 200])
def test_calibration_leaves_the_search_most_of_its_time(slow, seconds, probcut):
    unextended = prodsys.best_move(slow, time_limit=seconds, extend=False).depth
    assert prodsys.best_move(slow, time_limit=seconds, probcut=probcut).depth >= max(1, unextended - 1)


def test_an_extension_that_cannot_be_finished_leaves_the_answer_without_it(slow):
    slow.unsettled = lambda state: True
    assert prodsys.best_move(slow, time_limit=10)[:5] == (2, 2, False, (2,), 1)
