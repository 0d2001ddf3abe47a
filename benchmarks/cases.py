#!/usr/bin/env python3
"""Save a large case and load it again, each in a fresh process, and report the CPU time and the added peak memory.

Usage: python benchmarks/cases.py [--facts N] [--yaml] [CASE...]
"""

import argparse
import tempfile
from pathlib import Path

from measuring import measure, serve

import prodsys

SALES = "relation sale(id: int, customer: string, amount: float)\n"
TAX = "rule tax if sale(?i, _, ?a), not taxed(?i, _) then taxed(?i, ?a / {})"
# The share of the facts that are sales, the program that saves, and the one that loads.
CASES = {
    "added": (1, SALES, SALES),
    "fields-moved": (1, SALES, "relation sale(amount: float, id: int, customer: string, note: string = none)"),
    "half-derived": (0.5, *[SALES + "derive taxed(?i, ?a / 5) if sale(?i, _, ?a)"] * 2),
    "half-fired": (0.5, *[SALES + TAX.format(5)] * 2),
    "rule-changed": (0.5, SALES + TAX.format(5), SALES + "rule tax if sale(?i, _, ?a) then taxed(?i, ?a / 4)"),
}


def prepare(step, name, facts, path):
    share, old, new = CASES[name]
    engine = prodsys.Engine(prodsys.parse(old if step == "save" else new))
    if step == "save":
        engine.add_all("sale", ((i, f"customer {i % 50_000}", i % 9_973 + 0.25) for i in range(int(facts * share))))
        engine.run()

    def work():
        getattr(engine, step)(path)
        return lambda: [len(engine), engine.run().firings]

    return work


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("cases", nargs="*", metavar="CASE", help=", ".join(CASES))
    parser.add_argument("--facts", type=int, default=1_000_000)
    parser.add_argument("--yaml", action="store_true")
    options = parser.parse_args()
    if unknown := set(options.cases) - CASES.keys():
        parser.error(f"there is no case {min(unknown)}")
    print("| Case | File, MB | Save, s | Save, MB | Load, s | Load, MB |\n" + "| --- " * 6 + "|")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "case.yaml" if options.yaml else "case.json")
        for name in options.cases or CASES:
            runs = [measure([step, name, options.facts, str(path)], 1) for step in ("save", "load")]
            if runs[1].answer != [runs[0].answer[0], 0]:
                raise SystemExit(f"{name}: the facts and the firings after loading are {runs[1].answer}")
            cells = " | ".join(f"{run.seconds:.1f} | {run.megabytes:.0f}" for run in runs)
            print(f"| {name} | {path.stat().st_size / 1e6:.0f} | {cells} |", flush=True)


if __name__ == "__main__":
    serve(prepare)
    main()
