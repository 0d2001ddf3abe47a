"""Times `prodsys solve` beside CP-SAT models that are written by hand, each to a proved optimum.

Each time is the wall clock of a whole process, so both sides pay for their imports. CP-SAT has one worker for each
core on both sides. Its time varies much from run to run, so a figure is the median over several seeds.
"""

import argparse
import json
import subprocess
import sys
import time
from pathlib import Path
from statistics import median

from prodsys.limits import cores

HERE = Path(__file__).parent
WORKLOADS = {"roster": "20 nurses over 28 days", "tour": "a tour of 25 cities", "ft10": "the 10 by 10 job shop"}


def timed(*arguments):
    """The seconds, and the objective with whether it is proved."""
    started = time.monotonic()
    done = subprocess.run([sys.executable, *map(str, arguments)], capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{arguments} failed with exit code {done.returncode}:\n{done.stdout}{done.stderr}")
    result = json.loads(done.stdout)
    return time.monotonic() - started, (result["objective"], result["optimal"])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(WORKLOADS), help="workloads (default: all)")
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--method", default="auto")
    parser.add_argument("--time-limit", type=float, default=120)
    options = parser.parse_args()
    print(f"{'workload':26}{'prodsys':>26}{'CP-SAT by hand':>26}{'ratio':>8}  optimum")
    agreed = True
    for name in options.names:
        solve = ["-m", "prodsys", "solve", HERE / "models" / f"{name}.pddl-lite", "--json", "--method", options.method]
        ours, theirs = [], []
        for seed in range(options.seeds):
            ours.append(timed(*solve, "--seed", seed, "--time-limit", options.time_limit))
            theirs.append(timed(HERE / "optimisation_cp_sat.py", name, cores(), seed, options.time_limit))
        times = [[seconds for seconds, _ in side] for side in (ours, theirs)]
        cells = "".join(f"{f'{median(own):.2f} s ({min(own):.2f} to {max(own):.2f})':>26}" for own in times)
        answers = {answer for _, answer in ours + theirs}
        is_agreed = len(answers) == 1 and min(answers)[1]
        verdict = min(answers)[0] if is_agreed else f"not all proved the same: {sorted(answers)}"
        print(f"{WORKLOADS[name]:26}{cells}{median(times[0]) / median(times[1]):8.2f}  {verdict}", flush=True)
        agreed = agreed and is_agreed
    return 0 if agreed else 1


if __name__ == "__main__":
    sys.exit(main())
