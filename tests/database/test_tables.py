"""The oldest rows are found without stepping over the gaps that deletions leave."""

import sys
from itertools import count, islice

from prodsys.database.tables import Table
from tests.twins.seeds import seeded


@seeded(0.1)
def test_the_oldest_rows_while_rows_come_and_go(rng):
    table, clock = Table("r"), count(1)
    index = table.index((0,))
    for number in range(rng.choice((100, 2500))):
        table.add((number % 2, number), next(clock))
    for _ in range(2000):
        rows, size = rng.choice((table.rows, *index.values())), rng.choice((1, 8, 8, 64))
        found = table.oldest(rows, size)
        assert found == [(row, table.rows[row]) for row in islice(rows, size)]
        row = rng.choice(found)[0]
        table.remove(row)
        if len(table.rows) < 50 or rng.random() < 0.3:
            table.add(rng.choice((row, (rng.randrange(2), -next(clock)))), next(clock))
    assert list(table.rows.values()) == sorted(table.rows.values())


def test_a_table_that_has_shrunk_keeps_few_gaps():
    table = Table("r")
    index = table.index((0,))
    for number in range(50_000):
        table.add((0, number), number)
    full = sys.getsizeof(table.rows)
    for number in range(49_990):
        table.remove((0, number))
    assert list(table.rows) == list(index[0]) == [(0, number) for number in range(49_990, 50_000)]
    assert max(sys.getsizeof(table.rows), sys.getsizeof(index[0])) < full / 50
