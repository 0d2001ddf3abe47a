"""Watches card payments over a sliding window of ten minutes, in memory that does not grow with the stream."""

from collections.abc import Callable, Iterable
from datetime import UTC, datetime, timedelta
from decimal import Decimal

import prodsys

RULES = """
strategy breadth    # payments are judged in the order in which they came
const window = 600  # seconds

relation payment(id: int, card: string, at: datetime, amount: decimal(2)) key id
relation alert(card: string, at: datetime) key card
relation next_sweep(at: datetime)

facts next_sweep(datetime("2000-01-01 00:00Z"))

function payments(?card, ?now) = count(payment(card=?card, at=?t), ?now - window < ?t <= ?now)
function spent(?card, ?now) = sum(?a for payment(card=?card, at=?t, amount=?a), ?now - window < ?t <= ?now)

rule suspect "Five payments, or more than 2,000, within the window"
  if   payment(card=?card, at=?now)
       # Most cards are ruled out by all that is kept of them, which needs no arithmetic on times.
       count(payment(card=?card)) >= 5 or sum(?a for payment(card=?card, amount=?a)) > 2000
       not (alert(?card, ?t), ?t > ?now - window)
       payments(?card, ?now) >= 5 or spent(?card, ?now) > 2000
  then not alert(?card, _), alert(?card, ?now)
       print(f"{?card}: {spent(?card, ?now)} in {payments(?card, ?now)} payments, by {?now:%H:%M:%S}")

rule sweep "Forget idle cards, but allow for a payment that is a minute late" priority -1
  if   next_sweep(?due) as ?sweep, payment(at=?now), ?now >= ?due, ?limit = ?now - window - 60
  then modify ?sweep(at=?now + 120)
       forall (payment(at=?t) as ?old, ?t <= ?limit: retract ?old)
       forall (alert(at=?t) as ?old, ?t <= ?limit - window: retract ?old)
"""

Payment = tuple[int, str, datetime, Decimal]


class Monitor:
    """Calls `on_alert` with a line of text, and is then silent about that card for ten minutes."""

    def __init__(self, on_alert: Callable[[str], object]) -> None:
        self.engine = prodsys.Engine(prodsys.parse(RULES), on_print=on_alert)

    def take(self, payments: Iterable[Payment]) -> None:
        """Judge those that have come since the last call. One that is delivered twice counts once.

        Another payment under the same id raises a `RunError`, and then none of them is taken.
        """
        self.engine.add_all("payment", payments)
        self.engine.run()


def main() -> None:
    def payment(number: int, card: str, minute: int, amount: str) -> Payment:
        return number, card, datetime(2024, 3, 1, 9, tzinfo=UTC) + timedelta(minutes=minute), Decimal(amount)

    monitor = Monitor(print)
    monitor.take(payment(number, "slow", 3 * number, "9.99") for number in range(5))
    monitor.take(payment(number, "quick", number + 2, "9.99") for number in range(10, 16))
    monitor.take([payment(20, "large", 20, "1999.90"), payment(20, "large", 20, "1999.90")])
    monitor.take([payment(21, "large", 22, "0.10"), payment(22, "large", 23, "0.01")])
    try:
        monitor.take([payment(22, "large", 23, "5.00")])
    except prodsys.RunError as error:
        print(error.message.partition(":")[0])
    monitor.take([payment(30, "slow", 60, "9.99")])
    print("an hour in,", len(monitor.engine.facts("payment")), "payment is kept")


if __name__ == "__main__":
    main()
