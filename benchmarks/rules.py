"""Times rules beside CLIPS, and derived relations beside DuckDB, and checks that the answers are equal.

The peers come from `pip install ".[benchmarks]"`. Each measurement runs in a process of its own. The time is the least
CPU time of the repeats, and the memory is how far the work raises the process's peak.
"""

import argparse
import sys

from measuring import heading, measure, row, serve

WORKLOADS = {
    "CLIPS": {
        "seating": (224,),
        "closure": (900,),
        "ranges": (2_000, 20_000),
        "round_trips": (10_000,),
        "adding": (500_000,),
        "adding_at_once": (500_000,),
        "counter": (1_000_000,),
        "compiling": (2_000,),
    },
    "DuckDB": {"reachability": (1_000, 5_000), "triangles": (10_000, 200_000)},
}
GROWTH = [
    "sum_of_expression",
    "sum_over_join",
    "count_with_test",
    "latest_date",
    "computed_head",
    "computed_chain",
    "forall_derived",
    "forall_in_rule",
    "take_least",
    "take_none_before",
    "ranks",
    "sliding_window",
    "corridor",
    "chain",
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
    *((name, (2_000,), (20_000,)) for name in GROWTH),
]


def prepare(side, name, sizes):
    if side == "CLIPS":  # a process loads only the engine that it measures
        import workloads_clips as workloads
    elif side == "DuckDB":
        import workloads_duckdb as workloads
    elif name in GROWTH:
        import workloads_growth as workloads

        getattr(workloads, name)(100)()  # so that the first imports do not hide the growth
    else:
        import workloads_prodsys as workloads
    return getattr(workloads, name)(*sizes)


def label(name, sizes):
    return f"{name} {' x '.join(f'{size:,}' for size in sizes)}"


def compare(names, repeats):
    agreed = True
    for peer, workloads in WORKLOADS.items():
        if chosen := [name for name in workloads if name in names]:
            print(heading(peer))
        for name in chosen:
            ours, theirs = (measure([side, name, workloads[name]], repeats) for side in ("prodsys", peer))
            differs = "" if ours.answer == theirs.answer else f"  the answers differ: {ours.answer} and {theirs.answer}"
            print(row(label(name, workloads[name]), ours, theirs) + differs, flush=True)
            agreed = agreed and not differs
    return agreed


def scale(names, repeats):
    for name, small, large in (entry for entry in SCALING if entry[0] in names):
        before, after = (measure(["prodsys", name, sizes], repeats).seconds for sizes in (small, large))
        sides = f"{label(name, small):24}{before:7.3f} s -> {label(name, large):26}{after:7.3f} s"
        print(f"{sides}{after / before:7.1f} times the time", flush=True)


def main():
    serve(prepare)
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="workloads (default: all)")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--scaling", action="store_true", help="time prodsys alone, at a size and at ten times it")
    options = parser.parse_args()
    compared = [name for workloads in WORKLOADS.values() for name in workloads]
    known = list(dict.fromkeys(entry[0] for entry in SCALING)) if options.scaling else compared
    if unknown := set(options.names) - set(known):
        parser.error(f"there is no workload {min(unknown)}; choose from: {', '.join(known)}")
    if options.scaling:
        scale(options.names or known, options.repeats)
        return 0
    return 0 if compare(options.names or known, options.repeats) else 1


if __name__ == "__main__":
    sys.exit(main())
