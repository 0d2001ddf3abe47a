"""Runs the planner and a peer in turn on every PDDL or HDDL task under a folder, and tabulates them by domain.

A task's domain is the file of its folder that defines the domain it names; among several, the one whose file name
shares most with the task's. Times are CPU seconds of the whole process tree.

Fast Downward runs LAMA-first, or A* with LM-cut, or blind A* where it refuses that; and every plan is replayed by
pddl_check.py, which shares no code with prodsys. Kairos (`pip install kairos-planner`), for numeric, temporal and large
tasks, stops at its first plan, and its validator checks every plan. HyperTensioN, for HDDL, runs as it did in the
competition of 2020; `pandaPIparser`, from PATH, verifies our plans, and a plan's cost is its number of steps.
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

PEERS = ("fast-downward.py", "kairos", "Hype.rb")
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
    for path in sorted(folder.resolve().rglob("*.[ph]ddl")):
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


def steps_in(files, plan):
    steps = re.search(r"^==>\n(.*?)^root", plan.read_text(), re.M | re.S)
    if not steps:
        raise InvalidPlan("no decomposition")
    return steps[1].count("\n")


def verified(files, plan):
    done = subprocess.run(["pandaPIparser", "--verify", *files, plan], capture_output=True, text=True)
    if not re.search(r"Plan verification result: \S*true", done.stdout):
        raise InvalidPlan(done.stdout.strip()[-200:])
    return steps_in(files, plan)


def attempt(command, files, limit, check):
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


def run_fast_downward(files, options):
    limit = options.time_limit
    command = [sys.executable, options.peer, "--plan-file=plan", f"--overall-time-limit={limit + 2}s"]
    if not options.optimal:
        return attempt([*command, "--alias", "lama-first", *files], files, limit, replayed)
    outcome = attempt([*command, *files, "--search", "astar(lmcut())"], files, limit, replayed)
    if outcome.exit_code == PEER_REFUSES:
        return attempt([*command, *files, "--search", "astar(blind())"], files, limit, replayed)
    return outcome


def run_kairos(files, options):
    settings = ["--no-anytime", "--threads", "1", "--timeout", str(options.time_limit), "--output", "plan"]
    return attempt([options.peer, *files, *settings], files, options.time_limit, partial(validated, options.peer))


def run_hypertension(files, options):
    """It has no time limit and prints its plan. It respells names, so that plan is counted and not verified."""
    shell = f'ulimit -t {options.time_limit + 1}; RUBY_THREAD_VM_STACK_SIZE=200000000 exec "$@" >plan'
    command = ["ruby", "--disable=all", "-s", options.peer, "-IPC", *files, "typredicate", "pullup", "dejavu", "run"]
    return attempt(["sh", "-c", shell, "sh", *command], files, options.time_limit, steps_in)


def run_both(files, options):
    run_peer, check = {
        "fast-downward.py": (run_fast_downward, replayed),
        "kairos": (run_kairos, partial(validated, options.peer)),
        "Hype.rb": (run_hypertension, verified),
    }[options.peer.name]
    limit = options.time_limit
    command = [sys.executable, "-m", "prodsys", "plan", *files, "--plan-file=plan", f"--time-limit={limit}"]
    ours = attempt(command + ["--optimal"] * options.optimal, files, limit, check)
    peer = run_peer(files, options)
    if ours.exit_code not in (0, 1, 3) or (ours.exit_code == 1 and peer.cost is not None):
        ours = ours._replace(fault=f"exit {ours.exit_code}")
    if options.optimal and None not in (ours.cost, peer.cost) and ours.cost != peer.cost:
        ours = ours._replace(fault=f"cost {ours.cost:g} against {peer.cost:g}")
    return ours, peer


def row(name, pairs, floor):
    solved = [sum(pair[side].cost is not None for pair in pairs) for side in (0, 1)]
    both = [(ours, peer) for ours, peer in pairs if (ours.cost or 0) > 0 and (peer.cost or 0) > 0]
    ratios = [
        (
            max(b.seconds, floor) / max(a.seconds, floor),
            b.seconds / a.seconds,
            a.cost / b.cost,
            a.megabytes / b.megabytes,
        )
        for a, b in both
    ]
    means = [f"{geometric_mean(column):.2f}" for column in zip(*ratios, strict=True)] or [""] * 4
    return f"| {' | '.join(map(str, [name, len(pairs), *solved, *means]))} |"


def table(by_domain, floor):
    head = "| Domain | Tasks | Solved | By the peer | Speed-up | As measured | Cost | Memory |\n" + "| --- " * 8 + "|"
    every = [pair for pairs in by_domain.values() for pair in pairs]
    return "\n".join([head, row("All", every, floor), *(row(*entry, floor) for entry in sorted(by_domain.items()))])


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--peer", type=Path, required=True, help=f"the path of one of {', '.join(PEERS)}")
    parser.add_argument("--optimal", action="store_true")
    parser.add_argument("--only", default="", help="a regular expression on a task's path")
    parser.add_argument("--time-limit", type=int, default=10, metavar="SECONDS")
    parser.add_argument("--floor", type=float, default=0, metavar="SECONDS", help="the least time in a speed-up")
    options = parser.parse_args()
    options.peer = options.peer.absolute()
    if options.peer.name not in PEERS or not options.peer.is_file():
        parser.error(f"{options.peer} is not the file of a peer")
    if options.optimal and options.peer.name != "fast-downward.py":
        parser.error("only Fast Downward proves a plan optimal")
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
