"""What counts as an engine, a book or a table is settled by what it is, not by a name."""

import pytest

import prodsys
from prodsys.errors import InputError


class Countdown:
    players, start = ("a", "b"), 1
    base_facts = "the game's own business"

    def turn(self, state):
        return "a"

    def moves(self, state):
        return ["take"]

    def result(self, state, move):
        return state - 1

    def utility(self, state):
        return None if state else 1


def test_a_python_game_may_share_an_attribute_with_an_engine():
    result = prodsys.best_move(Countdown(), exact=True)
    assert (result.move, result.value) == ("take", 1)


@pytest.mark.parametrize(("setting", "name"), [("book", "Book"), ("table", "EndgameTable")])
def test_a_namesake_of_a_stored_class_is_refused(setting, name):
    with pytest.raises(InputError, match=rf"{setting} must be a prodsys\.games\.{name}"):
        prodsys.best_move(Countdown(), **{setting: type(name, (), {})()})
