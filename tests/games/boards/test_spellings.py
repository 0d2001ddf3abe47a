"""Games that are written with functions, aggregates and counters, on each board."""

import pytest

import prodsys
from prodsys.games import Referee
from tests.twins.games import minimax, perft

CLAIMS = """players a, b
facts turn(a), other(a, b), other(b, a), owns(a, 1), owns(b, 4)
function free(?n) = 1 <= ?n <= 6 and not owns(_, ?n)
function size(?p) = count(owns(?p, _))
derive score(?p, sum(?n for owns(?p, ?n))) if other(?p, _)
operator claim(?n: 1..6) if turn(?p), other(?p, ?q), free(?n), {} then owns(?p, ?n), turn(?q), not turn(?p)
operator pass if turn(?p), other(?p, ?q) then turn(?q), not turn(?p)
utility ?x - ?y if score(a, ?x), score(b, ?y), size(a) + size(b) >= 5
evaluate {}
"""
SOWING = """players a, b
facts turn(a), other(a, b), other(b, a), forall (?i in 0..5: pit(?i, 2)), side(a, 0), side(b, 3)
derive sowable(?k) if turn(?p), side(?p, ?b), ?k in ?b..?b + 2, pit(?k, ?n), ?n > 0
derive stuck if not sowable(_)
operator sow(?k)
  if   turn(?p), other(?p, ?q), sowable(?k), pit(?k, ?n)
  then turn(?q), not turn(?p), not pit(?k, ?n), pit(?k, 0)
       forall (pit(?i, ?m), 0 < (?i - ?k) % 6 <= ?n: not pit(?i, ?m), pit(?i, ?m + 1))
utility (1 if turn(b) else -1) if stuck
evaluate sum(?n for pit(?i, ?n), ?i < 3) / 100 + count(sowable(_)) / 1000
"""


def assert_plays_as_written(referee):
    game, state = referee.game, referee.state
    assert referee.perft(4) == perft(game, state, 4)
    for depth in (2, 3):
        assert referee.best_move(depth=depth).value == minimax(game, state, depth)[0]


@pytest.mark.parametrize(
    ("condition", "evaluation"),
    [
        ("2 * size(?p) <= size(?q) + ?n", "the(?s for score(a, ?s)) / 10"),
        ("score(?p, ?s), (?s + ?n) % 3 != 0", "max(?n for owns(a, ?n)) - min(?n for owns(b, ?n))"),
        ("abs(?n - max(?m for owns(?p, ?m))) <= 2", "mean(?n for owns(a, ?n)) - size(b) // 2"),
        ("?n > mean(?m for owns(?p, ?m))", "max(size(?p) * 2 for other(?p, _)) + (size(a) > size(b))"),
    ],
)
def test_a_game_with_aggregates_is_all_compiled(condition, evaluation, lifted, monkeypatch):
    referee = Referee(prodsys.parse(CLAIMS.format(condition, evaluation)), lifted=lifted)
    assert_plays_as_written(referee)
    assert referee.space["space"] == ("lifted" if lifted else "ground")
    for asked in ("evaluate", "utility"):
        monkeypatch.delattr(type(referee.game), asked)
    referee.board().load(referee.state)
    assert referee.best_move(depth=4).depth == 4


def test_a_counter_with_no_bound_is_named_and_searched_lifted(monkeypatch):
    monkeypatch.setattr("prodsys.games.boards.grounding._WORK_WITH_A_FREE_COUNTER", 20_000)
    referee = Referee(prodsys.parse(SOWING))
    assert_plays_as_written(referee)
    assert referee.space["space"] == "lifted"
    assert referee.space["lifted_because"].startswith("the number in pit, which changes at <text>:8:")
