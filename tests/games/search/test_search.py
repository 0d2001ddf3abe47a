import signal
import threading

import pytest

import prodsys
from prodsys.games import Book, IllegalMove, Match, Referee
from tests.games.conftest import domain

COUNTDOWN = """
const n = 10
players a, b
facts turn(a), other(a, b), other(b, a), left(n)
operator take(?k: 1..1) if turn(?p), other(?p, ?q), left(?n), ?n > 0
  then left(?n - ?k), not left(?n), turn(?q), not turn(?p)
utility (1 if turn(b) else -1) if left(0)
"""
# Grabbing looks good for one move. Then b takes back twice as much.
HORIZON = """
players a, b
relation gain(n)
facts turn(a), other(a, b), other(b, a), step(0)
operator grab if turn(a), not grabbed then grabbed, gain(1), turn(b), not turn(a)
operator punish if turn(b), grabbed, not gain(-2) then gain(-2), turn(a), not turn(b)
operator wait(?k: 1..6) if turn(?p), other(?p, ?q), step(?n), ?n < 20
  then step(?n + 1), not step(?n), turn(?q), not turn(?p)
utility sum(?n for gain(?n)) if step(20)
evaluate sum(?n for gain(?n))
"""


class Tree:
    """A state is the path into nested tuples, whose leaves are utilities."""

    players, start = ("max", "min"), ()

    def __init__(self, *tree):
        self.tree = tree

    def node(self, state):
        return self.tree if not state else self.node(state[:-1])[state[-1]]

    def turn(self, state):
        return self.players[len(state) % 2]

    def moves(self, state):
        return range(len(self.node(state)))

    def result(self, state, move):
        return (*state, move)

    def utility(self, state):
        return None if isinstance(self.node(state), tuple) else self.node(state)


def test_the_trace_has_the_windows_and_the_pruned_branches():
    result = prodsys.best_move(Tree((3, 12, 8), (2, 4, 6), (14, 5, 2)), method="alpha-beta", trace=True)
    assert (result.move, result.value, result.exact, result.line) == (0, 3, True, (0, 0))
    assert (result.stats["nodes"], result.stats["cutoffs"]) == (11, 1)
    first, second, _ = result.tree.children
    assert (first.kind, first.bound, first.value) == ("min", "=", 3)
    assert (second.bound, second.value, second.alpha, second.beta) == ("<=", 2, 3, float("inf"))
    assert [child.kind for child in second.children] == ["end", "pruned", "pruned"]


def test_a_large_tree_is_not_traced():
    with pytest.raises(prodsys.InputError, match="at most 2,000 nodes"):
        prodsys.best_move(domain("connect_four"), trace=True)


@pytest.mark.parametrize("method", ["auto", "minimax", "alpha-beta"])
def test_it_wins_soon_and_loses_late(method):
    assert prodsys.best_move(Tree(((1,),), 1), method=method).move == 1
    assert prodsys.best_move(Tree(-1, ((-1,),)), method=method).move == 1


def test_thinking_takes_a_win_however_large_the_evaluation():
    game = Tree((((0,),),), 1)
    game.bounds, game.evaluate = (0, 1), lambda state: 50
    assert prodsys.best_move(game, time_limit=600)[:4] == (1, 1, True, (1,))
    assert prodsys.best_move(game, depth=1, method="minimax")[:3] == (0, 50, False)


def test_a_depth_gives_the_plain_value_though_the_evaluation_swings(lifted):
    result = prodsys.best_move(prodsys.parse(HORIZON), depth=1, lifted=lifted)
    assert (str(result.move), result.value, result.stats["extensions"]) == ("grab", 1, 0)


def test_a_depth_gives_the_plain_value_though_a_win_is_nearer():
    game = Tree(((((0,),),),), 1)
    game.bounds = (0, 1)
    assert prodsys.best_move(game, depth=3)[:5] == (1, 1, True, (1,), 1)
    game.evaluate = lambda state: 50 * (len(state) == 3)
    assert prodsys.best_move(game, depth=3)[:3] == (0, 50, False)


@pytest.mark.parametrize(("statement", "depth"), [("", None), ("unsettled grabbed, not gain(-2)", 1)])
def test_extension_cures_the_horizon_effect(statement, depth, lifted, monkeypatch):
    monkeypatch.setattr("prodsys.games.search.iterative_deepening.MAX_DEPTH", 1)  # as if thinking had time for one move
    program, settings = prodsys.parse(HORIZON + statement), {"depth": depth, "time_limit": 600, "lifted": lifted}
    fooled = prodsys.best_move(program, extend=False, **settings)
    cured = prodsys.best_move(program, **settings)
    assert (str(fooled.move), fooled.value) == ("grab", 1)
    assert (str(cured.move), cured.value, cured.stats["extensions"] > 0) == ("wait(1)", 0, True)


def test_probcut_saves_nodes_and_is_never_exact():
    referee = Referee(domain("connect_four", columns=5, rows=4))
    sound, pruned = referee.best_move(depth=7), referee.best_move(depth=7, probcut=True)
    assert pruned.stats["probcuts"] > 0 and pruned.stats["nodes"] < sound.stats["nodes"]
    assert not prodsys.best_move(domain("tictactoe"), after="1 4 2 5", probcut=True).exact


def test_a_move_is_ready_with_no_time(lifted):
    referee = Referee(domain("connect_four"), lifted=lifted)
    result = referee.best_move(time_limit=0)
    assert (result.move in referee.moves(), result.exact, result.depth) == (True, False, 0)
    assert "time limit" in referee.best_move(exact=True, time_limit=0.05).reason
    assert referee.best_move(depth=2, method="minimax").value == 0  # the stop has left nothing behind


def test_ctrl_c_leaves_the_last_answer():
    class Impatient(Tree):
        def evaluate(self, state):
            if len(state) == 2:
                raise KeyboardInterrupt
            return sum(state)

    referee = Referee(Impatient(((0,),), ((0,),)))
    with pytest.raises(KeyboardInterrupt):
        referee.best_move(time_limit=600, extend=False)
    assert referee.so_far()[:6] == (1, 1, False, (1,), 1, "interrupted")


def test_long_lines(lifted):
    result = prodsys.best_move(prodsys.parse(COUNTDOWN, constants={"n": 1201}), exact=True, lifted=lifted)
    assert (result.value, result.exact, len(result.line)) == (1, True, 1201)


def test_an_endless_line_is_never_exact():
    class Endless(Tree):
        def node(self, state):
            return (0,)

        def turn(self, state):
            return "max"

        def result(self, state, move):
            return (state or 0) + 1

    result = prodsys.best_move(Endless(), exact=True)
    assert (result.exact, result.reason) == (False, "some lines are longer than 10,000 moves")


@pytest.mark.skipif(not hasattr(signal, "pthread_kill"), reason="it sends a signal")
@pytest.mark.parametrize("receiver", [threading.main_thread, threading.current_thread])
def test_ctrl_c_far_down_a_line_stops_the_search(receiver):
    class Deep(Tree):
        start = 0

        def node(self, state):
            return (0, 1)

        def turn(self, state):
            return self.players[state % 2]

        def result(self, state, move):
            visits.append(state)
            if len(visits) == 2000:
                signal.pthread_kill(receiver().ident, signal.SIGINT)
            return state + 1

    visits = []
    with pytest.raises(KeyboardInterrupt):
        prodsys.best_move(Deep(), depth=1500, method="minimax", plain=True)
    assert max(visits) == 1499


def test_a_draw_by_repetition_is_proved_without_every_line(lifted):
    # The king can never be caught, and there are far too many lines that do not repeat to try them.
    program = prodsys.parse("""
players a, b
facts turn(a), other(a, b), other(b, a), at(a, 0), at(b, 6)
operator go(?d) if turn(?p), other(?p, ?q), at(?p, ?x), ?d in [-2, -1, 1, 2]
  then at(?p, (?x + ?d) % 12), not at(?p, ?x), turn(?q), not turn(?p)
utility (1 if turn(b) else -1) if at(a, ?x), at(b, ?x)
""")
    referee = Referee(program, lifted=lifted)
    assert referee.best_move(exact=True)[1:3] == (0, True)
    referee.play_all("1 1 -1 -1")
    assert (referee.turn, referee.utility, referee.is_repetition) == (None, 0, True)


def test_an_evaluation_counts_only_where_it_is_asked_for(lifted):
    program = prodsys.parse(COUNTDOWN + "evaluate 1 / (1 if left(6) else 0)")
    assert prodsys.best_move(program, depth=4, method="alpha-beta", lifted=lifted).value == 1
    assert prodsys.best_move(program, exact=True, lifted=lifted).value == -1
    with pytest.raises(prodsys.RunError, match="zero"):
        prodsys.best_move(program, depth=3, method="alpha-beta", lifted=lifted)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("operator m if turn(a) then not turn(a)", "nobody's turn"),
        ("operator m if turn(a) then turn(b)", r"turn\(a\) and turn\(b\) hold at once"),
        ("operator m if turn(a) then turn(c), not turn(a)", "turn of c, who is not a player"),
        ("operator m if turn(a) then turn(b), not turn(a)", "b has no move"),
        ("operator m then n(1), n(2)\nutility ?n if n(?n)", "two values, 1 and 2"),
        ("operator m then n(x)\nutility ?n if n(?n)", "the utility is x"),
        ("operator m then n(2 ** 60 + 1)\nutility ?n if n(?n)", "the utility is 1152921504606846977"),
        ("operator m if ?n in 1..2 then n(?n)", "two outcomes, which differ by \\?n"),
        ("operator m weight ?n if ?n in 1..2 then done", "two weights, which differ by \\?n"),
        ("operator m(?n: 1..2) weight 1 - ?n then done", r"m\(2\) weighs -1"),
        ("operator m weight 0 then turn(chance), not turn(a)", "every outcome of chance weighs 0"),
    ],
)
def test_faults_of_a_game(text, message, lifted):
    program = prodsys.parse(f"players a, b\nrelation done\nfacts turn(a)\n{text}\nutility 0 if done")
    with pytest.raises(prodsys.RunError, match=message):
        prodsys.best_move(program, exact=True, lifted=lifted)


def test_a_fault_in_a_state_that_is_never_reached_does_not_count():
    text = "players a\nfacts turn(a), n(2)\noperator m if n(?n) then n(2 // ?n - 1), not n(?n)\nutility 5 if n(0)"
    assert prodsys.best_move(prodsys.parse(text))[1:3] == (5, True)


def test_it_starts_from_an_engines_facts():
    engine = prodsys.Engine(domain("tictactoe"))
    engine.add_all("taken", [(1, "x"), (2, "x"), (4, "o"), (5, "o")])
    assert str(prodsys.best_move(engine).move) == "mark(3)"


def test_illegal_moves_are_refused_and_change_nothing():
    referee = Referee(domain("tictactoe"))
    for move in (("mark", 5), "MARK 1", "(mark 2)", "3"):
        referee.play(move)
    for moves in ("4 5", [("mark", 10)], [7], ["4 6"], "jump(4)", "4 7 8 9"):
        with pytest.raises(IllegalMove):
            referee.play_all(moves)
        assert len(referee.history) == 4


@pytest.mark.parametrize(
    "settings",
    [{"depth": -1}, {"depth": 1.5}, {"method": "best"}, {"deep": 2}, {"exact": True, "depth": 2}, {"book": "b.json"}],
)
def test_bad_settings(settings):
    with pytest.raises(prodsys.InputError):
        prodsys.best_move(Tree(1), **settings)


def test_a_plans_statements_are_refused_and_those_of_a_model_are_not():
    game = "players a\nfacts turn(a), n(0)\noperator up if n(0) then n(1), not n(0)\nutility 1 if n(1)\n"
    for statement, message in (("constraint n(0)", "`constraint`"), ("minimize count(n(_))", "`minimize`")):
        with pytest.raises(prodsys.InputError, match=message) as caught:
            prodsys.best_move(prodsys.parse(game + statement))
        assert caught.value.position.line == 5
    assert prodsys.best_move(prodsys.parse(game + "var x in 1..3\nconstraint x > 1\nminimize x")).value == 1


def test_faults_of_a_python_game():
    with pytest.raises(prodsys.InputError, match="has no players"):
        prodsys.best_move("game.pddl-lite")
    for game, message in ((Tree((), 1), "no move"), (Tree(float("nan")), "utility in"), (Tree("1"), "utility in")):
        with pytest.raises(prodsys.RunError, match=message):
            prodsys.best_move(game)


@pytest.mark.parametrize(
    ("slip", "message"),
    [
        (lambda: Referee(Tree), "Tree is a class"),
        (lambda: Referee(type("Heavy", (Tree,), {"weight": 3})(1)), "weight must be a method"),
        (lambda: Referee(type("Late", (Tree,), {"start": lambda self: ()})(1)), "start must be its first state"),
        (lambda: prodsys.best_move(Tree(1), after=0), "0 is no list of moves"),
        (lambda: Referee(Tree(1)).undo("1"), "cannot take back '1'"),
        (lambda: Match(Referee(Tree(1)), ["auto", "random"]), "a map from names to settings"),
        (lambda: Match(Referee(Tree(1)), {"a": "auto", "b": "random"}), "a map from names to settings"),
        (lambda: Book.from_games(Referee(domain("nim")), ["1 2 = 1"], 2), "is no recorded game"),
    ],
)
def test_slips_in_python(slip, message):
    with pytest.raises(prodsys.InputError, match=message):
        slip()


def test_wrong_bounds_are_refused():
    game = Tree(1, 5)
    game.bounds = (0, 1)
    with pytest.raises(prodsys.RunError, match="is 5, which is outside the game's bounds"):
        prodsys.best_move(game)
    for game.bounds in (None, 1, (1, 0), ("a", "b"), (0, 1, 2)):
        with pytest.raises(prodsys.InputError, match="cannot be a game's bounds"):
            prodsys.best_move(game)


@pytest.mark.parametrize(
    ("more", "has_chance"),
    [
        ("facts card(chance)", False),
        ("operator draw if at(9) then card(chance)", False),
        ("facts other(c, chance)", True),
        ("operator roll if at(9) then turn(chance)", True),
        ("operator roll if at(9) then other(a, chance)", True),
        ("operator roll if at(9), ?p in [chance] then turn(?p)", True),
        ("facts card(chance)\nderive top(?c) if card(?c)\noperator roll if at(9), top(?p) then turn(?p)", True),
        ("relation pair(p, q)\noperator roll if pair(_, ?q) as ?f then modify ?f(q=chance), turn(?q)", True),
    ],
)
def test_a_game_has_chance_only_if_that_can_get_the_turn(more, has_chance, lifted):
    text = """players a, b
facts turn(a), other(a, b), other(b, a), at(0)
operator wait if turn(?p), other(?p, ?q) then turn(?q), not turn(?p)
utility 1 if at(9)
evaluate 0.5
"""
    result = prodsys.best_move(prodsys.parse(text + more), depth=3, lifted=lifted)
    assert (result.value, result.exact) == ((0.5, False) if has_chance else (0, True))


def test_an_outcome_with_a_cost_is_refused():
    text = "players a\nfacts turn(chance)\noperator m(?n: 1..2) cost ?n if turn(chance) then n(?n)\nutility ?n if n(?n)"
    with pytest.raises(prodsys.InputError, match="m is an outcome of chance, and has a cost"):
        prodsys.best_move(prodsys.parse(text))
    assert prodsys.best_move(prodsys.parse(text.replace("cost", "weight"))).value == 5 / 3


def test_an_expected_line_does_not_go_round_for_ever():
    result = prodsys.best_move(domain("pig", target=3), exact=True)
    assert " ".join(map(str, result.line)) == "roll bust roll bust"


def test_a_game_that_cannot_repeat_shares_its_transpositions():
    # No single move of Nim shows that it cannot be undone; that follows from the largest heaps down.
    result = prodsys.best_move(domain("nim", a=5, b=6, c=7), depth=18, method="minimax")
    assert (result.value, result.exact, result.stats["nodes"] < 50_000) == (1, True, True)
