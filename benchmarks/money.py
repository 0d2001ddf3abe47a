#!/usr/bin/env python3
"""Time one billing program with its amounts as decimals, and as floats.

Usage: python benchmarks/money.py [--lines N] [--repeats N]
"""

import argparse
import time
from decimal import ROUND_HALF_UP, Decimal
from random import Random

import prodsys

PROGRAM = """
relation line(id: int, invoice: int, price: AMOUNT, quantity: int)
relation invoice(id: int)
relation bill(invoice: int, total: AMOUNT)

derive charge(?id, ?i, round(?p * ?q * 1.075, 2 MODE)) if line(?id, ?i, ?p, ?q)
rule bill if invoice(?i) then bill(?i, sum(?c for charge(_, ?i, ?c)))
"""
KINDS = {"decimal(2)": (Decimal, ", half_up"), "float": (float, "")}
LINES_IN_AN_INVOICE = 10


def billed(kind, lines):
    """The CPU time to add the lines and run, and each invoice's total."""
    number, mode = KINDS[kind]
    engine = prodsys.Engine(prodsys.parse(PROGRAM.replace("AMOUNT", kind).replace("MODE", mode)))
    rows = [(line, line // LINES_IN_AN_INVOICE, number(price), quantity) for line, price, quantity in lines]
    started = time.process_time()
    engine.add_all("line", rows)
    engine.add_all("invoice", [(invoice,) for invoice in range(rows[-1][1] + 1)])
    engine.run()
    return time.process_time() - started, dict(engine.facts("bill"))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lines", type=int, default=200_000)
    parser.add_argument("--repeats", type=int, default=3)
    options, rng = parser.parse_args(), Random(0)
    lines = [(line, f"{rng.randrange(100_000) / 100:.2f}", rng.randint(1, 9)) for line in range(options.lines)]
    right = {}
    for line, price, quantity in lines:
        charge = (Decimal(price) * quantity * Decimal("1.075")).quantize(Decimal("0.01"), ROUND_HALF_UP)
        right[line // LINES_IN_AN_INVOICE] = right.get(line // LINES_IN_AN_INVOICE, 0) + charge
    for kind in KINDS:
        seconds, totals = min((billed(kind, lines) for _ in range(options.repeats)), key=lambda run: run[0])
        print(f"{kind:11}{seconds:7.3f} s{len(lines) / seconds:12,.0f} lines a second")
        if kind != "float" and totals != right:
            raise SystemExit("the totals differ")


if __name__ == "__main__":
    main()
