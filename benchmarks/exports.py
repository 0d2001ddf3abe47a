#!/usr/bin/env python3
"""Export planning programs, and have VAL check a plan for each export.

Usage: python -m benchmarks.exports VALIDATE [--generated N] [--numeric] [FILE...], from the root of a checkout.
VALIDATE is the path of VAL's `Validate`. The shipped planning domains and the tests' programs are always checked.
"""

import argparse
import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from random import Random

import prodsys
from prodsys.ecosystem.pddl import export
from tests.ecosystem.pddl.test_exporting import FEATURES, read_back, shipped_tasks
from tests.ecosystem.pddl.test_numbers import JUDGED, NUMERIC
from tests.planning.test_against_twin import pddl_tasks, program_tasks
from tests.twins.temporal_programs import Generator


def verdict(validate, program, numeric):
    """A word on how it went, and what VAL said if it disagrees."""
    try:
        exported = export(program, numeric=numeric)
    except prodsys.InputError:
        return "not exported", ""
    task = prodsys.parse(exported.domain + exported.problem) if program.is_temporal else read_back(exported)
    found = prodsys.plan(task, budget=prodsys.Budget(20))
    tolerance = ("-t", "0.001") if task.is_temporal else ()
    if task.is_temporal and found.plan and prodsys.validate(program, exported.original(found.plan)).status != "valid":
        return "not valid for the program", exported.domain + exported.problem
    with tempfile.TemporaryDirectory() as folder:
        domain, problem, plan = paths = [Path(folder, name) for name in ("domain.pddl", "problem.pddl", "plan")]
        domain.write_text(exported.domain)
        problem.write_text(exported.problem)
        prodsys.write_plan(plan, task, found.plan or (), found.cost or 0)
        try:
            done = subprocess.run([validate, "-v", *tolerance, *paths], capture_output=True, text=True, timeout=10)
        except subprocess.TimeoutExpired:
            return "VAL timed out", exported.domain + exported.problem
    said = done.stdout + done.stderr
    if found.plan is None:  # VAL must read the task, and find that the empty plan misses the goal
        if "Goal not satisfied" in said:
            return "read, and has no plan", ""
    elif "Plan valid" in said:
        value = re.search(r"Final value: *(\S+)", said)
        metric = next(each for each in (found.objective, found.makespan, found.cost) if each is not None)
        if not found.plan or abs(float(value[1]) - metric) <= 1e-5 * abs(metric):
            return "valid", ""
    return "VAL crashed" if done.returncode < 0 else "refused", exported.domain + exported.problem + said[-1500:]


def programs(files, generated):
    yield from shipped_tasks().items()
    yield from ((name, prodsys.parse(text)) for name, text in (FEATURES | NUMERIC).items())
    yield from ((name, prodsys.parse(text)) for name, (text, _) in JUDGED.items())
    yield from ((path, prodsys.load(path)) for path in files)
    for seed in range(generated):
        yield f"durations {seed}", prodsys.parse(Generator(Random(seed), False).model().text)
        for tasks in (program_tasks, pddl_tasks):
            for number, (text, *_) in enumerate(tasks(Random(seed))):
                yield f"{tasks.__name__} {seed}.{number}", prodsys.parse(text)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("validate")
    parser.add_argument("files", nargs="*")
    parser.add_argument("--generated", type=int, default=0, help="how many seeds to generate programs from")
    parser.add_argument("--numeric", action="store_const", const=True, help="write even small numbers as fluents")
    options = parser.parse_intermixed_args()
    counts, has_failed = Counter(), False
    for name, program in programs(options.files, options.generated):
        word, trouble = verdict(options.validate, program, options.numeric)
        counts[word] += 1
        print(f"{name}: {word}", trouble, sep="\n" if trouble else "", flush=True)
        has_failed |= bool(trouble)
    print(", ".join(f"{number} {word}" for word, number in counts.items()))
    return has_failed


if __name__ == "__main__":
    sys.exit(main())
