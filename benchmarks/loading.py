#!/usr/bin/env python3
"""Load a large data file, saved in several ways, and report the time and peak memory of a fresh process.

Usage: python benchmarks/loading.py [--rows N] [--command check|run] [--folder FOLDER] [CASE...]
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from datetime import date, timedelta
from pathlib import Path
from random import Random
from typing import NamedTuple

HEADER = ("id", "name", "amount", "day")
CITIES = ("Lisbon", "Oslo", "Nairobi", "Lima", "Hanoi", "Perth", "Quito", "Tunis")
PROGRAM = """type city = [{cities}]
relation sale(id: int, name: {name}, amount: float = none, day: date)
load sale from "{file}"
relation first(name)
rule find if sale(0, ?name, _, _) then first(?name)
"""


class Case(NamedTuple):
    name: Callable[[int], str] = lambda number: CITIES[number % len(CITIES)]
    amount: Callable[[float], str] = "{:.2f}".format
    day: Callable[[date], str] = date.isoformat
    line: Callable[[tuple[str, ...]], str] = ",".join
    name_type: str = "string"
    empty: float = 0  # the share of the amounts that are left out
    repeated: float = 0  # the share of the rows that are written twice
    encoding: str = "utf-8"
    newline: str = "\n"
    suffix: str = ".csv"


def distinct(number):
    return f"user{number:07}"


def quoted(cells):
    return ",".join(f'"{cell}"' for cell in cells)


def quoted_if_needed(cells):
    return ",".join(f'"{cell}"' if "," in cell or "\n" in cell else cell for cell in cells)


def json_line(cells):
    return json.dumps(dict(zip(HEADER, (int(cells[0]), cells[1], float(cells[2]), cells[3]), strict=True)))


def decimal_comma(amount):
    return f"{amount:.2f}".replace(".", ",")


CASES = {
    "plain": Case(),
    "distinct": Case(name=distinct),
    "quoted": Case(line=quoted),
    "some-quoted": Case(name=lambda number: ("Oslo", "Lima, Peru", "Two\nlines")[number % 3], line=quoted_if_needed),
    "crlf-bom": Case(encoding="utf-8-sig", newline="\r\n"),
    "semicolons": Case(amount=decimal_comma, day=lambda day: day.strftime("%d.%m.%Y"), line=";".join),
    "three-decimals": Case(amount="{:.3f}".format),
    "empty-cells": Case(empty=0.05),
    "declared-type": Case(name_type="city"),
    "repeats": Case(repeated=0.01),
    "not-latin": Case(name=lambda number: ("Łódź", "Oslo", "Αθήνα")[number % 3]),
    "all-at-once": Case(distinct, line=quoted, empty=0.05, repeated=0.01, encoding="utf-8-sig", newline="\r\n"),
    "json-lines": Case(line=json_line, suffix=".jsonl"),
}


def write_data(path, case, rows):
    random = Random(0)
    days = [case.day(date(2015, 1, 1) + timedelta(number)) for number in range(3650)]
    with open(path, "w", encoding=case.encoding, newline=case.newline) as file:
        if case.suffix == ".csv":
            file.write(case.line(HEADER) + "\n")
        for number in range(rows):
            amount = "" if random.random() < case.empty else case.amount(random.uniform(0, 5000))
            line = case.line((str(number), case.name(number), amount, random.choice(days))) + "\n"
            file.write(line * 2 if random.random() < case.repeated else line)


def measure(arguments):
    """The seconds on the clock, the CPU seconds, the peak megabytes, and the report."""
    start = time.perf_counter()
    with subprocess.Popen([sys.executable, "-m", "prodsys", *arguments, "--json"], stdout=subprocess.PIPE) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(output.decode())
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, peak, json.loads(output)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("cases", nargs="*", metavar="CASE", help=", ".join(CASES))
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--command", choices=("check", "run"), default="run", help="check only loads the program")
    parser.add_argument("--folder", type=Path, help="keep the files here, and use them again")
    options = parser.parse_args()
    if unknown := set(options.cases) - CASES.keys():
        parser.error(f"there is no case {min(unknown)}")
    print("| Case | File, MB | Seconds | CPU seconds | Peak, MB |\n| --- | --- | --- | --- | --- |")
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.folder or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        for name in options.cases or CASES:
            case = CASES[name]
            data = folder / f"{name}-{options.rows}{case.suffix}"
            if not data.exists():
                write_data(data, case, options.rows)
            program = data.with_suffix(".pddl-lite")
            program.write_text(PROGRAM.format(cities=", ".join(CITIES), name=case.name_type, file=data.name))
            is_run = options.command == "run"
            seconds, cpu, peak, report = measure([options.command, program, *(["--show", "first"] if is_run else [])])
            if (facts := report["stats"]["facts"]) != options.rows + is_run:
                sys.exit(f"{name}: there are {facts:,} facts")
            print(f"| {name} | {data.stat().st_size / 1e6:.0f} | {seconds:.1f} | {cpu:.1f} | {peak:.0f} |", flush=True)


if __name__ == "__main__":
    main()
