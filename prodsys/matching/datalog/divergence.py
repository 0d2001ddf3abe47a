"""The divergence check: ends a derivation that seems to have no end, and says which statement it is."""

from __future__ import annotations

from collections.abc import Callable
from sys import getsizeof

from prodsys.errors import Diagnostic, LimitReached
from prodsys.language.analysis import reads
from prodsys.language.program import Stratum
from prodsys.language.value_invention import head_may_invent_values
from prodsys.language.values import Row
from prodsys.limits import MEGABYTE

MAX_ROUNDS = 2_000_000
MAX_FACTS = 10_000_000
MAX_BYTES = 500 * MEGABYTE
# Lower, as integers that double have only 61 hashes among them: a table of those takes quadratic time.
MAX_INTEGER_BYTES = 50 * MEGABYTE
_LARGE_VALUE = 100  # bytes
_LARGE_INTEGER = 1_000
_ROUNDS_BETWEEN_SAMPLES = 17  # a prime, so that relations which take turns are all seen
_HINT = "bound the value that it computes with a condition, as in ?n < 100"


class DivergenceCheck:
    """Watches one stratum. Recursion that only passes values on must end, so only one that computes them has limits."""

    def __init__(self, stratum: Stratum) -> None:
        self._stratum = stratum
        computing = (d for d in stratum.derivations if head_may_invent_values(d)) if stratum.recursive else ()
        own = set(stratum.relations)
        self._suspects = [d for d in computing if not own.isdisjoint(reads(d.conditions, {}))]

    def tally(self) -> Callable[[int, Row], None] | None:
        """For one evaluation, if it needs one: a function to call with each round's number of new rows and its last."""
        if not self._suspects:
            return None
        rounds = facts = size = integers = 0

        def count(fresh: int, last: Row) -> None:
            nonlocal rounds, facts, size, integers
            rounds += 1
            facts += fresh
            if rounds % _ROUNDS_BETWEEN_SAMPLES == 0:
                for value in last:
                    if (bulk := getsizeof(value)) > _LARGE_VALUE:
                        estimate = bulk * fresh * _ROUNDS_BETWEEN_SAMPLES
                        size += estimate
                        if isinstance(value, int) and bulk > _LARGE_INTEGER:
                            integers += estimate
            if rounds > MAX_ROUNDS:
                raise LimitReached(f"the limit of {MAX_ROUNDS:,} rounds of recursion was reached")
            if facts > MAX_FACTS:
                raise LimitReached(f"the limit of {MAX_FACTS:,} derived facts was reached")
            if integers > MAX_INTEGER_BYTES:
                most = MAX_INTEGER_BYTES // MEGABYTE
                raise LimitReached(f"the limit of {most:,} MB of large derived integers was reached")
            if size > MAX_BYTES:
                raise LimitReached(f"the limit of {MAX_BYTES // MEGABYTE:,} MB of large derived values was reached")

        return count

    def name_in(self, error: LimitReached) -> None:
        """Add the statement to the error of any limit that was reached in this stratum."""
        if error.position is None:
            likely = self._suspects or self._stratum.derivations
            places = ", ".join(f"{d.position.file}:{d.position.line}" for d in likely[:3])
            if len(likely) > 3:
                places += ", ..."
            names = ", ".join(dict.fromkeys(d.relation for d in likely[:3]))
            error.args = (f"{error.message}, in derive {names} ({places})",)
            error.diagnostics = (Diagnostic(error.args[0], likely[0].position, _HINT if self._suspects else ""),)
