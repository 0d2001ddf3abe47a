#!/usr/bin/env python3
"""Time `check --strict` on rule bases of several shapes, each with one planted defect, at two sizes.

Usage: python benchmarks/strict.py [--rules N] [SHAPE...]
"""

import argparse
import time

import prodsys
from prodsys.authoring.lint.checker import check

HEAD = """
relation application(id: int, score: int, region: string, text: string) key id
relation decision(id: int, grade) key id
rule seed if application(?i, _, _, _) then step0(?i), decision(-1, 0)
"""
# The rule numbered n of each shape.
SHAPES = {
    "bands": lambda n: f"application(?i, ?s, _, _), ?i > 0, {10 * n} <= ?s < {10 * n + 10} then decision(?i, {n})",
    "table": lambda n: (
        f'application(?i, ?s, "r{n // 40}", _), ?i > 0, ?s in {n % 40 * 5}..{n % 40 * 5 + 4} then decision(?i, {n})'
    ),
    "guarded": lambda n: f"application(?i, ?s, _, _), ?i > 0, ?s > {n}, not decision(?i, _) then decision(?i, {n})",
    "flagged": lambda n: f"application(?i, ?s, _, _), ?i > 0, ?s > {n}, not done(?i) then decision(?i, {n}), done(?i)",
    "chain": lambda n: f"step{n}(?i), application(?i, ?s, _, _), ?s > {n} then step{n + 1}(?i)",
    "words": lambda n: f'application(?i, _, _, ?t), contains(?t, "w{n}") then flagged(?i)',
    "choices": lambda n: (
        f'application(?i, ?s, ?r, _), (?r == "r{n}" or ?s == {n}), not flagged(?i, {n}) then flagged(?i, {n})'
    ),
}


def timed(work):
    started = time.process_time()
    return work(), time.process_time() - started


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rules", type=int, default=2_000)
    parser.add_argument("shapes", nargs="*", default=SHAPES)
    options = parser.parse_args()
    print(f"{'shape':10}{'rules':>7}{'load':>9}{'check':>9}")
    for shape in options.shapes:
        for size in (options.rules // 4, options.rules):
            rules = [f"rule r{n} if {SHAPES[shape](n)}" for n in range(size)]
            text = HEAD + "\n".join([*rules, f"rule copy if {SHAPES[shape](size // 2)}"])
            program, loading = timed(lambda text=text: prodsys.parse(text))
            warnings, whole = timed(lambda program=program: check(program))
            assert [each.code for each in warnings] == ["duplicate-rule"], warnings[:3]
            print(f"{shape:10}{size:7,}{loading:7.2f} s{whole:7.2f} s", flush=True)


if __name__ == "__main__":
    main()
