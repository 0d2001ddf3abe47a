"""Times A* on the 8-puzzle beside a hand-written one, and the planner beside pyperplan (`pip install pyperplan`).

With no task it runs the 8-puzzle: the planning call on a loaded program, grounding included. PDDL tasks are
timed as whole processes. The time is the least CPU time of the repeats.
"""

import argparse
import compileall
import json
import resource
import subprocess
import sys
import tempfile
import time
from heapq import heappop, heappush
from math import inf
from pathlib import Path

import prodsys

PUZZLE = Path(__file__).parent.parent / "domains" / "eight_puzzle.pddl-lite"
# pyperplan's search and heuristic. The fastest on each task counts.
SATISFICING = [("gbf", "landmark"), ("gbf", "hff"), ("ehs", "hff"), ("gbf", "hadd")]
OPTIMAL = [("astar", "lmcut")]


def apart(a, b):
    return abs(a // 3 - b // 3) + abs(a % 3 - b % 3)


NEIGHBOURS = [[b for b in range(9) if apart(a, b) == 1] for a in range(9)]
DISTANCES = [[apart(cell, tile - 1) if tile else 0 for tile in range(9)] for cell in range(9)]


def manhattan(board):
    return sum(abs(i // 3 - (t - 1) // 3) + abs(i % 3 - (t - 1) % 3) for i, t in enumerate(board) if t)


def astar(start, tuned=False):
    """The cells that the blank visits. If `tuned`, the estimate is updated from a table, and not summed afresh."""
    frontier, costs, parents = [(manhattan(start), manhattan(start), start)], {start: 0}, {start: None}
    while frontier:
        total, estimate, board = heappop(frontier)
        cost = total - estimate
        if cost > costs[board]:
            continue
        if estimate == 0:
            path = []
            while parents[board]:
                path.append(board.index(0))
                board = parents[board]
            return path[::-1]
        blank = board.index(0)
        for cell in NEIGHBOURS[blank]:
            cells = list(board)
            cells[blank], cells[cell] = cells[cell], 0
            after = tuple(cells)
            if cost + 1 < costs.get(after, inf):
                costs[after], parents[after] = cost + 1, board
                if tuned:
                    left = estimate + DISTANCES[blank][board[cell]] - DISTANCES[cell][board[cell]]
                else:
                    left = manhattan(after)
                heappush(frontier, (cost + 1 + left, left, after))
    return None


def timed(work, *arguments):
    started = time.process_time()
    answer = work(*arguments)
    return time.process_time() - started, len(answer)


def puzzle(repeats):
    def planned(program):
        return prodsys.plan(program, method="astar", heuristic="file").plan

    program = prodsys.load(PUZZLE)
    tiles = {3 * row[1] + row[2]: row[0] for name, row in program.facts if name == "at"}
    board = tuple(tiles.get(cell, 0) for cell in range(9))
    rounds = [(timed(planned, program), timed(astar, board), timed(astar, board, True)) for _ in range(repeats)]
    (ours, length), *rivals = map(min, zip(*rounds, strict=True))
    print(f"{'8-puzzle':12}{'prodsys':>12}{'by hand':>12}{'speed-up':>10}")
    for name, (theirs, _) in zip(("plain A*", "tuned A*"), rivals, strict=True):
        print(f"{name:12}{1000 * ours:9.1f} ms{1000 * theirs:9.1f} ms{theirs / ours:10.1f}")
    return all(steps == length for _, steps in rivals)


def process(arguments, limit):
    """The CPU time of a Python process, which is stopped soon after the limit, and how it ended."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    done = subprocess.run(
        [sys.executable, "-m", *map(str, arguments)],
        capture_output=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_CPU, (int(limit) + 1,) * 2),
    )
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before, done.returncode, done.stdout


def pyperplan(domain, problem, setting, limit):
    """The time and the plan's length. If it is stopped there is no length; if it fails, the time is infinite too."""
    with tempfile.TemporaryDirectory() as folder:
        # It writes its plan beside the problem, so it gets a link to that.
        link = Path(folder, "problem.pddl")
        link.symlink_to(problem.resolve())
        command = ["pyperplan", "-l", "error", "-s", setting[0], "-H", setting[1], domain, link]
        seconds, exit_code, _ = process(command, limit)
        if (plan := Path(f"{link}.soln")).exists():
            return seconds, len(plan.read_text().splitlines())
        return seconds if exit_code < 0 else inf, None


def domain_of(problem):
    names = f"{problem.stem}-domain.pddl", f"{problem.stem.split('-')[0]}-domain.pddl", f"domain_{problem.name}"
    return next(filter(Path.exists, map(problem.with_name, names)), problem.with_name("domain.pddl"))


def task(problem, options):
    domain = options.domain or domain_of(problem)
    command = ["prodsys", "plan", domain, problem, "--json", *["--optimal"] * options.optimal]
    ours, exit_code, output = min(process(command, options.limit) for _ in range(options.repeats))
    name = f"{problem.parent.name}/{problem.stem}"
    if exit_code:
        print(f"{name:34}  prodsys found no plan", flush=True)
        return False
    theirs, length, remark = inf, None, "pyperplan fails on it"
    for setting in OPTIMAL if options.optimal else SATISFICING:
        seconds, steps = pyperplan(domain, problem, setting, min(theirs, options.limit) if length else options.limit)
        if (steps is None, seconds) < (length is None, theirs):
            theirs, length, remark = seconds, steps, " ".join(setting) if steps else "at least: it was stopped"
    cost = json.loads(output)["cost"]
    if differs := options.optimal and length not in (None, cost):
        remark += f"; the costs differ: {cost} and {length}"
    figures = f"{theirs:10.2f} s{theirs / ours:10.1f}" if theirs < inf else ""
    print(f"{name:34}{ours:8.2f} s{figures:22}  {remark}", flush=True)
    return not differs


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("problems", nargs="*", type=Path, help="PDDL problem files")
    parser.add_argument("--domain", type=Path, help="their domain file (default: the one beside each)")
    parser.add_argument("--optimal", action="store_true", help="time --optimal beside A* with LM-cut")
    parser.add_argument("--repeats", type=int, default=5, help="pyperplan runs once in each setting")
    parser.add_argument("--limit", type=float, default=60, help="CPU seconds for each process")
    options = parser.parse_args()
    if not options.problems:
        return 0 if puzzle(options.repeats) else 1
    # An installed package has its bytecode, as pyperplan does; a checkout may not.
    compileall.compile_dir(Path(prodsys.__file__).parent, quiet=1)
    print(f"{'task':34}{'prodsys':>10}{'pyperplan':>12}{'speed-up':>10}  its best setting")
    agreed = [task(problem, options) for problem in options.problems]
    return 0 if all(agreed) else 1


if __name__ == "__main__":
    sys.exit(main())
