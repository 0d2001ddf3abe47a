"""A move that gives a key two facts is an error, on each board."""

import pytest

import prodsys
from prodsys.games import Referee

GAME = """players x, o
relation owner(cell: int, player: string) key cell
facts turn(x), other(x, o), other(o, x)
operator take(?c) if turn(?p), other(?p, ?q), ?c in 1..3, not owner(?c, ?p){} then owner(?c, ?p), turn(?q), not turn(?p)
utility 1 if count(owner(_, _)) == 3
"""


@pytest.mark.parametrize("lifted", [False, True])
def test_a_search(lifted):
    result = prodsys.best_move(prodsys.parse(GAME.format(", not owner(?c, ?q)")), lifted=lifted, exact=True)
    assert (result.value, result.stats["space"]) == (1, "lifted" if lifted else "ground")
    with pytest.raises(prodsys.RunError, match=r"owner\(\d, o\), asserted by operator take at p:4"):
        prodsys.best_move(prodsys.parse(GAME.format(""), name="p"), lifted=lifted, exact=True)


def test_the_move_is_not_made():
    referee = Referee(prodsys.parse(GAME.format("")))
    referee.play("take(1)")
    with pytest.raises(prodsys.RunError, match="two facts for the key cell = 1"):
        referee.play("take(1)")
    assert (len(referee.history), referee.turn) == (1, "o")
