"""Times the rule engine beside CLIPS (`pip install clipspy`), and checks that the answers are equal.

Each measurement runs in a process of its own. The time is the least CPU time of the repeats, and the
memory is how far the work raises the process's peak.
"""

import argparse
import json
import resource
import subprocess
import sys
import time

WORKLOADS = [
    ("seating", (224,)),
    ("closure", (900,)),
    ("ranges", (2_000, 20_000)),
    ("round_trips", (10_000,)),
    ("adding", (500_000,)),
    ("counter", (1_000_000,)),
    ("compiling", (2_000,)),
]
# A workload, a size, and one that is ten times as large.
SCALING = [
    ("ranges", (2_000, 20_000), (2_000, 200_000)),
    ("ranges", (200, 20_000), (2_000, 20_000)),
    ("ranges", (200, 2_000), (2_000, 20_000)),
    ("ranges", (2_000, 20_000), (20_000, 200_000)),
    ("compiling", (200,), (2_000,)),
    ("adding", (50_000,), (500_000,)),
    ("counter", (100_000,), (1_000_000,)),
    ("queue", (30_000,), (300_000,)),
    ("closure", (285,), (900,)),
    ("seating", (70,), (224,)),
]


def peak_megabytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1024**2 if sys.platform == "darwin" else 1024)


def measure_here(side, name, sizes):
    if side == "clips":  # a process loads only the engine that it measures
        import workloads_clips as workloads
    else:
        import workloads_prodsys as workloads
    work = getattr(workloads, name)(*sizes)
    memory, started = peak_megabytes(), time.process_time()
    answer = work()
    print(json.dumps([time.process_time() - started, peak_megabytes() - memory, answer]))


def measure(side, name, sizes, repeats):
    command = [sys.executable, __file__, "--one", side, name, *map(str, sizes)]
    return min(json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout) for _ in range(repeats))


def label(name, sizes):
    return f"{name} {' x '.join(f'{size:,}' for size in sizes)}"


def compare(names, repeats):
    print(f"{'workload':26}{'prodsys':>18}{'CLIPS':>18}{'speed-up':>10}")
    agreed = True
    for name, sizes in (workload for workload in WORKLOADS if workload[0] in names):
        ours, theirs = (measure(side, name, sizes, repeats) for side in ("prodsys", "clips"))
        cells = "".join(f"{seconds:9.2f} s{memory:4.0f} MB" for seconds, memory, _ in (ours, theirs))
        differs = "" if ours[2] == theirs[2] else f"  the answers differ: {ours[2]} and {theirs[2]}"
        print(f"{label(name, sizes):26}{cells}{theirs[0] / ours[0]:10.2f}{differs}", flush=True)
        agreed = agreed and not differs
    return agreed


def scale(names, repeats):
    for name, small, large in (entry for entry in SCALING if entry[0] in names):
        before, after = (measure("prodsys", name, sizes, repeats)[0] for sizes in (small, large))
        print(f"{label(name, small):24} -> {label(name, large):26}{after / before:5.1f} times the time", flush=True)


def main():
    if sys.argv[1:2] == ["--one"]:
        measure_here(sys.argv[2], sys.argv[3], [int(size) for size in sys.argv[4:]])
        return 0
    parser = argparse.ArgumentParser(description=__doc__)
    names = [entry[0] for entry in (*WORKLOADS, *SCALING)]
    parser.add_argument("names", nargs="*", default=names, help="workloads (default: all)")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--scaling", action="store_true", help="time prodsys alone, at a size and at ten times it")
    options = parser.parse_args()
    if options.scaling:
        scale(options.names, options.repeats)
        return 0
    return 0 if compare(options.names, options.repeats) else 1


if __name__ == "__main__":
    sys.exit(main())
