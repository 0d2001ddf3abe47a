"""What scheduling needs to know of a task's moves."""

from __future__ import annotations

from array import array

from prodsys.containers import JaggedArray
from prodsys.tuples import NamedTuple

# A move is a whole step, the start or the end of one, or a timed effect.
WHOLE, START, END, TIMED = range(4)
# How a quantity is touched. Touches of one mode commute, except for `ASSIGN`.
READ, ADD, DELETE, INCREASE, ASSIGN = range(5)
# When. The first two must be apart from a conflicting touch; the others may meet it.
AT_START, AT_END, DURING, ON_ENDING = range(4)


def touch(quantity: int, when: int, mode: int) -> int:
    return quantity << 5 | when << 3 | mode


class Activities(NamedTuple):
    """By move. That of a start has the duration and the touches of its whole step.

    A *quantity* is whatever steps can conflict on: a fact, a number, or an instance of an invariant.
    A *window* is the set of times at which some literal holds that only timed effects change.
    """

    kinds: array[int]
    partners: array[int]  # of a start its end, and of an end its start
    least: array[float]  # the duration; of a timed effect, its time
    most: array[float]
    terms: array[int]  # that gives the duration, if it depends on the state; or else -1
    touches: JaggedArray
    quantity_count: int
    uses: JaggedArray  # a resource for each unit
    capacities: array[int]
    windows: JaggedArray  # four times the window, plus when it is needed
    separation: float  # of dependent happenings; unless it is 0, each start is a multiple of it
    window_starts: array[int] = array("i", [0])  # by window, its first place in `window_times`
    window_times: array[float] = array("d")  # of each interval, when it opens and when it closes
