"""Measures one piece of work in a process of its own: the script starts itself again, with `--one` and a job."""

import json
import resource
import subprocess
import sys
import time
from typing import NamedTuple


class Measurement(NamedTuple):
    seconds: float  # of CPU time
    megabytes: float  # by which the work raised the process's peak
    answer: object
    printed: list[str]  # the words


def _peak_megabytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1024**2 if sys.platform == "darwin" else 1024)


def serve(prepare):
    """In a process that `measure` started, do the job and exit. `prepare(*job)` returns the function to time.

    That function returns the answer, or a function that fetches it once the clock has stopped.
    """
    if sys.argv[1:2] == ["--one"]:
        work = prepare(*json.loads(sys.argv[2]))
        memory, started = _peak_megabytes(), time.process_time()
        answer = work()
        figures = time.process_time() - started, _peak_megabytes() - memory
        print(json.dumps([*figures, answer() if callable(answer) else answer]), file=sys.stderr)
        sys.exit()


def measure(job, repeats):
    """The fastest of the repeats."""
    runs = []
    for _ in range(repeats):
        done = subprocess.run([sys.executable, sys.argv[0], "--one", json.dumps(job)], capture_output=True, text=True)
        if done.returncode:
            sys.exit(f"{job} failed with exit code {done.returncode}:\n{done.stderr}")
        runs.append(Measurement(*json.loads(done.stderr.splitlines()[-1]), done.stdout.split()))
    return min(runs, key=lambda run: run.seconds)


def heading(peer):
    return f"{'workload':28}{'prodsys':>19}{peer:>19}{'speed-up':>10}"


def row(label, ours, theirs):
    cells = "".join(f"{run.seconds:9.3f} s{run.megabytes:5.0f} MB" for run in (ours, theirs))
    return f"{label:28}{cells}{theirs.seconds / ours.seconds:10.2f}"
