"""The monitor in examples/ raises the alerts that its description promises, and keeps no more than a window."""

import runpy
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from pathlib import Path

from tests.twins.seeds import seeded

Monitor = runpy.run_path(str(Path(__file__).parents[1] / "examples" / "fraud_monitor.py"))["Monitor"]
START, WINDOW = datetime(2024, 3, 1, tzinfo=UTC), timedelta(minutes=10)


def alerts_for(payments):
    """It remembers everything, and goes through it all for each payment."""
    silent_until = {}
    for number, (_, card, now, _) in enumerate(payments, 1):
        amounts = [amount for _, other, at, amount in payments[:number] if other == card and at > now - WINDOW]
        if (len(amounts) >= 5 or sum(amounts) > 2000) and now >= silent_until.get(card, START):
            silent_until[card] = now + WINDOW
            yield f"{card}: {sum(amounts)} in {len(amounts)} payments, by {now:%H:%M:%S}"


@seeded(0.1)
def test_against_a_monitor_that_forgets_nothing(rng):
    payments, now = [], START
    for number in range(120):
        now += timedelta(seconds=rng.choice([1, 30, 30, 60, 60, 120, 600]))
        payments.append((number, rng.choice("aab"), now, Decimal(rng.choice(["0.01", "9.99", "1000.00"]))))
    monitor, size = Monitor((alerts := []).append), rng.choice([1, 1, 7, 120])
    for start in range(0, len(payments), size):
        monitor.take(payments[start : start + size])
    assert alerts
    assert sorted(alerts) == sorted(alerts_for(payments))


def test_a_late_payment_finds_its_window():
    def payment(number, card, seconds):
        return number, card, START + timedelta(seconds=seconds), Decimal(1)

    monitor = Monitor((alerts := []).append)
    monitor.take([*(payment(n, "a", 1) for n in range(4)), payment(4, "b", 659)])
    monitor.take([payment(5, "a", 600)])
    assert alerts == ["a: 5.00 in 5 payments, by 00:10:00"]


def test_only_a_window_is_kept():
    monitor = Monitor(lambda _: None)
    for n in range(600):
        monitor.take([(n, f"card {n // 6}", START + timedelta(seconds=10 * n), Decimal(n))])
    assert 60 <= len(monitor.engine.facts("payment")) <= 78
    assert len(monitor.engine.facts("alert")) <= 24
