"""Every sound method, on every kind of board, against plain minimax."""

import pytest

import prodsys
from prodsys.games import EndgameTable, Referee
from tests.twins.games import GraphGame, best_of, extended, game_text, minimax, move_results, perft, race_text
from tests.twins.seeds import seeded

SOUND = [
    {"method": "minimax"},
    {"method": "minimax", "plain": True},
    {"method": "alpha-beta"},
    {"method": "alpha-beta", "plain": True},
    {"method": "alpha-beta", "time_limit": 600},
    {"method": "auto"},
]
TO_THE_END = 100


def wander(referee, rng, most):
    """Make a few moves that do not end the game, and return the earlier states."""
    line = []
    for _ in range(rng.randint(0, most)):
        if referee.turn:
            line.append(referee.state)
            referee.play(referee.random_move(rng))
            if not referee.turn:
                referee.undo()
                line.pop()
    return tuple(line)


def check(referee, result, line, depth):
    game, state = referee.game, referee.state
    value, distance = minimax(game, state, depth, line)
    if hasattr(game, "weight"):
        assert result.value == pytest.approx(value, abs=1e-12)
        if result.move is not None:
            assert move_results(game, state, depth, line)[result.move][0] == pytest.approx(value, abs=1e-12)
        referee.play_all(result.line)
    else:
        assert result.value == value
        results = move_results(game, state, depth, line)
        assert results[result.move] == (value, distance)
        assert depth == TO_THE_END or result.move == best_of(game, state, results)
        referee.play_all(result.line)
        assert distance in (None, len(result.line))
        if depth != TO_THE_END or value:
            assert value == (game.evaluate(referee.state) if referee.turn else referee.utility)
    referee.undo(len(result.line))


@seeded(3)
def test_a_search_to_a_depth_gives_what_minimax_does(rng):
    chance, cycles = rng.random() < 0.3, rng.random() < 0.6
    game = GraphGame(rng, chance, cycles)
    referee = Referee(game)
    line, depth = wander(referee, rng, 3), rng.randint(1, 7)
    has_end = not cycles or (len(game.players) == 2 and not hasattr(game, "weight"))
    for settings in SOUND:
        result = referee.best_move(depth=depth, **settings)
        check(referee, result, line, depth)
        if result.exact and has_end:
            assert result.value == pytest.approx(minimax(game, referee.state, TO_THE_END, line)[0], abs=1e-12)


@seeded(1)
def test_each_first_move_has_its_value_or_a_true_bound(rng):
    game = GraphGame(rng, chance=rng.random() < 0.3, cycles=rng.random() < 0.5)
    referee = Referee(game)
    line, depth = wander(referee, rng, 3), rng.randint(1, 5)
    for settings in SOUND if referee.turn not in (None, "chance") else ():
        result, root = referee.best_move(depth=depth, **settings), referee.searched_root()
        truth = move_results(game, referee.state, depth, line)
        assert root.value == result.value and sorted(child.move for child in root.children) == sorted(truth)
        for child in root.children:
            gap = round(truth[child.move][0] - child.value, 9)
            assert {"=": gap == 0, "<=": gap <= 0, ">=": gap >= 0}[child.bound]
            assert child.value <= root.value if root.kind == "max" else child.value >= root.value
            assert child.move != result.move or (child.bound, child.value) == ("=", result.value)


@seeded(3)
def test_extension_does_not_depend_on_the_searches_before_it(rng):
    game, depth = GraphGame(rng, chance=False, cycles=rng.random() < 0.7, size=20), rng.randint(1, 4)
    game.unsettled = {node for node in range(20) if rng.random() < 0.9}.__contains__
    for settings in ({}, {"time_limit": 600}, {"plain": True}):
        assert prodsys.best_move(game, depth=depth, **settings).value == extended(game, 0, depth)


@seeded(3)
def test_a_search_to_the_end_and_the_table_give_what_minimax_does(rng):
    chance = rng.random() < 0.3
    game = GraphGame(rng, chance, cycles=False, size=12)
    if not chance and rng.random() < 0.8:
        game = GraphGame(rng, chance, cycles=True, size=12)
        game.players = ("a", "b")
    referee = Referee(game)
    table = EndgameTable.build(referee)
    line = wander(referee, rng, 3)
    assert table.value(referee) == pytest.approx(minimax(game, referee.state, TO_THE_END)[0], abs=1e-12)
    for settings in [*SOUND, {"table": table}, {"method": "minimax", "table": table}]:
        result = referee.best_move(exact=True, **settings)
        assert result.exact
        check(referee, result, line, TO_THE_END)
    thinking = referee.best_move(time_limit=600)
    assert (thinking.exact, thinking.value) == (True, result.value)


@seeded(1)
def test_the_table_that_ignores_the_line_proves_only_what_is_true(rng):
    """Without the help of retrograde analysis, which would otherwise finish such small games."""
    game = GraphGame(rng, chance=False, cycles=True, size=16)
    game.players = ("a", "b")
    referee = Referee(game)
    line = wander(referee, rng, 3)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("prodsys.games.search.iterative_deepening.IterativeDeepening._solved_whole", lambda _: False)
        for method in ("minimax", "alpha-beta"):
            result = referee.best_move(exact=True, method=method)
            assert result.exact
            check(referee, result, line, TO_THE_END)


@seeded(0.5)
def test_a_graph_as_a_program_is_the_same_game(rng):
    game = GraphGame(rng, rng.random() < 0.4, cycles=rng.random() < 0.5)
    program, depth = prodsys.parse(game.text()), rng.randint(1, 6)
    for lifted in (False, True):
        referee = Referee(program, lifted=lifted)
        result = referee.best_move(depth=depth, method="alpha-beta")
        assert result.stats["space"] == ("lifted" if lifted else "ground")
        assert result.value == pytest.approx(minimax(game, 0, depth)[0], abs=1e-12)
        assert referee.perft(depth) == perft(game, 0, depth)


@seeded(0.8)
def test_the_ground_game_is_the_lifted_one(rng):
    program = prodsys.parse(rng.choice([game_text, game_text, race_text])(rng))
    ground, lifted = Referee(program), Referee(program, lifted=True)
    if not ground.turn:
        return
    line, depth = wander(ground, rng, 4), rng.randint(1, 4)
    lifted.play_all(ground.history)
    for method in ("minimax", "alpha-beta"):
        result = ground.best_move(depth=depth, method=method)
        assert result.stats["space"] == "ground"
        assert result[:2] == lifted.best_move(depth=depth, method=method)[:2]
        check(lifted, result, line, depth)
    assert ground.perft(depth) == perft(lifted.game, lifted.state, depth)
    if rng.random() < 0.3:
        assert EndgameTable.build(ground).entries == EndgameTable.build(lifted).entries
