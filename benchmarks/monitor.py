#!/usr/bin/env python3
"""Feed examples/fraud_monitor.py a long stream, and report its speed and resident memory as the stream goes on.

Every payment has a new id and time, amounts are drawn at random, and cards come and go.
The rules run after each batch. Making the payments is not timed.

Usage: python benchmarks/monitor.py [--events N] [--rate N] [--batch N] [--lines N]
"""

import argparse
import runpy
import time
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from itertools import count, islice
from pathlib import Path
from random import Random

import psutil

CHUNK = 5_000


def payments(rate):
    """A card pays about twice in a window, for an hour or so. One payment in ten is up to five seconds late."""
    rng, start, cards = Random(0), datetime(2024, 3, 1, tzinfo=UTC), 300 * rate
    for number in count():
        seconds = number / rate - (5 * rng.random() if rng.random() < 0.1 else 0)
        card = f"card {number // 12 + rng.randrange(cards)}"
        cents = int(rng.lognormvariate(8.5, 1.2))
        yield number, card, start + timedelta(seconds=seconds), Decimal(cents).scaleb(-2)


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--events", type=int, default=3_000_000)
    parser.add_argument("--rate", type=int, default=100, help="payments in a second of the stream's own time")
    parser.add_argument("--batch", type=int, default=100, help="payments that the monitor is given at once")
    parser.add_argument("--lines", type=int, default=10)
    options = parser.parse_args()
    alerts = 0

    def note(_):
        nonlocal alerts
        alerts += 1

    monitor = runpy.run_path(str(Path(__file__).parents[1] / "examples" / "fraud_monitor.py"))["Monitor"](note)
    stream, chunks = payments(options.rate), max(1, options.events // options.lines // CHUNK)
    print("| Events | Events a CPU second | Facts | Alerts | Resident, MB |\n| --- | --- | --- | --- | --- |")
    total = 0.0
    for line in range(1, options.lines + 1):
        seconds = 0.0
        for _ in range(chunks):
            chunk = list(islice(stream, CHUNK))
            batches = [chunk[start : start + options.batch] for start in range(0, CHUNK, options.batch)]
            started = time.process_time()
            for batch in batches:
                monitor.take(batch)
            seconds += time.process_time() - started
        total += seconds
        megabytes = psutil.Process().memory_info().rss / 1e6
        cells = line * chunks * CHUNK, chunks * CHUNK / seconds, len(monitor.engine), alerts, megabytes
        print("|", " | ".join(f"{cell:,.0f}" for cell in cells), "|", flush=True)
    print(f"\n{options.lines * chunks * CHUNK / total:,.0f} events a CPU second in all")


if __name__ == "__main__":
    main()
