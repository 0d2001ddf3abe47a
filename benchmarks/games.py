"""Times Connect Four beside OpenSpiel and easyAI (`pip install open_spiel easyAI`), and plays 2048.

All three search with the same evaluation, and must return the same value. Ours is the call on a loaded
program, grounding included. The time is the least CPU time of the repeats.
"""

import argparse
import runpy
import sys
import time
from pathlib import Path

import prodsys

ROOT = Path(__file__).parent.parent
CONNECT_FOUR = ROOT / "domains" / "connect_four.pddl-lite"
CENTRE = [3 - abs(column - 3) for column in range(7)]


def timed(work, *arguments, **settings):
    started = time.process_time()
    answer = work(*arguments, **settings)
    return time.process_time() - started, answer


def open_spiel(depth):
    import pyspiel
    from open_spiel.python.algorithms.minimax import alpha_beta_search

    def centre(state):  # from the moves, which is far quicker than reading the board
        worths = [CENTRE[column] for column in state.history()]
        return (sum(worths[::2]) - sum(worths[1::2])) / 100

    game = pyspiel.load_game("connect_four")
    seconds, (value, _) = timed(alpha_beta_search, game, None, centre, depth, 0)
    return seconds, value


def easy_ai(depth):
    from easyAI import AI_Player, Negamax
    from easyAI.games import ConnectFour

    def centre(game):  # for the player to move
        if game.lose():
            return -1
        discs = (game.board == game.current_player).sum(axis=0) - (game.board == game.opponent_index).sum(axis=0)
        return int(discs @ CENTRE) / 100

    search = Negamax(depth, centre)
    seconds, _ = timed(search, ConnectFour([AI_Player(search), AI_Player(search)]))
    return seconds, search.alpha


def connect_four(options):
    program, depth = prodsys.load(options.program), options.depth
    runs = [timed(prodsys.best_move, program, depth=depth, method="alpha-beta") for _ in range(options.repeats)]
    ours, result = min(runs, key=lambda run: run[0])
    print(f"Connect Four to depth {depth}\n{'prodsys':12}{ours:9.3f} s  value {result.value}")
    print(f"{'first call':12}{runs[0][0]:9.3f} s  with its imports")
    agreed = True
    for name, peer, repeats in (("OpenSpiel", open_spiel, options.repeats), ("easyAI", easy_ai, 1)):
        theirs, value = min(peer(depth) for _ in range(repeats))
        agreed &= value == result.value
        print(f"{name:12}{theirs:9.3f} s  value {value}  speed-up {theirs / ours:,.1f}", flush=True)
    return agreed


def speed(options):
    referee = prodsys.games.Referee(prodsys.load(options.program))
    referee.board()
    for name, settings in (("plain, depth 10", {"depth": 10, "plain": True}), ("with tables, depth 14", {"depth": 14})):
        runs = (timed(referee.best_move, method="alpha-beta", **settings) for _ in range(options.repeats))
        seconds, result = min(runs, key=lambda run: run[0])
        nodes = result.stats["nodes"]
        print(f"alpha-beta, {name}: {nodes:,} nodes in {seconds:.2f} s, {nodes / seconds / 1e6:.1f} million a second")
    return True


def solve(options):
    program = prodsys.load(options.program, constants={"columns": 5, "rows": 4})
    seconds, result = timed(prodsys.best_move, program, exact=True)
    print(f"5 columns by 4 rows: value {result.value} in {seconds:.2f} s, {result.stats['nodes']:,} nodes")
    return result.exact and result.value == 0


def tiles(options):
    example = runpy.run_path(str(ROOT / "examples" / "game_2048.py"))
    for player in ("greedy", "expected_value"):
        seconds = moves = won = 0
        for seed in range(options.games):
            spent, referee = timed(example["play"], example["Game2048"](), example[player], seed)
            seconds, moves = seconds + spent, moves + len(referee.history) // 2
            won += example["best_tile"](referee) >= 2048
        print(f"2048, {player}: reached in {won} of {options.games} games, {1000 * seconds / moves:.1f} ms a move")
    return True


PARTS = {"peers": connect_four, "speed": speed, "solve": solve, "2048": tiles}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(PARTS)} (default: all)")
    parser.add_argument("--program", type=Path, default=CONNECT_FOUR, help="another file with the same game")
    parser.add_argument("--depth", type=int, default=8)
    parser.add_argument("--repeats", type=int, default=5, help="easyAI runs once")
    parser.add_argument("--games", type=int, default=20, help="of 2048")
    options = parser.parse_args()
    if unknown := set(options.parts) - PARTS.keys():
        parser.error(f"there is no part {unknown.pop()}")
    agreed = [PARTS[part](options) for part in options.parts or PARTS]
    return 0 if all(agreed) else 1


if __name__ == "__main__":
    sys.exit(main())
