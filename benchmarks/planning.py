"""Runs the planner and a peer in turn on every PDDL task under a folder, and tabulates them by domain.

A task's domain is the file of its folder that defines the domain it names; among several, the one whose file name
shares most with the task's. Times are CPU seconds of the whole process tree.

Fast Downward runs LAMA-first, or A* with LM-cut, or blind A* where it refuses that; and every plan is replayed by
pddl_check.py, which shares no code with prodsys. Kairos (`pip install kairos-planner`), for numeric, temporal and large
tasks, stops at its first plan, and its validator checks every plan.
"""

import argparse
import os
import re
import signal
import subprocess
import sys
import tempfile
import threading
from collections import defaultdict
from functools import partial
from pathlib import Path
from statistics import geometric_mean
from typing import NamedTuple

from pddl_check import InvalidPlan, Task, read

PEER_REFUSES = 34


class Outcome(NamedTuple):
    cost: float | None
    seconds: float
    megabytes: float
    exit_code: int = 0
    fault: str = ""


def words(path):
    return set(re.split(r"[-_.]", path.stem))


def tasks_under(folder):
    domains, problems = defaultdict(list), []
    for path in sorted(folder.resolve().rglob("*.pddl")):
        text = re.sub(";.*", "", path.read_text("latin-1")).lower()
        if named := re.search(r"\(\s*:domain\s+([^\s)]+)", text):
            problems.append((path, named[1]))
        elif named := re.search(r"\(\s*domain\s+([^\s)]+)", text):
            domains[path.parent, named[1]].append(path)
    for problem, name in problems:
        if candidates := domains[problem.parent, name]:
            yield max(candidates, key=lambda path: len(words(path) & words(problem))), problem
        else:
            print(f"{problem}: no file beside it defines the domain {name}", file=sys.stderr)


def replayed(files, plan):
    return Task(*files).replay(read(plan))


def validated(kairos, files, plan):
    """The metric's value, or else the makespan, which for a sequence is its length."""
    done = subprocess.run([kairos, "validate", *files, plan], capture_output=True, text=True)
    values = re.findall(r"(?:makespan|metric) ([-+.\de]+)", done.stderr)
    if done.returncode or not values:
        raise InvalidPlan((done.stdout + done.stderr).strip()[:200])
    return float(values[-1])


def attempt(command, files, limit, check=replayed):
    with tempfile.TemporaryDirectory() as folder:
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        process = subprocess.Popen(command, cwd=folder, start_new_session=True, **quiet)
        watchdog = threading.Timer(3 * limit + 5, os.killpg, (process.pid, signal.SIGKILL))
        watchdog.start()
        _, status, usage = os.wait4(process.pid, 0)
        watchdog.cancel()
        process.returncode = os.waitstatus_to_exitcode(status)
        megabytes = usage.ru_maxrss / (1024**2 if sys.platform == "darwin" else 1024)
        outcome = Outcome(None, usage.ru_utime + usage.ru_stime, megabytes, process.returncode)
        if process.returncode or outcome.seconds > limit:
            return outcome
        try:
            return outcome._replace(cost=check(files, Path(folder, "plan")))
        except (InvalidPlan, FileNotFoundError) as error:
            return outcome._replace(fault=f"invalid plan: {error}")


def is_kairos(options):
    return options.peer.stem == "kairos"


def run_both(files, options):
    limit = options.time_limit
    command = [sys.executable, "-m", "prodsys", "plan", *files, "--plan-file=plan", f"--time-limit={limit}"]
    check = partial(validated, options.peer.resolve()) if is_kairos(options) else replayed
    ours = attempt(command + ["--optimal"] * options.optimal, files, limit, check)
    command = [sys.executable, options.peer.resolve(), "--plan-file=plan", f"--overall-time-limit={limit + 2}s"]
    if is_kairos(options):
        settings = ["--no-anytime", "--threads", "1", "--timeout", str(limit), "--output", "plan"]
        peer = attempt([options.peer.resolve(), *files, *settings], files, limit, check)
    elif options.optimal:
        peer = attempt([*command, *files, "--search", "astar(lmcut())"], files, limit)
        if peer.exit_code == PEER_REFUSES:
            peer = attempt([*command, *files, "--search", "astar(blind())"], files, limit)
    else:
        peer = attempt([*command, "--alias", "lama-first", *files], files, limit)
    if ours.exit_code not in (0, 1, 3) or (ours.exit_code == 1 and peer.cost is not None):
        ours = ours._replace(fault=f"exit {ours.exit_code}")
    if options.optimal and None not in (ours.cost, peer.cost) and ours.cost != peer.cost:
        ours = ours._replace(fault=f"cost {ours.cost:g} against {peer.cost:g}")
    return ours, peer


def row(name, pairs, floor):
    solved = [sum(pair[side].cost is not None for pair in pairs) for side in (0, 1)]
    both = [(ours, peer) for ours, peer in pairs if (ours.cost or 0) > 0 and (peer.cost or 0) > 0]
    ratios = [
        (max(b.seconds, floor) / max(a.seconds, floor), a.cost / b.cost, a.megabytes / b.megabytes) for a, b in both
    ]
    means = [f"{geometric_mean(column):.2f}" for column in zip(*ratios, strict=True)] or [""] * 3
    return f"| {' | '.join(map(str, [name, len(pairs), *solved, *means]))} |"


def table(by_domain, floor):
    head = "| Domain | Tasks | Solved | By the peer | Speed-up | Cost | Memory |\n" + "| --- " * 7 + "|"
    every = [pair for pairs in by_domain.values() for pair in pairs]
    return "\n".join([head, row("All", every, floor), *(row(*entry, floor) for entry in sorted(by_domain.items()))])


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--peer", type=Path, required=True, help="the path of fast-downward.py or of kairos")
    parser.add_argument("--optimal", action="store_true")
    parser.add_argument("--only", default="", help="a regular expression on a task's path")
    parser.add_argument("--time-limit", type=int, default=10, metavar="SECONDS")
    parser.add_argument("--floor", type=float, default=0, metavar="SECONDS", help="count a shorter time as this long")
    options = parser.parse_args()
    if not options.peer.is_file():
        parser.error(f"there is no file {options.peer}")
    if options.optimal and is_kairos(options):
        parser.error("Kairos proves no plan optimal")
    by_domain = defaultdict(list)
    for domain, problem in tasks_under(options.folder):
        if re.search(options.only, str(problem)):
            pair = run_both((domain, problem), options)
            by_domain[problem.parent.name].append(pair)
            cells = (f"{each.cost!s:>10} {each.seconds:6.2f} s {each.megabytes:5.0f} MB {each.fault}" for each in pair)
            print(f"{problem.parent.name + '/' + problem.stem:50}", " |".join(cells), file=sys.stderr)
    if not by_domain:
        parser.error(f"there is no task under {options.folder}")
    print(table(by_domain, options.floor))
    return any(ours.fault for pairs in by_domain.values() for ours, _ in pairs)


if __name__ == "__main__":
    sys.exit(main())
